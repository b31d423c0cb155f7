#include "base/arch/arch.h"
#include "tool/analysis/lanes.h"
#include "tool/analysis/shares.h"

_Static_assert(UT_MOST_REMEDIES == UT_VECTOR_LANES * UT_MOST_VECTORS, "each remedy has a lane");

/* A step may depend on one of another location's newest arrivals without a slot. */
enum { RECENT_ARRIVALS = 8 };

enum { CHANCES = 64, LOOKS = 4096 };

struct state {
    const uint32_t *keys;
    uint64_t arrivals;
    uint64_t ended_ns; /* see ut_end_of_rank */
    uint32_t call;
    uint8_t single_lanes; /* bits: those whose work is not cut by a factor and an offset */
};

/* Each location has one of these, as far as the vectors in use go. Work is cut by a factor, and
 * then by an offset if there is any. */
enum { NOW, FACTORS, OFFSETS, LOCATION_POINTS };

struct weights {
    struct ut_lanes work;
    struct ut_lanes shortens, overlaps; /* of a call, in the lanes of those two kinds */
    bool has_overlaps;
};

/* MPI's start-up is typical of nothing, so it is the instance only if there is no other. */
#define CHANCE_IN_START_UP 1e-9

struct replay {
    const struct ut_pass *pass;
    const struct ut_remedy *remedies;
    size_t count;
    size_t locations;
    struct weights *weights;                 /* by key */
    struct ut_lanes units[UT_MOST_REMEDIES]; /* each has a 1 in its own lane */
    struct state *states;
    void *points, *recent, *slots; /* see ut_point_in */
    uint64_t *busy_steps;          /* by location and lane */
    struct ut_point end;           /* of the run, before the work after MPI_Finalize */

    /* The cut with the highest priority is the typical instance. Its chance goes with its length.
     */
    double chances[CHANCES], priorities[UT_MOST_REMEDIES];
    double least_priority; /* below which a cut is not looked at; it rises with each look */
    double began_ns;       /* when the last rank has left MPI_Init */
    uint64_t from_ns[UT_MOST_REMEDIES], to_ns[UT_MOST_REMEDIES];
};

UT_INLINE struct ut_point *point_of(const struct replay *replay, uint32_t location, size_t which,
                                    size_t vectors)
{
    return ut_point_in(replay->points, (size_t)location * LOCATION_POINTS + which, vectors);
}

/* Locations that take their steps in turn then fill neighbouring points. */
UT_INLINE struct ut_point *recent_arrival(const struct replay *replay, uint32_t location,
                                          uint64_t number, size_t vectors)
{
    return ut_point_in(replay->recent, number % RECENT_ARRIVALS * replay->locations + location,
                       vectors);
}

static UT_NOINLINE void note_instance(struct replay *replay, const struct ut_lanes *cuts,
                                      double chance, double from, double to)
{
    chance *= to <= replay->began_ns ? CHANCE_IN_START_UP : 1;
    for (size_t i = 0; i < replay->count; i++) {
        if (UT_LANE(cuts->vectors, i) * chance > replay->priorities[i]) {
            replay->priorities[i] = UT_LANE(cuts->vectors, i) * chance;
            replay->from_ns[i] = (uint64_t)UT_MIN(from, to);
            replay->to_ns[i] = (uint64_t)to;
        }
    }
    replay->least_priority += (to - from) * chance / LOOKS;
}

/* Lets the point go on until a time of the run. No cut is longer than `most_ns`. */
UT_INLINE void advance(struct replay *replay, struct ut_point *point, double to,
                       const struct ut_lanes *cuts, double most_ns, uint64_t number, size_t vectors)
{
    double from = point->ns, chance = replay->chances[number % CHANCES];

    if (UT_UNLIKELY(most_ns * chance > replay->least_priority)) {
        struct ut_lanes copy = { 0 }; /* so that the cuts can stay in registers */

        UT_EACH_VECTOR(i)
            copy.vectors[i] = cuts->vectors[i];
        note_instance(replay, &copy, chance, from, to);
    }
    point->ns = to;
    UT_EACH_VECTOR(i)
        point->replayed.vectors[i] += to - from - cuts->vectors[i];
}

UT_INLINE double cut_singly(const struct replay *replay, uint32_t location, size_t lane,
                            uint32_t call, float ns)
{
    const struct state *state = &replay->states[location];
    const struct ut_remedy *remedy = &replay->remedies[lane];

    if (remedy->kind == UT_EVEN_BY_CALL)
        return ut_shares_cut_to_mean(
            remedy->shares, location,
            (struct ut_stretch){ ut_hash_of_calls(state->call, call), ns });
    return ns <= 0 ? 0
                   : ut_shares_cut_to_target(
                         remedy->shares, ns, state->arrivals,
                         replay->busy_steps[(size_t)location * UT_MOST_REMEDIES + lane]++);
}

