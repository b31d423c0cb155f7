/* Several remedies are replayed side by side, each in a lane. A row has one point's time in each
 * lane. The first lane has no remedy, and so has the times of the run itself. */
#include "tool/analysis/shares.h"

enum { MOST_LANES = UT_MOST_REMEDIES + 1 };

/* A step may depend on one of another location's newest arrivals without a slot. */
enum { RECENT_ARRIVALS = 8 };

/* The rows of a location. Work is cut by a factor, and then by an offset if there is any. */
enum { NOW, FACTORS, OFFSETS, RECENT, ROWS = RECENT + RECENT_ARRIVALS };

enum { CHANCES = 64, LOOKS = 4096 };

struct state {
    const uint32_t *keys;
    uint64_t arrivals;
    uint64_t ended_ns; /* of a rank's main thread; else UINT64_MAX */
    uint32_t call;
    uint8_t single_lanes; /* bits: those whose cut is not by the rows */
};

struct replay {
    const struct ut_pass *pass;
    const struct ut_remedy *remedies;                  /* of the lanes after the first */
    size_t count;                                      /* of those */
    double *weights;                                   /* by key and lane */
    double shortens[MOST_LANES], overlaps[MOST_LANES]; /* 1 or 0 */
    bool has_overlaps;
    struct state *states;
    double *rows, *slots;
    uint64_t *busy_steps;    /* by location and lane */
    double ends[MOST_LANES]; /* of the run, before the work after MPI_Finalize */

    /* The cut with the highest priority is the typical instance. Its chance goes with its length.
     */
    double chances[CHANCES], priorities[MOST_LANES];
    double least_priority; /* below which a cut is not looked at; it rises with each look */
    uint64_t from_ns[MOST_LANES], to_ns[MOST_LANES];
};

/* The functions below take the number of lanes as a constant, and work on two lanes at a time. */
typedef double two_lanes __attribute__((vector_size(16), aligned(8), may_alias));
typedef int32_t two_masks __attribute__((vector_size(16))); /* SSE2 compares no wider integers */

#define EACH_PAIR(i) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < lanes; (i) += 2)
#define PAIR(row, i) (*(two_lanes *)&(row)[i])

#define CHOOSE(condition, one, other)                                                              \
    ((two_lanes)(((two_masks)(condition) & (two_masks)(one)) |                                     \
                 (~(two_masks)(condition) & (two_masks)(other))))

UT_INLINE double *rows_of(const struct replay *replay, uint32_t location, size_t lanes)
{
    return replay->rows + (size_t)location * ROWS * lanes;
}

UT_INLINE void take_later(double *restrict row, const double *restrict other, double shift,
                          size_t lanes)
{
    EACH_PAIR(i) {
        two_lanes own = PAIR(row, i), shifted = PAIR(other, i) + shift;

        PAIR(row, i) = CHOOSE(own > shifted, own, shifted);
    }
}

static UT_NOINLINE void note_instance(struct replay *replay, const double *cuts, double chance,
                                      double from, double to)
{
    for (size_t i = 1; i <= replay->count; i++) {
        if (cuts[i] * chance > replay->priorities[i]) {
            replay->priorities[i] = cuts[i] * chance;
            replay->from_ns[i] = (uint64_t)UT_MIN(from, to);
            replay->to_ns[i] = (uint64_t)to;
        }
    }
    replay->least_priority += (to - from) * chance / LOOKS;
}

/* Lets the row go on until a time of the run. No cut is longer than `most_ns`. */
UT_INLINE void advance(struct replay *replay, double *restrict row, double to,
                       const double *restrict cuts, double most_ns, uint64_t number, size_t lanes)
{
    double from = row[0], chance = replay->chances[number % CHANCES];

    if (UT_UNLIKELY(most_ns * chance > replay->least_priority)) {
        double copy[MOST_LANES];

        memcpy(copy, cuts, lanes * sizeof *cuts);
        note_instance(replay, copy, chance, from, to);
    }
    EACH_PAIR(i)
        PAIR(row, i) += to - from - PAIR(cuts, i);
}

