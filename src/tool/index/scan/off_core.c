/* The time in which a thread sleeps or lacks a core. Whether it was waiting anyway is known only
 * later, so all of it counts as lost at first, and charging a wait takes its part back. */
#include "tool/index/scan/scan.h"

static void merge_closest(struct ut_no_core_spans *spans)
{
    struct ut_no_core_span *best = spans->items, *last = &UT_LAST(*spans);

    for (struct ut_no_core_span *span = best; span < last; span++) {
        if (span[1].to - span->from < best[1].to - best->from)
            best = span;
    }
    best->to = best[1].to;
    best->ns += best[1].ns;
    best->stalled_ns += best[1].stalled_ns;
    memmove(best + 1, best + 2, (size_t)(last - best - 1) * sizeof *best);
    spans->count--;
}

/* A record that is longer than the region so far stands for many short intervals. It counts at the
 * moment at which it was made. */
static void add_span(const struct ut_scan *scan, struct ut_scan_location *location, uint64_t ns,
                     bool is_stall)
{
    struct ut_no_core_spans *spans = &location->no_core;
    uint64_t entered = location->top->entered;
    uint64_t from =
        ns <= scan->now - entered ? scan->now - ns : UT_MAX(ut_minus(scan->now, 1), entered);
    bool is_nested = location->mpi_depth > (location->top->role >= UT_TRACE_MPI);

    if (spans->count > 0 && !is_nested && UT_LAST(*spans).to <= entered)
        spans->count = 0;
    if (spans->count == UT_MOST_SPANS)
        merge_closest(spans);
    *UT_APPEND(spans) =
        (struct ut_no_core_span){ from, UT_MAX(scan->now, from + 1), ns, is_stall ? ns : 0 };
}

static void take_no_core(struct ut_scan *scan, struct ut_scan_location *location, uint64_t ns,
                         bool is_stall)
{
    enum ut_trace_role role = location->top->role;
    bool is_of_threads = role >= UT_TRACE_LOCK && role < UT_TRACE_MPI;
    bool is_in_mpi = location->mpi_depth > 0 && !is_of_threads;

    if (is_stall)
        ut_thread_times_stall(&location->times.thread, ns, is_in_mpi);
    if (!location->times.has_finalized)
        *(is_in_mpi ? &location->times.no_core_in_mpi_ns : &location->times.no_core_outside_ns) +=
            (int64_t)ns;
    if (role >= UT_TRACE_MPI)
        ut_scan_count(scan, location, UT_WITHOUT_CORE_IN_MPI, location->top->path, ns);
    if (is_in_mpi || is_of_threads) {
        add_span(scan, location, ns, is_stall);
    } else {
        bool is_sample = location->sampled.count > location->enclosing_sampled;

        ut_work_add(scan, location, UT_PIECE_KEY(location->top->inner_path, is_sample),
                    -(int64_t)ns);
        ut_work_add(scan, location, is_stall ? UT_STALL_KEY : UT_NO_CORE_KEY, (int64_t)ns);
    }
    if (!is_of_threads && (is_in_mpi || location->polls.is_on)) {
        location->polls.no_core_ns += ns;
        location->polls.stalled_ns += is_stall ? ns : 0;
    }
}

/* A thread that is blocked in a lock, in I/O or in MPI itself does not sleep between its polls. */
static bool sleeps_between_polls(const struct ut_scan *scan,
                                 const struct ut_scan_location *location)
{
    if (location->mpi_depth > 0)
        return location->top->role == UT_TRACE_POLL;
    return location->polls.is_on && location->top->role == UT_TRACE_PLAIN &&
           ut_paradigm_on_top(scan, location) != UT_PARADIGM_IO;
}

/* A record that stands for many short intervals may overlap the one before, which then moves. */
void ut_note_absence(const struct ut_scan *scan, struct ut_scan_location *location,
                     enum ut_absence absence, uint64_t ns)
{
    struct ut_interval earlier = location->absence;

    location->absence = (struct ut_interval){ ut_minus(scan->now, ns), scan->now, absence };

    uint64_t shift_ns = UT_MIN(ut_minus(earlier.to_ns, location->absence.from_ns),
                               ut_minus(earlier.from_ns, location->absences.end_ns));

    earlier.from_ns -= shift_ns;
    earlier.to_ns -= shift_ns;
    ut_interval_put(&location->absences, earlier);
}

void ut_off_core_take(struct ut_scan *scan, struct ut_scan_location *location,
                      const struct ut_trace_event *event)
{
    bool is_stall = event->id;

    location->has_off_core_records |= !is_stall;
    if (scan->process.is_paused)
        return;
    if (event->no_core_ns > 0)
        ut_note_absence(scan, location, is_stall ? UT_ABSENT_STALLED : UT_ABSENT_WITHOUT_CORE,
                        event->no_core_ns);
    else
        ut_note_absence(scan, location, UT_ABSENT_ASLEEP, event->asleep_ns);
    if (event->no_core_ns > 0)
        take_no_core(scan, location, event->no_core_ns, is_stall);
    else if (sleeps_between_polls(scan, location))
        location->polls.asleep_ns += event->asleep_ns;
}
