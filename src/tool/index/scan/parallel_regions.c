/* OpenMP's teams: who shares a barrier, and how long workers are in parallel regions. */
#include "tool/index/scan/scan.h"

/* Teams that never ended have no name, and count as one for each parallel region. */
static struct ut_parallel_team *
find_team(struct ut_scan *scan, const struct ut_scan_location *location, uint32_t id_plus_1)
{
    uint64_t key = ut_key_of(id_plus_1, id_plus_1 ? 0 : location->top->path);

    return ut_map_object(&scan->process.teams, key, sizeof(struct ut_parallel_team));
}

void ut_parallel_take(struct ut_scan *scan, struct ut_scan_location *location,
                      const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_TEAM) {
        location->next_team = event->id + 1;
        return;
    }
    location->has_forked = true;
    scan->process.fork = ut_step_point(location, scan->now);
    if (!event->is_known)
        return;

    struct ut_parallel_team *team = find_team(scan, location, event->id + 1);

    team->has_fork = true;
    team->fork = scan->process.fork;
    team->forking_path = location->top->inner_path;
}

uint32_t ut_parallel_parent_path(struct ut_scan *scan, const struct ut_scan_location *location)
{
    const struct ut_parallel_team *team = find_team(scan, location, location->next_team);

    return team->has_fork && team->fork.location != location->index ? team->forking_path
                                                                    : location->top->inner_path;
}

static struct ut_membership *innermost(const struct ut_scan_location *location)
{
    size_t count = location->memberships.count;

    return count > 0 ? &location->memberships.items[count - 1] : NULL;
}

struct ut_parallel_team *ut_parallel_team_of(struct ut_scan *scan,
                                             const struct ut_scan_location *location)
{
    return innermost(location) ? innermost(location)->team : &scan->process.no_team;
}

void ut_parallel_interrupt_barrier(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_arrival new_task = ut_parallel_team_of(scan, location)->new_task;

    if (new_task.ns > location->top->entered)
        ut_step_thread_wait(scan, location,
                            (struct ut_thread_wait){ UT_AT_BARRIER, .awaited = new_task });
}

void ut_parallel_enter(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_scan_process *process = &scan->process;
    struct ut_parallel_team *team = find_team(scan, location, location->next_team);

    /* After the gap, a thread is back in its region without a fork. */
    if (!location->has_forked && process->fork.ns > 0 && scan->now != location->resumed_ns) {
        struct ut_arrival fork = team->has_fork ? team->fork : process->fork;

        location->times.thread.is_worker = true;
        if (fork.location != location->index)
            ut_step_follow(scan, location, fork);
    }
    if (!innermost(location) && ++process->members > process->times.most_members)
        process->times.most_members = process->members;
    *UT_APPEND(&location->memberships) =
        (struct ut_membership){ location->team_frame = location->frames.count, team,
                                location->has_forked, ut_lost_ns(location) };
    location->has_forked = false;
    location->next_team = 0;
}

void ut_parallel_leave(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_scan_process *process = &scan->process;
    uint64_t ns = scan->now - location->top->entered;
    uint64_t lost_ns = ut_minus(ut_lost_ns(location), innermost(location)->lost_ns);

    ut_scan_count(scan, location, UT_IN_PARALLEL, location->top->path, ns);
    if (innermost(location)->is_master)
        ut_scan_count(scan, location, UT_FORKED_PARALLEL, location->top->path, 0);
    location->memberships.count--;
    location->team_frame = innermost(location) ? innermost(location)->frame : 0;
    if (innermost(location))
        return;
    process->members--;
    if (location->times.thread.kind == UT_LOCATION_MAIN || scan->now > scan->plan.cut_ns)
        return;
    process->times.working_ns += ns;
    process->times.workers_useful_ns += ut_minus(ns, lost_ns);
}
