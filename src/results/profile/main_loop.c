#include "results/profile/main_loop.h"

#include "base/amounts.h"

enum { FEWEST_ITERATIONS = 5, MOST_CANDIDATES = 64, MOST_CALLS_IN_ITERATION = 8 };

#define MOST_VISITS (UINT64_C(1) << 48) /* only a damaged spool has more */

struct candidate {
    struct ut_spool_loop stored; /* without the points that are out of order */
    const struct ut_spool_node *node;
    uint64_t span;  /* ticks */
    uint64_t burst; /* the visits in one iteration */
    uint64_t iterations;
    uint32_t paradigm;
    bool is_region;
};

struct candidates UT_VECTOR(struct candidate);

static const struct ut_definition_view *region_of(const struct ut_unified *unified,
                                                  const struct ut_spool_node *node)
{
    return &unified->spool->definitions.items[node->region];
}

static uint64_t ticks_of(const struct ut_unified *unified, const struct ut_spool_node *node)
{
    int64_t ticks = node->ticks;

    return (uint64_t)ticks + (ticks < 0 ? UT_MAX(unified->timeline.end_ticks, node->entered) : 0);
}

static void copy_in_order(struct ut_spool_loop *copy, const struct ut_spool_loop *stored)
{
    uint16_t count = 0;

    memcpy(copy, stored, sizeof *copy);
    for (size_t i = 0; i < UT_MIN(copy->point_count, UT_LOOP_POINTS); i++) {
        struct ut_loop_point last =
            count > 0 ? copy->points[count - 1] : (struct ut_loop_point){ 0 };

        if (copy->points[i].visit > last.visit && copy->points[i].ticks > last.ticks)
            copy->points[count++] = copy->points[i];
    }
    copy->point_count = count;
}

static struct ut_region named(const struct ut_definition_view *view)
{
    return (struct ut_region){ .name = view->bytes, .region_class = view->key.region.region_class };
}

/* How often these are called depends on how long the thread has to wait. */
static bool is_poll_or_lock(struct ut_region region)
{
    return UT_CLASS_PARADIGM(region.region_class) == UT_PARADIGM_PTHREAD ||
           ut_region_polls_mpi(&region);
}

/* A call that comes in a few bursts marks no loop, however far apart they are. One long iteration
 * is allowed, if the others take a tenth of the time. */
static bool is_steady(const struct candidate *candidate)
{
    enum { FEWEST_POINTS = 4 };
    const struct ut_loop_point *points = candidate->stored.points;
    size_t count = candidate->stored.point_count;
    uint64_t stalled = 0, longest = 0, widest = 0;

    for (size_t i = 0; i < UT_LOOP_STALLS; i++) {
        stalled += ut_stall_excess(&candidate->stored.stalls[i]);
        longest = UT_MAX(longest, ut_stall_excess(&candidate->stored.stalls[i]));
    }

    for (size_t i = 1; i < count; i++)
        widest = UT_MAX(widest, points[i].ticks - points[i - 1].ticks);

    uint64_t rest = ut_minus(candidate->span, longest);
    uint64_t seen = points[count - 1].ticks - points[0].ticks;

    return count >= FEWEST_POINTS && stalled - longest <= rest - rest / 4 &&
           seen - widest >= seen / 10;
}

/* Even visits can keep step with the readings too, but a reading then never comes late. */
static uint64_t burst_of(const struct ut_loop_bursts *bursts)
{
    enum { FEWEST_READINGS = 12 };
    uint64_t length = UT_LONGEST_BURST;

    if (bursts->readings < FEWEST_READINGS || bursts->late < bursts->readings / 6)
        return 1;
    while (length > 1 && bursts->in_step[length - 1] < bursts->readings - bursts->readings / 8)
        length--;
    return length;
}

/* Leaves out MPI's start and end, and the call in which a killed process was stuck. */
static uint64_t working_ticks(const struct ut_unified *unified, const struct ut_location_view *view)
{
    uint64_t ticks = ticks_of(unified, view->nodes.items[0]), newest = 0;

    for (uint32_t i = 1; i < view->node_count; i++) {
        struct ut_region region = named(region_of(unified, view->nodes.items[i]));

        if (ut_region_starts_or_ends_mpi(&region))
            ticks = ut_minus(ticks, ticks_of(unified, view->nodes.items[i]));
        newest = UT_MAX(newest, ut_node_entered(view->nodes.items[i]));
    }
    return unified->spool->header->gaps & UT_GAP_UNFINISHED
               ? ut_minus(ticks, ut_minus(unified->timeline.end_ticks, newest))
               : ticks;
}

