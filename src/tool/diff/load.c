#include "tool/diff/load.h"

#include "tool/runs/results.h"

#include <math.h>

/* The waiting that a lack of cores can explain is at most this many times one thread's loss. */
#define MOST_ECHOES 8

/* By this share the trace may understate the delay. It has the time without a core only at its
 * samples, and so charges some of it to the code nearby. */
#define TRACE_ERROR 0.25

void ut_load_bound_delay(struct ut_load *load)
{
    load->most_delay_ns = fmin(load->no_core_ns, MOST_ECHOES * load->most_no_core_ns);
    load->likely_delay_ns =
        fmax(load->longest_work_ns - load->most_work_ns - load->main_at_work_ns, 0);
}

/* A call also lasts longer if its own thread has no core after the partners have come. */
static double no_core_after_waiting(const struct ut_load *load, const struct ut_analysis *analysis)
{
    double ns = load->in_calls_ns;

    UT_FOR_EACH(thread, analysis->threads)
        ns -= (double)(thread->waiting_no_core_ns - thread->between_polls_no_core_ns +
                       thread->thread_waiting_no_core_ns);
    return fmax(ns, 0);
}

static void read_causes(struct ut_load *load, const struct ut_analysis *analysis)
{
    const struct ut_profile *profile = analysis->profile;
    double ranks = UT_MAX(profile->selected_ranks, 1);
    double threads = UT_MAX(profile->selected_threads, 1);
    double delay_ns = no_core_after_waiting(load, analysis);
    /* The threads of a process may take over each other's work. */
    double open_ns = threads > ranks ? load->at_work_ns : 0;

    UT_FOR_EACH(cause, analysis->causes) {
        double ns = (double)cause->waiting_ns;

        /* Starting MPI varies whatever the program does. */
        if (cause->kind == UT_CAUSED_BY_NO_CORE || cause->kind == UT_CAUSED_BY_STALL ||
            (cause->path != UT_NONE &&
             ut_region_starts_mpi(
                 &profile->regions.items[profile->paths.items[cause->path].region]))) {
            delay_ns += ns;
            open_ns += (double)cause->at_end_ns;
        } else if (cause->kind == UT_CAUSED_BY_UNKNOWN) {
            open_ns += ns;
        } else if (cause->path != UT_NONE && ns / threads > load->cause_ns) {
            load->cause = cause->path;
            load->cause_ns = ns / threads;
        }
    }
    /* Calls whose partners are unknown may wait for a rank that has no core. */
    for (uint32_t i = 0; i < profile->paths.count; i++)
        open_ns += (double)analysis->partnerless_ns[i];
    load->most_delay_ns =
        fmin(load->most_delay_ns, ((1 + TRACE_ERROR) * delay_ns + open_ns) / ranks);
    load->likely_delay_ns = fmin(delay_ns / threads, load->most_delay_ns);
    load->is_traced = true;
}

void ut_load_trace_delay(struct ut_load *load, const struct ut_compared_run *run)
{
    struct ut_analysis *analysis = &run->results->analysis;

    if (!ut_results_analyse(run->results, NULL) && analysis->is_paired && !analysis->has_pauses &&
        !ut_analysis_is_partial(analysis))
        read_causes(load, analysis);
    ut_analysis_free(analysis);
}
