#include "results/profile/rows.h"

#include "model/packed.h"
#include "results/profile/overhead.h"

#include <stdlib.h>

/* What lies inside a node. */
struct inside {
    uint64_t ns, overhead_ns, sampled_ns;
    uint64_t moved_ns; /* which hangs under other paths */
    uint32_t account;  /* the node from whose time its samples get theirs */
    uint64_t own_ns;   /* of an account: its exclusive time */
    uint64_t cpu_ns;   /* of an account: the time that its samples stand for */
    uint64_t ready_ns; /* of an account: its time without a core, outside calls that sleep */
    uint64_t slept_ns; /* of an account: its time asleep, and all time in calls that sleep */
};

struct table {
    const struct ut_unified *unified;
    const struct ut_catalog *catalog;
    const struct ut_location_view *location;
    struct ut_profile_rows *rows;
    struct ut_map row_of_path; /* path -> row, from 1 */
};

static uint64_t nanoseconds(const struct ut_timeline *timeline, uint64_t ticks)
{
    return (uint64_t)ut_timeline_duration(timeline, (int64_t)ticks);
}

/* A visit that is still open ends with the process, or with its thread's team. */
static struct ut_profile_row row_of(const struct table *table, const struct ut_spool_node *node)
{
    const struct ut_timeline *timeline = &table->unified->timeline;
    int64_t ticks = node->ticks;
    uint64_t min = node->min, max = node->max;

    if (ticks < 0) {
        uint64_t end = ut_spool_ended_with_team(table->location, node)
                           ? table->location->dismissed
                           : UT_MAX(timeline->end_ticks, node->entered);

        ticks = (int64_t)((uint64_t)ticks + end);
        min = UT_MIN(min, end - node->entered);
        max = UT_MAX(max, end - node->entered);
    } else {
        uint64_t unfinished = ut_node_counted_for(node, timeline->end_ticks);

        ticks = (int64_t)((uint64_t)ticks + unfinished);
        max = UT_MAX(max, unfinished);
    }
    /* A forked child goes on with its parent's visits, which are not its own. */
    if (node->visits == 0 && table->unified->number > 0) {
        min = UINT64_MAX;
        max = 0;
    }
    return (struct ut_profile_row){
        .throttled = node->throttled != 0,
        .visits = node->visits,
        .inclusive_ns = nanoseconds(timeline, (uint64_t)ticks),
        .min_ns = min > max ? UINT64_MAX : nanoseconds(timeline, min),
        .max_ns = nanoseconds(timeline, max),
        .statistics = node->statistics,
    };
}

static void add_row(struct table *table, uint32_t path, const struct ut_profile_row *part)
{
    struct ut_map_slot *slot = ut_map_obtain(&table->row_of_path, path);
    struct ut_profile_row empty = { ut_catalog_ordinal(table->catalog, path),
                                    .min_ns = UINT64_MAX };

    if (slot && slot->number == 0) {
        UT_PUSH(table->rows, empty);
        slot->number = table->rows->count;
    }
    table->rows->failed |= !slot;
    if (slot && !table->rows->failed)
        ut_profile_row_add(&table->rows->items[slot->number - 1], part);
}

/* The frames of a stack, between a call and its node's parent, have what the call has. The paths
 * above a worker's parallel region, and the frames of a sample, only have the time. */
static void add_node(struct table *table, uint32_t path, uint32_t parent_path,
                     struct ut_profile_row row, bool passes_visits)
{
    for (; path != parent_path; path = ut_catalog_key(table->catalog, path)->path.parent) {
        add_row(table, path, &row);
        row = (struct ut_profile_row){ .visits = passes_visits ? row.visits : 0,
                                       .inclusive_ns = row.inclusive_ns,
                                       .min_ns = UINT64_MAX,
                                       .overhead_ns = row.overhead_ns,
                                       .sampled_ns = row.sampled_ns };
    }
}

static uint64_t sampled_ns(const struct ut_location_view *location, size_t block)
{
    const struct ut_spool_samples *samples = location->samples.items[block];

    return samples->periods * location->live->sample_period_ns + ut_spool_unsampled_ns(samples);
}

static bool is_wrapped(const struct table *table, const struct ut_spool_node *node)
{
    uint32_t region_class =
        table->unified->spool->definitions.items[node->region].key.region.region_class;

    return ut_paradigm(UT_CLASS_PARADIGM(region_class))->family;
}

/* A throttled function's later time stays with its caller, so they have one account. A wrapped call
 * is timed whenever it waits. */
static void open_accounts(struct table *table, struct inside *inside)
{
    const struct ut_location_view *location = table->location;

    for (uint32_t i = 0; i < location->node_count; i++) {
        const struct ut_spool_node *node = location->nodes.items[i];
        uint64_t ns = row_of(table, node).inclusive_ns;
        bool is_counted = ut_spool_timed_visits(node) < node->visits && !is_wrapped(table, node);

        inside[i].account = i > 0 && is_counted ? inside[node->parent].account : i;
        inside[inside[i].account].own_ns += ns;
        if (i > 0)
            inside[inside[node->parent].account].own_ns -= ns;
    }
}

/* Time without a core has a stack only in a call that sleeps. */
static uint64_t ready_ns_of(const struct ut_spool_samples *block)
{
    return block->code ? 0 : ut_spool_states_of(block).no_core_ns;
}

static uint64_t slept_ns_of(const struct ut_spool_samples *block)
{
    struct ut_thread_states states = ut_spool_states_of(block);

    return states.asleep_ns + states.no_core_ns - ready_ns_of(block);
}