/* A function that the filter excludes has its caller's path. */
static void add_candidate(struct candidates *all, const struct ut_unified *unified,
                          const struct ut_location_view *view, const uint32_t *paths,
                          const struct ut_spool_loop *stored)
{
    struct candidate candidate;

    copy_in_order(&candidate.stored, stored);

    uint32_t index = candidate.stored.node, count = candidate.stored.point_count;

    if (index == 0 || index >= view->node_count || count < 2)
        return;

    const struct ut_spool_node *node = candidate.node = view->nodes.items[index];
    const struct ut_definition_view *region = region_of(unified, node);
    struct ut_loop_point first = candidate.stored.points[0],
                         last = candidate.stored.points[count - 1];

    candidate.span = last.ticks - first.ticks;
    candidate.span += candidate.span / UT_MAX(last.visit - first.visit, FEWEST_ITERATIONS - 1);
    candidate.paradigm = UT_CLASS_PARADIGM(region->key.region.region_class);
    candidate.is_region = ut_paradigm(candidate.paradigm)->is_program_code &&
                          ticks_of(unified, node) >= candidate.span / 2;
    candidate.burst = candidate.is_region ? 1 : burst_of(&candidate.stored.bursts);
    candidate.iterations = node->visits / candidate.burst;
    if (node->visits >= last.visit && node->visits <= MOST_VISITS &&
        candidate.iterations >= FEWEST_ITERATIONS && paths[index] != paths[node->parent] &&
        !is_poll_or_lock(named(region)) && (candidate.is_region || is_steady(&candidate)))
        UT_PUSH(all, candidate);
}

static uint64_t square_root(uint64_t value)
{
    uint64_t root = value;

    for (uint64_t next = value / 2 + 1; next < root; next = (root + value / root) / 2)
        root = next;
    return root;
}

/* A time step comes more often than what is done only now and then. The program's own regions and
 * its communication say more than its output does. */
static uint64_t weight_of(const struct candidate *candidate)
{
    enum { FINER = 100 };

    return square_root(UT_MIN(candidate->iterations, UINT32_MAX) * FINER) *
           (candidate->paradigm == UT_PARADIGM_IO     ? 1
            : candidate->paradigm == UT_PARADIGM_USER ? 64
                                                      : 32);
}

/* An iteration makes most of its calls once, and some a few times. So the count with the most
 * votes is that of which the most others are a small multiple. */
static uint64_t votes_for(const struct candidates *all, const struct candidate *candidate)
{
    static const uint8_t by_multiple[MOST_CALLS_IN_ITERATION + 1] = { 0, 10, 8, 7, 6, 4, 4, 4, 4 };
    uint64_t visits = candidate->iterations, votes = 0;

    UT_FOR_EACH(other, *all) {
        uint64_t count = other->iterations, multiple = (count + visits / 2) / visits;
        uint64_t off = UT_MAX(count, multiple * visits) - UT_MIN(count, multiple * visits);

        if (multiple <= MOST_CALLS_IN_ITERATION && off <= multiple + count / 100)
            votes += by_multiple[multiple] * weight_of(other);
    }
    return votes;
}

/* The outermost region that holds the loop's time is best, and the user's own before a function. Of
 * calls with the same count, the last in the iteration is. */
static bool is_better(const struct candidates *all, const struct candidate *one,
                      const struct candidate *other)
{
    int order = UT_COMPARE(one->is_region, other->is_region);

    if (order == 0 && one->is_region) {
        order = UT_COMPARE(one->paradigm == UT_PARADIGM_USER, other->paradigm == UT_PARADIGM_USER);
        order = order ? order : UT_COMPARE(other->node->visits, one->node->visits);
        return (order ? order : UT_COMPARE(other->node->index, one->node->index)) > 0;
    }
    order = order ? order : UT_COMPARE(votes_for(all, one), votes_for(all, other));
    order = order ? order : UT_COMPARE(other->burst, one->burst);
    order = order ? order : UT_COMPARE(weight_of(one), weight_of(other));
    return (order ? order : UT_COMPARE(one->node->index, other->node->index)) > 0;
}

/* A loop must last for a third of the work, and nearly as long as any other. */
static const struct candidate *choose(struct candidates *all, uint64_t working)
{
    const struct candidate *best = NULL;
    uint64_t longest = 0;
    size_t kept = 0;

    UT_FOR_EACH(candidate, *all)
        longest = UT_MAX(longest, candidate->span);
    UT_FOR_EACH(candidate, *all) {
        uint64_t least = candidate->is_region ? longest / 2 : longest - longest / 4;

        if (candidate->span >= UT_MAX(working / 3, least))
            all->items[kept++] = *candidate;
    }
    all->count = kept;
    UT_FOR_EACH(candidate, *all)
        best = !best || is_better(all, candidate, best) ? candidate : best;
    return best;
}

