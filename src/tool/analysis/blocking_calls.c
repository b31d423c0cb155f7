/* Charges the time that a call has waited to its path. */
#include "tool/analysis/pass.h"

/* A part of a call in which a callback has made other calls. */
struct nested_calls {
    uint64_t entered, left;
};

/* The call of MPI in whose callback a frame is, or NULL. */
static struct ut_frame_open *enclosing_mpi_call(const struct ut_lane *lane,
                                                struct ut_frame_open *frame)
{
    if (UT_LIKELY(lane->mpi_depth <= (frame->role >= UT_TRACE_MPI)))
        return NULL;
    while (frame > lane->frames.items) {
        if ((--frame)->role >= UT_TRACE_MPI)
            return frame;
    }
    return NULL;
}

static struct ut_stay *stay_of_frame(struct ut_pass *pass, struct ut_lane *lane,
                                     struct ut_frame_open *frame)
{
    if (frame->stay || frame->role == UT_TRACE_PLAIN || frame->role >= UT_TRACE_INIT)
        return frame->stay;

    /* As if the polls had come right before it. */
    uint64_t polled_ns =
        frame->role >= UT_TRACE_MPI && lane->polls.is_on && !enclosing_mpi_call(lane, frame)
            ? lane->polls.ns
            : 0;

    frame->stay = ut_must(malloc(sizeof *frame->stay));
    *frame->stay = (struct ut_stay){ ut_lane_index(pass, lane),
                                     frame->path,
                                     .holders = 1,
                                     .charged_until = frame->entered - polled_ns,
                                     .entered = frame->entered,
                                     .left = UINT64_MAX,
                                     .poll_path = lane->polls.path,
                                     .is_of_threads = frame->role < UT_TRACE_MPI };
    return frame->stay;
}

struct ut_stay *ut_stay_of(struct ut_pass *pass, struct ut_lane *lane)
{
    return stay_of_frame(pass, lane, lane->top);
}

void ut_stay_keep_polls(const struct ut_pass *pass, struct ut_lane *lane, uint64_t until)
{
    struct ut_stay **kept = lane->past_polls;
    uint64_t from = until - UT_MIN(lane->polls.ns, until);

    ut_stay_drop(kept[UT_KEPT_POLLS - 1]);
    for (int i = UT_KEPT_POLLS - 1; i > 0; i--)
        kept[i] = kept[i - 1];
    *kept = ut_must(malloc(sizeof **kept));
    **kept = (struct ut_stay){ ut_lane_index(pass, lane),    lane->polls.path, .holders = 1,
                               .charged_until = from,        .entered = from,  .left = until,
                               .poll_path = lane->polls.path };
}

struct ut_stay *ut_stay_hold(struct ut_stay *stay)
{
    if (stay)
        stay->holders++;
    return stay;
}

void ut_stay_drop(struct ut_stay *stay)
{
    if (!stay || --stay->holders > 0)
        return;
    if (UT_UNLIKELY(stay->nested.count > 0))
        UT_VECTOR_FREE(&stay->nested);
    free(stay);
}

static uint32_t wait_for(struct ut_pass *pass, const struct ut_stay *stay, uint32_t path)
{
    struct ut_map_slot *slot =
        ut_map_slot(&pass->wait_numbers, UT_PAIR(2 * stay->kind + stay->is_of_threads + 1, path));

    if (slot->number == 0) {
        *UT_APPEND(&pass->analysis->waits) =
            (struct ut_wait){ stay->kind, .path = path, .is_of_threads = stay->is_of_threads };
        slot->number = pass->analysis->waits.count;
    }
    return (uint32_t)slot->number - 1;
}

/* A thread may wait for another inside a call of MPI, in a callback, or between two polls. That
 * time is not MPI's either. */
static void add_to_lane(struct ut_lane *lane, const struct ut_stay *stay, uint64_t ns)
{
    lane->has_waited = true;
    if (!stay->is_of_threads) {
        lane->mpi_waiting_ns += ns;
        return;
    }
    lane->thread_waiting_ns += lane->has_finalized ? 0 : ns;
    if (lane->mpi_depth > 0)
        lane->thread_waiting_in_mpi_ns += ns;
    else
        lane->polls.thread_waiting_ns += ns;
}