static void cut_singly(struct replay *replay, uint32_t location, uint32_t call, const double *work,
                       double *cuts)
{
    const struct state *state = &replay->states[location];

    for (unsigned bits = state->single_lanes; bits; bits &= bits - 1) {
        size_t lane = (size_t)__builtin_ctz(bits);
        const struct ut_remedy *remedy = &replay->remedies[lane - 1];
        struct ut_stretch stretch = { ut_hash_of_calls(state->call, call), (float)work[lane] };
        uint64_t *busy_steps = &replay->busy_steps[(size_t)location * MOST_LANES + lane];

        cuts[lane] =
            remedy->kind == UT_EVEN_BY_CALL
                ? ut_shares_cut_to_mean(remedy->shares, location, stretch)
                : ut_shares_cut_to_target(remedy->shares, stretch.ns, state->arrivals, *busy_steps);
        *busy_steps += stretch.ns > 0;
    }
}

UT_INLINE void arrive(struct replay *replay, uint32_t location,
                      const struct ut_graph_arrival *arrival, size_t lanes)
{
    struct state *state = &replay->states[location];
    double *rows = rows_of(replay, location, lanes), work[MOST_LANES], cuts[MOST_LANES];
    uint32_t call = ut_path_by(state->keys, arrival->path);
    const char *uses = arrival->uses.at;

    EACH_PAIR(i)
        PAIR(work, i) = (two_lanes){ 0 };
    UT_WHILE_PIECES(at, arrival->work) {
        const double *weights = &replay->weights[ut_take_key(state->keys, &at) * lanes];
        double ns = (double)ut_take_difference(&at);

        EACH_PAIR(i)
            PAIR(work, i) += PAIR(weights, i) * ns;
    }
    EACH_PAIR(i) {
        two_masks offset =
            (two_masks)PAIR(rows, OFFSETS * lanes + i) & (two_masks)(PAIR(work, i) > 0);

        PAIR(cuts, i) = PAIR(work, i) * PAIR(rows, FACTORS * lanes + i) + (two_lanes)offset;
    }
    if (UT_UNLIKELY(state->single_lanes)) {
        double copies[2][MOST_LANES]; /* so that the others can stay in registers */

        memcpy(copies[0], work, lanes * sizeof *work);
        memcpy(copies[1], cuts, lanes * sizeof *cuts);
        cut_singly(replay, location, call, copies[0], copies[1]);
        memcpy(cuts, copies[1], lanes * sizeof *cuts);
    }
    advance(replay, rows, (double)(int64_t)arrival->ns, cuts,
            (double)(int64_t)arrival->ns - rows[0], arrival->ns, lanes);
    if (UT_UNLIKELY(arrival->ns >= state->ended_ns)) {
        take_later(replay->ends, rows, (double)state->ended_ns - rows[0], lanes);
        state->ended_ns = UINT64_MAX;
        state->single_lanes = 0;
    }
    state->call = call;
    memcpy(rows + (RECENT + state->arrivals++ % RECENT_ARRIVALS) * lanes, rows,
           lanes * sizeof *rows);
    while (uses < arrival->uses.end) {
        uint64_t use = ut_take_count(&uses);
        double *slot = replay->slots + (use >> 1) * lanes;

        if (use & 1)
            take_later(slot, rows, 0, lanes);
        else
            memcpy(slot, rows, lanes * sizeof *rows);
    }
}

/* The location's arrival at that time. If that is no longer known, the oldest or else NULL. */
UT_INLINE const double *find_recent(const struct replay *replay, uint32_t location, double ns,
                                    bool takes_oldest, size_t lanes)
{
    uint64_t arrivals = replay->states[location].arrivals;
    const double *row = NULL;

    for (uint64_t age = 1; age <= UT_MIN(arrivals, RECENT_ARRIVALS); age++) {
        row = rows_of(replay, location, lanes) +
              (RECENT + (arrivals - age) % RECENT_ARRIVALS) * lanes;
        if (row[0] <= ns)
            return row;
    }
    return takes_oldest ? row : NULL;
}