/* A region knows exactly how long its longest visit was. */
static struct ut_profile_stall stall_of(const struct candidate *candidate,
                                        const struct ut_loop_stall *stall,
                                        const struct ut_timeline *timeline)
{
    uint64_t most = stall->end - stall->start.ticks, ticks = stall->ticks;
    uint64_t longest = candidate->node->max;

    if (candidate->is_region && longest <= most && longest + (most - ticks) >= ticks)
        ticks = longest;
    return (struct ut_profile_stall){
        (stall->start.visit - (candidate->is_region || stall->is_inside)) / candidate->burst,
        ut_timeline_ns(timeline, stall->start.ticks),
        ut_timeline_ns(timeline, stall->start.ticks + ticks)
    };
}

/* An iteration may be long both before the call that ends it and inside that call. */
static void add_stall(struct ut_loop *loop, struct ut_profile_stall stall)
{
    for (struct ut_profile_stall *known = loop->stalls;
         known < loop->stalls + loop->about.stall_count; known++) {
        if (known->iteration == stall.iteration) {
            known->from_ns = UT_MIN(known->from_ns, stall.from_ns);
            known->to_ns = UT_MAX(known->to_ns, stall.to_ns);
            return;
        }
    }
    loop->stalls[loop->about.stall_count++] = stall;
}

static void describe(struct ut_loop *loop, const struct candidate *candidate,
                     const struct ut_timeline *timeline)
{
    const struct ut_spool_loop *stored = &candidate->stored;
    struct ut_profile_loop *about = &loop->about;

    *about = (struct ut_profile_loop){ .is_region = candidate->is_region,
                                       .was_paused = stored->was_paused != 0,
                                       .burst = (uint16_t)candidate->burst,
                                       .end = candidate->iterations };
    for (size_t i = 0; i < stored->point_count; i++) {
        struct ut_profile_loop_point point = { stored->points[i].visit / candidate->burst,
                                               ut_timeline_ns(timeline, stored->points[i].ticks) };

        struct ut_profile_loop_point last = about->point_count > 0
                                                ? loop->points[about->point_count - 1]
                                                : (struct ut_profile_loop_point){ 0 };

        if (point.visit > last.visit && point.ns > last.ns && point.ns <= UT_LATEST_NS)
            loop->points[about->point_count++] = point;
    }
    for (const struct ut_loop_stall *stall = stored->stalls;
         stall < stored->stalls + UT_LOOP_STALLS; stall++) {
        struct ut_profile_stall found = stall_of(candidate, stall, timeline);

        if (stall->start.visit > 0 && found.to_ns > found.from_ns && found.to_ns <= UT_LATEST_NS)
            add_stall(loop, found);
    }
}

/* A compiler may copy a call for the first iteration or for a special one. The copy has the same
 * path, and its visits count from the time of its last on. */
static void add_copy(struct ut_loop *loop, uint64_t visits, uint64_t last_ns)
{
    loop->about.end += visits;
    for (uint32_t i = 0; i < loop->about.point_count; i++)
        loop->points[i].visit += loop->points[i].ns > last_ns ? visits : 0;
    for (uint32_t i = 0; i < loop->about.stall_count; i++)
        loop->stalls[i].iteration += loop->stalls[i].from_ns > last_ns ? visits : 0;
}

static void add_copies(struct ut_loop *loop, const struct candidate *candidate,
                       const struct ut_timeline *timeline, const struct ut_location_view *view,
                       const uint32_t *paths)
{
    enum { FEW = 10 };
    const struct ut_spool_node *chosen = candidate->node;

    for (uint32_t i = 1; i < view->node_count; i++) {
        const struct ut_spool_node *node = view->nodes.items[i];

        if (node != chosen && node->parent == chosen->parent &&
            paths[i] == paths[candidate->stored.node] && node->visits <= chosen->visits / FEW)
            add_copy(loop, node->visits / candidate->burst,
                     ut_timeline_ns(timeline, ut_node_entered(node)));
    }
}

bool ut_main_loop_find(struct ut_loop *loop, struct ut_spool_loop *chosen,
                       const struct ut_unified *unified, const struct ut_location_view *view,
                       const uint32_t *paths)
{
    const struct ut_spool_reader *spool = unified->spool;
    struct candidates all = { 0 };

    if (view->live->kind != UT_LOCATION_MAIN)
        return false;
    for (size_t i = 0; i < UT_MIN(spool->loops.count, MOST_CANDIDATES); i++)
        add_candidate(&all, unified, view, paths, spool->loops.items[i]);

    const struct candidate *best =
        all.count > 0 ? choose(&all, working_ticks(unified, view)) : NULL;

    loop->about.point_count = 0;
    if (best) {
        describe(loop, best, &unified->timeline);
        add_copies(loop, best, &unified->timeline, view, paths);
        memcpy(chosen, &best->stored, sizeof *chosen);
    }
    UT_VECTOR_FREE(&all);
    return loop->about.point_count >= 2;
}