UT_INLINE void cut_work(const struct replay *replay, uint32_t location, uint32_t call,
                        struct ut_encoded_work pieces, struct ut_lanes *cuts, size_t vectors)
{
    const struct state *state = &replay->states[location];
    const ut_lane_vector *factors = point_of(replay, location, FACTORS, vectors)->replayed.vectors;
    const ut_lane_vector *offsets = point_of(replay, location, OFFSETS, vectors)->replayed.vectors;
    struct ut_lanes work = { 0 }, copy;

    UT_WHILE_PIECES(at, pieces) {
        const struct ut_lanes *weights = &replay->weights[ut_take_key(state->keys, &at)].work;
        double ns = (double)ut_take_difference(&at);

        UT_EACH_VECTOR(i)
            work.vectors[i] += weights->vectors[i] * ns;
    }
    UT_EACH_VECTOR(i)
        cuts->vectors[i] =
            work.vectors[i] * factors[i] + UT_ONLY_WHERE(work.vectors[i] > 0, offsets[i]);
    if (UT_LIKELY(!state->single_lanes))
        return;
    UT_EACH_VECTOR(i)
        copy.vectors[i] = work.vectors[i];
    for (unsigned bits = state->single_lanes; bits; bits &= bits - 1) {
        size_t lane = (size_t)__builtin_ctz(bits);
        double ns = cut_singly(replay, location, lane, call, (float)UT_LANE(copy.vectors, lane));

        UT_EACH_VECTOR(i)
            cuts->vectors[i] += replay->units[lane].vectors[i] * ns;
    }
}

UT_INLINE void arrive(struct replay *replay, uint32_t location,
                      const struct ut_graph_arrival *arrival, size_t vectors)
{
    struct state *state = &replay->states[location];
    struct ut_point *own = point_of(replay, location, NOW, vectors), now;
    uint32_t call = ut_path_by(state->keys, arrival->path);
    double ns = (double)(int64_t)arrival->ns;
    struct ut_lanes cuts;

    cut_work(replay, location, call, arrival->work, &cuts, vectors);
    ut_point_copy(&now, own, vectors);
    advance(replay, &now, ns, &cuts, ns - now.ns, arrival->ns, vectors);
    if (UT_UNLIKELY(arrival->ns >= state->ended_ns)) {
        ut_point_follow(&replay->end, &now, (double)state->ended_ns, vectors);
        state->ended_ns = UINT64_MAX;
        state->single_lanes = 0;
    }
    state->call = call;
    ut_point_copy(own, &now, vectors);
    ut_point_copy(recent_arrival(replay, location, state->arrivals++, vectors), &now, vectors);
    for (const char *uses = arrival->uses.at; uses < arrival->uses.end;) {
        uint64_t use = ut_take_count(&uses);
        struct ut_point *slot = ut_point_in(replay->slots, use >> 1, vectors);

        if (use & 1)
            ut_point_follow(slot, &now, now.ns, vectors);
        else
            ut_point_copy(slot, &now, vectors);
    }
}

/* The location's arrival at that time. If that is no longer known, the oldest or else NULL. */
UT_INLINE const struct ut_point *find_recent(const struct replay *replay, uint32_t location,
                                             double ns, bool takes_oldest, size_t vectors)
{
    uint64_t arrivals = replay->states[location].arrivals;
    const struct ut_point *point = NULL;

    for (uint64_t age = 1; age <= UT_MIN(arrivals, RECENT_ARRIVALS); age++) {
        point = recent_arrival(replay, location, arrivals - age, vectors);
        if (point->ns <= ns)
            return point;
    }
    return takes_oldest ? point : NULL;
}

/* A partner whose clock is ahead counts as having come at the step's end. */
UT_INLINE void follow_partners(const struct replay *replay, struct ut_point *now,
                               const struct ut_graph_departure *departure, double left,
                               size_t vectors)
{
    double entered = now->ns;
    const char *slots = departure->slots.at, *others = departure->others.at;
    const struct ut_point *other;

    while (slots < departure->slots.end) {
        other = ut_point_in(replay->slots, ut_take_count(&slots), vectors);
        ut_point_follow(now, other, UT_MIN(left, other->ns), vectors);
    }
    while (others != departure->others.end) {
        uint32_t location = (uint32_t)ut_take_count(&others);
        double ns = entered + (double)ut_take_difference(&others);

        if ((other = find_recent(replay, location, ns, ns > entered, vectors)))
            ut_point_follow(now, other, UT_MIN(ns, left), vectors);
    }
    if ((departure->flags & (UT_STEP_AWAITS | UT_AWAITS_SLOT)) != UT_STEP_AWAITS ||
        departure->awaited == UT_NONE)
        return;

    double ns = entered + (double)departure->awaited_after_ns;

    if (!(other = find_recent(replay, departure->awaited, ns, true, vectors)))
        return;
    if (departure->flags & UT_STEP_FOLLOWS) {
        now->ns = entered;
        UT_EACH_VECTOR(i)
            now->replayed.vectors[i] = other->replayed.vectors[i] - other->ns + entered;
    } else {
        ut_point_follow(now, other, UT_MIN(ns, left), vectors);
    }
}

