#include "tool/analysis/shares.h"

/* Several remedies are replayed side by side. For each, a time has a gain: how much earlier the
 * same point would come. */
enum { MOST_LANES = 16 };

/* A step may depend on one of another location's newest arrivals without a slot. */
enum { RECENT_ARRIVALS = 8 };

/* A row is a time, and then its gains. */
enum { TIME, GAINS };

struct state {
    const uint32_t *keys;
    uint64_t arrivals;
    uint32_t call;
    bool has_ended;
};

struct lane {
    struct ut_remedy remedy;
    int64_t end_ns; /* of the run, before the work after MPI_Finalize */
    uint64_t cut_ns;
    uint64_t from_ns, to_ns;
};

struct replay {
    const struct ut_pass *pass;
    struct lane lanes[MOST_LANES];
    size_t count;   /* of lanes */
    float *weights; /* by key and lane */
    struct state *states;
    int64_t *now;    /* a row for each location */
    int64_t *recent; /* RECENT_ARRIVALS rows for each */
    int64_t *slots;
    uint64_t *busy_steps; /* by location and lane */
    int64_t end_ns;
};

/* The functions below take the number of lanes, so that each has a copy for the smallest. */
UT_INLINE int64_t *row_of(int64_t *rows, size_t number, size_t count)
{
    return rows + number * (GAINS + count);
}

UT_INLINE void copy_row(int64_t *to, const int64_t *from, size_t count)
{
    for (size_t i = 0; i < GAINS + count; i++)
        to[i] = from[i];
}

/* Makes the row the later of the two, in the run and in each lane. */
UT_INLINE void take_later(int64_t *row, int64_t ns, const int64_t *other, size_t count)
{
    int64_t latest = UT_MAX(row[TIME], ns);

    for (size_t i = GAINS; i < GAINS + count; i++)
        row[i] = UT_MIN(row[i] + latest - row[TIME], other[i] + latest - ns);
    row[TIME] = latest;
}

/* See blame_directly in delays.c for the choice of the instance. */
UT_INLINE int64_t note_cut(struct lane *lane, float cut, int64_t from, int64_t to)
{
    int64_t ns = (int64_t)cut;
    uint64_t before = lane->cut_ns;

    lane->cut_ns += ut_positive(ns);
    if (UT_UNLIKELY((before ^ lane->cut_ns) > before)) {
        lane->from_ns = ut_positive(UT_MIN(from, to));
        lane->to_ns = ut_positive(to);
    }
    return ns;
}

UT_INLINE void cut_work(struct replay *replay, uint32_t location,
                        const struct ut_graph_arrival *arrival, uint32_t call, size_t count)
{
    const struct state *state = &replay->states[location];
    int64_t *row = row_of(replay->now, location, count);
    float work[MOST_LANES];

    for (size_t i = 0; i < count; i++)
        work[i] = 0;
    UT_WHILE_PIECES(at, arrival->work)
    {
        const float *weights = &replay->weights[ut_take_key(state->keys, &at) * count];
        float ns = (float)ut_take_signed(&at);

        for (size_t i = 0; i < count; i++)
            work[i] += weights[i] * ns;
    }
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = &replay->lanes[i];
        float cut = lane->remedy.kind == UT_SHORTEN ? work[i] : 0;

        if (lane->remedy.shares && (work[i] != 0 || lane->remedy.kind == UT_EVEN_BY_CALL)) {
            uint64_t *busy_steps = &replay->busy_steps[location * count + i];

            cut = ut_shares_cut(lane->remedy.shares, lane->remedy.kind, location,
                                (struct ut_stretch){ ut_hash_of_calls(state->call, call), work[i] },
                                state->arrivals, *busy_steps);
            *busy_steps += work[i] > 0;
        }
        if (cut != 0)
            row[GAINS + i] += note_cut(lane, cut, row[TIME], (int64_t)arrival->ns);
    }
}

static void end_rank(struct replay *replay, uint32_t location, const int64_t *row)
{
    int64_t ns = (int64_t)replay->pass->locations[location].times.ended_ns;

    replay->end_ns = UT_MAX(replay->end_ns, ns);
    for (size_t i = 0; i < replay->count; i++)
        replay->lanes[i].end_ns = UT_MAX(replay->lanes[i].end_ns, ns - row[GAINS + i]);
}

