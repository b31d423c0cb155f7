#include "tool/scaling/waiting.h"

/* The trace's causes include those of threads' waiting, so they serve only if that is little. */
#define MOST_THREAD_WAITING 0.1
/* A rank whose partner has come may take this long to get a core again. */
#define TIME_SLICE 0.004 /* seconds */

static bool has_causes_for_ranks(const struct ut_analysis *analysis)
{
    double of_threads = 0, of_ranks = 0;

    UT_FOR_EACH(wait, analysis->waits)
        *(wait->is_of_threads ? &of_threads : &of_ranks) += (double)wait->ns;
    return analysis->is_paired && of_threads <= MOST_THREAD_WAITING * of_ranks;
}

static double move(double *from, double *to, double seconds)
{
    seconds = fmin(seconds, *from);
    *from -= seconds;
    *to += seconds;
    return seconds;
}

static void read_trace(struct ut_measurement *run, const struct ut_attribution *attribution,
                       const struct ut_report *report)
{
    struct ut_part_times *parts = run->parts.items;
    const uint32_t *part_of = attribution->part_of_path;
    double per_rank = 1e-9 / run->recorded_ranks;

    for (uint32_t i = 0; i < report->profile->paths.count; i++) {
        const struct ut_path_split *path = &report->time.paths[i];
        uint32_t caller = report->profile->paths.items[i].parent;
        struct ut_part_times *call = &parts[part_of[i]];

        if (caller == UT_NO_PARENT || part_of[i] == part_of[caller] ||
            (path->activity != UT_IN_MPI && path->activity != UT_IN_IO))
            continue;
        call->waiting += per_rank * (double)path->waiting_ns;
        call->waiting += move(&parts[part_of[caller]].own, &call->own,
                              per_rank * (double)path->between_polls_ns);
        if (path->activity == UT_IN_MPI)
            move(&call->own, &parts[attribution->no_core_part].own,
                 per_rank * (double)ut_minus(path->ns, path->waiting_ns + path->transfer_ns +
                                                           path->unsplit_ns));
    }
    /* A rank that starts early seems to have an excess up to the end of MPI_Init, but delays
     * nobody. */
    UT_FOR_EACH(cause, report->analysis->causes) {
        double seconds = per_rank * (double)(cause->waiting_ns + cause->at_end_ns);

        if (cause->kind == UT_CAUSED_BY_NO_CORE || cause->kind == UT_CAUSED_BY_STALL)
            parts[attribution->no_core_part].caused += seconds;
        else if (cause->path != UT_NONE && part_of[cause->path] != attribution->startup_part &&
                 parts[part_of[cause->path]].most > 0)
            parts[part_of[cause->path]].caused += seconds;
    }
}

/* How many times as long a call takes in the whole run as in the part that the trace covers. */
static double beyond_trace(const struct ut_path_split *call)
{
    return (double)call->ns /
           (double)UT_MAX(call->ns - call->unsplit_ns, UT_MAX(call->waiting_ns, 1));
}

/* The ranks' totals show neither work in turn nor an imbalance that moves, so those are taken to
 * go on where the trace has a gap. */
static void read_even_losses(struct ut_measurement *run, const struct ut_attribution *attribution,
                             const struct ut_report *report)
{
    UT_FOR_EACH(loss, report->analysis->losses) {
        if ((loss->pattern != UT_WORK_IN_TURN && loss->pattern != UT_MOVING_IMBALANCE) ||
            loss->cause == UT_NONE || loss->wait == UT_NONE)
            continue;

        struct ut_part_times *part = &run->parts.items[attribution->part_of_path[loss->cause]];
        uint32_t call = report->analysis->waits.items[loss->wait].path;
        double seconds =
            1e-9 / run->recorded_ranks * beyond_trace(&report->time.paths[call]) *
            (double)ut_minus(loss->ns, loss->no_core_ns + loss->stalled_ns + loss->in_calls_ns);

        part->in_turn += loss->pattern == UT_WORK_IN_TURN ? seconds : 0;
        if (!run->has_causes)
            part->caused = fmin(part->caused + seconds, part->own * (run->recorded_ranks - 1));
    }
}

/* How much waiting a part can cause by its busiest rank, beyond what it is known to cause. Samples
 * alone make the largest of many ranks exceed the mean, so an excess within that is not counted. */
static double unexplained_excess(const struct ut_measurement *run, const struct ut_part_times *part,
                                 enum ut_part_kind kind)
{
    bool is_sampled = kind == UT_PART_FUNCTION || (kind == UT_PART_UNNAMED && run->is_sampled);
    double scatter = sqrt(2 * log(run->recorded_ranks) * part->own * UT_SAMPLE_SECONDS);
    double excess = part->most - part->own;

