/* The time in which a thread sleeps or lacks a core. Whether it was waiting anyway is known only
 * later, so all of it counts as lost at first, and charging a wait takes its part back. */
#include "tool/analysis/pass.h"

enum { MOST_SPANS = 32 };

static void merge_closest(struct ut_no_core_spans *spans)
{
    struct ut_no_core_span *best = spans->items, *last = &UT_LAST(*spans);

    for (struct ut_no_core_span *span = best; span < last; span++) {
        if (span[1].to - span->from < best[1].to - best->from)
            best = span;
    }
    best->to = best[1].to;
    best->ns += best[1].ns;
    memmove(best + 1, best + 2, (size_t)(last - best - 1) * sizeof *best);
    spans->count--;
}

/* A record that is longer than the region so far stands for many short intervals. It counts at the
 * moment at which it was made. */
static void add_span(const struct ut_pass *pass, struct ut_pass_location *location, uint64_t ns)
{
    struct ut_no_core_spans *spans = &location->no_core;
    uint64_t entered = location->top->entered;
    uint64_t from =
        ns <= pass->now - entered ? pass->now - ns : UT_MAX(ut_minus(pass->now, 1), entered);
    bool is_nested = location->mpi_depth > (location->top->role >= UT_TRACE_MPI);

    if (spans->count > 0 && !is_nested && UT_LAST(*spans).to <= entered)
        spans->count = 0;
    if (spans->count == MOST_SPANS)
        merge_closest(spans);
    *UT_APPEND(spans) = (struct ut_no_core_span){ from, UT_MAX(pass->now, from + 1), ns };
}

static void take_no_core(struct ut_pass *pass, struct ut_pass_location *location, uint64_t ns)
{
    enum ut_trace_role role = location->top->role;
    bool is_of_threads = role >= UT_TRACE_LOCK && role < UT_TRACE_MPI;
    bool is_in_mpi = location->mpi_depth > 0 && !is_of_threads;

    if (!location->has_finalized)
        *(is_in_mpi ? &location->no_core_in_mpi_ns : &location->no_core_outside_ns) += (int64_t)ns;
    if (role >= UT_TRACE_MPI)
        pass->no_core_ns[location->top->path] += (int64_t)ns;
    if (is_in_mpi || is_of_threads)
        add_span(pass, location, ns);
    if (!is_of_threads && (is_in_mpi || location->polls.is_on))
        location->polls.no_core_ns += ns;
}

/* A thread that is blocked in a lock, in I/O or in MPI itself does not sleep between its polls. */
static bool sleeps_between_polls(const struct ut_pass *pass,
                                 const struct ut_pass_location *location)
{
    uint32_t class = ut_profile_class_of(pass->analysis->profile, location->top->path);

    if (location->mpi_depth > 0)
        return location->top->role == UT_TRACE_POLL;
    return location->polls.is_on && location->top->role == UT_TRACE_PLAIN &&
           UT_CLASS_PARADIGM(class) != UT_PARADIGM_IO;
}

void ut_off_core_take(struct ut_pass *pass, struct ut_pass_location *location,
                      const struct ut_trace_event *event)
{
    location->has_off_core_records = true;
    if (ut_process_of(pass, location)->is_paused)
        return;
    if (event->no_core_ns > 0)
        take_no_core(pass, location, event->no_core_ns);
    else if (sleeps_between_polls(pass, location))
        location->polls.asleep_ns += event->asleep_ns;
}

void ut_off_core_hand_over(const struct ut_pass_location *location, struct ut_blocking_call *call)
{
    if (UT_LAST(location->no_core).to <= call->entered)
        return;
    UT_FOR_EACH(span, location->no_core) {
        if (span->to > call->entered)
            *UT_APPEND(&call->no_core) = *span;
    }
}

uint64_t ut_no_core_within(const struct ut_no_core_spans *spans, uint64_t from, uint64_t to)
{
    uint64_t ns = 0;

    UT_FOR_EACH(span, *spans)
        ns += ut_share_of(span->ns, ut_minus(UT_MIN(span->to, to), UT_MAX(span->from, from)),
                          span->to - span->from);
    return ns;
}

void ut_off_core_end(struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->analysis->profile;

    pass->analysis->no_core_ns = UT_NEW(uint64_t, profile->paths.count);
    for (size_t i = 0; i < profile->paths.count; i++)
        pass->analysis->no_core_ns[i] =
            UT_MIN(ut_positive(pass->no_core_ns[i]), profile->paths.items[i].sums.inclusive_ns);
    free(pass->no_core_ns);
    for (uint32_t i = 0; i < pass->location_count; i++)
        UT_VECTOR_FREE(&pass->locations[i].no_core);
}
