#include "runtime/late_profile.h"

#include "base/files.h"
#include "base/say.h"
#include "core/resumption.h"
#include "core/source.h"
#include "results/finalize/snapshot.h"
#include "results/recover/descendants.h"
#include "run/processes.h"
#include "runtime/family.h"
#include "runtime/own_spool.h"
#include "spool/writer.h"

#include <inttypes.h>

/* The time without a region must also be one part in this many of the rank's. */
enum { LEAST_SHARE = 100 };

static struct {
    uint64_t resumed_ticks, readings, cpu_ns;
} late;

void ut_late_profile_begin(void)
{
    late.resumed_ticks = ut_clock_now();
    late.readings = ut_threads_count_readings();
    late.cpu_ns = ut_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    ut_threads_resume(ut_spool_header->end_ticks, late.resumed_ticks);
    ut_spool_header->mode = UT_MODE_PROFILE;
    ut_spool_header->end_ticks = 0;
}

static bool is_notable(uint64_t ticks)
{
    return ticks >= ut_clock_ticks_in(UT_LEAST_LATE_NS) &&
           ticks >= (ut_spool_header->end_ticks - ut_spool_header->start_ticks) / LEAST_SHARE;
}

/* On a busy host any rank may be held up on its way out, so elapsed time is no sign of work. */
static bool has_worked(void)
{
    return ut_threads_last_work() > late.resumed_ticks ||
           ut_threads_count_readings() != late.readings ||
           is_notable(ut_clock_ticks_in(ut_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - late.cpu_ns));
}

static bool has_ended_one(const struct ut_descendants *descendants)
{
    UT_FOR_EACH(descendant, descendants->all) {
        if (!descendant->is_running)
            return true;
    }
    return false;
}

static const char *write_with(struct ut_descendants *descendants)
{
    static char run[PATH_MAX], directory[PATH_MAX];
    struct ut_spool_reader spool;

    if (!ut_family_find_run(run))
        return "the run's directory has been moved or removed";
    if (!ut_family_find_directory(directory) &&
        !ut_processes_entry(directory, run, ut_family->rank))
        return ut_error_text(errno);
    if (!ut_processes_make(directory))
        return ut_error_text(errno);

    const char *problem = ut_own_spool_read(&spool);

    if (!problem)
        problem = ut_write_profile_alone(ut_descendants_list(descendants, &spool), directory, NULL);
    ut_spool_reader_close(&spool);
    return problem;
}

/* If the job has left its spools to 'unitrace recover', that needs the descendants' too. */
void ut_late_profile_write(void)
{
    static char directory[PATH_MAX];
    struct ut_descendants descendants = { 0 };

    if (!ut_family || !ut_family->has_run)
        return;
    if (has_worked())
        ut_spool_note_gap(UT_GAP_LATE_WORK);
    if (ut_family->results.is_written && ut_family->started > 0 &&
        ut_family_find_directory(directory))
        ut_descendants_open(&descendants, directory, ut_spool_header, false, NULL);

    bool has_news = ut_spool_header->gaps & UT_GAP_LATE_WORK || has_ended_one(&descendants);

    if (has_news || is_notable(ut_spool_header->end_ticks - late.resumed_ticks)) {
        const char *problem = write_with(&descendants);

        if (!problem)
            ut_descendants_remove(&descendants);
        else if (has_news)
            ut_say("warning: what rank %" PRIu32
                   " did after MPI_Finalize is not in the profile (%s)",
                   ut_family->rank, problem);
    }
    ut_descendants_close(&descendants);
}
