#include "tool/report/report_limits.h"

#include "tool/report/wording.h"

/* A bit beside enum ut_gap. */
enum { WAS_OFF = 1 << 30, UNRECORDED = WAS_OFF | UT_GAPS_OF_PLACEHOLDER };

/* A shorter run may end before its first sample. */
enum { SHORTEST_SAMPLED_NS = 100000000 };

#define NOTABLE 0.05 /* of all time */

static const struct {
    uint32_t gaps;
    const char *text;
} omissions[] = {
    { UNRECORDED, "nothing was recorded, so any waiting for those ranks is not explained." },
    { UT_GAP_TRACE_CUT,
      "the trace ends early, so later waiting is not found. More disk space keeps all of it." },
    { UT_GAP_OVERWRITTEN,
      "the trace has reached its size limit, and lacks the middle of the run." },
    { UT_GAP_PAUSED, "recording was paused, and that time is not explained." },
    { UT_GAP_NO_MEMORY, "events were dropped for lack of memory." },
    { UT_GAP_NO_PERF, "the kernel refuses perf events, so the functions that compute are not seen. "
                      "Set kernel.perf_event_paranoid to 2, or sample by a signal with "
                      "UNITRACE_SAMPLE=on." },
};

/* Gives the gaps that have been told of. */
static uint32_t add_omissions(const struct ut_profile *profile, struct ut_field *list,
                              uint32_t told)
{
    for (size_t i = 0; i < UT_COUNT_OF(omissions); i++) {
        struct ut_ids ranks = { 0 };
        struct ut_bytes text = { 0 };

        UT_FOR_EACH(ending, profile->endings) {
            if ((ending->was_off ? WAS_OFF : ending->gaps) & omissions[i].gaps & ~told)
                *UT_APPEND(&ranks) = ending->rank;
        }
        if (ranks.count == 0)
            continue;
        if (ranks.count < profile->endings.count) {
            ut_bytes_printf(&text, "On ");
            ut_put_ranks(&text, &ranks);
            ut_bytes_printf(&text, ", %s", omissions[i].text);
        } else {
            ut_bytes_printf(&text, "%c%s", toupper(*omissions[i].text), omissions[i].text + 1);
        }
        UT_ADD(list, ut_field_take(NULL, &text));
        UT_VECTOR_FREE(&ranks);
        told |= omissions[i].gaps;
    }
    return told;
}

struct ut_field ut_field_time(const char *key, uint64_t ns, struct ut_time_range range)
{
    int decimals = 0;

    for (uint64_t step_ns = 1000000000; step_ns > UT_MAX(ut_range_length(range) / 100, 1);
         step_ns /= 10)
        decimals++;
    return ut_field_printf(key, "%.*fs", decimals, (double)ns / 1e9);
}

/* Gives the gaps that need no further word. A range has its own. */
static uint32_t add_gap(const struct ut_report *report, struct ut_field *list)
{
    uint32_t told = report->is_analysed ? 0 : UT_GAP_OVERWRITTEN;

    if (ut_coverage_of(report).is_range)
        return UT_GAP_OVERWRITTEN | UT_GAP_TRACE_CUT;
    UT_FOR_EACH(gap, report->analysis->gaps) {
        if (gap->reason != UT_TRACE_OVERWRITTEN)
            continue;
        UT_ADD(list,
               ut_field_printf(
                   NULL,
                   "The trace covers the first %s and the last %s, and lacks the %s between them. "
                   "Waits, their causes and gains, messages and the critical path are of the "
                   "covered time only.%s",
                   UT_DURATION_TEXT(gap->time.from_ns),
                   UT_DURATION_TEXT(ut_minus(report->profile->job.wall_ns, gap->time.to_ns)),
                   UT_DURATION_TEXT(ut_range_length(gap->time)),
                   *report->profile->run_id ? " A larger UNITRACE_MAX_SIZE keeps more." : ""));
        told = UT_GAP_OVERWRITTEN;
    }
    return told;
}

static void add_estimate(struct ut_coverage coverage, struct ut_field *list)
{
    struct ut_field from = ut_field_time(NULL, coverage.analysed.from_ns, coverage.analysed);
    struct ut_field to = ut_field_time(NULL, coverage.analysed.to_ns, coverage.analysed);

    UT_ADD(list, ut_field_text(NULL, "Its call tree is estimated from the profile's time series, "
                                     "and lacks small paths, bytes, files, metrics and counters."));
    if (ut_range_length(coverage.analysed) > 0)
        UT_ADD(list, ut_field_printf(NULL,
                                     "The trace lacks some of this part. Waits, their causes and "
                                     "gains, efficiency and messages are of %s to %s only.",
                                     from.text, to.text));
    ut_field_free(&from);
    ut_field_free(&to);
}

