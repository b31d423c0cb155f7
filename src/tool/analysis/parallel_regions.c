/* OpenMP's teams: who shares a barrier, how uneven each parallel region is, and idle workers. */
#include "tool/analysis/owners.h"
#include "tool/analysis/pass.h"

/* Teams that never ended have no name, and count as one for each parallel region. */
static struct ut_parallel_team *
find_team(struct ut_pass *pass, const struct ut_pass_location *location, uint32_t id_plus_1)
{
    uint64_t key =
        ut_key_of(UT_PAIR(id_plus_1, location->owner), id_plus_1 ? 0 : location->top->path);

    return ut_map_object(&pass->teams, key, sizeof(struct ut_parallel_team));
}

void ut_parallel_take(struct ut_pass *pass, struct ut_pass_location *location,
                      const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_TEAM) {
        location->next_team = event->id + 1;
        return;
    }
    location->has_forked = true;
    ut_process_of(pass, location)->fork = ut_arrival_now(pass, location);
    if (!event->is_known)
        return;

    struct ut_parallel_team *team = find_team(pass, location, event->id + 1);

    team->has_fork = true;
    team->fork = ut_arrival_now(pass, location);
    team->forking_path = location->top->inner_path;
}

uint32_t ut_parallel_parent_path(struct ut_pass *pass, const struct ut_pass_location *location)
{
    const struct ut_parallel_team *team = find_team(pass, location, location->next_team);

    return team->has_fork && team->fork.location != ut_index_of(pass, location)
               ? team->forking_path
               : location->top->inner_path;
}

static struct ut_membership *innermost(const struct ut_pass_location *location)
{
    size_t count = location->memberships.count;

    return count > 0 ? &location->memberships.items[count - 1] : NULL;
}

struct ut_parallel_team *ut_parallel_team_of(const struct ut_pass *pass,
                                             const struct ut_pass_location *location)
{
    return innermost(location) ? innermost(location)->team
                               : &ut_process_of(pass, location)->no_team;
}

void ut_parallel_interrupt_barrier(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_arrival new_task = ut_parallel_team_of(pass, location)->new_task;

    if (new_task.ns <= location->top->entered)
        return;

    struct ut_blocking_call *call = ut_blocking_call_of(pass, location);

    ut_blocking_offer(pass, call, UT_AT_BARRIER, new_task, 0);
    ut_blocking_leave(pass, call);
    location->top->call = NULL;
}

void ut_parallel_enter(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_pass_process *process = ut_process_of(pass, location);
    struct ut_parallel_team *team = find_team(pass, location, location->next_team);

    if (!location->has_forked && process->fork.ns > 0) {
        struct ut_arrival fork = team->has_fork ? team->fork : process->fork;

        location->is_worker = true;
        location->gained_ns = fork.gained_ns;
        ut_critical_path_follow(pass, location, fork);
    }
    if (!innermost(location) && ++process->members > process->most_members)
        process->most_members = process->members;
    *UT_APPEND(&location->memberships) =
        (struct ut_membership){ location->team_frame = location->frames.count, team,
                                location->has_forked, ut_lost_ns(location) };
    location->has_forked = false;
    location->next_team = 0;
}

static struct ut_parallel_times *times_of(struct ut_pass *pass, uint32_t path)
{
    uint32_t index =
        UT_INDEX_IN(&pass->analysis->parallel_regions, &pass->team_numbers, path + UINT64_C(1),
                    (struct ut_parallel_times){ .total.path = path });

    return &pass->analysis->parallel_regions.items[index];
}

void ut_parallel_leave(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_pass_process *process = ut_process_of(pass, location);
    uint64_t ns = pass->now - location->top->entered;
    uint64_t lost_ns = ut_minus(ut_lost_ns(location), innermost(location)->lost_ns);

    if (location->is_selected) {
        struct ut_parallel_times *times = times_of(pass, location->top->path);

        times->forks += innermost(location)->is_master;
        times->members++;
        times->total.ns += ns;
    }
    location->memberships.count--;
    location->team_frame = innermost(location) ? innermost(location)->frame : 0;
    if (innermost(location))
        return;
    process->members--;
    if (location->kind == UT_LOCATION_MAIN || pass->now > pass->cut_ns)
        return;
    process->working_ns += ns;
    process->workers_useful_ns += ut_minus(ns, lost_ns);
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

/* A process has paid for as many cores as its teams have ever used at once. */
static void add_idle(struct ut_pass *pass, const struct ut_pass_location *main,
                     const uint32_t *regions, uint64_t *votes)
{
    struct ut_analysis *analysis = pass->analysis;
    const struct ut_pass_process *process = ut_process_of(pass, main);
    uint64_t span = main->ended_ns - UT_MIN(main->began_ns, main->ended_ns);
    uint64_t workers = process->most_members - 1,
             whole = workers * (span - UT_MIN(process->paused_ns, span));

    analysis->most_threads = UT_MAX(analysis->most_threads, process->most_members);
    analysis->workers_ns += workers * span;
    analysis->idle_ns += whole - UT_MIN(process->working_ns, whole);
    for (uint64_t i = main->began_ns / pass->period_ns;
         i < UT_MIN(main->observed, main->ended_ns / pass->period_ns); i++) {
        uint32_t path = main->observations[i].path;

        if (path != UT_NONE && regions[path] == UT_NONE)
            votes[path] += workers;
    }
}

static void find_idle(struct ut_pass *pass, const uint32_t *regions)
{
    uint32_t paths = pass->analysis->profile->paths.count;
    uint64_t *votes = UT_NEW(uint64_t, paths), most = 0;

    for (const struct ut_pass_location *location = pass->locations;
         location < pass->locations + pass->location_count; location++) {
        if (location->kind == UT_LOCATION_MAIN && location->is_selected && location->top &&
            pass->analysis->selection.thread == UT_SELECT_ALL &&
            ut_process_of(pass, location)->most_members > 0)
            add_idle(pass, location, regions, votes);
    }
    for (uint32_t i = 0; i < paths; i++) {
        if (votes[i] > most) {
            most = votes[i];
            pass->analysis->idle_path = i;
        }
    }
    free(votes);
    pass->analysis->idle_path =
        ut_cause_on(pass->analysis->profile, pass->owners, pass->analysis->idle_path);
}

void ut_find_parallel_times(struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->analysis->profile;

    pass->analysis->idle_path = UT_NONE;
    if (pass->teams.count == 0)
        return;

    uint32_t *regions = find_regions(profile);

    UT_FOR_EACH(wait, pass->analysis->waits) {
        if (ut_wait_is_at_openmp_barrier(profile, wait) && regions[wait->path] != UT_NONE)
            times_of(pass, regions[wait->path])->imbalance_ns += wait->ns;
    }
    find_idle(pass, regions);
    UT_VECTOR_SORT(&pass->analysis->parallel_regions, ut_longest_first);
    UT_EACH_SLOT(slot, pass->teams)
        free(slot->pointer);
    ut_map_free(&pass->teams);
    ut_map_free(&pass->team_numbers);
    free(regions);
}
