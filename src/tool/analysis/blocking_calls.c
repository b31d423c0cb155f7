/* Charges the time that a call has waited to its path. */
#include "tool/analysis/pass.h"

/* A part of a call in which a callback has made other calls. */
struct nested_calls {
    uint64_t entered, left;
};

/* The call of MPI in whose callback a frame is, or NULL. */
static struct ut_open_frame *enclosing_mpi_call(const struct ut_pass_location *location,
                                                struct ut_open_frame *frame)
{
    if (UT_LIKELY(location->mpi_depth <= (frame->role >= UT_TRACE_MPI)))
        return NULL;
    while (frame > location->frames.items) {
        if ((--frame)->role >= UT_TRACE_MPI)
            return frame;
    }
    return NULL;
}

static struct ut_blocking_call *new_call(const struct ut_pass *pass,
                                         const struct ut_pass_location *location, uint32_t path,
                                         uint64_t entered)
{
    struct ut_blocking_call *call = ut_must(malloc(sizeof *call));

    *call = (struct ut_blocking_call){ ut_index_of(pass, location), path, .holders = 1,
                                       .poll_path = location->polls.path };
    call->charged_until = call->entered = entered;
    return call;
}

/* The polls count as if they had come right before the call. */
static void add_polls(struct ut_blocking_call *call, const struct ut_polls *polls)
{
    call->polls = polls->times;
    call->charged_until = ut_minus(call->entered, polls->times.ns);
}

static struct ut_blocking_call *
call_of_frame(struct ut_pass *pass, struct ut_pass_location *location, struct ut_open_frame *frame)
{
    if (frame->call || frame->role < UT_TRACE_LOCK || frame->role >= UT_TRACE_INIT)
        return frame->call;
    frame->call = new_call(pass, location, frame->path, frame->entered);
    frame->call->left = UINT64_MAX;
    frame->call->is_of_threads = frame->role < UT_TRACE_MPI;
    if (frame->role >= UT_TRACE_MPI && location->polls.is_on &&
        !enclosing_mpi_call(location, frame))
        add_polls(frame->call, &location->polls);
    return frame->call;
}

struct ut_blocking_call *ut_blocking_call_of(struct ut_pass *pass,
                                             struct ut_pass_location *location)
{
    return call_of_frame(pass, location, location->top);
}

void ut_blocking_keep_polls(const struct ut_pass *pass, struct ut_pass_location *location,
                            uint64_t until)
{
    struct ut_blocking_call **kept = location->past_polls;

    ut_blocking_drop(kept[UT_KEPT_POLLS - 1]);
    for (int i = UT_KEPT_POLLS - 1; i > 0; i--)
        kept[i] = kept[i - 1];
    *kept = new_call(pass, location, location->polls.path, until);
    add_polls(*kept, &location->polls);
    (*kept)->left = until;
}

struct ut_blocking_call *ut_blocking_hold(struct ut_blocking_call *call)
{
    if (call)
        call->holders++;
    return call;
}

void ut_blocking_drop(struct ut_blocking_call *call)
{
    if (!call || --call->holders > 0)
        return;
    if (UT_UNLIKELY(call->nested.count > 0))
        UT_VECTOR_FREE(&call->nested);
    if (UT_UNLIKELY(call->no_core.count > 0))
        UT_VECTOR_FREE(&call->no_core);
    free(call);
}

uint32_t ut_wait_index(struct ut_pass *pass, enum ut_wait_state kind, bool is_of_threads,
                       uint32_t path)
{
    uint64_t key = UT_PAIR(2 * kind + is_of_threads + 1, path);

    return UT_INDEX_IN(&pass->analysis->waits, &pass->wait_numbers, key,
                       ((struct ut_wait){ kind, .path = path, .is_of_threads = is_of_threads }));
}

/* A thread may wait for another inside a call of MPI, in a callback, or between two polls. That
 * time is not MPI's either. */
static void add_thread_waiting(struct ut_pass *pass, const struct ut_blocking_call *call,
                               uint64_t from, uint64_t to)
{
    struct ut_pass_location *location = &pass->locations[call->location];
    uint64_t ns = to - from, no_core_ns = ut_no_core_within(&call->no_core, from, to);

    location->times.thread_waiting_ns += ns;
    location->times.thread_waiting_no_core_ns += no_core_ns;
    if (location->mpi_depth > 0)
        location->thread_waiting_in_mpi_ns += ns;
    else
        location->polls.thread_waiting_ns += ns;
    if (location->has_finalized)
        return;
    location->thread_waiting_ns += ns;
    location->no_core_outside_ns -= (int64_t)no_core_ns;
    ut_ideal_follow_thread(location, call->awaited, ns);
    if (ut_is_main_of_rank(location) && call->awaited.location != UT_NONE)
        pass->locations[call->awaited.location].held_up_main_ns += ns;
}

static void add_no_core_in_call(struct ut_pass *pass, struct ut_pass_location *location,
                                uint32_t path, uint64_t ns)
{
    location->times.waiting_no_core_ns += ns;
    location->no_core_in_mpi_ns -= (int64_t)ns;
    pass->no_core_ns[path] -= (int64_t)ns;
}

/* The order within the polls is not kept, so a part of them has that part of each of their times.
 */