/* The samples of an account share its time without a core, as they do its CPU time. Nothing gets
 * more than the account has. */
static struct ut_profile_row row_of_samples(const struct ut_location_view *location, size_t index,
                                            const struct inside *account)
{
    const struct ut_spool_samples *block = location->samples.items[index];
    struct ut_thread_states states = ut_spool_states_of(block);
    uint64_t own_ns = (uint64_t)UT_MAX((int64_t)account->own_ns, 0);
    uint64_t slept_ns = UT_MIN(account->slept_ns, own_ns);
    uint64_t ready_ns = UT_MIN(account->ready_ns, own_ns - slept_ns);
    uint64_t cpu_ns = UT_MIN(account->cpu_ns, own_ns - slept_ns - ready_ns);
    uint64_t sampled = sampled_ns(location, index);
    uint64_t own_slept_ns = ut_scaled(slept_ns_of(block), slept_ns, account->slept_ns);
    uint64_t own_ready_ns = account->cpu_ns > 0
                                ? ut_scaled(sampled, ready_ns, account->cpu_ns)
                                : ut_scaled(ready_ns_of(block), ready_ns, account->ready_ns);

    states.kernel_ns = ut_scaled(UT_MIN(states.kernel_ns, sampled), cpu_ns, account->cpu_ns);
    states.asleep_ns = ut_scaled(states.asleep_ns, slept_ns, account->slept_ns);
    states.no_core_ns = own_ready_ns + own_slept_ns - states.asleep_ns;
    return (struct ut_profile_row){
        .inclusive_ns = ut_scaled(sampled, cpu_ns, account->cpu_ns) + own_ready_ns + own_slept_ns,
        .min_ns = UINT64_MAX,
        .sampled_ns = sampled,
        .states = states,
    };
}

/* The frames of samples get their time from the node that was open. */
static void add_samples(struct table *table, struct inside *inside, const uint32_t *paths,
                        const struct ut_unified_samples *samples)
{
    const struct ut_location_view *location = table->location;
    size_t count = location->samples.count;

    open_accounts(table, inside);
    for (size_t i = 0; i < count; i++) {
        const struct ut_spool_samples *block = location->samples.items[i];
        struct inside *account = samples[i].path ? &inside[inside[block->node].account] : NULL;

        if (account) {
            account->cpu_ns += sampled_ns(location, i);
            account->ready_ns += ready_ns_of(block);
            account->slept_ns += slept_ns_of(block);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!samples[i].path)
            continue;

        uint32_t node = location->samples.items[i]->node;
        struct ut_profile_row row = row_of_samples(location, i, &inside[inside[node].account]);

        if (samples[i].path == paths[node])
            add_row(table, paths[node],
                    &(struct ut_profile_row){ .min_ns = UINT64_MAX, .states = row.states });
        else if (row.inclusive_ns > 0 || row.sampled_ns > 0)
            add_node(table, samples[i].path, paths[node], row, false);
        inside[node].sampled_ns += row.sampled_ns;
        inside[node].ns += samples[i].path != paths[node] ? row.inclusive_ns : 0;
    }
}

/* A worker's parallel region takes its time away from the worker's own paths. */
static void add_nodes(struct table *table, struct inside *inside, const uint32_t *paths,
                      const struct ut_overhead *overhead)
{
    for (uint32_t i = table->location->node_count; i-- > 0;) {
        const struct ut_spool_node *node = table->location->nodes.items[i];
        struct ut_profile_row row = row_of(table, node);
        struct ut_node_overhead own = ut_overhead_of(overhead, node);
        bool is_moved = ut_spool_forking_path(table->unified->spool, node->region);
        struct inside *outer = i > 0 ? &inside[node->parent] : &(struct inside){ 0 };

        /* What is not timed itself, like a throttled function, lasts as long as its children. */
        row.inclusive_ns -= UT_MIN(inside[i].moved_ns, row.inclusive_ns);
        row.inclusive_ns = UT_MAX(row.inclusive_ns, inside[i].ns);
        row.overhead_ns = UT_MIN(inside[i].overhead_ns + own.inner_ns, row.inclusive_ns);
        row.sampled_ns = inside[i].sampled_ns;
        outer->moved_ns += inside[i].moved_ns + (is_moved ? row.inclusive_ns : 0);
        if (!is_moved) {
            outer->ns += row.inclusive_ns;
            outer->overhead_ns += inside[i].overhead_ns + own.inner_ns + own.outer_ns;
            outer->sampled_ns += row.sampled_ns;
        }
        add_node(table, paths[i], i > 0 && !is_moved ? paths[node->parent] : 0, row,
                 !is_moved && !(table->location->live->flags & UT_LOCATION_FRAMES_LACK_VISITS));
    }
}

bool ut_profile_make_rows(struct ut_profile_rows *rows, struct ut_profile_cost *cost,
                          const struct ut_unified *unified, const struct ut_location_view *location,
                          const uint32_t *paths, const struct ut_unified_samples *samples)
{
    struct table table = { unified, unified->catalog, location, rows, { 0 } };
    struct ut_overhead overhead;
    bool has_cost = ut_overhead_start(&overhead, unified, location);
    struct inside *inside = calloc(location->node_count + 1, sizeof *inside);

    rows->failed |= !inside;
    if (inside && location->samples.count > 0)
        add_samples(&table, inside, paths, samples);
    if (inside)
        add_nodes(&table, inside, paths, &overhead);
    free(inside);
    ut_map_free(&table.row_of_path);
    *cost = overhead.cost;
    return has_cost;
}
