#include "results/profile/main_loop.h"

#include "base/amounts.h"
#include "results/profile/loop_choice.h"

enum { FEWEST_ITERATIONS = 5, MOST_CANDIDATES = 64, FEW = 10 };

#define MOST_VISITS (UINT64_C(1) << 48) /* only a damaged spool has more */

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
static bool is_steady(const struct ut_loop_candidate *candidate)
{
    enum { FEWEST_POINTS = 4 };
    const struct ut_loop_point *points = candidate->visits.loop.points;
    size_t count = candidate->visits.loop.point_count;
    uint64_t stalled = 0, longest = 0, widest = 0;

    for (size_t i = 0; i < UT_LOOP_STALLS; i++) {
        stalled += ut_stall_excess(&candidate->visits.loop.stalls[i]);
        longest = UT_MAX(longest, ut_stall_excess(&candidate->visits.loop.stalls[i]));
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

/* Of the nodes that the spool has followed, first the one with the most visits. */
struct followed UT_VECTOR(struct ut_path_visits);

static int most_visits_first(const void *one, const void *other)
{
    const struct ut_path_visits *first = one, *second = other;
    int order = UT_COMPARE(second->count, first->count);

    return order ? order : UT_COMPARE(first->loop.node, second->loop.node);
}

static void set_totals(struct ut_path_visits *visits, const struct ut_unified *unified,
                       const struct ut_spool_node *node)
{
    visits->count = node->visits;
    visits->ticks = ticks_of(unified, node);
    visits->longest_ticks = node->max;
}

/* A function that the filter excludes has its caller's path. */
static void list_followed(struct followed *all, const struct ut_unified *unified,
                          const struct ut_location_view *view, const uint32_t *paths)
{
    for (size_t i = 0; i < UT_MIN(unified->spool->loops.count, MOST_CANDIDATES); i++) {
        struct ut_path_visits visits;

        copy_in_order(&visits.loop, unified->spool->loops.items[i]);

        uint32_t index = visits.loop.node;

        if (index == 0 || index >= view->node_count || visits.loop.point_count < 2)
            continue;
        set_totals(&visits, unified, view->nodes.items[index]);
        if (visits.count >= ut_last_visit(&visits).visit && visits.count <= MOST_VISITS &&
            paths[index] != paths[view->nodes.items[index]->parent])
            UT_PUSH(all, visits);
    }
    UT_VECTOR_SORT(all, most_visits_first);
}

/* Without lines, different calls of a function have one path too. */
static bool is_one_place(const struct ut_catalog *catalog, uint32_t path)
{
    uint32_t site = path ? ut_catalog_key(catalog, path)->path.site : 0;

    return site == 0 || ut_catalog_key(catalog, site)->site.line > 0;
}

/* Calls that keep step are all made in each iteration, as by a macro or an unrolled inner loop. */
static bool keep_step(const struct ut_path_visits *most, const struct ut_path_visits *other)
{
    return most->count - other->count <= 1 + most->count / 100 &&
           ut_visits_overlap(most, other) > ut_visits_span(most) - ut_visits_span(most) / 4;
}

static bool is_followed_to_its_end(const struct ut_path_visits *visits)
{
    return ut_last_visit(visits).visit >= visits->count - visits->count / FEW;
}

/* A copy that is added has a count of 0 afterwards. */
static struct ut_path_visits with_followed_copies(struct followed *all,
                                                  const struct ut_path_visits *most,
                                                  const struct ut_catalog *catalog,
                                                  const uint32_t *paths)
{
    struct ut_path_visits sum = *most;
    uint32_t path = paths[most->loop.node];
    bool takes_many = is_one_place(catalog, path) && is_followed_to_its_end(most);

    UT_FOR_EACH(copy, *all) {
        if (copy <= most || copy->count == 0 || paths[copy->loop.node] != path)
            continue;
        if (takes_many ? is_followed_to_its_end(copy) && !keep_step(most, copy)
                       : copy->count <= most->count / FEW) {
            ut_visits_add(&sum, copy);
            copy->count = 0;
        }
    }
    return sum;
}

static bool is_followed(const struct followed *all, uint32_t node)
{
    UT_FOR_EACH(visits, *all) {
        if (visits->loop.node == node)
            return true;
    }
    return false;
}

/* Such a copy serves the first iteration or a special one. Only its last visit has a known time. */
static void add_rare_copies(struct ut_path_visits *sum, const struct followed *all,
                            const struct ut_unified *unified, const struct ut_location_view *view,
                            const uint32_t *paths)
{
    uint64_t most = sum->count / FEW;

    for (uint32_t i = 1, added = 0; i < view->node_count && added < MOST_CANDIDATES; i++) {
        const struct ut_spool_node *node = view->nodes.items[i];

        if (paths[i] != paths[sum->loop.node] || paths[i] == paths[node->parent] ||
            node->visits == 0 || node->visits > most || ut_node_entered(node) == 0 ||
            is_followed(all, i))
            continue;

        struct ut_path_visits copy = { .loop.point_count = 1 };

        set_totals(&copy, unified, node);
        copy.loop.points[0] = (struct ut_loop_point){ copy.count, ut_node_entered(node) };
        ut_visits_add(sum, &copy);
        added++;
    }
}

static void add_candidate(struct ut_loop_candidates *all, const struct ut_path_visits *visits,
                          struct ut_region region)
{
    struct ut_loop_candidate candidate = { *visits, ut_visits_span(visits),
                                           .paradigm = UT_CLASS_PARADIGM(region.region_class),
                                           .role = UT_CLASS_ROLE(region.region_class) };
    uint64_t seen = ut_last_visit(visits).visit - ut_first_visit(visits).visit;

    candidate.span += candidate.span / UT_MAX(seen, FEWEST_ITERATIONS - 1);
    candidate.is_region =
        ut_paradigm(candidate.paradigm)->is_program_code && visits->ticks >= candidate.span / 2;
    candidate.burst = candidate.is_region ? 1 : burst_of(&visits->loop.bursts);
    candidate.iterations = visits->count / candidate.burst;
    if (seen > 0 && candidate.iterations >= FEWEST_ITERATIONS && !is_poll_or_lock(region) &&
        (candidate.is_region || is_steady(&candidate)))
        UT_PUSH(all, candidate);
}

static void list_candidates(struct ut_loop_candidates *all, const struct ut_unified *unified,
                            const struct ut_location_view *view, const uint32_t *paths)
{
    struct followed followed = { 0 };

    list_followed(&followed, unified, view, paths);
    UT_FOR_EACH(most, followed) {
        if (most->count == 0)
            continue;

        struct ut_path_visits sum = with_followed_copies(&followed, most, unified->catalog, paths);

        add_rare_copies(&sum, &followed, unified, view, paths);
        add_candidate(all, &sum, named(region_of(unified, view->nodes.items[sum.loop.node])));
    }
    UT_VECTOR_FREE(&followed);
}

/* A region knows exactly how long its longest visit was. */
static struct ut_profile_stall stall_of(const struct ut_loop_candidate *candidate,
                                        const struct ut_loop_stall *stall,
                                        const struct ut_timeline *timeline)
{
    uint64_t most = stall->end - stall->start.ticks, ticks = stall->ticks;
    uint64_t longest = candidate->visits.longest_ticks;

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

static void describe(struct ut_loop *loop, const struct ut_loop_candidate *candidate,
                     const struct ut_timeline *timeline)
{
    const struct ut_spool_loop *stored = &candidate->visits.loop;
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

bool ut_main_loop_find(struct ut_loop *loop, struct ut_spool_loop *chosen,
                       const struct ut_unified *unified, const struct ut_location_view *view,
                       const uint32_t *paths)
{
    struct ut_loop_candidates all = { 0 };

    if (view->live->kind != UT_LOCATION_MAIN)
        return false;
    list_candidates(&all, unified, view, paths);

    const struct ut_loop_candidate *best =
        all.count > 0 ? ut_loop_choose(&all, working_ticks(unified, view)) : NULL;

    loop->about.point_count = 0;
    if (best) {
        describe(loop, best, &unified->timeline);
        memcpy(chosen, &best->visits.loop, sizeof *chosen);
    }
    UT_VECTOR_FREE(&all);
    return loop->about.point_count >= 2;
}
