/* Collects a location's work by call path, and writes it out with the next step. */
#include "tool/index/scan/scan.h"

/* Threads on the same path spoil each other's hints, so a map backs those up. */
void ut_work_add_among_threads(struct ut_scan *scan, struct ut_scan_location *location,
                               uint32_t key, int64_t ns)
{
    uint64_t *place =
        &ut_map_slot(&scan->process.piece_numbers, UT_PAIR(location->index + 1, key))->number;

    *place = scan->piece_hints.items[key] = ut_work_add_at(location, *place, key, ns);
}

void ut_work_end_poll(struct ut_scan_location *location)
{
    struct ut_piece *pieces = location->work.items;
    size_t before = location->work_before_poll, count = before;

    for (size_t i = before; i < location->work.count; i++) {
        size_t same = 0;

        while (same < before && pieces[same].key != pieces[i].key)
            same++;
        if (same < before)
            pieces[same].ns += pieces[i].ns;
        else
            pieces[count++] = pieces[i];
    }
    location->work_before_poll = location->work.count = count;
}

UT_INLINE void put(struct ut_scan_location *location, const struct ut_step *step)
{
    ut_step_put(&location->steps, step, location->work.items, location->work.count,
                location->stepped_ns);
    location->stepped_ns = step->left;
    location->work.count = location->work_before_poll = 0;
    location->has_items = false;
}

static void add_no_core(const struct ut_scan_location *location, struct ut_step *step,
                        uint64_t entered)
{
    step->no_core = location->no_core;
    while (step->no_core.count > 0 && step->no_core.items->to <= entered)
        step->no_core.items++, step->no_core.count--;
    step->flags |= step->no_core.count > 0 ? UT_STEP_HAS_NO_CORE : 0;
}

/* The polls have counted as work so far. */
static void add_polls(struct ut_scan *scan, struct ut_scan_location *location, struct ut_step *step)
{
    const struct ut_poll_times *times = &location->polls.times;
    uint64_t no_core_ns = UT_MIN(times->no_core_between_ns, times->between_ns);
    uint64_t stalled_ns = UT_MIN(times->stalled_between_ns, no_core_ns);

    step->flags |= UT_STEP_HAS_POLLS;
    step->polls = *times;
    step->poll_path = location->polls.path;
    step->entered = ut_minus(step->entered, times->ns);
    ut_work_add(scan, location, UT_PIECE_KEY(step->poll_path, false),
                (int64_t)(times->between_ns - times->ns));
    ut_work_add(scan, location,
                UT_PIECE_KEY(scan->found->paths.items[step->poll_path].parent, false),
                (int64_t)(no_core_ns - times->between_ns));
    ut_work_add(scan, location, UT_NO_CORE_KEY, (int64_t)(stalled_ns - no_core_ns));
    if (stalled_ns > 0)
        ut_work_add(scan, location, UT_STALL_KEY, -(int64_t)stalled_ns);
}

/* What a call in a callback waits for is its own, and not that of the call around it too. */
static void exclude_from_enclosing(struct ut_scan_location *location, uint64_t ns)
{
    for (struct ut_open_frame *frame = location->frames.items; frame < location->top; frame++)
        frame->nested_ns += frame->role >= UT_TRACE_MPI ? ns : 0;
}

/* A call's first records can fill a window, and the real call then starts only after that stall. */
static void start_after_stalls(struct ut_scan *scan, struct ut_scan_location *location,
                               struct ut_step *step)
{
    UT_FOR_EACH(span, step->no_core) {
        if (span->stalled_ns < span->ns || span->to <= step->entered || span->to > step->left ||
            span->from > step->entered + UT_SHOWN_STALL_NS)
            return;

        uint64_t ns = span->to - step->entered;

        *span = (struct ut_no_core_span){ step->entered, span->to, ns, ns };
        step->entered = span->to;
        ut_work_add(scan, location, UT_STALL_KEY, (int64_t)ns);
    }
}

void ut_step_mpi_call(struct ut_scan *scan, struct ut_scan_location *location)
{
    const struct ut_open_frame *frame = location->top;
    struct ut_step step;

    step.entered = UT_MIN(frame->entered + frame->nested_ns, scan->now);
    step.left = scan->now;
    step.path = frame->path;
    step.flags = frame->role >= UT_TRACE_INIT ? UT_STEP_UNCOUNTED : 0;
    if (UT_UNLIKELY(ut_lacked_core_since(location, frame->entered)))
        add_no_core(location, &step, frame->entered);
    if (UT_UNLIKELY(location->mpi_depth > 1))
        exclude_from_enclosing(location, step.left - step.entered);
    else if (UT_UNLIKELY(location->polls.is_on) && frame->may_wait)
        add_polls(scan, location, &step);
    else if (UT_UNLIKELY(step.flags == UT_STEP_HAS_NO_CORE))
        start_after_stalls(scan, location, &step);
    put(location, &step);
}