UT_INLINE void arrive(struct replay *replay, uint32_t location,
                      const struct ut_graph_arrival *arrival, size_t count)
{
    struct state *state = &replay->states[location];
    int64_t *row = row_of(replay->now, location, count);
    uint32_t call = ut_path_by(state->keys, arrival->path);
    const char *uses = arrival->uses;

    if (UT_LIKELY(!state->has_ended)) {
        cut_work(replay, location, arrival, call, count);
        if (UT_UNLIKELY(state->has_ended =
                            ut_ends_with(&replay->pass->locations[location], arrival->ns)))
            end_rank(replay, location, row);
    }
    state->call = call;
    row[TIME] = (int64_t)arrival->ns;
    copy_row(row_of(replay->recent,
                    (size_t)location * RECENT_ARRIVALS + state->arrivals++ % RECENT_ARRIVALS,
                    count),
             row, count);
    for (uint32_t i = 0; i < arrival->use_count; i++) {
        uint64_t use = ut_take_number(&uses);
        int64_t *slot = row_of(replay->slots, use >> 1, count);

        if (use & 1)
            take_later(slot, row[TIME], row, count);
        else
            copy_row(slot, row, count);
    }
}

/* The location's arrival at that time. If that is no longer known, the oldest or else NULL. */
static const int64_t *find_recent(const struct replay *replay, uint32_t location, int64_t ns,
                                  bool takes_oldest)
{
    uint64_t arrivals = replay->states[location].arrivals;
    const int64_t *row = NULL;

    for (uint64_t age = 1; age <= UT_MIN(arrivals, RECENT_ARRIVALS); age++) {
        row = row_of(replay->recent,
                     (size_t)location * RECENT_ARRIVALS + (arrivals - age) % RECENT_ARRIVALS,
                     replay->count);
        if (row[TIME] <= ns)
            return row;
    }
    return takes_oldest ? row : NULL;
}

/* A partner whose clock is ahead counts as having come at the step's end. */
UT_INLINE void follow_partners(const struct replay *replay, int64_t *row,
                               const struct ut_graph_departure *departure, size_t count)
{
    int64_t entered = row[TIME], left = entered + (int64_t)departure->ns;
    const char *slots = departure->slots, *others = departure->others;
    const int64_t *other;

    for (uint32_t i = 0; i < departure->slot_count; i++) {
        other = row_of(replay->slots, ut_take_number(&slots), count);
        take_later(row, UT_MIN(other[TIME], left), other, count);
    }
    for (uint32_t i = 0; i < departure->other_count; i++) {
        uint32_t location = (uint32_t)ut_take_number(&others);
        int64_t ns = entered + ut_take_signed(&others);

        if ((other = find_recent(replay, location, ns, ns > entered)))
            take_later(row, UT_MIN(ns, left), other, count);
    }

    int64_t ns = entered + departure->awaited_after_ns;

    if ((departure->flags & (UT_STEP_AWAITS | UT_AWAITS_SLOT)) != UT_STEP_AWAITS ||
        departure->awaited == UT_NONE ||
        !(other = find_recent(replay, departure->awaited, ns, true)))
        return;
    if (departure->flags & UT_STEP_FOLLOWS)
        memcpy(row + GAINS, other + GAINS, count * sizeof *row);
    else
        take_later(row, UT_MIN(ns, left), other, count);
}

UT_INLINE void depart(struct replay *replay, uint32_t location,
                      const struct ut_graph_departure *departure, size_t count)
{
    const struct state *state = &replay->states[location];
    const float *weights = &replay->weights[UT_PIECE_KEY(state->call, false) * count];
    int64_t *row = row_of(replay->now, location, count), alone[GAINS + MOST_LANES];

    copy_row(alone, row, count);
    follow_partners(replay, row, departure, count);

    int64_t left = alone[TIME] + (int64_t)departure->ns;
    int64_t waited_until = UT_MAX(row[TIME], alone[TIME] + (int64_t)departure->waited_ns);
    int64_t no_core_ns = UT_MIN((int64_t)departure->later_no_core_ns, left - waited_until);

    for (size_t i = 0; i < count; i++) {
        struct lane *lane = &replay->lanes[i];

        if (lane->remedy.kind == UT_OVERLAP && weights[i] > 0)
            row[GAINS + i] = alone[GAINS + i] + waited_until - alone[TIME];
        else if (lane->remedy.kind == UT_SHORTEN)
            row[GAINS + i] += note_cut(lane,
                                       weights[i] * (float)(left - waited_until - no_core_ns) +
                                           replay->weights[i] * (float)no_core_ns,
                                       alone[TIME], left);
    }
    row[TIME] = left;
}

