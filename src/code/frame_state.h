/* The registers of one frame, and safe reading of its stack. */
#ifndef UT_FRAME_STATE_H
#define UT_FRAME_STATE_H

#include "base/arch/arch.h"
#include "base/compiler.h"
#include "base/memory.h"
#include "code/objects.h"

enum { UT_READABLE_PAGES = 32 };

struct ut_frame_state {
    uintptr_t registers[UT_REGISTERS]; /* by DWARF's numbers */
    bool was_interrupted;              /* else its instruction pointer is a return address */
    uintptr_t readable_pages[UT_READABLE_PAGES]; /* lately found to be, hashed; 0 is none */
};

/* Reads a word of the stack; false if there is no such memory. */
__attribute__((no_sanitize("address", "thread"))) static inline bool
ut_frame_read(struct ut_frame_state *state, uintptr_t address, uintptr_t *word)
{
    uintptr_t page = address / UT_SMALLEST_PAGE * UT_SMALLEST_PAGE;
    uintptr_t *known = &state->readable_pages[address / UT_SMALLEST_PAGE % UT_READABLE_PAGES];

    if (UT_UNLIKELY(address % sizeof *word != 0 || page == 0 ||
                    (*known != page && !ut_page_is_readable(page))))
        return false;
    *known = page;
    *word = *(const volatile uintptr_t *)ut_at_address(address);
    return true;
}

#endif
