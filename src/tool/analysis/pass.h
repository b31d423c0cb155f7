/* What the parts of the pass share. */
#ifndef UT_PASS_H
#define UT_PASS_H

#include "tool/analysis/analysis.h"
#include "tool/analysis/path_finder.h"

/* When a location came to a call that another may be waiting for. */
struct ut_arrival {
    uint64_t ns;
    uint32_t location;
    uint32_t critical_from; /* see ut_pass_location */
};

/* A call in which a location may wait. Its partners may only be known after it has been left. */
struct ut_blocking_call {
    uint32_t location, path;
    uint32_t holders;
    enum ut_wait_state kind;   /* of the arrival below */
    struct ut_arrival awaited; /* the latest so far, while it is open */
    uint64_t charged_until;    /* starts at its enter, or before if polls have led to it */
    uint64_t entered, left;    /* the second is UINT64_MAX while it is open */
    uint32_t poll_path;
    bool is_of_threads; /* it is not a call of MPI */
    struct UT_VECTOR(struct nested_calls)
        nested; /* when its callbacks were in calls that may wait; see blocking_calls.c */
};

struct ut_open_frame {
    uint32_t path, critical_from;
    uint64_t entered;
    enum ut_trace_role role;
    bool has_communicated;
    struct ut_blocking_call *call;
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
struct ut_observation {
    uint32_t path, next_call; /* or UT_NONE */
    uint32_t critical_from;
    uint32_t wait, awaited; /* the first plus 1, or 0; a location, or UT_NONE */
};

/* The arrivals at one pthread barrier, or at the barriers of one team. */
struct ut_barrier {
    struct ut_arrival last, opener;
    uint64_t opened;
};

/* One of OpenMP's teams, over all its parallel regions. */
struct ut_parallel_team {
    struct ut_barrier barrier;
    struct ut_arrival
        new_task;           /* when one was last made, or may have been freed by another's end */
    struct ut_arrival fork; /* the newest */
    uint32_t forking_path;
    bool has_fork; /* the trace tells which forks are this team's */
};

/* A location's call in a parallel region. */
struct ut_membership {
    size_t frame; /* the size of its list of frames with that region on top */
    struct ut_parallel_team *team;
    bool is_master;
};

struct ut_pass_location {
    uint32_t rank, thread, kind;
    struct UT_VECTOR(struct ut_open_frame) frames; /* the first is the root's */
    struct ut_open_frame *top;                     /* NULL before its first event */
    uint32_t root, mpi_depth; /* the first is UT_NONE if the profile lacks it */
    struct ut_polls polls;
    struct ut_blocking_call
        *past_polls[UT_KEPT_POLLS]; /* whose message may yet be received; newest first */
    void *collective;               /* the blocking one that it is in */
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

    /* The critical path that leads to this location lay on location `critical_from` at the last
     * instant. */
    uint32_t critical_from, observed;
    uint64_t last_instant, next_instant, followed_ns;
    struct ut_observation *observations;
};

struct ut_pass_rank {
    bool is_paused, has_paused, has_events;
    uint64_t paused_since, paused_ns, resumed_ns, critical_ns;
    struct ut_map messages, collectives; /* by request */
    struct ut_parallel_team no_team;     /* stands in outside all parallel regions */
    struct ut_arrival fork;              /* the newest */
    uint32_t members, most_members;      /* of teams, at a time */
    uint64_t working_ns;                 /* of its workers, in teams */
};

struct ut_pass {
    struct ut_analysis *analysis;
    struct ut_trace *trace;
    const struct ut_analysis_request *request;
    struct ut_path_finder paths;
    struct ut_pass_location *locations;
    struct ut_pass_rank *ranks;
    uint32_t location_count;
    uint64_t now, cut_ns;    /* the second: where the first main thread's trace ends early */
    uint64_t *unrecorded_ns; /* by path: in calls of MPI whose partners the trace does not name */
    bool anyone_has_paused, anyone_has_finalized;
    struct ut_arrival last; /* at MPI_Finalize, or else at its end */

    uint32_t instants;
    uint64_t period_ns;

