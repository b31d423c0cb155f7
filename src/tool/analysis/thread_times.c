/* Hands each thread's waiting on to the report. */
#include "tool/analysis/pass.h"

/* One record may stand for more time than the call that it falls into, so only sums are limited. */
static void limit_parts(struct ut_thread_times *times)
{
    uint64_t between_ns = UT_MIN(times->waiting_between_polls_ns, times->mpi_waiting_ns);
    uint64_t asleep_ns = UT_MIN(times->waiting_asleep_ns, between_ns);

    times->waiting_between_polls_ns = between_ns;
    times->waiting_asleep_ns = asleep_ns;
    times->waiting_no_core_ns =
        UT_MIN(times->waiting_no_core_ns, times->mpi_waiting_ns - asleep_ns);
    times->between_polls_no_core_ns =
        UT_MIN(times->between_polls_no_core_ns, between_ns - asleep_ns);
    times->thread_waiting_no_core_ns =
        UT_MIN(times->thread_waiting_no_core_ns, times->thread_waiting_ns);
}

void ut_find_thread_times(struct ut_pass *pass)
{
    for (const struct ut_pass_location *location = pass->locations;
         location < pass->locations + pass->location_count; location++) {
        if (!location->top || !UT_IS_THREAD(location->kind))
            continue;

        struct ut_thread_times *times = UT_APPEND(&pass->analysis->threads);

        *times = location->times;
        times->rank = location->rank;
        times->process = location->process;
        times->thread = location->thread;
        times->kind = location->kind;
        times->is_worker = location->is_worker;
        limit_parts(times);
    }
}
