#include "core/waits.h"

#include "core/blocks.h"

struct ut_spool_waiting *ut_thread_add_waiting(struct ut_thread *thread)
{
    struct ut_spool_waiting empty = { .location = thread->tree.location->index };

    return thread->waiting = ut_block_add(UT_BLOCK_WAITING, &empty, sizeof empty);
}

struct ut_spool_tally *ut_tally_add(uint32_t comm)
{
    struct ut_spool_tally empty = { .comm = comm };

    return ut_process_gate() & UT_GATE_CLOSED ? NULL
                                              : ut_block_add(UT_BLOCK_TALLY, &empty, sizeof empty);
}
