#include "runtime/family_gaps.h"

#include "core/clock.h"
#include "core/warn.h"
#include "results/recover/descendants.h"
#include "runtime/family.h"
#include "spool/writer.h"

#include <sys/resource.h>

enum { NS_PER_MS = 1000000, LEAST_MS = 100, MS_BETWEEN_SIGNS_OF_LIFE = 1000 };

static uint64_t earlier_ms;

static uint64_t ms_in(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_usec / 1000;
}

static uint64_t ms_of_ticks(uint64_t ticks)
{
    return ticks / ut_clock_ticks_in(NS_PER_MS);
}

/* The CPU time of the processes that have been waited for. */
static uint64_t children_ms(void)
{
    struct rusage usage = { 0 };

    getrusage(RUSAGE_CHILDREN, &usage);
    return ms_in(usage.ru_utime) + ms_in(usage.ru_stime);
}

void ut_family_gaps_prepare(void)
{
    earlier_ms = children_ms();
}

/* The most CPU time that the recorded ones can have used. */
static uint64_t most_recorded_ms(void)
{
    static char directory[PATH_MAX];
    struct ut_descendants descendants;
    uint64_t ms = 0;

    if (!ut_family_find_directory(directory))
        return 0;
    ut_descendants_open(&descendants, directory, ut_spool_header, false, NULL);
    UT_FOR_EACH(descendant, descendants.all) {
        const struct ut_spool_header *header = descendant->spool.header;

        ms += descendant->spool.locations.count *
              (ms_of_ticks(header->end_ticks - header->start_ticks) + LEAST_MS +
               (header->gaps & UT_GAP_UNFINISHED ? MS_BETWEEN_SIGNS_OF_LIFE : 0));
    }
    ut_descendants_close(&descendants);
    return ms;
}

static void note_unrecorded_work(void)
{
    uint64_t all_ms = children_ms(), used_ms = all_ms - UT_MIN(all_ms, earlier_ms);
    uint64_t least_ms =
        UT_MAX(LEAST_MS, ms_of_ticks(ut_clock_ticks_since(ut_spool_header->start_ticks)) / 100);

    if (used_ms >= least_ms && used_ms - least_ms >= most_recorded_ms())
        ut_note(
            "child processes that are not recorded have used CPU time: they lacked the library, "
            "were system tools, or met a signal or an exec before their first event");
}

void ut_family_gaps_note(void)
{
    if (!ut_family)
        return;
    if (ut_family->has_lost_one)
        ut_warn("some child processes are not recorded, since their spools could not be made in "
                "the run's directory");
    if (ut_family->has_other_job || ut_family->has_new_rank)
        ut_note("the program has started other jobs, through a launcher or with another "
                "UNITRACE_OUTPUT; each of them has a run of its own");
    else if (!ut_family->has_lost_one && ut_family->started <= UT_MAX_DESCENDANTS)
        note_unrecorded_work();
}