UT_INLINE void depart(struct replay *replay, uint32_t location,
                      const struct ut_graph_departure *departure, size_t vectors)
{
    const struct weights *call =
        &replay->weights[UT_PIECE_KEY(replay->states[location].call, false)];
    struct ut_point *own = point_of(replay, location, NOW, vectors), now;
    double left = own->ns + (double)(int64_t)departure->ns;
    double waited_until = own->ns + (double)(int64_t)departure->waited_ns;
    struct ut_lanes cuts;

    ut_point_copy(&now, own, vectors);
    follow_partners(replay, &now, departure, left, vectors);
    waited_until = UT_MAX(waited_until, now.ns);
    if (UT_UNLIKELY(call->has_overlaps)) {
        UT_EACH_VECTOR(i)
            now.replayed.vectors[i] += UT_ONLY_WHERE(
                call->overlaps.vectors[i] > 0,
                own->replayed.vectors[i] - (waited_until - now.ns) - now.replayed.vectors[i]);
    }

    double rest_ns = left - waited_until;

    UT_EACH_VECTOR(i)
        cuts.vectors[i] = call->shortens.vectors[i] * rest_ns;
    /* A thread that need not wait for a lock need not be woken either. */
    if (UT_UNLIKELY(call->has_overlaps) && departure->waited_ns > 0 &&
        departure->kind == UT_AT_LOCK && departure->flags & UT_STEP_OF_THREADS) {
        UT_EACH_VECTOR(i)
            cuts.vectors[i] += call->overlaps.vectors[i] * rest_ns;
    }
    /* Polls do not sleep if their partner has come before the first of them. */
    if (UT_UNLIKELY(departure->flags & UT_STEP_HAS_POLLS) && now.ns > own->ns) {
        double asleep_ns = UT_MIN((double)ut_overslept_ns(departure), rest_ns);

        UT_EACH_VECTOR(i)
            cuts.vectors[i] += UT_ONLY_WHERE(now.replayed.vectors[i] <= own->replayed.vectors[i],
                                             (1 - call->shortens.vectors[i]) * asleep_ns);
    }
    if (UT_UNLIKELY(departure->later_no_core_ns > 0)) {
        double no_core_ns = UT_MIN((double)(int64_t)departure->later_no_core_ns, rest_ns);
        double stalled_ns = UT_MIN((double)(int64_t)departure->later_stalled_ns, no_core_ns);

        UT_EACH_VECTOR(i)
            cuts.vectors[i] +=
                replay->weights[UT_NO_CORE_KEY].shortens.vectors[i] * (no_core_ns - stalled_ns) -
                call->shortens.vectors[i] * no_core_ns;
    }
    advance(replay, &now, left, &cuts, rest_ns, departure->ns, vectors);
    ut_point_copy(own, &now, vectors);
}

UT_INLINE void go_through(struct replay *replay, size_t vectors)
{
    struct ut_graph_reader reader = { .graph = replay->pass->graph };
    struct ut_graph_arrival arrival;
    struct ut_graph_departure departure = { 0 };

    UT_EACH_RECORD_OF(record, &reader) {
        if (record.is_departure) {
            ut_graph_take_departure(record, &departure);
            depart(replay, record.location, &departure, vectors);
        } else {
            ut_graph_take_arrival(record, &arrival);
            arrive(replay, record.location, &arrival, vectors);
        }
    }
    ut_bytes_free(&reader.buffer);
}

static UT_ARCH_WIDE_VECTORS void go_through_graph(struct replay *restrict replay, size_t vectors)
{
    if (vectors == 1)
        go_through(replay, 1);
    else
        go_through(replay, UT_MOST_VECTORS);
}

