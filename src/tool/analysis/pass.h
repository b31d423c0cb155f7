/* What the parts of the pass share. */
#ifndef UT_PASS_H
#define UT_PASS_H

#include "tool/analysis/analysis.h"
#include "tool/analysis/path_finder.h"

/* When a location came to a call that another may be waiting for. */
struct ut_arrival {
    uint64_t ns;
    uint32_t lane;
    uint32_t origin; /* see ut_lane */
};

/* A call in which a location may wait. Its partners may only be known after it has been left. */
struct ut_stay {
    uint32_t lane, path;
    uint32_t holders;
    enum ut_wait_state kind;   /* of the arrival below */
    struct ut_arrival awaited; /* the latest so far, while it is open */
    uint64_t charged_until;    /* starts at its enter, or before if polls have led to it */
    uint64_t entered, left;    /* the second is UINT64_MAX while it is open */
    uint32_t poll_path;
    bool is_of_threads; /* it is not a call of MPI */
    struct UT_VECTOR(struct nested_calls)
        nested; /* when its callbacks were in calls that may wait; see stays.c */
};

struct ut_frame_open {
    uint32_t path, origin;
    uint64_t entered;
    enum ut_trace_role role;
    bool has_communicated;
    struct ut_stay *stay;
};

enum { UT_KEPT_POLLS = 4, UT_NOTED_POSTS = 4096 };

/* Polls in vain, with no other communication since. */
struct ut_polls {
    uint64_t ns, last_left;
    uint64_t spun_ns;           /* since the last long gap, or other region */
    uint64_t thread_waiting_ns; /* since the last poll was left */
    uint32_t path;
    bool is_on;
};

/* What a location was doing at one of the instants at which all are looked at. */
struct ut_sample {
    uint32_t path, next_call; /* or UT_NONE */
    uint32_t origin;
    uint32_t wait, awaited; /* the first plus 1, or 0; a lane, or UT_NONE */
};

/* The arrivals at one pthread barrier, or at the barriers of one team. */
struct ut_barrier {
    struct ut_arrival last, opener;
    uint64_t opened;
};

/* One of OpenMP's teams, over all its parallel regions. */
struct ut_team_state {
    struct ut_barrier barrier;
    struct ut_arrival
        new_task;           /* when one was last made, or may have been freed by another's end */
    struct ut_arrival fork; /* the newest */
    uint32_t forking_path;
    bool has_fork; /* the trace tells which forks are this team's */
};

/* A location's stay in a parallel region. */
struct ut_membership {
    size_t frame; /* the size of its list of frames with that region on top */
    struct ut_team_state *team;
    bool is_master;
};

struct ut_lane {
    const struct ut_trace_location *location;
    struct UT_VECTOR(struct ut_frame_open) frames; /* the first is the root's */
    struct ut_frame_open *top;                     /* NULL before its first event */
    uint32_t root, mpi_depth; /* the first is UT_NONE if the profile lacks it */
    struct ut_polls polls;
    struct ut_stay *past_polls[UT_KEPT_POLLS]; /* whose message may yet be received; newest first */
    void *collective;                          /* the blocking one that it is in */
    bool is_selected, has_finalized;
    bool has_forked, is_worker;
    uint32_t next_team; /* plus 1; or 0 */
    struct UT_VECTOR(struct ut_membership) memberships;
    size_t team_frame;           /* that of the innermost, or 0 */
    uint64_t began_ns, ended_ns; /* after MPI_Init and before MPI_Finalize, if it has them */
    uint64_t mpi_ns, mpi_waiting_ns, thread_waiting_ns; /* between those two times */
    uint64_t thread_waiting_in_mpi_ns;                  /* within the open call of MPI */
    uint64_t left_barrier_ns;
    struct ut_barrier *pthread_barrier; /* the last that it has entered */
    bool has_waited;

    /* The critical path that leads to this location lay on lane `origin` at the last instant. */
    uint32_t origin, sampled;
    uint64_t last_instant, next_instant, adopted_ns;
    struct ut_sample *samples;
};

struct ut_rank_state {
    bool is_paused, has_paused, has_events;
    uint64_t paused_since, paused_ns, resumed_ns, critical_ns;
    struct ut_map messages, collectives; /* by request */
    struct ut_team_state no_team;        /* stands in outside all parallel regions */
    struct ut_arrival fork;              /* the newest */
    uint32_t members, most_members;      /* of teams, at a time */
    uint64_t working_ns;                 /* of its workers, in teams */
};

struct ut_pass {
    struct ut_analysis *analysis;
    struct ut_trace *trace;
    const struct ut_analysis_request *request;
    struct ut_path_finder paths;
    struct ut_lane *lanes;
    struct ut_rank_state *ranks;
    uint32_t lane_count;
    uint64_t now, cut_ns;    /* the second: where the first main thread's trace ends early */
    uint64_t *unrecorded_ns; /* by path: in calls of MPI whose partners the trace does not name */
    bool anyone_has_paused, anyone_has_finalized;
    struct ut_arrival last; /* at MPI_Finalize, or else at its end */

    uint32_t instants;
    uint64_t period_ns;

    struct ut_map wait_numbers;    /* see stays.c */
    struct ut_map waiters, peers;  /* wait + 1|rank, wait + 1|lane -> ns */
    struct ut_map channels, pairs; /* see messages.c, traffic.c */
    uint64_t queued_messages, queued_after_sweep;
    struct ut_map_slot newest_posts[UT_NOTED_POSTS]; /* channel -> ns, by its hash */
    struct ut_map series, turns, instances;          /* see collectives.c */
    struct ut_map handovers, barriers;               /* see threads.c */
    struct ut_map teams, team_numbers;               /* see teams.c */
    struct ut_map readings;                          /* see pass.c */
};

