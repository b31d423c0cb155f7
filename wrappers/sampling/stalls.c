#include "stalls.h"

#include "base/syscalls.h"

#include <time.h>

/* The writer's processor time since the last call, by the clock of pthread_getcpuclockid. */
static uint64_t take_writers_time(struct ut_sampler *sampler, uint64_t most_ns)
{
    enum { OF_THREAD_BY_SCHEDULER = 6 };
    uint32_t thread = (uint32_t)ut_writer_thread;
    uint64_t *taken_ns = &sampler->off_core.writer_ns;
    struct timespec time = { 0 };

    if (thread == 0 || UT_SYSCALL(SYS_clock_gettime,
                                  (clockid_t)(~thread << 3 | OF_THREAD_BY_SCHEDULER), &time) != 0)
        return 0;

    uint64_t all_ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;

    *taken_ns = UT_MIN(*taken_ns, all_ns);

    uint64_t ns = UT_MIN(all_ns - *taken_ns, most_ns);

    *taken_ns += ns;
    return ns;
}

uint64_t ut_stalls_take_interval(struct ut_sampler *sampler, uint64_t ns, uint64_t end_ns,
                                 bool is_preemption)
{
    struct ut_journal *journal = &sampler->thread->journal;
    uint64_t middle = ut_sampler_ticks(sampler, end_ns - ns / 2);
    uint64_t writers_ns = is_preemption ? take_writers_time(sampler, ns) : 0;

    if (middle >= journal->flush_start && middle < journal->flush_end)
        return ns;
    if (writers_ns > 0)
        ut_journal_note_stall(journal, ut_sampler_ticks(sampler, end_ns - writers_ns),
                              ut_sampler_ticks(sampler, end_ns));
    return writers_ns;
}

void ut_stalls_take_totals(struct ut_sampler *sampler, int64_t *ready_ns, int64_t *asleep_ns)
{
    uint64_t all_ticks = sampler->thread->tree.location->writing_ticks;
    uint64_t ticks = all_ticks - UT_MIN(sampler->off_core.writing_ticks, all_ticks);

    sampler->off_core.writing_ticks = all_ticks;
    *ready_ns -= (int64_t)take_writers_time(sampler, (uint64_t)UT_MAX(*ready_ns, 0));
    if (ticks > 0 && *asleep_ns > 0)
        *asleep_ns -= UT_MIN((int64_t)ut_clock_ns_in(ticks), *asleep_ns);
    ut_stalls_settle(sampler);
}

void ut_stalls_settle(struct ut_sampler *sampler)
{
    if (sampler->off_core.state != UT_PREEMPTED)
        take_writers_time(sampler, UINT64_MAX);
}
