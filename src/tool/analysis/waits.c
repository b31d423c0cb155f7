#include "tool/analysis/waits.h"

#include "tool/analysis/meetings.h"

enum { RECENT_WAITS = 4 };

/* The state of so many locations stays in the processor's cache. */
enum { CACHED_LOCATIONS = 256 };
enum { PREFETCH_DELAY = 4 };

/* Saves look-ups, since the same few waits come again and again. */
struct recent_wait {
    uint64_t key;
    uint32_t wait, peer;
    uint64_t ns, peer_ns; /* that the sums lack */
};

/* A location in the pass. */
struct state {
    const uint32_t *keys;
    uint64_t entered, left;
    uint64_t ended_ns; /* of a rank's main thread, whose history stops there; else UINT64_MAX */
    bool has_ended;
    struct recent_wait recent[RECENT_WAITS]; /* by a hash of their key */
};

struct work {
    struct ut_pass *pass;
    struct ut_wait_sums *sums;
    struct ut_delays *delays;
    struct state *states;
    uint32_t prefetched[PREFETCH_DELAY], prefetches;
};

static uint64_t key_of_wait(enum ut_wait_state kind, bool is_of_threads, uint32_t path)
{
    return UT_PAIR(2 * kind + is_of_threads + 1, path);
}

uint32_t ut_wait_index(struct ut_analysis *analysis, struct ut_wait_sums *sums,
                       enum ut_wait_state kind, bool is_of_threads, uint32_t path)
{
    return UT_INDEX_IN(&analysis->waits, &sums->numbers, key_of_wait(kind, is_of_threads, path),
                       ((struct ut_wait){ kind, .path = path, .is_of_threads = is_of_threads }));
}

static void add_to_peers(const struct work *work, struct recent_wait *recent)
{
    if (recent->peer_ns > 0)
        ut_map_slot(&work->sums->peers, UT_PAIR(recent->wait + 1, recent->peer))->number +=
            recent->peer_ns;
    recent->peer_ns = 0;
}

static void add_to_sums(const struct work *work, uint32_t location, struct recent_wait *recent)
{
    uint32_t rank = work->pass->locations[location].times.thread.rank;

    add_to_peers(work, recent);
    if (recent->ns > 0)
        ut_map_slot(&work->sums->waiters, UT_PAIR(recent->wait + 1, rank))->number += recent->ns;
    recent->ns = 0;
}

UT_INLINE struct recent_wait *find_wait(const struct work *work, uint32_t location,
                                        const struct ut_graph_departure *departure, uint32_t path)
{
    bool is_of_threads = departure->flags & UT_STEP_OF_THREADS;
    uint64_t key = key_of_wait(departure->kind, is_of_threads, path);
    struct recent_wait *recent =
        &work->states[location].recent[(path + 2 * departure->kind) % RECENT_WAITS];

    if (UT_UNLIKELY(key != recent->key)) {
        add_to_sums(work, location, recent);
        recent->key = key;
        recent->wait =
            ut_wait_index(work->pass->analysis, work->sums, departure->kind, is_of_threads, path);
    }
    return recent;
}

UT_INLINE void charge(const struct work *work, struct recent_wait *recent,
                      const struct ut_graph_departure *departure, uint64_t ns)
{
    struct ut_wait *wait = &work->pass->analysis->waits.items[recent->wait];

    if (departure->awaited != recent->peer)
        add_to_peers(work, recent);
    recent->peer = departure->awaited;
    recent->peer_ns += ns;
    recent->ns += ns;
    wait->ns += ns;
    wait->count += !(departure->flags & UT_STEP_GOES_ON);
    ut_delays_charge(work->delays, recent->wait, ns);
}

static void add_no_core_in_call(const struct work *work, struct ut_location_times *times,
                                uint32_t path, uint64_t ns, uint64_t stalled_ns)
{
    times->thread.waiting_no_core_ns += ns;
    times->thread.waiting_stalled_ns += stalled_ns;
    times->no_core_in_mpi_ns -= (int64_t)ns;
    work->sums->no_core_ns[path] -= (int64_t)ns;
}

/* The order within the polls is not kept, so a part of them has that part of each of their times.
 */