static inline uint32_t ut_lane_index(const struct ut_pass *pass, const struct ut_lane *lane)
{
    return (uint32_t)(lane - pass->lanes);
}

static inline struct ut_rank_state *ut_rank_of(const struct ut_pass *pass,
                                               const struct ut_lane *lane)
{
    return &pass->ranks[lane->location->rank];
}

static inline struct ut_arrival ut_arrival_now(const struct ut_pass *pass,
                                               const struct ut_lane *lane)
{
    return (struct ut_arrival){ pass->now, ut_lane_index(pass, lane), lane->origin };
}

/* At the call that it is in; a record outside any call has only its own time. */
static inline struct ut_arrival ut_arrival_of(const struct ut_pass *pass,
                                              const struct ut_lane *lane)
{
    return lane->top->role == UT_TRACE_PLAIN
               ? ut_arrival_now(pass, lane)
               : (struct ut_arrival){ lane->top->entered, ut_lane_index(pass, lane),
                                      lane->top->origin };
}

static inline bool ut_wait_is_of_team(const struct ut_profile *profile, const struct ut_wait *wait)
{
    return wait->kind == UT_AT_BARRIER &&
           UT_CLASS_PARADIGM(ut_profile_class_of(profile, wait->path)) == UT_PARADIGM_OPENMP;
}

#define UT_EACH_SLOT(slot, map)                                                                    \
    for (struct ut_map_slot * (slot) = (map).slots;                                                \
         (slot) && (slot) < (map).slots + (map).capacity; (slot)++)                                \
        if ((slot)->key != 0)

/* stays.c. The stay of the lane's current call, or NULL if nobody is charged for waiting there. */
struct ut_stay *ut_stay_of(struct ut_pass *pass, struct ut_lane *lane);

/* Makes a stay of the lane's polls, as if they had come right before that time. */
void ut_stay_keep_polls(const struct ut_pass *pass, struct ut_lane *lane, uint64_t until);
struct ut_stay *ut_stay_hold(struct ut_stay *stay);
void ut_stay_drop(struct ut_stay *stay);

/* The call has waited for that arrival, unless it had been left more than `slack` before. */
void ut_stay_offer(struct ut_pass *pass, struct ut_stay *stay, enum ut_wait_state kind,
                   struct ut_arrival arrival, uint64_t slack_ns);
void ut_stay_leave(struct ut_pass *pass, struct ut_stay *stay);

/* polling.c. After an MPI call is entered while polls are on; before any is left. */
void ut_polling_enter(const struct ut_pass *pass, struct ut_lane *lane);
void ut_polling_leave(const struct ut_pass *pass, struct ut_lane *lane);

/* samples.c */
void ut_samples_plan(struct ut_pass *pass, uint64_t length_ns);
void ut_samples_catch_up(struct ut_pass *pass, struct ut_lane *lane, uint64_t ns, uint32_t path,
                         uint32_t next_call);
void ut_samples_mark(struct ut_pass *pass, struct ut_lane *lane, uint64_t from, uint64_t to,
                     uint32_t wait, uint32_t awaited);

/* The lane could only go on after that arrival. */
void ut_samples_follow(struct ut_pass *pass, struct ut_lane *lane, struct ut_arrival arrival);
void ut_samples_find_critical_path(struct ut_pass *pass);

/* These take the events of their kind, and at the end count what is left over and free it. */
void ut_messages_take(struct ut_pass *pass, struct ut_lane *lane,
                      const struct ut_trace_event *event);
void ut_messages_end(struct ut_pass *pass);
void ut_collectives_take(struct ut_pass *pass, struct ut_lane *lane,
                         const struct ut_trace_event *event);
void ut_collectives_end(struct ut_pass *pass);
void ut_threads_take(struct ut_pass *pass, struct ut_lane *lane,
                     const struct ut_trace_event *event);
void ut_threads_enter_barrier(struct ut_pass *pass, struct ut_lane *lane, uint64_t address);
void ut_threads_reach_barrier(struct ut_pass *pass, struct ut_lane *lane);
void ut_threads_leave_barrier(struct ut_pass *pass, struct ut_lane *lane);
void ut_threads_end(struct ut_pass *pass);
void ut_traffic_add(struct ut_pass *pass, const struct ut_lane *lane,
                    const struct ut_trace_event *send);
void ut_traffic_end(struct ut_pass *pass);

/* teams.c. The second two are for a parallel region that is on top. */
void ut_teams_take(struct ut_pass *pass, struct ut_lane *lane, const struct ut_trace_event *event);
void ut_teams_enter(struct ut_pass *pass, struct ut_lane *lane);
void ut_teams_leave(struct ut_pass *pass, struct ut_lane *lane);

/* Before a task runs in the barrier that is on top. */
void ut_teams_interrupt_barrier(struct ut_pass *pass, struct ut_lane *lane);

/* The path under which the region of the lane's next team hangs: for a worker, the forking one. */
uint32_t ut_teams_parent_path(struct ut_pass *pass, const struct ut_lane *lane);

/* The innermost that the lane is in. */
struct ut_team_state *ut_team_of(const struct ut_pass *pass, const struct ut_lane *lane);

/* After the last event, in this order. */
void ut_find_efficiency(struct ut_pass *pass);
void ut_find_culprits(struct ut_pass *pass);
void ut_find_team_times(struct ut_pass *pass);
void ut_find_slow_files(struct ut_pass *pass);
void ut_find_findings(struct ut_pass *pass);

#endif