/* A partner whose clock is ahead counts as having come at the step's end. */
UT_INLINE void follow_partners(const struct replay *replay, double *row,
                               const struct ut_graph_departure *departure, double left,
                               size_t lanes)
{
    double entered = row[0];
    const char *slots = departure->slots.at, *others = departure->others.at;
    const double *other;

    while (slots < departure->slots.end) {
        other = replay->slots + ut_take_count(&slots) * lanes;
        take_later(row, other, UT_MIN(left - other[0], 0), lanes);
    }
    while (others != departure->others.end) {
        uint32_t location = (uint32_t)ut_take_count(&others);
        double ns = entered + (double)ut_take_difference(&others);

        if ((other = find_recent(replay, location, ns, ns > entered, lanes)))
            take_later(row, other, UT_MIN(ns, left) - other[0], lanes);
    }
    if ((departure->flags & (UT_STEP_AWAITS | UT_AWAITS_SLOT)) != UT_STEP_AWAITS ||
        departure->awaited == UT_NONE)
        return;

    double ns = entered + (double)departure->awaited_after_ns;

    if (!(other = find_recent(replay, departure->awaited, ns, true, lanes)))
        return;
    if (departure->flags & UT_STEP_FOLLOWS) {
        EACH_PAIR(i)
            PAIR(row, i) = PAIR(other, i) - other[0] + entered;
    } else {
        take_later(row, other, UT_MIN(ns, left) - other[0], lanes);
    }
}

UT_INLINE void depart(struct replay *replay, uint32_t location,
                      const struct ut_graph_departure *departure, size_t lanes)
{
    const double *weights =
        &replay->weights[UT_PIECE_KEY(replay->states[location].call, false) * lanes];
    double *own = rows_of(replay, location, lanes), row[MOST_LANES], cuts[MOST_LANES];
    double left = own[0] + (double)(int64_t)departure->ns;
    double waited_until = own[0] + (double)(int64_t)departure->waited_ns;

    memcpy(row, own, lanes * sizeof *row);
    follow_partners(replay, row, departure, left, lanes);
    waited_until = UT_MAX(waited_until, row[0]);
    if (UT_UNLIKELY(replay->has_overlaps)) {
        double skipped_ns = waited_until - row[0];

        EACH_PAIR(i)
            PAIR(row, i) = CHOOSE(PAIR(replay->overlaps, i) * PAIR(weights, i) > 0,
                                  PAIR(own, i) - skipped_ns, PAIR(row, i));
    }

    double no_core_ns = UT_MIN((double)(int64_t)departure->later_no_core_ns, left - waited_until);
    double rest_ns = left - waited_until - no_core_ns;

    EACH_PAIR(i)
        PAIR(cuts, i) = PAIR(replay->shortens, i) * PAIR(weights, i) * rest_ns;
    if (UT_UNLIKELY(departure->later_no_core_ns > 0)) {
        EACH_PAIR(i)
            PAIR(cuts, i) += PAIR(replay->shortens, i) * PAIR(replay->weights, i) * no_core_ns;
    }
    advance(replay, row, left, cuts, left - waited_until, departure->ns, lanes);
    memcpy(own, row, lanes * sizeof *row);
}

