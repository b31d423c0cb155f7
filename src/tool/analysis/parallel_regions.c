/* OpenMP's teams: who shares a barrier, how uneven each parallel region is, and idle workers. */
#include "tool/analysis/pass.h"

/* Teams that never ended have no name, and count as one for each parallel region. */
static struct ut_team_state *find_team(struct ut_pass *pass, const struct ut_lane *lane,
                                       uint32_t id_plus_1)
{
    uint64_t key =
        ut_key_of(UT_PAIR(id_plus_1, lane->location->rank), id_plus_1 ? 0 : lane->top->path);

    return ut_map_object(&pass->teams, key, sizeof(struct ut_team_state));
}

void ut_teams_take(struct ut_pass *pass, struct ut_lane *lane, const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_TEAM) {
        lane->next_team = event->id + 1;
        return;
    }
    lane->has_forked = true;
    ut_rank_of(pass, lane)->fork = ut_arrival_now(pass, lane);
    if (!event->is_known)
        return;

    struct ut_team_state *team = find_team(pass, lane, event->id + 1);

    team->has_fork = true;
    team->fork = ut_arrival_now(pass, lane);
    team->forking_path = lane->top->path;
}

uint32_t ut_teams_parent_path(struct ut_pass *pass, const struct ut_lane *lane)
{
    const struct ut_team_state *team = find_team(pass, lane, lane->next_team);

    return team->has_fork && team->fork.lane != ut_lane_index(pass, lane) ? team->forking_path
                                                                          : lane->top->path;
}

static struct ut_membership *innermost(const struct ut_lane *lane)
{
    size_t count = lane->memberships.count;

    return count > 0 ? &lane->memberships.items[count - 1] : NULL;
}

struct ut_team_state *ut_team_of(const struct ut_pass *pass, const struct ut_lane *lane)
{
    return innermost(lane) ? innermost(lane)->team : &ut_rank_of(pass, lane)->no_team;
}

void ut_teams_interrupt_barrier(struct ut_pass *pass, struct ut_lane *lane)
{
    struct ut_arrival new_task = ut_team_of(pass, lane)->new_task;

    if (new_task.ns <= lane->top->entered)
        return;

    struct ut_stay *stay = ut_stay_of(pass, lane);

    ut_stay_offer(pass, stay, UT_AT_BARRIER, new_task, 0);
    ut_stay_leave(pass, stay);
    lane->top->stay = NULL;
}

void ut_teams_enter(struct ut_pass *pass, struct ut_lane *lane)
{
    struct ut_rank_state *rank = ut_rank_of(pass, lane);
    struct ut_team_state *team = find_team(pass, lane, lane->next_team);

    if (!lane->has_forked && rank->fork.ns > 0) {
        lane->is_worker = true;
        ut_samples_follow(pass, lane, team->has_fork ? team->fork : rank->fork);
    }
    if (!innermost(lane) && ++rank->members > rank->most_members)
        rank->most_members = rank->members;
    *UT_APPEND(&lane->memberships) =
        (struct ut_membership){ lane->team_frame = lane->frames.count, team, lane->has_forked };
    lane->has_forked = false;
    lane->next_team = 0;
}

static struct ut_team_times *times_of(struct ut_pass *pass, uint32_t path)
{
    struct ut_map_slot *slot = ut_map_slot(&pass->team_numbers, path + UINT64_C(1));

    if (slot->number == 0) {
        UT_APPEND(&pass->analysis->teams)->path = path;
        slot->number = pass->analysis->teams.count;
    }
    return &pass->analysis->teams.items[slot->number - 1];
}

void ut_teams_leave(struct ut_pass *pass, struct ut_lane *lane)
{
    struct ut_rank_state *rank = ut_rank_of(pass, lane);
    uint64_t ns = pass->now - lane->top->entered;

    if (lane->is_selected) {
        struct ut_team_times *times = times_of(pass, lane->top->path);

        times->forks += innermost(lane)->is_master;
        times->members++;
        times->ns += ns;
    }
    lane->memberships.count--;
    lane->team_frame = innermost(lane) ? innermost(lane)->frame : 0;
    if (innermost(lane))
        return;
    rank->members--;
    if (lane->location->kind != UT_LOCATION_MAIN && pass->now <= pass->cut_ns)
        rank->working_ns += ns;
}

/* By path: the innermost parallel region around it, or UT_NONE. */
static uint32_t *find_regions(const struct ut_profile *profile)
{
    uint32_t *regions = UT_NEW(uint32_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t parent = profile->paths.items[i].parent;

        regions[i] = UT_CLASS_ROLE(ut_profile_class_of(profile, i)) == UT_ROLE_PARALLEL ? i
                     : parent == UT_NO_PARENT                                           ? UT_NONE
                                              : regions[parent];
    }
    return regions;
}

/* A rank has paid for as many cores as its teams have ever used at once. */
static void add_idle(struct ut_pass *pass, const struct ut_lane *main, const uint32_t *regions,
                     uint64_t *votes)
{
    struct ut_analysis *analysis = pass->analysis;
    const struct ut_rank_state *rank = ut_rank_of(pass, main);
    uint64_t span = main->ended_ns - UT_MIN(main->began_ns, main->ended_ns);
    uint64_t workers = rank->most_members - 1,
             whole = workers * (span - UT_MIN(rank->paused_ns, span));

    analysis->most_threads = UT_MAX(analysis->most_threads, rank->most_members);
    analysis->workers_ns += workers * span;
    analysis->idle_ns += whole - UT_MIN(rank->working_ns, whole);
    for (uint64_t i = main->began_ns / pass->period_ns;
         i < UT_MIN(main->sampled, main->ended_ns / pass->period_ns); i++) {
        uint32_t path = main->samples[i].path;

        if (path != UT_NONE && regions[path] == UT_NONE)
            votes[path] += workers;
    }
}

static void find_idle(struct ut_pass *pass, const uint32_t *regions)
{
    uint32_t paths = pass->request->profile->paths.count;
    uint64_t *votes = UT_NEW(uint64_t, paths), most = 0;

    for (const struct ut_lane *lane = pass->lanes; lane < pass->lanes + pass->lane_count; lane++) {
        if (lane->location->kind == UT_LOCATION_MAIN && lane->is_selected && lane->top &&
            pass->request->selection.thread == UT_SELECT_ALL &&
            ut_rank_of(pass, lane)->most_members > 0)
            add_idle(pass, lane, regions, votes);
    }
    for (uint32_t i = 0; i < paths; i++) {
        if (votes[i] > most) {
            most = votes[i];
            pass->analysis->idle_path = i;
        }
    }
    free(votes);
}

static int longest_first(const void *one, const void *other)
{
    const struct ut_team_times *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns) : UT_COMPARE(a->path, b->path);
}

void ut_find_team_times(struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->request->profile;

    pass->analysis->idle_path = UT_NONE;
    if (pass->teams.count == 0)
        return;

    uint32_t *regions = find_regions(profile);

    UT_FOR_EACH(wait, pass->analysis->waits) {
        if (ut_wait_is_of_team(profile, wait) && regions[wait->path] != UT_NONE)
            times_of(pass, regions[wait->path])->imbalance_ns += wait->ns;
    }
    find_idle(pass, regions);
    UT_VECTOR_SORT(&pass->analysis->teams, longest_first);
    UT_EACH_SLOT(slot, pass->teams)
        free(slot->pointer);
    ut_map_free(&pass->teams);
    ut_map_free(&pass->team_numbers);
    free(regions);
}
