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

static enum ut_cost_kind kind_of_timed(const struct ut_overhead *overhead,
                                       const struct ut_spool_node *node)
{
    uint32_t region_class = key_of(overhead, node)->region.region_class,
             role = UT_CLASS_ROLE(region_class);

    switch (UT_CLASS_PARADIGM(region_class)) {
    case UT_PARADIGM_COMPILER:
        return UT_COST_OF_FUNCTION;
    case UT_PARADIGM_PTHREAD:
        return UT_COST_OF_LOCK;
    case UT_PARADIGM_MPI:
        return role >= UT_ROLE_BARRIER && role <= UT_ROLE_COLL_OTHER ? UT_COST_OF_COLLECTIVE
                                                                     : UT_COST_OF_MESSAGE;
    case UT_PARADIGM_IO:
    case UT_PARADIGM_OPENMP:
        return UT_COST_OF_COLLECTIVE; /* they have two records too */
    default:
        return UT_COST_OF_REGION;
    }
}

/* The visits of a node, and what they have cost apart from writing and unwinding. */
struct visits {
    uint64_t timed, counted;
    uint64_t timed_ns, inner_ns, counted_ns;
};

/* Of checking that a call's stack is one that the thread knows, beyond its innermost frames. */
static uint64_t ticks_of_stack(const struct ut_overhead *overhead, const struct ut_spool_node *node)
{
    const struct ut_spool_reader *spool = overhead->unified->spool;
    uint64_t deep = spool->costs.of[UT_COST_OF_DEEP_CALL].whole,
             shallow = spool->costs.of[UT_COST_OF_CALL].whole;
    uint64_t frames = 0;

    for (uint32_t code = was_unwound(overhead, node) ? key_of(overhead, node)->region.stack : 0;
         code; code = spool->definitions.items[code].key.code.caller)
        frames++;
    return (deep - UT_MIN(shallow, deep)) * (frames - UT_MIN(frames, UT_LEAST_COSTED_FRAMES)) /
           UT_COSTED_FRAMES;
}

static struct visits visits_of(const struct ut_overhead *overhead, const struct ut_spool_node *node)
{
    const struct ut_spool_cost *costs = overhead->unified->spool->costs.of;
    const struct ut_map_slot *untimed = ut_map_find(&overhead->location->untimed, node->index);
    enum ut_cost_kind timed_kind = kind_of_timed(overhead, node);
    enum ut_cost_kind counted_kind = untimed                         ? UT_COST_OF_UNTIMED_POLL
                                     : timed_kind == UT_COST_OF_LOCK ? UT_COST_OF_COUNTED_LOCK
                                                                     : UT_COST_OF_COUNTING;
    uint64_t timed = ut_spool_timed_visits(node), of_stack = ticks_of_stack(overhead, node);

    timed -= untimed ? UT_MIN(untimed->number, timed) : 0;
    return (struct visits){
        timed,
        node->visits - timed,
        share_ns(overhead, costs[timed_kind].whole + of_stack, timed, UT_COSTED_VISITS),
        share_ns(overhead, costs[timed_kind].inner, timed, UT_COSTED_VISITS),
        share_ns(overhead, costs[counted_kind].whole + of_stack, node->visits - timed,
                 UT_COSTED_VISITS),
    };
}

static uint64_t writing_ns(const struct ut_overhead *overhead, uint64_t visits)
{
    return share_ns(overhead, overhead->location->live->writing_ticks, visits,
                    overhead->cost.timed_visits);
}

static uint64_t unwound_ns(const struct ut_overhead *overhead, uint64_t visits)
{
    return share_ns(overhead, overhead->location->live->unwinding_ticks, visits, overhead->unwound);
}

bool ut_overhead_start(struct ut_overhead *overhead, const struct ut_unified *unified,
                       const struct ut_location_view *location)
{
    struct ut_profile_cost *cost = &overhead->cost;

    *overhead = (struct ut_overhead){ .unified = unified };
    if (unified->spool->costs.of[UT_COST_OF_REGION].whole == 0 ||
        !UT_IS_THREAD(location->live->kind))
        return false;
    overhead->location = location;
    for (uint32_t i = 0; i < location->node_count; i++) {
        const struct ut_spool_node *node = location->nodes.items[i];

        if (!is_costed(overhead, node))
            continue;

        struct visits visits = visits_of(overhead, node);

        cost->timed_visits += visits.timed;
        cost->timed_ns += visits.timed_ns;
        cost->counted_visits += visits.counted;
        cost->counted_ns += visits.counted_ns;
        overhead->unwound += was_unwound(overhead, node) ? node->visits : 0;
    }
    cost->timed_ns += writing_ns(overhead, cost->timed_visits);
    cost->unwinding_ns = unwound_ns(overhead, overhead->unwound) +
                         share_ns(overhead, location->live->sampling_ticks, 1, 1);
    return true;
}

struct ut_node_overhead ut_overhead_of(const struct ut_overhead *overhead,
                                       const struct ut_spool_node *node)
{
    if (!is_costed(overhead, node))
        return (struct ut_node_overhead){ 0 };

    struct visits visits = visits_of(overhead, node);
    uint64_t of_writing = writing_ns(overhead, visits.timed);
    uint64_t whole = visits.timed_ns + visits.counted_ns + of_writing +
                     (was_unwound(overhead, node) ? unwound_ns(overhead, node->visits) : 0);
    /* A window fills as often at an enter, inside the visit, as at a leave. */
    uint64_t inner = UT_MIN(visits.inner_ns + of_writing / 2, whole);

    return (struct ut_node_overhead){ inner, whole - inner };
}
