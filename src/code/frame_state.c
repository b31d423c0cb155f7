#include "code/frame_state.h"

#include <string.h>

bool ut_frame_read_copy(struct ut_frame_copies *copies, uintptr_t address, uintptr_t *word)
{
    uintptr_t page = address / UT_SMALLEST_PAGE * UT_SMALLEST_PAGE;

    if (address % sizeof *word != 0 || page == 0)
        return false;
    if (address >= copies->lowest && address - copies->lowest + sizeof *word <= copies->size) {
        memcpy(word, copies->stack + (address - copies->lowest), sizeof *word);
        return true;
    }
    if (copies->page_address != page && !ut_memory_copy(copies->page, page, sizeof copies->page))
        return false;
    copies->page_address = page;
    memcpy(word, copies->page + (address - page), sizeof *word);
    return true;
}