/* The ranks leave MPI_Finalize together, and the trace does not show what they do then. */
static double gain_after_end(const struct ut_pass *pass, const struct ut_remedy *remedy)
{
    double sum = 0, ranks = 0, longest = 0, longest_then = 0;

    for (uint32_t i = 0; i < pass->location_count; i++) {
        sum += (double)pass->locations[i].late_ns;
        ranks += pass->locations[i].is_main;
    }
    for (uint32_t i = 0; sum > 0 && i < pass->location_count; i++) {
        double ns = (double)pass->locations[i].late_ns;
        double target = remedy->kind == UT_SHORTEN      ? 0
                        : remedy->kind == UT_OVERLAP    ? ns
                        : remedy->kind == UT_CUT_EXCESS ? (sum - ns) / UT_MAX(ranks - 1, 1)
                                                        : sum / ranks;
        float weight = remedy->shares ? remedy->shares->weight_after_end
                       : ns > 0
                           ? remedy->weights[UT_PIECE_KEY(pass->locations[i].stored->root, false)]
                           : 0;

        longest = UT_MAX(longest, ns);
        longest_then = UT_MAX(longest_then, ns - weight * UT_MAX(ns - target, 0));
    }
    return longest - longest_then;
}

static void start_location(struct replay *replay, uint32_t index, size_t vectors)
{
    const struct ut_pass_location *location = &replay->pass->locations[index];
    struct state *state = &replay->states[index];
    struct ut_point *now = point_of(replay, index, NOW, vectors);

    state->keys = ut_keys_of(replay->pass, index);
    state->ended_ns = ut_end_of_rank(location);
    if (location->is_main)
        replay->began_ns = UT_MAX(replay->began_ns, (double)location->times.began_ns);
    now->ns = (double)location->times.thread.first_ns;
    for (size_t i = 0; i < replay->count; i++) {
        const struct ut_remedy *remedy = &replay->remedies[i];
        struct ut_cut_rule rule =
            remedy->shares ? ut_shares_rule(remedy->shares, remedy->kind, index)
                           : (struct ut_cut_rule){ .factor = remedy->kind == UT_SHORTEN };

        UT_LANE(now->replayed.vectors, i) = now->ns;
        UT_LANE(point_of(replay, index, FACTORS, vectors)->replayed.vectors, i) = rule.factor;
        UT_LANE(point_of(replay, index, OFFSETS, vectors)->replayed.vectors, i) = rule.offset;
        state->single_lanes |= rule.is_single << i;
    }
}

static void *new_points(size_t count, size_t vectors)
{
    return UT_NEW(char, count *ut_point_bytes(vectors) + sizeof(struct ut_point));
}

static void start(struct replay *replay, size_t vectors)
{
    const struct ut_pass *pass = replay->pass;
    size_t locations = replay->locations = pass->location_count;

    replay->weights = UT_NEW(struct weights, pass->key_count);
    replay->states = UT_NEW(struct state, locations);
    replay->points = new_points(locations * LOCATION_POINTS, vectors);
    replay->recent = new_points(locations * RECENT_ARRIVALS, vectors);
    replay->slots = new_points(pass->graph->facts.slot_count, vectors);
    replay->busy_steps = UT_NEW(uint64_t, locations * UT_MOST_REMEDIES);
    for (size_t i = 0; i < CHANCES; i++)
        replay->chances[i * 37 % CHANCES] = 1 / (double)(i + 1);
    for (size_t i = 0; i < replay->count; i++) {
        const struct ut_remedy *remedy = &replay->remedies[i];

        UT_LANE(replay->units[i].vectors, i) = 1;
        for (size_t key = 0; key < pass->key_count; key++) {
            struct weights *weights = &replay->weights[key];
            double weight = UT_LANE(weights->work.vectors, i) = remedy->weights[key];

            UT_LANE(weights->shortens.vectors, i) = remedy->kind == UT_SHORTEN ? weight : 0;
            UT_LANE(weights->overlaps.vectors, i) = remedy->kind == UT_OVERLAP ? weight : 0;
            weights->has_overlaps |= remedy->kind == UT_OVERLAP && weight > 0;
        }
    }
    for (uint32_t i = 0; i < locations; i++)
        start_location(replay, i, vectors);
}

void ut_replay(const struct ut_pass *pass, struct ut_remedy *remedies, size_t count)
{
    struct replay replay = { pass, remedies, .count = count };
    size_t vectors = (count + UT_VECTOR_LANES - 1) / UT_VECTOR_LANES;

    start(&replay, vectors);
    go_through_graph(&replay, vectors);
    for (size_t i = 0; i < count; i++) {
        double ns = replay.end.ns - UT_LANE(replay.end.replayed.vectors, i) +
                    gain_after_end(pass, &remedies[i]);

        remedies[i].result = (struct ut_gain){ true, ns > 0 ? (uint64_t)(ns + 0.5) : 0,
                                               replay.from_ns[i], replay.to_ns[i] };
    }
    free(replay.weights);
    free(replay.states);
    free(replay.points);
    free(replay.recent);
    free(replay.slots);
    free(replay.busy_steps);
}
