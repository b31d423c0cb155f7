/* OpenMP's workers spend much of the run outside all parallel regions. */
#include "tool/report/findings/findings.h"

#define MUCH_IDLING 0.1

static void share_among_threads(const struct ut_report *report, struct ut_finding *finding)
{
    uint32_t *regions = ut_parallel_regions_find(report->profile);

    ut_finding_shorten(finding, "If all threads shared that code",
                       1 - 1.0 / report->analysis->most_threads);
    for (uint32_t i = 0; i < report->profile->paths.count; i++) {
        if (regions[i] == UT_NONE && ut_path_is_within(report->profile, i, finding->path) &&
            (report->time.paths[i].activity == UT_IN_PROGRAM || i == finding->path))
            ut_finding_add_path(finding, i);
    }
    free(regions);
}

void ut_detect_idle_threads(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_analysis *analysis = report->analysis;
    double weight = ut_analysis_weight(analysis, analysis->idle_ns, true);

    if (analysis->idle_ns < UT_LEAST_LOSS_NS || weight < MUCH_IDLING)
        return;

    /* Before its workers exist, only the main thread's time is a part of all time. */
    uint64_t lived_ns =
        report->time.workers_ns ? report->time.of[UT_THREAD_WAITING] : report->time.all_ns;
    bool workers_come_late = analysis->idle_ns > lived_ns + lived_ns / 4;
    uint64_t ns =
        analysis->idle_ns / (workers_come_late ? UT_MAX(analysis->most_threads, 2) - 1 : 1);
    struct ut_finding *finding =
        ut_finding_add(findings, "idle_threads", ns, weight, analysis->idle_path);

    finding->cause = finding->path;
    ut_bytes_printf(&finding->sentence, "Idle threads: OpenMP's workers have nothing to do %s ",
                    workers_come_late ? "while main threads run alone for" : "for");
    ut_put_traced_loss(&finding->sentence, report, finding->ns);
    if (finding->path != UT_NONE) {
        share_among_threads(report, finding);
        ut_bytes_printf(&finding->sentence, ", most often while the main thread is in ");
        ut_put_cause(&finding->sentence, report->profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(&finding->sentence, ".");

    bool is_in_mpi =
        finding->path != UT_NONE &&
        UT_CLASS_PARADIGM(ut_profile_class_of(report->profile, finding->path)) == UT_PARADIGM_MPI;

    ut_bytes_printf(&finding->advice, "%s, or run more ranks with fewer threads.",
                    is_in_mpi ? "Let the threads work while that communication is under way"
                              : "Put that code into a parallel region");
}
