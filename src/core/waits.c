/* What blocking calls wait for. It lies in the spool, so that another process can see a hang. */
#include "base/guest.h"
#include "core/calls.h"
#include "papi/thread_meter.h"
#include "spool/writer.h"

static UT_NOINLINE void *add_block(enum ut_block_tag tag, uint32_t owner, size_t size)
{
    struct ut_thread *metered = ut_meter_exempt();
    struct ut_guest guest;

    ut_guest_begin(&guest);

    uint32_t *body = ut_spool_reserve(tag, size + UT_CACHE_LINE);

    if (body) {
        *body = owner;
        ut_spool_commit();
    }
    ut_guest_end(&guest);
    ut_meter_end_exemption(metered);
    return body;
}

struct ut_spool_waiting *ut_thread_add_waiting(struct ut_thread *thread)
{
    return thread->waiting =
               add_block(UT_BLOCK_WAITING, thread->tree.location->index, sizeof *thread->waiting);
}

struct ut_spool_tally *ut_event_add_tally(uint32_t comm)
{
    return ut_process_gate() & UT_GATE_CLOSED
               ? NULL
               : add_block(UT_BLOCK_TALLY, comm, sizeof(struct ut_spool_tally));
}
