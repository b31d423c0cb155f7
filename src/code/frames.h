/* From one frame to its caller's, by the tables that exceptions use (DWARF's call frame
 * information, as it is stored in .eh_frame). libunwind and the compiler's unwinder
 * take locks, map memory and crash on a wrong table, so neither a signal handler nor an event under
 * the program's lock can use them. */
#ifndef UT_FRAMES_H
#define UT_FRAMES_H

#include "code/frame_state.h"

enum ut_frame_kind {
    UT_FRAME_UNKNOWN, /* the tables do not have it */
    UT_FRAME_OUTERMOST,
    UT_FRAME_PLAIN,
    UT_FRAME_IRREGULAR, /* such as a signal's; it needs ut_frame_step */
};

/* What the tables say of one address, in a word that a thread can remember. Nearly every frame is
 * plain: it ends at a fixed distance from a register, and holds its return address. Distances are
 * in words. */
union ut_frame_summary {
    struct {
        uint8_t kind, base_register;
        uint16_t end;                 /* above the base register */
        uint16_t return_address;      /* below the end */
        uint16_t saved_frame_pointer; /* below the end; 0 if the register is unchanged */
    };
    uint64_t word;
};

/* `table` is the .eh_frame_hdr of the object around the address, or NULL. `copies` is as in a
 * frame's state. `function` becomes the start of the function, if that is known. */
union ut_frame_summary ut_frame_summarize(struct ut_frame_copies *copies, const void *table,
                                          uintptr_t address, uintptr_t *function);

/* Turns the state into its caller's; false if there is none, or it cannot be found. */
bool ut_frame_step(struct ut_frame_state *state, const void *table);

/* In an epilogue, the tables may still give the place from which a register has been popped. That
 * is below the stack pointer, so a copy of the stack lacks it. */
static inline bool ut_frame_was_popped(const struct ut_frame_state *state, uintptr_t place)
{
    return state->copies && place < state->registers[UT_STACK_POINTER];
}

/* ut_frame_step for a plain frame. It restores only the registers by which frames are found. */
static inline bool ut_frame_step_plain(struct ut_frame_state *state, union ut_frame_summary summary)
{
    uintptr_t *registers = state->registers;
    uintptr_t end = registers[summary.base_register] + summary.end * sizeof end, returns_to;
    uintptr_t saved = end - summary.saved_frame_pointer * sizeof end;

    state->return_slot = end - summary.return_address * sizeof end;
    if (end <= registers[UT_STACK_POINTER] ||
        !ut_frame_read(state, state->return_slot, &returns_to) ||
        (summary.saved_frame_pointer && !ut_frame_was_popped(state, saved) &&
         !ut_frame_read(state, saved, &registers[UT_FRAME_POINTER])))
        return false;
    registers[UT_INSTRUCTION_POINTER] = ut_without_signature(returns_to);
    registers[UT_STACK_POINTER] = end;
    state->was_interrupted = false;
    return registers[UT_INSTRUCTION_POINTER] > 1;
}

static inline uintptr_t ut_frame_address(const struct ut_frame_state *state)
{
    return state->registers[UT_INSTRUCTION_POINTER] - !state->was_interrupted;
}

#endif
