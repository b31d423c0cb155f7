/* The registers of one frame, and safe reading of its stack. */
#ifndef UT_FRAME_STATE_H
#define UT_FRAME_STATE_H

#include "base/arch/arch.h"
#include "base/compiler.h"
#include "base/memory.h"
#include "code/objects.h"

enum { UT_READABLE_PAGES = 32 };

/* For a stack that was copied earlier. Its thread has gone on since, so anything may have been
 * unmapped: the rest of the stack, and the unwind tables too, are read through copies. */
struct ut_frame_copies {
    uintptr_t lowest, size; /* of the copied part of the stack */
    const char *stack;
    uintptr_t page_address; /* of the last page that was read beyond that part; or 0 */
    char page[UT_SMALLEST_PAGE];
    uint8_t common_entry[256], entry[2 * UT_SMALLEST_PAGE];
};

struct ut_frame_state {
    uintptr_t registers[UT_REGISTERS]; /* by DWARF's numbers */
    bool was_interrupted;              /* else its instruction pointer is a return address */
    uintptr_t readable_pages[UT_READABLE_PAGES]; /* lately found to be, hashed; 0 is none */
    uintptr_t return_slot;          /* where the last step has found the return address; or 0 */
    struct ut_frame_copies *copies; /* NULL for the stack of the calling thread */
};

bool ut_frame_read_copy(struct ut_frame_copies *copies, uintptr_t address, uintptr_t *word);

/* Reads a word of the stack; false if there is no such memory. */
__attribute__((no_sanitize("address", "thread"))) static inline bool
ut_frame_read(struct ut_frame_state *state, uintptr_t address, uintptr_t *word)
{
    uintptr_t page = address / UT_SMALLEST_PAGE * UT_SMALLEST_PAGE;
    uintptr_t *known = &state->readable_pages[address / UT_SMALLEST_PAGE % UT_READABLE_PAGES];

    if (state->copies)
        return ut_frame_read_copy(state->copies, address, word);
    if (UT_UNLIKELY(address % sizeof *word != 0 || page == 0 ||
                    (*known != page && !ut_page_is_readable(page))))
        return false;
    *known = page;
    *word = *(const volatile uintptr_t *)ut_at_address(address);
    return true;
}

#endif