    struct ut_map wait_numbers;    /* see blocking_calls.c */
    struct ut_map waiters, peers;  /* wait + 1|rank, wait + 1|location -> ns */
    struct ut_map channels, pairs; /* see messages.c, message_totals.c */
    uint64_t queued_messages, queued_after_sweep;
    struct ut_map_slot newest_posts[UT_NOTED_POSTS]; /* channel -> ns, by its hash */
    struct ut_map series, turns, instances;          /* see collectives.c */
    struct ut_map handovers, barriers;               /* see threads.c */
    struct ut_map teams, team_numbers;               /* see parallel_regions.c */
    struct ut_map readings;                          /* see pass.c */
};

static inline uint32_t ut_index_of(const struct ut_pass *pass,
                                   const struct ut_pass_location *location)
{
    return (uint32_t)(location - pass->locations);
}

static inline struct ut_pass_rank *ut_rank_of(const struct ut_pass *pass,
                                              const struct ut_pass_location *location)
{
    return &pass->ranks[location->rank];
}

static inline struct ut_arrival ut_arrival_now(const struct ut_pass *pass,
                                               const struct ut_pass_location *location)
{
    return (struct ut_arrival){ pass->now, ut_index_of(pass, location), location->critical_from };
}

/* At the call that it is in; a record outside any call has only its own time. */
static inline struct ut_arrival ut_arrival_of(const struct ut_pass *pass,
                                              const struct ut_pass_location *location)
{
    return location->top->role == UT_TRACE_PLAIN
               ? ut_arrival_now(pass, location)
               : (struct ut_arrival){ location->top->entered, ut_index_of(pass, location),
                                      location->top->critical_from };
}

static inline bool ut_wait_is_at_openmp_barrier(const struct ut_profile *profile,
                                                const struct ut_wait *wait)
{
    return wait->kind == UT_AT_BARRIER &&
           UT_CLASS_PARADIGM(ut_profile_class_of(profile, wait->path)) == UT_PARADIGM_OPENMP;
}

#define UT_EACH_SLOT(slot, map)                                                                    \
    for (struct ut_map_slot * (slot) = (map).slots;                                                \
         (slot) && (slot) < (map).slots + (map).capacity; (slot)++)                                \
        if ((slot)->key != 0)

/* blocking_calls.c. The call of the location's current call, or NULL if nobody is charged for
 * waiting there. */
struct ut_blocking_call *ut_blocking_call_of(struct ut_pass *pass,
                                             struct ut_pass_location *location);

/* Makes a call of the location's polls, as if they had come right before that time. */
void ut_blocking_keep_polls(const struct ut_pass *pass, struct ut_pass_location *location,
                            uint64_t until);
struct ut_blocking_call *ut_blocking_hold(struct ut_blocking_call *call);
void ut_blocking_drop(struct ut_blocking_call *call);

/* The call has waited for that arrival, unless it had been left more than `slack` before. */
void ut_blocking_offer(struct ut_pass *pass, struct ut_blocking_call *call, enum ut_wait_state kind,
                       struct ut_arrival arrival, uint64_t slack_ns);
void ut_blocking_leave(struct ut_pass *pass, struct ut_blocking_call *call);

/* polling.c. After an MPI call is entered while polls are on; before any is left. */
void ut_polling_enter(const struct ut_pass *pass, struct ut_pass_location *location);
void ut_polling_leave(const struct ut_pass *pass, struct ut_pass_location *location);

/* instants.c */
void ut_instants_plan(struct ut_pass *pass, uint64_t length_ns);
void ut_instants_observe(struct ut_pass *pass, struct ut_pass_location *location, uint64_t ns,
                         uint32_t path, uint32_t next_call);
void ut_instants_mark_wait(struct ut_pass *pass, struct ut_pass_location *location, uint64_t from,
                           uint64_t to, uint32_t wait, uint32_t awaited);

/* The location could only go on after that arrival. */
void ut_critical_path_follow(struct ut_pass *pass, struct ut_pass_location *location,
                             struct ut_arrival arrival);
void ut_find_critical_path(struct ut_pass *pass);

/* These take the events of their kind, and at the end count what is left over and free it. */
void ut_messages_take(struct ut_pass *pass, struct ut_pass_location *location,
                      const struct ut_trace_event *event);
void ut_messages_end(struct ut_pass *pass);
void ut_collectives_take(struct ut_pass *pass, struct ut_pass_location *location,
                         const struct ut_trace_event *event);
void ut_collectives_end(struct ut_pass *pass);
void ut_thread_sync_take(struct ut_pass *pass, struct ut_pass_location *location,
                         const struct ut_trace_event *event);
void ut_thread_sync_enter_barrier(struct ut_pass *pass, struct ut_pass_location *location,
                                  uint64_t address);
void ut_thread_sync_reach_barrier(struct ut_pass *pass, struct ut_pass_location *location);
void ut_thread_sync_leave_barrier(struct ut_pass *pass, struct ut_pass_location *location);
void ut_thread_sync_end(struct ut_pass *pass);
void ut_message_totals_add(struct ut_pass *pass, const struct ut_pass_location *location,
                           const struct ut_trace_event *send);
void ut_message_totals_end(struct ut_pass *pass);

/* parallel_regions.c. The second two are for a parallel region that is on top. */
void ut_parallel_take(struct ut_pass *pass, struct ut_pass_location *location,
                      const struct ut_trace_event *event);
void ut_parallel_enter(struct ut_pass *pass, struct ut_pass_location *location);
void ut_parallel_leave(struct ut_pass *pass, struct ut_pass_location *location);

/* Before a task runs in the barrier that is on top. */
void ut_parallel_interrupt_barrier(struct ut_pass *pass, struct ut_pass_location *location);

/* The path under which the region of the location's next team hangs: for a worker, the forking one.
 */
uint32_t ut_parallel_parent_path(struct ut_pass *pass, const struct ut_pass_location *location);

/* The innermost that the location is in. */
struct ut_parallel_team *ut_parallel_team_of(const struct ut_pass *pass,
                                             const struct ut_pass_location *location);

/* After the last event, in this order. */
void ut_find_efficiency(struct ut_pass *pass);
void ut_find_culprits(struct ut_pass *pass);
void ut_find_parallel_times(struct ut_pass *pass);
void ut_find_slow_files(struct ut_pass *pass);
void ut_find_findings(struct ut_pass *pass);

#endif
