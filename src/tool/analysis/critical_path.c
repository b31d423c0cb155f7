/* Walks the graph backwards from the end of the run. At each wait, the critical path goes over to
 * the location that was waited for. */
#include "tool/analysis/pass.h"

#include <math.h>

struct walk {
    const struct ut_pass *pass;
    struct ut_arrival at; /* the path has been followed back to here */
    uint64_t floor_ns;    /* and is not followed to before this time */
    uint64_t step_ns;     /* of the step whose arrival comes next on that location */
    uint64_t *call_ns;    /* by location: on the path, in the step whose arrival comes next */
    int64_t *ns;          /* by key */
    uint64_t *rank_ns;
    ut_stay_listener *listener; /* or NULL */
    void *context;
};

static void add(const struct walk *walk, uint32_t location, uint32_t key, int64_t ns)
{
    const struct ut_thread_times *thread = &walk->pass->locations[location].times.thread;

    walk->ns[key] += ns;
    walk->rank_ns[thread->rank] += thread->process == 0 ? (uint64_t)ns : 0;
}

/* The time without a core goes to the piece that it has interrupted, which is likely the longest.
 * A stall counts for no path. */
static void add_work(const struct walk *walk, const struct ut_graph_arrival *arrival)
{
    const uint32_t *keys = ut_keys_of(walk->pass, walk->at.location);
    uint32_t longest = keys[UT_PIECE_KEY(arrival->path, false)];
    int64_t longest_ns = 0, no_core_ns = 0;

    UT_WHILE_PIECES(at, arrival->work) {
        uint32_t key = ut_take_key(keys, &at);
        int64_t ns = ut_take_difference(&at);

        if (key == UT_NO_CORE_KEY) {
            no_core_ns += ns;
            continue;
        }
        add(walk, walk->at.location, key, ns);
        if (ns > longest_ns && key != UT_STALL_KEY)
            longest = key, longest_ns = ns;
    }
    add(walk, walk->at.location, longest, no_core_ns);
}

static void take_arrival(struct walk *walk, uint32_t location,
                         const struct ut_graph_arrival *arrival)
{
    uint32_t key = ut_keys_of(walk->pass, location)[UT_PIECE_KEY(arrival->path, false)];

    add(walk, location, key, (int64_t)walk->call_ns[location]);
    walk->call_ns[location] = 0;
    if (location != walk->at.location)
        return;
    if (arrival->ns <= walk->at.ns && arrival->ns >= walk->floor_ns) {
        add(walk, location, key, (int64_t)UT_MIN(walk->step_ns, walk->at.ns - arrival->ns));
        add_work(walk, arrival);
    }
    walk->step_ns = 0;
}

/* Polls that end before their message is sent have not led to anything. */
static bool has_polled_in_vain(const struct ut_graph_departure *departure)
{
    return departure->flags & UT_STEP_HAS_POLLS && departure->flags & UT_AWAITS_SLOT &&
           departure->slots.at == departure->slots.end;
}

static void take_departure(struct walk *walk, const struct ut_graph_departure *departure)
{
    walk->step_ns = departure->ns;
    if (!(departure->flags & UT_STEP_AWAITS) || departure->awaited == UT_NONE ||
        (departure->waited_ns == 0 && !(departure->flags & UT_STEP_FOLLOWS)) ||
        departure->entered + departure->waited_ns > walk->at.ns ||
        departure->entered < walk->floor_ns || has_polled_in_vain(departure))
        return;

    uint64_t awaited_ns = departure->entered + (uint64_t)departure->awaited_after_ns;

    if (walk->listener)
        walk->listener(walk->context, walk->at.location, awaited_ns, walk->at.ns);
    walk->call_ns[walk->at.location] =
        ut_minus(UT_MIN(departure->entered + departure->ns, walk->at.ns), awaited_ns);
    walk->at = (struct ut_arrival){ awaited_ns, departure->awaited };
    walk->step_ns = 0;
}

static void walk_block(struct walk *walk, struct ut_graph_reader *reader, struct ut_ids *starts)
{
    struct ut_graph_arrival arrival;
    struct ut_graph_departure departure = { 0 };

    starts->count = 0;
    for (const char *at = reader->at; at < reader->end; at = ut_graph_record_at(at, 0).end)
        *UT_NEXT(starts) = (uint32_t)(at - reader->at);
    for (size_t i = starts->count; i-- > 0;) {
        struct ut_graph_record record =
            ut_graph_record_at(reader->at + starts->items[i], reader->base_ns);

        if (record.is_departure && record.location == walk->at.location) {
            ut_graph_take_departure(record, &departure);
            take_departure(walk, &departure);
        } else if (!record.is_departure &&
                   (record.location == walk->at.location || walk->call_ns[record.location] > 0)) {
            ut_graph_take_arrival(record, &arrival);
            take_arrival(walk, record.location, &arrival);
        }
    }
}