static void add_polled(const struct work *work, uint32_t location,
                       const struct ut_poll_times *polls, uint32_t path, uint64_t ns)
{
    struct ut_location_times *times = &work->pass->locations[location].times;
    uint64_t no_core_between_ns = ut_share_of(polls->no_core_between_ns, ns, polls->ns);

    if (work->states[location].entered < times->ended_ns)
        times->mpi_ns += ut_share_of(polls->deferred_ns, ns, polls->ns);
    times->thread.waiting_between_polls_ns += ut_share_of(polls->between_ns, ns, polls->ns);
    times->thread.waiting_asleep_ns += ut_share_of(polls->asleep_ns, ns, polls->ns);
    times->thread.between_polls_no_core_ns += no_core_between_ns;
    times->thread.waiting_no_core_ns += no_core_between_ns;
    times->no_core_outside_ns -= (int64_t)no_core_between_ns;
    add_no_core_in_call(work, times, path, ut_share_of(polls->no_core_inside_ns, ns, polls->ns),
                        ut_share_of(polls->stalled_inside_ns, ns, polls->ns));
}

/* The scan has added the waiting for threads to the locations' times. */
UT_INLINE void add_waiting(const struct work *work, uint32_t index,
                           const struct ut_graph_departure *departure)
{
    struct ut_pass_location *location = &work->pass->locations[index];
    const struct state *state = &work->states[index];
    uint32_t path = work->delays->locations[index].call, poll_path = path;
    uint64_t ns = departure->waited_ns, polled_ns = 0;

    location->times.has_waited = true;
    if (UT_UNLIKELY(departure->flags & UT_STEP_HAS_POLLS) && departure->polls.ns > 0) {
        poll_path = ut_path_by(state->keys, departure->poll_path);
        polled_ns = UT_MIN(ns, departure->polls.ns);
        add_polled(work, index, &departure->polls, poll_path, polled_ns);
        work->pass->analysis->overslept_ns[path] +=
            location->is_counted ? ut_overslept_ns(departure) : 0;
        polled_ns = poll_path == path ? 0 : polled_ns;
    }
    if (!(departure->flags & UT_STEP_OF_THREADS)) {
        location->times.thread.mpi_waiting_ns += ns;
        if (UT_UNLIKELY(departure->waiting_no_core_ns > 0))
            add_no_core_in_call(work, &location->times, path, departure->waiting_no_core_ns,
                                departure->waiting_stalled_ns);
    }

    struct recent_wait *recent =
        find_wait(work, index, departure, polled_ns > ns / 2 ? poll_path : path);
    struct ut_waiting waiting = {
        index,
        recent->wait,
        state->entered,
        state->entered + ns,
        { state->entered + (uint64_t)departure->awaited_after_ns, departure->awaited },
        departure->kind == UT_AT_LOCK ? UT_MAX(departure->since, 1) : 0,
        departure->flags & UT_STEP_IN_GROUP,
        ut_minus(state->entered, state->left),
    };

    ut_delays_explain(work->delays, &waiting, !state->has_ended);
    if (UT_UNLIKELY(!location->is_counted))
        return;
    if (UT_UNLIKELY(polled_ns > 0)) {
        charge(work, find_wait(work, index, departure, poll_path), departure, polled_ns);
        recent = ns > polled_ns ? find_wait(work, index, departure, path) : NULL;
    }
    if (recent)
        charge(work, recent, departure, ns - polled_ns);
}

UT_INLINE void arrive(const struct work *work, uint32_t location,
                      const struct ut_graph_arrival *arrival)
{
    struct state *state = &work->states[location];
    struct ut_delay_location *own = &work->delays->locations[location];
    uint64_t to = UT_MAX(arrival->ns, state->left);

    state->entered = arrival->ns;
    own->call = ut_path_by(state->keys, arrival->path);
    if (UT_UNLIKELY(state->has_ended))
        return;
    if (UT_UNLIKELY(own->history.entries.count >= own->history.limit))
        ut_history_thin_out(&own->history, &work->delays->room);
    UT_WHILE_PIECES(at, arrival->work) {
        uint32_t key = ut_take_key(state->keys, &at);
        int64_t ns = ut_take_difference(&at);

        work->pass->work_ns[key] += ns;
        ut_history_add(&own->history, state->left, to, key, (float)ns);
    }
    state->has_ended = arrival->ns >= state->ended_ns;
}