static void charge_path(struct ut_pass *pass, const struct ut_stay *stay, uint32_t path,
                        uint64_t from, uint64_t to)
{
    struct ut_lane *lane = &pass->lanes[stay->lane];

    if (from >= to)
        return;

    uint32_t index = wait_for(pass, stay, path);

    ut_samples_mark(pass, lane, from, to, index, stay->awaited.lane);
    add_to_lane(lane, stay, to - from);
    if (!lane->is_selected)
        return;
    pass->analysis->waits.items[index].ns += to - from;
    pass->analysis->waits.items[index].count++;
    ut_map_slot(&pass->waiters, UT_PAIR(index + 1, lane->location->rank))->number += to - from;
    ut_map_slot(&pass->peers, UT_PAIR(index + 1, stay->awaited.lane))->number += to - from;
}

static void charge(struct ut_pass *pass, struct ut_stay *stay)
{
    uint64_t from = stay->charged_until,
             to = UT_MIN(UT_MIN(stay->awaited.ns, stay->left), pass->cut_ns);

    if (to <= from)
        return;

    uint64_t polled_until = stay->poll_path == stay->path ? from : UT_MIN(to, stay->entered);

    charge_path(pass, stay, stay->poll_path, from, polled_until);
    from = UT_MAX(from, polled_until);
    UT_FOR_EACH(nested, stay->nested) {
        charge_path(pass, stay, stay->path, from, UT_MIN(to, nested->entered));
        from = UT_MAX(from, nested->left);
    }
    charge_path(pass, stay, stay->path, from, to);
    stay->charged_until = to;
    stay->awaited.ns = to;
    if (stay->awaited.lane != UT_NONE)
        ut_samples_follow(pass, &pass->lanes[stay->lane], stay->awaited);
}

/* A rank that is late with its message is late with its receive too, and so are those that wait for
 * it. A small send needs no receive, so of two such arrivals the message is what was missed. */
static bool replaces(const struct ut_stay *stay, enum ut_wait_state kind, struct ut_arrival arrival)
{
    uint64_t since = stay->charged_until;
    uint64_t first = UT_MIN(arrival.ns, stay->awaited.ns),
             last = UT_MAX(arrival.ns, stay->awaited.ns);
    bool are_alike =
        first > since && (arrival.lane == stay->awaited.lane || last - first < (last - since) / 10);

    if (are_alike && kind == UT_LATE_RECEIVER && stay->kind == UT_LATE_SENDER)
        return false;
    return arrival.ns > stay->awaited.ns ||
           (are_alike && kind == UT_LATE_SENDER && stay->kind == UT_LATE_RECEIVER);
}

void ut_stay_offer(struct ut_pass *pass, struct ut_stay *stay, enum ut_wait_state kind,
                   struct ut_arrival arrival, uint64_t slack_ns)
{
    if (!stay || !replaces(stay, kind, arrival) || arrival.lane == stay->lane ||
        arrival.ns - UT_MIN(arrival.ns, slack_ns) > stay->left)
        return;
    stay->kind = kind;
    stay->awaited = arrival;
    if (stay->left != UINT64_MAX)
        charge(pass, stay);
}

/* What the lane's current call waits for is its own, and not that of the call around it too. */
static void exclude_from_enclosing(struct ut_pass *pass, struct ut_lane *lane)
{
    struct ut_frame_open *frame = enclosing_mpi_call(lane, lane->top);
    struct ut_stay *outer = frame ? stay_of_frame(pass, lane, frame) : NULL;

    if (!outer)
        return;

    size_t count = outer->nested.count;
    struct nested_calls *last = count ? &outer->nested.items[count - 1] : NULL;

    if (last && lane->top->entered <= last->left + UT_POLL_GAP_NS)
        *last = (struct nested_calls){ UT_MIN(last->entered, lane->top->entered), pass->now };
    else
        *UT_APPEND(&outer->nested) = (struct nested_calls){ lane->top->entered, pass->now };
}

void ut_stay_leave(struct ut_pass *pass, struct ut_stay *stay)
{
    exclude_from_enclosing(pass, &pass->lanes[stay->lane]);
    stay->left = pass->now;
    charge(pass, stay);
    ut_stay_drop(stay);
}