UT_INLINE void go_through(struct replay *replay, size_t count)
{
    struct ut_graph_reader reader = { .graph = (struct ut_graph *)&replay->pass->graph };
    struct ut_graph_arrival arrival;
    struct ut_graph_departure departure = { 0 };
    uint32_t location;
    bool is_departure;

    while (ut_graph_next(&reader, &location, &is_departure)) {
        if (is_departure) {
            ut_graph_take_departure(&reader, &departure);
            depart(replay, location, &departure, count);
        } else {
            ut_graph_take_arrival(&reader, &arrival);
            arrive(replay, location, &arrival, count);
        }
    }
    ut_bytes_free(&reader.buffer);
}

/* The ranks leave MPI_Finalize together, and the trace does not show what they do then. */
static int64_t gain_after_end(const struct ut_pass *pass, const struct ut_remedy *remedy)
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
        float weight =
            ns > 0 ? remedy->weights[UT_PIECE_KEY(pass->locations[i].stored->root, false)] : 0;

        longest = UT_MAX(longest, ns);
        longest_then = UT_MAX(longest_then, ns - weight * UT_MAX(ns - target, 0));
    }
    return (int64_t)(longest - longest_then);
}

static void start(struct replay *replay, const struct ut_remedy *remedies)
{
    const struct ut_pass *pass = replay->pass;
    size_t count = replay->count, row = GAINS + count;

    replay->weights = UT_NEW(float, pass->key_count *count);
    replay->states = UT_NEW(struct state, pass->location_count);
    replay->now = UT_NEW(int64_t, pass->location_count * row);
    replay->recent = UT_NEW(int64_t, (size_t)pass->location_count * RECENT_ARRIVALS * row);
    replay->slots = UT_NEW(int64_t, pass->graph.facts.slot_count * row);
    replay->busy_steps = UT_NEW(uint64_t, pass->location_count * count);
    for (size_t i = 0; i < count; i++) {
        replay->lanes[i].remedy = remedies[i];
        for (size_t key = 0; key < pass->key_count; key++)
            replay->weights[key * count + i] = remedies[i].weights[key];
    }
    for (uint32_t i = 0; i < pass->location_count; i++) {
        replay->states[i].keys = ut_keys_of(pass, i);
        row_of(replay->now, i, count)[TIME] = (int64_t)pass->locations[i].times.thread.first_ns;
    }
}

static void finish(struct replay *replay)
{
    for (const struct lane *lane = replay->lanes; lane < replay->lanes + replay->count; lane++) {
        uint64_t ns = ut_positive(replay->end_ns - lane->end_ns +
                                  gain_after_end(replay->pass, &lane->remedy));

        if (!lane->remedy.gain->is_known || ns > lane->remedy.gain->ns)
            *lane->remedy.gain = (struct ut_gain){ true, ns, lane->from_ns, lane->to_ns };
    }
    free(replay->weights);
    free(replay->states);
    free(replay->now);
    free(replay->recent);
    free(replay->slots);
    free(replay->busy_steps);
}

static void measure_shares(const struct ut_pass *pass, const struct ut_remedies *remedies)
{
    struct UT_VECTOR(struct ut_shares *) all = { 0 };

    UT_FOR_EACH(remedy, *remedies) {
        if (remedy->shares && (all.count == 0 || UT_LAST(all) != remedy->shares))
            *UT_APPEND(&all) = remedy->shares;
    }
    if (all.count > 0)
        ut_shares_measure(pass, all.items, all.count);
    UT_VECTOR_FREE(&all);
}

void ut_replay(const struct ut_pass *pass, const struct ut_remedies *remedies)
{
    measure_shares(pass, remedies);
    for (size_t first = 0; first < remedies->count; first += MOST_LANES) {
        struct replay replay = { pass, .count = UT_MIN(remedies->count - first, MOST_LANES) };

        start(&replay, remedies->items + first);
        if (replay.count == 1)
            go_through(&replay, 1);
        else
            go_through(&replay, replay.count);
        finish(&replay);
    }
}