UT_INLINE void depart(const struct work *work, uint32_t location,
                      const struct ut_graph_departure *departure)
{
    struct state *state = &work->states[location];
    struct ut_delay_location *own = &work->delays->locations[location];
    uint64_t rest_ns = departure->ns - departure->waited_ns;
    uint64_t no_core_ns = UT_MIN(departure->later_no_core_ns, rest_ns);
    uint64_t stalled_ns = UT_MIN(departure->later_stalled_ns, no_core_ns);

    if (departure->waited_ns > 0 && !(departure->flags & UT_STEP_UNCOUNTED))
        add_waiting(work, location, departure);
    state->left = state->entered + departure->ns;
    if (UT_UNLIKELY(state->has_ended))
        return;
    if (UT_UNLIKELY(departure->flags & UT_STEP_FOLLOWS))
        own->started_ns = state->entered;
    if (departure->flags & UT_STEP_IN_GROUP)
        ut_delays_meet(work->delays, location, departure->group,
                       state->entered + (uint64_t)departure->met_after_ns);
    if (UT_UNLIKELY(no_core_ns > stalled_ns))
        ut_history_add(&own->history, state->left - rest_ns, state->left, UT_NO_CORE_KEY,
                       (float)(no_core_ns - stalled_ns));
    if (UT_UNLIKELY(stalled_ns > 0))
        ut_history_add(&own->history, state->left - rest_ns, state->left, UT_STALL_KEY,
                       (float)stalled_ns);
    /* Until a thread runs, it lacks a core. */
    if (rest_ns > no_core_ns)
        ut_history_add(&own->history, state->left - rest_ns, state->left,
                       UT_UNLIKELY(departure->flags & UT_STEP_FOLLOWS)
                           ? UT_NO_CORE_KEY
                           : UT_PIECE_KEY(own->call, false),
                       (float)(int64_t)(rest_ns - no_core_ns));
}

/* The history and the delays of a location can be found only once its state is there. */
UT_INLINE void prefetch(struct work *work, uint32_t location)
{
    uint32_t *earlier = &work->prefetched[work->prefetches++ % PREFETCH_DELAY];
    const struct ut_delay_location *soon = &work->delays->locations[*earlier];

    ut_history_prefetch(&soon->history);
    for (size_t i = 0; i < UT_RECENT_DELAYS; i++) {
        if (soon->recent[i].number > 0)
            ut_prefetch(&work->delays->all.items[soon->recent[i].number - 1],
                        sizeof(struct ut_delay));
    }
    *earlier = location;
    ut_prefetch(&work->pass->locations[location], sizeof *work->pass->locations);
    ut_prefetch(&work->states[location], sizeof *work->states);
    ut_prefetch(&work->delays->locations[location], sizeof *work->delays->locations);
}

void ut_find_waits(struct ut_pass *pass, struct ut_wait_sums *sums, struct ut_delays *delays)
{
    struct work work = { pass, sums, delays, .states = UT_NEW(struct state, pass->location_count) };
    struct ut_graph_reader reader = { .graph = pass->graph };
    struct ut_graph_arrival arrival;
    struct ut_graph_departure departure = { 0 };

    *sums = (struct ut_wait_sums){ .no_core_ns = UT_NEW(int64_t, pass->profile->paths.count) };
    pass->analysis->overslept_ns = UT_NEW(uint64_t, pass->profile->paths.count);
    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_pass_location *own = &pass->locations[i];

        work.states[i] = (struct state){ ut_keys_of(pass, i), .left = own->times.thread.first_ns,
                                         .ended_ns = own->times.has_finalized ? ut_end_of_rank(own)
                                                                              : UINT64_MAX };
    }
    UT_EACH_RECORD_OF(record, &reader) {
        if (record.is_departure) {
            for (uint32_t ahead; pass->location_count > CACHED_LOCATIONS &&
                                 (ahead = ut_graph_look_ahead(&reader, record)) != UT_NONE;)
                prefetch(&work, ahead);
            ut_graph_take_departure(record, &departure);
            depart(&work, record.location, &departure);
        } else {
            ut_graph_take_arrival(record, &arrival);
            arrive(&work, record.location, &arrival);
        }
    }
    for (size_t i = 0; i < (size_t)pass->location_count * RECENT_WAITS; i++)
        add_to_sums(&work, i / RECENT_WAITS,
                    &work.states[i / RECENT_WAITS].recent[i % RECENT_WAITS]);
    ut_bytes_free(&reader.buffer);
    free(work.states);
}

void ut_wait_sums_free(struct ut_wait_sums *sums)
{
    ut_map_free(&sums->numbers);
    ut_map_free(&sums->waiters);
    ut_map_free(&sums->peers);
    free(sums->no_core_ns);
}