static void add_polled(struct ut_pass *pass, const struct ut_blocking_call *call, uint64_t ns)
{
    struct ut_pass_location *location = &pass->locations[call->location];
    const struct ut_poll_times *polls = &call->polls;
    uint64_t no_core_between_ns = ut_share_of(polls->no_core_between_ns, ns, polls->ns);

    ut_add_mpi_time(location, ut_share_of(polls->deferred_ns, ns, polls->ns));
    location->times.waiting_between_polls_ns += ut_share_of(polls->between_ns, ns, polls->ns);
    location->times.waiting_asleep_ns += ut_share_of(polls->asleep_ns, ns, polls->ns);
    location->times.between_polls_no_core_ns += no_core_between_ns;
    location->times.waiting_no_core_ns += no_core_between_ns;
    location->no_core_outside_ns -= (int64_t)no_core_between_ns;
    add_no_core_in_call(pass, location, call->poll_path,
                        ut_share_of(polls->no_core_inside_ns, ns, polls->ns));
}

static void add_mpi_waiting(struct ut_pass *pass, const struct ut_blocking_call *call,
                            uint64_t from, uint64_t to)
{
    struct ut_pass_location *location = &pass->locations[call->location];

    location->times.mpi_waiting_ns += to - from;
    if (UT_UNLIKELY(from < call->entered))
        add_polled(pass, call, UT_MIN(to, call->entered) - from);
    if (UT_UNLIKELY(call->no_core.count > 0))
        add_no_core_in_call(pass, location, call->path,
                            ut_no_core_within(&call->no_core, from, to));
}

static void charge_path(struct ut_pass *pass, const struct ut_blocking_call *call, uint32_t path,
                        uint64_t from, uint64_t to)
{
    struct ut_pass_location *location = &pass->locations[call->location];

    if (from >= to)
        return;

    uint32_t index = ut_wait_index(pass, call->kind, call->is_of_threads, path);

    ut_instants_mark_wait(pass, location, from, to, index, call->awaited.location);
    location->has_waited = true;
    (call->is_of_threads ? add_thread_waiting : add_mpi_waiting)(pass, call, from, to);
    if (!location->is_selected || location->is_idle)
        return;
    pass->analysis->waits.items[index].ns += to - from;
    pass->analysis->waits.items[index].count++;
    ut_map_slot(&pass->waiters, UT_PAIR(index + 1, location->rank))->number += to - from;
    ut_map_slot(&pass->peers, UT_PAIR(index + 1, call->awaited.location))->number += to - from;
}

static void charge(struct ut_pass *pass, struct ut_blocking_call *call)
{
    uint64_t from = call->charged_until,
             to = UT_MIN(UT_MIN(call->awaited.ns, call->left), pass->cut_ns);

    if (to <= from)
        return;

    uint64_t polled_until = call->poll_path == call->path ? from : UT_MIN(to, call->entered);

    charge_path(pass, call, call->poll_path, from, polled_until);
    from = UT_MAX(from, polled_until);
    UT_FOR_EACH(nested, call->nested) {
        charge_path(pass, call, call->path, from, UT_MIN(to, nested->entered));
        from = UT_MAX(from, nested->left);
    }
    charge_path(pass, call, call->path, from, to);
    if (!call->is_of_threads)
        ut_ideal_depend(pass, &pass->locations[call->location], ut_ideal_ns(call->awaited));
    call->charged_until = to;
    call->awaited.ns = to;
    if (call->awaited.location != UT_NONE)
        ut_critical_path_follow(pass, &pass->locations[call->location], call->awaited);
}

/* A rank that is late with its message is late with its receive too, and so are those that wait for
 * it. A small send needs no receive, so of two such arrivals the message is what was missed. */
static bool replaces(const struct ut_blocking_call *call, enum ut_wait_state kind,
                     struct ut_arrival arrival)
{
    uint64_t since = call->charged_until;
    uint64_t first = UT_MIN(arrival.ns, call->awaited.ns),
             last = UT_MAX(arrival.ns, call->awaited.ns);
    bool are_alike = first > since && (arrival.location == call->awaited.location ||
                                       last - first < (last - since) / 10);

    if (are_alike && kind == UT_LATE_RECEIVER && call->kind == UT_LATE_SENDER)
        return false;
    return arrival.ns > call->awaited.ns ||
           (are_alike && kind == UT_LATE_SENDER && call->kind == UT_LATE_RECEIVER);
}

void ut_blocking_offer(struct ut_pass *pass, struct ut_blocking_call *call, enum ut_wait_state kind,
                       struct ut_arrival arrival, uint64_t slack_ns)
{
    if (!call || !replaces(call, kind, arrival) || arrival.location == call->location ||
        arrival.ns - UT_MIN(arrival.ns, slack_ns) > call->left)
        return;
    call->kind = kind;
    call->awaited = arrival;
    if (call->left != UINT64_MAX)
        charge(pass, call);
}

/* What the location's current call waits for is its own, and not that of the call around it too. */
static void exclude_from_enclosing(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_open_frame *frame = enclosing_mpi_call(location, location->top);
    struct ut_blocking_call *outer = frame ? call_of_frame(pass, location, frame) : NULL;

    if (!outer)
        return;

    size_t count = outer->nested.count;
    struct nested_calls *last = count ? &outer->nested.items[count - 1] : NULL;

    if (last && location->top->entered <= last->left + UT_POLL_GAP_NS)
        *last = (struct nested_calls){ UT_MIN(last->entered, location->top->entered), pass->now };
    else
        *UT_APPEND(&outer->nested) = (struct nested_calls){ location->top->entered, pass->now };
}

void ut_blocking_leave(struct ut_pass *pass, struct ut_blocking_call *call)
{
    exclude_from_enclosing(pass, &pass->locations[call->location]);
    if (UT_UNLIKELY(pass->locations[call->location].no_core.count > 0))
        ut_off_core_hand_over(&pass->locations[call->location], call);
    call->left = pass->now;
    charge(pass, call);
    ut_blocking_drop(call);
}