static void walk_back(struct walk *walk, struct ut_arrival from, uint64_t floor_ns)
{
    const struct ut_graph *graph = walk->pass->graph;
    struct ut_graph_reader reader = { .graph = walk->pass->graph };
    struct ut_ids starts = { 0 };

    walk->at = from;
    walk->floor_ns = floor_ns;
    walk->step_ns = 0;
    for (size_t block = graph->blocks.count; block-- > 0 && ut_graph_read_block(&reader, block);)
        walk_block(walk, &reader, &starts);
    if (walk->listener && walk->at.location != UT_NONE)
        walk->listener(walk->context, walk->at.location, floor_ns, walk->at.ns);
    ut_bytes_free(&reader.buffer);
    UT_VECTOR_FREE(&starts);
}

/* Nothing tells where the path leads through the gap. Before that, it begins anew with the rank
 * that has been at work the longest, and so is not the one that waits. */
static void walk_all(struct walk *walk)
{
    const struct ut_pass *pass = walk->pass;
    struct ut_time_range gap = pass->index->contents.facts.gap;
    struct ut_arrival end = { 0, UT_NONE }, busiest = { 0, UT_NONE };

    walk->call_ns = UT_NEW(uint64_t, pass->location_count);
    walk->ns = UT_NEW(int64_t, pass->key_count);
    walk->rank_ns = UT_NEW(uint64_t, ut_trace_rank_count(&pass->index->trace));
    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_location_times *times = &pass->locations[i].times;

        if (pass->locations[i].is_main && times->ended_ns >= end.ns)
            end = (struct ut_arrival){ times->ended_ns, i };
        if (pass->locations[i].is_main && times->busy_until_ns >= busiest.ns)
            busiest = (struct ut_arrival){ times->busy_until_ns, i };
    }
    if (ut_range_length(gap) == 0 || end.ns < gap.to_ns) {
        walk_back(walk, end, 0);
        return;
    }
    walk_back(walk, end, gap.to_ns);
    walk_back(walk, (struct ut_arrival){ gap.from_ns, busiest.location }, 0);
}

static void free_walk(struct walk *walk)
{
    free(walk->call_ns);
    free(walk->ns);
    free(walk->rank_ns);
}

void ut_trace_critical_path(const struct ut_pass *pass, ut_stay_listener *listener, void *context)
{
    struct walk walk = { pass, .listener = listener, .context = context };

    walk_all(&walk);

    free_walk(&walk);
}

/* By path: about how much of its time outside its samples is on the critical path. The share is
 * that of its samples, or else that of the other time that the trace shows there or further out. */
static double *estimate_between_samples(const struct ut_pass *pass, const int64_t *by_key)
{
    const struct ut_profile *profile = pass->profile;
    double *ns = UT_NEW(double, profile->paths.count);
    double *shares = UT_NEW(double, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t sample = UT_PIECE_KEY(i, true), rest = UT_PIECE_KEY(i, false);
        double sampled_ns = (double)pass->work_ns[sample];

        shares[i] = pass->work_ns[rest] > 0 ? (double)by_key[rest] / (double)pass->work_ns[rest]
                    : pass->traced[i] != i  ? shares[profile->paths.items[i].parent]
                                            : 1;
        ns[i] = fmax((double)ut_work_time_of(&profile->paths.items[i]) - sampled_ns, 0) *
                fmax(sampled_ns > 0 ? (double)by_key[sample] / sampled_ns : shares[i], 0);
    }
    free(shares);
    return ns;
}

/* The trace shows a sample only within the gap between two calls, and the rest of the time on the
 * frame around it. That rest goes to the frames below. */
static void spread_over_frames(const struct ut_pass *pass, const int64_t *by_key, double *by_path)
{
    const struct ut_profile *profile = pass->profile;
    double *below = UT_NEW(double, profile->paths.count);
    double *own = estimate_between_samples(pass, by_key);

    for (uint32_t i = (uint32_t)profile->paths.count; i-- > 0;) {
        const struct ut_path *path = &profile->paths.items[i];

        below[i] += own[i];
        if (pass->traced[i] != i)
            below[path->parent] += below[i];
    }
    /* From here on, `below` has the time that each estimated nanosecond gets. */
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        double rest = (double)by_key[UT_PIECE_KEY(i, false)];
        bool is_spread = *profile->run_id && below[i] > 0;

        below[i] = (is_spread ? rest / below[i] : 0) +
                   (pass->traced[i] != i ? below[profile->paths.items[i].parent] : 0);
        by_path[i] =
            (double)by_key[UT_PIECE_KEY(i, true)] + own[i] * below[i] + (is_spread ? 0 : rest);
    }
    free(own);
    free(below);
}

void ut_find_critical_path(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    double *by_path = UT_NEW(double, pass->profile->paths.count);
    struct walk walk = { .pass = pass };

    walk_all(&walk);
    spread_over_frames(pass, walk.ns, by_path);
    for (uint32_t i = 0; i < pass->profile->paths.count; i++) {
        if (by_path[i] >= 1)
            *UT_APPEND(&analysis->critical) =
                (struct ut_path_time){ i, (uint64_t)(by_path[i] + 0.5) };
    }
    UT_VECTOR_SORT(&analysis->critical, ut_longest_first);
    UT_FOR_EACH(rank, analysis->ranks)
        rank->critical_ns = ut_positive((int64_t)walk.rank_ns[rank->rank]);
    free(by_path);
    free_walk(&walk);
}
