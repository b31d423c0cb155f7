#include "results/profile/overhead.h"

static const struct ut_definition_key *key_of(const struct ut_overhead *overhead,
                                              const struct ut_spool_node *node)
{
    return &overhead->unified->spool->definitions.items[node->region].key;
}

static bool was_unwound(const struct ut_overhead *overhead, const struct ut_spool_node *node)
{
    return key_of(overhead, node)->region.stack &&
           !ut_spool_forking_path(overhead->unified->spool, node->region);
}

/* The root is not visited, and the calls past the limits are not kept apart. */
static bool is_costed(const struct ut_overhead *overhead, const struct ut_spool_node *node)
{
    return overhead->location && node->index > 0 &&
           (node->throttled || node->min <= node->max || node->ticks < 0);
}

static uint64_t share_ns(const struct ut_overhead *overhead, uint64_t ticks, uint64_t part,
                         uint64_t whole)
{
    uint64_t share = (uint64_t)(__extension__(unsigned __int128) ticks * part / UT_MAX(whole, 1));

    return (uint64_t)ut_timeline_duration(&overhead->unified->timeline,
                                          (int64_t)(share % INT64_MAX));
}

static uint64_t timed_ns(const struct ut_overhead *overhead, uint64_t visits)
{
    return share_ns(overhead, overhead->unified->spool->costs->timed, visits, UT_COSTED_VISITS) +
           share_ns(overhead, overhead->location->live->writing_ticks, visits, overhead->timed);
}

static uint64_t counted_ns(const struct ut_overhead *overhead, uint64_t visits)
{
    return share_ns(overhead, overhead->unified->spool->costs->counted, visits, UT_COSTED_VISITS);
}

static uint64_t unwound_ns(const struct ut_overhead *overhead, uint64_t visits)
{
    return share_ns(overhead, overhead->location->live->unwinding_ticks, visits, overhead->unwound);
}

bool ut_overhead_start(struct ut_overhead *overhead, const struct ut_unified *unified,
                       const struct ut_location_view *location)
{
    uint64_t counted = 0;

    *overhead = (struct ut_overhead){ .unified = unified };
    if (!unified->spool->costs || !UT_IS_THREAD(location->live->kind))
        return false;
    overhead->location = location;
    for (uint32_t i = 0; i < location->node_count; i++) {
        const struct ut_spool_node *node = location->nodes.items[i];

        if (!is_costed(overhead, node))
            continue;
        overhead->timed += ut_spool_timed_visits(node);
        counted += node->visits - ut_spool_timed_visits(node);
        overhead->unwound += was_unwound(overhead, node) ? node->visits : 0;
    }
    overhead->cost = (struct ut_profile_cost){
        .timed_visits = overhead->timed,
        .timed_ns = timed_ns(overhead, overhead->timed),
        .counted_visits = counted,
        .counted_ns = counted_ns(overhead, counted),
        .unwinding_ns = unwound_ns(overhead, overhead->unwound) +
                        share_ns(overhead, location->live->sampling_ticks, 1, 1),
    };
    return true;
}

struct ut_node_overhead ut_overhead_of(const struct ut_overhead *overhead,
                                       const struct ut_spool_node *node)
{
    if (!is_costed(overhead, node))
        return (struct ut_node_overhead){ 0 };

    uint64_t timed = ut_spool_timed_visits(node);
    uint64_t whole = timed_ns(overhead, timed) + counted_ns(overhead, node->visits - timed) +
                     (was_unwound(overhead, node) ? unwound_ns(overhead, node->visits) : 0);
    /* A window fills as often at an enter, inside the visit, as at a leave. */
    uint64_t inner =
        share_ns(overhead, overhead->unified->spool->costs->inner, timed, UT_COSTED_VISITS) +
        share_ns(overhead, overhead->location->live->writing_ticks / 2, timed, overhead->timed);

    return (struct ut_node_overhead){ UT_MIN(inner, whole), whole - UT_MIN(inner, whole) };
}
