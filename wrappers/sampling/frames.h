/* From one frame to its caller's, by the tables that exceptions use (DWARF's call frame
 * information, as the x86-64 ABI stores it in .eh_frame). libunwind and the compiler's unwinder
 * take locks, and crash on a wrong table, so a signal handler cannot use them. */
#ifndef UT_SAMPLING_FRAMES_H
#define UT_SAMPLING_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* By DWARF's numbers. */
enum { UT_STACK_POINTER = 7, UT_INSTRUCTION_POINTER = 16, UT_REGISTERS };

struct ut_frame_state {
    uintptr_t registers[UT_REGISTERS];
    bool was_interrupted;    /* else its instruction pointer is a return address */
    uintptr_t readable_page; /* the last that was found to be; or 0 */
};

/* Reads a word of the stack; false if there is no such memory. */
bool ut_frame_read(struct ut_frame_state *state, uintptr_t address, uintptr_t *word);

/* Turns the state into its caller's; false if there is none, or it cannot be found. Either way
 * `function` becomes the start of the frame's own, if that is known. */
bool ut_frame_step(struct ut_frame_state *state, uintptr_t *function);

static inline uintptr_t ut_frame_address(const struct ut_frame_state *state)
{
    return state->registers[UT_INSTRUCTION_POINTER] - !state->was_interrupted;
}

#endif