    if (kind == UT_PART_MPI || kind == UT_PART_STARTUP || (is_sampled && excess <= scatter))
        return 0;
    return fmax(excess - part->caused, 0);
}

/* Gives how much of that waiting the parts' excesses explain. */
static double blame_excesses(struct ut_measurement *run, const struct ut_part_names *names,
                             double waiting)
{
    double sum = 0;

    for (uint32_t i = 0; i < run->parts.count; i++)
        sum += unexplained_excess(run, &run->parts.items[i], names->all.items[i].kind);
    for (uint32_t i = 0; sum > 0 && i < run->parts.count; i++) {
        struct ut_part_times *part = &run->parts.items[i];

        part->caused +=
            unexplained_excess(run, part, names->all.items[i].kind) * fmin(waiting / sum, 1);
    }
    return fmin(waiting, sum);
}

/* A rank that only waits holds nobody up by lacking a core, so the calls are excused only as far as
 * the ranks have lacked cores for their work. Each such second is taken to hold up a partner for a
 * second, and the calls to lack a core for as long again when they could go on. At worst it holds
 * up all other ranks, and so does each call by a time slice. */
static void blame_lack_of_cores(struct ut_measurement *run, const struct ut_part_names *names,
                                const struct ut_attribution *attribution)
{
    struct ut_part_times *no_core = &run->parts.items[attribution->no_core_part];
    double at_work = no_core->own, partners = run->recorded_ranks - 1;
    double in_mpi = 0, in_calls = 0, slices = 0;

    for (uint32_t i = 0; i < run->parts.count; i++) {
        if (names->all.items[i].kind == UT_PART_MPI) {
            in_mpi += run->parts.items[i].own;
            in_calls += attribution->calls[i].no_core;
            slices += fmin(attribution->calls[i].no_core, TIME_SLICE * run->parts.items[i].calls);
        }
    }

    double held_up = partners > 0 ? fmax(at_work - no_core->caused, 0) : 0;
    double late = partners > 0 ? fmin(in_calls, at_work) : in_calls;
    double most = fmax(partners * at_work - no_core->caused, 0) + fmax(late, slices);

    for (uint32_t i = 0; in_mpi > 0 && i < run->parts.count; i++) {
        struct ut_part_times *call = &run->parts.items[i];
        double share = call->own / in_mpi, excused = 0;

        if (names->all.items[i].kind != UT_PART_MPI)
            continue;
        if (late > 0)
            excused =
                move(&call->own, &no_core->own, late * attribution->calls[i].no_core / in_calls);
        excused += move(&call->own, &no_core->caused, held_up * share);
        call->waiting = fmin(call->waiting, call->own);
        call->maybe_more = partners > 0 ? excused : 0;
        call->maybe_less = partners > 0 ? fmin(fmax(most * share - excused, 0), call->own) : 0;
    }
}

void ut_attribute_waiting(struct ut_measurement *run, const struct ut_part_names *names,
                          const struct ut_attribution *attribution, const struct ut_report *report,
                          bool has_whole_trace)
{
    struct ut_part_times *parts = run->parts.items;
    double waiting = 0, caused = 0;

    run->has_causes = has_whole_trace && has_causes_for_ranks(report->analysis);
    if (run->has_causes)
        read_trace(run, attribution, report);
    if (report->is_analysed)
        read_even_losses(run, attribution, report);
    parts[attribution->early_end_part].waiting = parts[attribution->early_end_part].own;
    for (uint32_t i = 0; i < run->parts.count; i++) {
        /* Without a trace, a call may be waiting as far as it exceeds its quickest rank's. */
        if (!run->has_causes && names->all.items[i].kind == UT_PART_MPI)
            parts[i].waiting = fmax(parts[i].own - attribution->calls[i].least, 0);
        waiting += parts[i].waiting = fmin(parts[i].waiting, parts[i].own);
        caused += parts[i].caused;
    }
    caused += blame_excesses(run, names, fmax(waiting - caused, 0));

    double explained = fmin(waiting, caused);

    for (uint32_t i = 0; i < run->parts.count; i++) {
        struct ut_part_times *part = &parts[i];
        double no_core_share = part->own > 0 ? attribution->calls[i].no_core / part->own : 0;
        double moved = explained > 0 ? part->waiting * explained / waiting : 0;

        part->caused = explained > 0 ? part->caused * explained / caused : 0;
        part->in_turn = fmin(part->in_turn, part->caused);
        part->own = fmax(part->own - moved, 0);
        part->waiting -= moved;
        attribution->calls[i].no_core = part->own * no_core_share;
    }
    if (!run->has_causes)
        blame_lack_of_cores(run, names, attribution);
}