UT_INLINE void go_through(struct replay *replay, size_t lanes)
{
    struct ut_graph_reader reader = { .graph = (struct ut_graph *)&replay->pass->graph };
    struct ut_graph_arrival arrival;
    struct ut_graph_departure departure = { 0 };

    UT_EACH_RECORD_OF(record, &reader) {
        if (record.is_departure) {
            ut_graph_take_departure(record, &departure);
            depart(replay, record.location, &departure, lanes);
        } else {
            ut_graph_take_arrival(record, &arrival);
            arrive(replay, record.location, &arrival, lanes);
        }
    }
    ut_bytes_free(&reader.buffer);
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
        float weight =
            ns > 0 ? remedy->weights[UT_PIECE_KEY(pass->locations[i].stored->root, false)] : 0;

        longest = UT_MAX(longest, ns);
        longest_then = UT_MAX(longest_then, ns - weight * UT_MAX(ns - target, 0));
    }
    return longest - longest_then;
}

static void start_location(struct replay *replay, uint32_t index, size_t lanes)
{
    const struct ut_pass_location *location = &replay->pass->locations[index];
    struct state *state = &replay->states[index];
    double *rows = rows_of(replay, index, lanes);

    state->keys = ut_keys_of(replay->pass, index);
    state->ended_ns = location->is_main ? location->times.ended_ns : UINT64_MAX;
    for (size_t i = 0; i < lanes; i++)
        rows[i] = (double)location->times.thread.first_ns;
    for (size_t i = 1; i <= replay->count; i++) {
        const struct ut_remedy *remedy = &replay->remedies[i - 1];
        struct ut_cut_rule rule = remedy->shares
                                      ? ut_shares_rule(remedy->shares, remedy->kind, index)
                                      : (struct ut_cut_rule){ .factor = replay->shortens[i] };

        rows[FACTORS * lanes + i] = rule.factor;
        rows[OFFSETS * lanes + i] = rule.offset;
        state->single_lanes |= rule.is_single << i;
    }
}

static void start(struct replay *replay, size_t lanes)
{
    const struct ut_pass *pass = replay->pass;

    replay->weights = UT_NEW(double, pass->key_count *lanes);
    replay->states = UT_NEW(struct state, pass->location_count);
    replay->rows = UT_NEW(double, (size_t)pass->location_count *ROWS *lanes);
    replay->slots = UT_NEW(double, pass->graph.facts.slot_count *lanes);
    replay->busy_steps = UT_NEW(uint64_t, (size_t)pass->location_count * MOST_LANES);
    for (size_t i = 0; i < CHANCES; i++)
        replay->chances[i * 37 % CHANCES] = 1 / (double)(i + 1);
    for (size_t i = 1; i <= replay->count; i++) {
        const struct ut_remedy *remedy = &replay->remedies[i - 1];

        replay->shortens[i] = remedy->kind == UT_SHORTEN;
        replay->overlaps[i] = remedy->kind == UT_OVERLAP;
        replay->has_overlaps |= remedy->kind == UT_OVERLAP;
        for (size_t key = 0; key < pass->key_count; key++)
            replay->weights[key * lanes + i] = remedy->weights[key];
    }
    for (uint32_t i = 0; i < pass->location_count; i++)
        start_location(replay, i, lanes);
}

void ut_replay(const struct ut_pass *pass, struct ut_remedy *remedies, size_t count)
{
    struct replay replay = { pass, remedies, .count = count };
    size_t lanes = UT_ROUND_UP(count + 1, 2);

    start(&replay, lanes);
    if (lanes == 2)
        go_through(&replay, 2);
    else if (lanes == 4)
        go_through(&replay, 4);
    else if (lanes == 6)
        go_through(&replay, 6);
    else
        go_through(&replay, MOST_LANES);
    for (size_t i = 1; i <= count; i++) {
        double ns = replay.ends[0] - replay.ends[i] + gain_after_end(pass, &remedies[i - 1]);

        remedies[i - 1].result = (struct ut_gain){ true, ns > 0 ? (uint64_t)(ns + 0.5) : 0,
                                                   replay.from_ns[i], replay.to_ns[i] };
    }
    free(replay.weights);
    free(replay.states);
    free(replay.rows);
    free(replay.slots);
    free(replay.busy_steps);
}