void ut_step_polls(struct ut_scan *scan, struct ut_scan_location *location, uint64_t until)
{
    struct ut_step step = { until, until, .path = location->polls.path };
    struct UT_VECTOR(struct ut_piece) later = { 0 };

    if (until == location->polls.last_left) {
        for (size_t i = location->work_before_poll; i < location->work.count; i++)
            *UT_APPEND(&later) = location->work.items[i];
        location->work.count = location->work_before_poll;
    }
    if (location->peek_count == UT_KEPT_POLLS)
        memmove(location->peeks, location->peeks + 1,
                --location->peek_count * sizeof *location->peeks);
    location->peeks[location->peek_count++] = ut_item_put_unknown(&location->steps, UT_ITEM_PEEK);
    add_polls(scan, location, &step);
    put(location, &step);
    location->polls.is_on = false;
    UT_FOR_EACH(piece, later)
        ut_work_add(scan, location, piece->key, piece->ns);
    UT_VECTOR_FREE(&later);
}

struct ut_arrival ut_step_point(struct ut_scan_location *location, uint64_t ns)
{
    put(location, &(struct ut_step){ ns, ns, location->top->path, .flags = UT_STEP_UNCOUNTED });
    return (struct ut_arrival){ ns, location->index };
}

/* A thread may wait for another inside a call of MPI, in a callback, or between two polls. That
 * time is not MPI's either. */
static void charge_thread(struct ut_scan *scan, struct ut_scan_location *location,
                          const struct ut_step *step)
{
    struct ut_location_times *times = &location->times;
    uint64_t until = UT_MIN(step->awaited.ns, scan->plan.cut_ns);
    uint64_t ns = ut_minus(until, step->entered);
    uint64_t no_core_ns = ut_no_core_within(&step->no_core, step->entered, until);

    times->thread.thread_waiting_ns += ns;
    times->thread.thread_waiting_no_core_ns += no_core_ns;
    if (location->mpi_depth > 0)
        location->thread_waiting_in_mpi_ns += ns;
    else
        location->polls.thread_waiting_ns += ns;
    if (times->has_finalized)
        return;
    times->thread_waiting_ns += ns;
    times->no_core_outside_ns -= (int64_t)no_core_ns;
    if (ut_is_main_of_rank(&times->thread) && step->awaited.location != UT_NONE)
        ut_scanned(scan, step->awaited.location)->times.held_up_main_ns += ns;
}

/* Each holder of a lock gets a step of its own, which leaves the rest to the given one. */
static void put_earlier_holds(struct ut_scan_location *location, struct ut_step *step,
                              const struct ut_thread_wait *wait)
{
    for (size_t i = 0; i < wait->earlier_count && step->flags & UT_STEP_AWAITS; i++) {
        struct ut_step part = *step;

        part.flags |= UT_STEP_GOES_ON;
        part.awaited = wait->earlier[i].released;
        part.since = wait->earlier[i].taken_ns;
        part.left = step->entered = part.awaited.ns;
        put(location, &part);
    }
}

void ut_step_thread_wait(struct ut_scan *scan, struct ut_scan_location *location,
                         struct ut_thread_wait wait)
{
    struct ut_step step = { location->top->entered, scan->now,         location->top->path,
                            UT_STEP_OF_THREADS,     .kind = wait.kind, .awaited = wait.awaited,
                            .since = wait.since };

    add_no_core(location, &step, step.entered);
    if (wait.awaited.location != location->index && wait.awaited.ns > 0) {
        step.flags |= UT_STEP_AWAITS;
        charge_thread(scan, location, &step);
    }
    if (wait.barrier) {
        if (wait.barrier->number == 0)
            wait.barrier->number = ++scan->process.barrier_count;
        step.flags |= UT_STEP_IN_GROUP;
        step.group = wait.barrier->number;
        step.round = wait.barrier->opened;
    }
    if (location->mpi_depth > 0)
        exclude_from_enclosing(location, step.left - step.entered);
    else if (!scan->process.is_paused)
        ut_work_add(scan, location, UT_PIECE_KEY(step.path, false),
                    (int64_t)(step.entered - step.left));
    put_earlier_holds(location, &step, &wait);
    put(location, &step);
}

void ut_step_follow(struct ut_scan *scan, struct ut_scan_location *location,
                    struct ut_arrival arrival)
{
    location->work.count = 0;
    put(location, &(struct ut_step){
                      UT_MAX(arrival.ns, location->stepped_ns), scan->now, location->top->path,
                      UT_STEP_OF_THREADS | UT_STEP_UNCOUNTED | UT_STEP_FOLLOWS | UT_STEP_AWAITS,
                      .awaited = arrival });
}
