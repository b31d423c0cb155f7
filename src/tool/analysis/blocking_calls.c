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

static struct ut_blocking_call *
call_of_frame(struct ut_pass *pass, struct ut_pass_location *location, struct ut_open_frame *frame)
{
    if (frame->call || frame->role == UT_TRACE_PLAIN || frame->role >= UT_TRACE_INIT)
        return frame->call;
    frame->call = new_call(pass, location, frame->path, frame->entered);
    frame->call->left = UINT64_MAX;
    frame->call->is_of_threads = frame->role < UT_TRACE_MPI;
    /* The polls count as if they had come right before the call. */
    if (frame->role >= UT_TRACE_MPI && location->polls.is_on &&
        !enclosing_mpi_call(location, frame))
        frame->call->charged_until -= location->polls.ns;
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
    *kept =
        new_call(pass, location, location->polls.path, until - UT_MIN(location->polls.ns, until));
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
    free(call);
}

static uint32_t wait_for(struct ut_pass *pass, const struct ut_blocking_call *call, uint32_t path)
{
    uint64_t key = UT_PAIR(2 * call->kind + call->is_of_threads + 1, path);

    return UT_INDEX_IN(
        &pass->analysis->waits, &pass->wait_numbers, key,
        ((struct ut_wait){ call->kind, .path = path, .is_of_threads = call->is_of_threads }));
}

/* A thread may wait for another inside a call of MPI, in a callback, or between two polls. That
 * time is not MPI's either. */
static void add_to_location(struct ut_pass_location *location, const struct ut_blocking_call *call,
                            uint64_t ns)
{
    location->has_waited = true;
    if (!call->is_of_threads) {
        location->mpi_waiting_ns += ns;
        return;
    }
    location->thread_waiting_ns += location->has_finalized ? 0 : ns;
    if (location->mpi_depth > 0)
        location->thread_waiting_in_mpi_ns += ns;
    else
        location->polls.thread_waiting_ns += ns;
}

static void charge_path(struct ut_pass *pass, const struct ut_blocking_call *call, uint32_t path,
                        uint64_t from, uint64_t to)
{
    struct ut_pass_location *location = &pass->locations[call->location];

    if (from >= to)
        return;

    uint32_t index = wait_for(pass, call, path);

    ut_instants_mark_wait(pass, location, from, to, index, call->awaited.location);
    add_to_location(location, call, to - from);
    if (!location->is_selected)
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
    call->left = pass->now;
    charge(pass, call);
    ut_blocking_drop(call);
}