static void add_coverage(struct ut_coverage coverage, struct ut_field *list)
{
    if (coverage.is_running)
        UT_ADD(list,
               ut_field_printf(NULL, "The job is still running, so this is the report so far.%s",
                               coverage.has_uneven_ends ? " Ranks on other nodes are shown up to "
                                                          "their newest checkpoints, which differ."
                                                        : ""));
    if (!coverage.is_range)
        return;

    struct ut_field from = ut_field_time(NULL, coverage.range.from_ns, coverage.range);
    struct ut_field to = ut_field_time(NULL, coverage.range.to_ns, coverage.range);

    UT_ADD(list,
           ut_field_printf(
               NULL,
               "This is only a part of the run, from %s to %s. Hot lines, overhead and peak memory "
               "are not known for it%s.",
               from.text, to.text,
               coverage.has_throttled && !coverage.is_estimated
                   ? ", and it lacks the visits and bytes of throttled calls that were only counted"
                   : ""));
    ut_field_free(&from);
    ut_field_free(&to);
    if (coverage.is_estimated)
        add_estimate(coverage, list);
}

static void add_ending(const struct ut_profile *profile, struct ut_field *list)
{
    bool has_finished = profile->job.complete;
    int64_t status = 0;

    UT_FOR_EACH(ending, profile->endings) {
        has_finished &= !(ending->gaps & (UT_GAP_UNFINISHED | UT_GAP_KILLED));
        status = status ? status : ending->exit_status;
    }
    if (!has_finished)
        UT_ADD(list, ut_field_text(NULL, "The run is incomplete, so this is only what was recorded "
                                         "of it."));
    else if (status != 0)
        UT_ADD(list, ut_field_printf(NULL, "The program exited with status %" PRId64 ".", status));
}

static bool lacks_mpi_calls(const struct ut_report *report)
{
    bool uses_mpi = false;

    UT_FOR_EACH(ending, report->profile->endings)
        uses_mpi |= ending->uses_mpi && ending->gaps & UT_GAP_MESSAGES;
    for (uint32_t i = 0; i < report->profile->paths.count; i++) {
        if (report->time.paths[i].activity == UT_IN_MPI)
            return false;
        uses_mpi |= report->time.paths[i].activity == UT_IN_UNRECORDED_MPI;
    }
    return uses_mpi;
}

static void add_unknown_waiting(const struct ut_report *report, struct ut_field *list,
                                uint32_t told)
{
    const struct ut_time_split *time = &report->time;
    bool may_wait = time->of[UT_MPI_UNSPLIT] > 0 || time->of[UT_THREAD_WAITING] > 0;

    if (lacks_mpi_calls(report))
        UT_ADD(list,
               ut_field_text(NULL, "MPI's calls were not recorded, so waiting for other ranks "
                                   "is not found. See the warnings, and UNITRACE_WRAP."));
    else if (!report->is_analysed && may_wait)
        UT_ADD(list, ut_field_printf(NULL, "Who waits for whom is not known: %s.",
                                     report->why_no_analysis ? report->why_no_analysis
                                                             : "the trace was not read"));
    else if (report->is_analysed && !report->analysis->is_paired && report->profile->job.complete &&
             !(told & ~(uint32_t)UT_GAP_NO_PERF))
        UT_ADD(list, ut_field_text(NULL, "Some messages or collectives lack their partners in the "
                                         "trace, so not all waiting is found."));
    if (report->profile->children.count > 0)
        UT_ADD(list,
               ut_field_text(NULL, "Waiting between a process and its children is not seen."));
}

static const char *lack_of_samples(const struct ut_report *report)
{
    if (report->time.unsampled_ns < report->time.all_ns)
        return "Some threads have no samples, so their time between recorded calls is not "
               "explained.";
    /* An earlier release's samples do not tell when a thread was off its core. */
    UT_FOR_EACH(path, report->profile->paths) {
        if (path->sums.sampled_ns > 0)
            return "The run does not tell computing from sleep, or from time without a core.";
    }
    return "The run has no samples, so the time between recorded calls is not explained. With its "
           "default settings, unitrace takes them.";
}

struct ut_field ut_limits_of(const struct ut_report *report, const char *key)
{
    const struct ut_time_split *time = &report->time;
    struct ut_field list = UT_EMPTY(key, LIST);

    add_coverage(ut_coverage_of(report), &list);
    if (!ut_coverage_of(report).is_running)
        add_ending(report->profile, &list);

    uint32_t told = add_omissions(report->profile, &list, add_gap(report, &list));

    add_unknown_waiting(report, &list, told);
    if (time->all_ns == 0)
        UT_ADD(&list, ut_field_text(NULL, "The run has no recorded time."));
    else if (!(told & UT_GAP_NO_PERF) && time->all_ns >= SHORTEST_SAMPLED_NS &&
             ut_time_share(time, time->unsampled_ns) >= NOTABLE)
        UT_ADD(&list, ut_field_text(NULL, lack_of_samples(report)));
    if (!ut_selects_everything(report->selection))
        UT_ADD(&list,
               ut_field_text(NULL, "Only a part of the job is selected, and the rest may wait "
                                   "for it."));
    return list;
}
