/* The state of the one pass over a trace, which the files of this folder share. */
#ifndef UT_PASS_H
#define UT_PASS_H

#include "tool/analysis/analysis.h"
#include "tool/analysis/path_finder.h"

/* When a location came to a call that another may be waiting for. */
struct ut_arrival {
    uint64_t ns;
    uint32_t location;
    uint32_t critical_from; /* see ut_pass_location */
    uint64_t gained_ns;     /* likewise */
};

/* A stretch of time, of which a thread was without a core for `ns`. */
struct ut_no_core_span {
    uint64_t from, to, ns;
};

struct ut_no_core_spans UT_VECTOR(struct ut_no_core_span);

/* What counts as waiting in a series of polls, if a late message ends it. */
struct ut_poll_times {
    uint64_t ns;
    uint64_t between_ns;  /* the part outside MPI's calls */
    uint64_t deferred_ns; /* the part of that which is time in MPI only once it is charged */
    uint64_t asleep_ns;   /* a part of deferred_ns */
    uint64_t no_core_inside_ns, no_core_between_ns;
};

/* A call in which a location may wait. Its partners may only be known after it has been left. */
struct ut_blocking_call {
    uint32_t location, path;
    uint32_t holders;          /* a reference count */
    enum ut_wait_state kind;   /* of the wait for `awaited` */
    struct ut_arrival awaited; /* the latest of its partners' arrivals so far */
    uint64_t charged_until;    /* starts at `entered`, or earlier if polls have led to the call */
    uint64_t entered;
    uint64_t left;                   /* UINT64_MAX while the call is open */
    struct ut_poll_times polls;      /* which count as if they had come right before `entered` */
    struct ut_no_core_spans no_core; /* is filled in when the call is left */
    uint32_t poll_path;
    bool is_of_threads;                           /* it is not a call of MPI */
    struct UT_VECTOR(struct nested_calls) nested; /* when its callbacks were in blocking calls */
};

struct ut_open_frame {
    uint32_t path, critical_from;
    uint32_t inner_path; /* that of the innermost sampled frame directly in it, or else `path` */
    uint64_t entered;
    enum ut_trace_role role;
    bool has_communicated;
    struct ut_blocking_call *call;
};

enum { UT_KEPT_POLLS = 4, UT_NOTED_POSTS = 4096 };

/* A series of polls that have found nothing, with no other communication since. */
struct ut_polls {
    struct ut_poll_times times;
    uint64_t last_left, last_took_ns;
    uint64_t spun_ns;        /* that gaps have not used up; see UT_SPIN_PER_GAP */
    uint64_t all_spun_ns;    /* likewise, however long ago */
    uint64_t unexplained_ns; /* of the gaps that have not counted as waiting */
    uint64_t long_gaps;      /* since the last record of sleep */
    uint64_t thread_waiting_ns, no_core_ns, asleep_ns; /* in the current gap or poll */
    uint32_t path;
    bool is_on;
};

/* What a location was doing at one of the instants at which all locations are observed. */
struct ut_observation {
    uint32_t path, next_call; /* or UT_NONE */
    uint32_t critical_from;
    uint32_t wait : 31;     /* the index of its wait state plus 1; 0 if it does not wait */
    uint32_t is_sample : 1; /* the path is the innermost frame of a sample */
    uint32_t awaited;       /* the location that it waits for, or UT_NONE */
};

/* The arrivals at one pthread barrier, or at the barriers of one team. */
struct ut_barrier {
    struct ut_arrival last, opener;
    uint64_t opened;
};

/* One of OpenMP's teams, over all its parallel regions. */
struct ut_parallel_team {
    struct ut_barrier barrier;
    struct ut_arrival new_task; /* when a task was last made, or may have become ready */
    struct ut_arrival fork;     /* the newest */
    uint32_t forking_path;
    bool has_fork; /* the trace tells which forks are this team's */
};

/* A location's visit to a parallel region. */
struct ut_membership {
    size_t frame; /* the depth of the location's stack with that region on top */
    struct ut_parallel_team *team;
    bool is_master;
    uint64_t lost_ns; /* the location's, when it came */
};

/* Threads that have run side by side, and that one location has joined. */
struct ut_join_group {
    struct ut_ids threads; /* locations */
    uint64_t since; /* when the first join ended; a thread that began later is not one of them */
    uint64_t waited_ns;
    struct ut_path_time longest; /* of the joins */
};

struct ut_pass_location {
    uint32_t rank, process, thread, kind;
    uint32_t owner;                                /* as in the trace */
    struct UT_VECTOR(struct ut_open_frame) frames; /* the stack, from the root on */
    struct ut_open_frame *top;                     /* NULL before the first event */
    struct ut_ids sampled;    /* for each open sampled frame, the path around it */
    size_t enclosing_sampled; /* how many of those have had a call in them */
    uint32_t root;            /* a path; UT_NONE if the profile lacks the location */
    uint32_t mpi_depth;
    struct ut_polls polls;
    struct ut_blocking_call *past_polls[UT_KEPT_POLLS]; /* still without a message; newest first */
    void *collective;                                   /* the blocking collective that it is in */
    bool is_selected, is_idle, has_finalized, has_forked, is_worker, has_waited;
    uint32_t next_team; /* the id of the team that it is about to join, plus 1; or 0 */
    struct UT_VECTOR(struct ut_membership) memberships;
    size_t team_frame;                  /* `frame` of the innermost membership, or 0 */
    uint64_t began_ns;                  /* after MPI_Init, or else at the first event */
    uint64_t ended_ns;                  /* before MPI_Finalize, or else at the last event */
    uint64_t mpi_ns, thread_waiting_ns; /* between those two times */
    int64_t no_core_in_mpi_ns, no_core_outside_ns; /* likewise, and while not waiting */
    uint64_t thread_waiting_in_mpi_ns;             /* within the open call of MPI */
    uint64_t held_up_main_ns; /* how long its rank's main thread has waited for it */
    struct ut_thread_times times;
    bool has_off_core_records;
    struct ut_no_core_spans no_core; /* in the open calls that may block */
    uint64_t left_barrier_ns;
    struct ut_barrier *pthread_barrier; /* the last that it has entered */
    struct ut_handover *last_lock;      /* that it has taken or released; or NULL */
    struct ut_join_group joined;

    uint64_t gained_ns;         /* how much earlier it would be here on an ideal network */
    uint64_t earliest_ideal_ns; /* the latest of what it has depended on, on that network */
    int64_t settled_no_core_ns; /* no_core_in_mpi_ns at the end of its last call of MPI */

    uint32_t critical_from; /* the location of the critical path to here, at the last instant */
    uint32_t observed;      /* the number of observations */
    uint32_t before_event;  /* the number of those before the last event of the program's own */
    uint64_t last_instant, next_instant, followed_ns;
    struct ut_observation *observations;
};

struct ut_pass_process {
    bool is_paused, has_paused, has_events;
    uint64_t paused_since, paused_ns, resumed_ns, critical_ns;
    struct ut_map messages, collectives; /* by request */
    struct ut_parallel_team no_team;     /* stands in outside all parallel regions */
    struct ut_arrival fork;              /* the newest */
    struct ut_arrival signal;            /* the newest, of any condition variable */
    uint32_t members, most_members;      /* of teams, at a time */
    uint64_t working_ns;                 /* of its workers, in teams */
    uint64_t workers_useful_ns;          /* the part of that which is not lost */
};

struct ut_pass {
    struct ut_analysis *analysis;
    struct ut_trace *trace;
    struct ut_listener *listener; /* or NULL */
    struct ut_path_finder paths;
    uint32_t *owners; /* see owners.h; known once all events have been seen */
    struct ut_pass_location *locations;
    struct ut_pass_process *processes; /* by owner, so the ranks come first */
    uint32_t location_count;
    uint64_t now;
    uint64_t cut_ns; /* the first time at which a main thread's trace ends early */
    bool anyone_has_finalized;
    struct ut_arrival last; /* the last arrival at MPI_Finalize, or else at the end of the trace */

    int64_t *no_core_ns; /* as in the analysis; single records may make it negative */

    uint32_t instants;
    uint64_t period_ns;

    struct ut_map wait_numbers; /* see blocking_calls.c */
    struct ut_map waiters;      /* wait + 1|rank -> the time that the rank has waited */
    struct ut_map peers;        /* wait + 1|location -> the time that the location was waited for */
    struct ut_map pairs;        /* see message_totals.c */
    struct ut_map channels;     /* see messages.c */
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

static inline struct ut_pass_process *ut_process_of(const struct ut_pass *pass,
                                                    const struct ut_pass_location *location)
{
    return &pass->processes[location->owner];
}

static inline bool ut_is_main_of_rank(const struct ut_pass_location *location)
{
    return location->kind == UT_LOCATION_MAIN && location->process == 0;
}

static inline struct ut_arrival ut_arrival_now(const struct ut_pass *pass,
                                               const struct ut_pass_location *location)
{
    return (struct ut_arrival){ pass->now, ut_index_of(pass, location), location->critical_from,
                                location->gained_ns };
}

/* The arrival at the current call. A record outside any call has only its own time. */
static inline struct ut_arrival ut_arrival_of(const struct ut_pass *pass,
                                              const struct ut_pass_location *location)
{
    return location->top->role == UT_TRACE_PLAIN
               ? ut_arrival_now(pass, location)
               : (struct ut_arrival){ location->top->entered, ut_index_of(pass, location),
                                      location->top->critical_from, location->gained_ns };
}

static inline uint64_t ut_ideal_ns(struct ut_arrival arrival)
{
    return ut_minus(arrival.ns, arrival.gained_ns);
}

static inline void ut_add_mpi_time(struct ut_pass_location *location, uint64_t ns)
{
    if (!location->has_finalized) {
        location->mpi_ns += ns;
        location->gained_ns += ns;
    }
}

/* The time so far in MPI, waiting for threads, or without a core. */
static inline uint64_t ut_lost_ns(const struct ut_pass_location *location)
{
    return location->mpi_ns + location->thread_waiting_ns +
           ut_positive(location->no_core_outside_ns);
}

static inline bool ut_role_polls(enum ut_trace_role role)
{
    return role == UT_TRACE_POLL || role == UT_TRACE_BLOCKING_PROBE;
}

/* Orders structures that start with a ut_path_time. */
static inline int ut_longest_first(const void *one, const void *other)
{
    const struct ut_path_time *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns) : UT_COMPARE(a->path, b->path);
}

/* The index of a wait in the analysis, which is added if it is new. */
uint32_t ut_wait_index(struct ut_pass *pass, enum ut_wait_state kind, bool is_of_threads,
                       uint32_t path);

/* The current call, or NULL if nobody is charged for waiting there. */
struct ut_blocking_call *ut_blocking_call_of(struct ut_pass *pass,
                                             struct ut_pass_location *location);

/* Turns the series of polls into a blocking call that has ended at that time. */
void ut_blocking_keep_polls(const struct ut_pass *pass, struct ut_pass_location *location,
                            uint64_t until);
struct ut_blocking_call *ut_blocking_hold(struct ut_blocking_call *call);
void ut_blocking_drop(struct ut_blocking_call *call);

/* The call has waited for that arrival, unless it had been left more than `slack` before. */
void ut_blocking_offer(struct ut_pass *pass, struct ut_blocking_call *call, enum ut_wait_state kind,
                       struct ut_arrival arrival, uint64_t slack_ns);
void ut_blocking_leave(struct ut_pass *pass, struct ut_blocking_call *call);

/* For the start of an MPI call during a series of polls, and for the end of any MPI call. The
 * second returns how much of the call was sleep between throttled polls. */
void ut_polling_enter(const struct ut_pass *pass, struct ut_pass_location *location);
uint64_t ut_polling_leave(const struct ut_pass *pass, struct ut_pass_location *location);

/* Gives a call that is being left the times at which it had no core. */
void ut_off_core_hand_over(const struct ut_pass_location *location, struct ut_blocking_call *call);
uint64_t ut_no_core_within(const struct ut_no_core_spans *spans, uint64_t from, uint64_t to);

/* On an ideal network, the location cannot go on before that time. */
void ut_ideal_depend(const struct ut_pass *pass, struct ut_pass_location *location,
                     uint64_t ideal_ns);
void ut_ideal_leave_mpi(const struct ut_pass *pass, struct ut_pass_location *location);

/* The location has waited that long for another thread of its process. */
void ut_ideal_follow_thread(struct ut_pass_location *location, struct ut_arrival arrival,
                            uint64_t waited_ns);

/* The location's current call joins a thread, which has ended with that arrival. */
void ut_joins_take(struct ut_pass *pass, struct ut_pass_location *location, struct ut_arrival end);
void ut_joins_end(struct ut_pass *pass);

/* A wait is marked on the observations within it, which may have been made already. */
void ut_instants_plan(struct ut_pass *pass, uint64_t length_ns);
void ut_instants_observe(struct ut_pass *pass, struct ut_pass_location *location, uint64_t ns,
                         uint32_t path, bool is_sample);

/* Tells the observations since the last event which call has come next. */
void ut_instants_name_next_call(struct ut_pass_location *location, uint32_t path);
void ut_instants_mark_wait(struct ut_pass *pass, struct ut_pass_location *location, uint64_t from,
                           uint64_t to, uint32_t wait, uint32_t awaited);

/* The location could only go on after that arrival. */
void ut_critical_path_follow(struct ut_pass *pass, struct ut_pass_location *location,
                             struct ut_arrival arrival);
void ut_find_critical_path(struct ut_pass *pass);

/* These take the events of their kind, and at the end count what is left over and free it. */
typedef void ut_event_taker(struct ut_pass *pass, struct ut_pass_location *location,
                            const struct ut_trace_event *event);
ut_event_taker ut_messages_take, ut_collectives_take, ut_thread_sync_take, ut_parallel_take;
ut_event_taker ut_off_core_take;
void ut_off_core_end(struct ut_pass *pass);
void ut_messages_end(struct ut_pass *pass);
void ut_collectives_end(struct ut_pass *pass);
void ut_thread_sync_end(struct ut_pass *pass);
void ut_message_totals_add(struct ut_pass *pass, const struct ut_pass_location *location,
                           const struct ut_trace_event *send);
void ut_message_totals_end(struct ut_pass *pass);

/* These are for the barrier or parallel region that is on top of the stack. A task that runs in a
 * barrier interrupts it, and the thread then reaches it again. */
typedef void ut_top_handler(struct ut_pass *pass, struct ut_pass_location *location);
ut_top_handler ut_parallel_enter, ut_parallel_leave, ut_parallel_interrupt_barrier;
ut_top_handler ut_thread_sync_reach_barrier, ut_thread_sync_leave_barrier;
ut_top_handler ut_thread_sync_signal; /* for a signal or broadcast on top */
void ut_thread_sync_enter_barrier(struct ut_pass *pass, struct ut_pass_location *location,
                                  uint64_t address);

/* The parent path of the next parallel region. For a worker, that is the forking path. */
uint32_t ut_parallel_parent_path(struct ut_pass *pass, const struct ut_pass_location *location);

/* The innermost team that the location is in. */
struct ut_parallel_team *ut_parallel_team_of(const struct ut_pass *pass,
                                             const struct ut_pass_location *location);

/* What a rank's main thread has done after MPI_Finalize, or 0 if that is not notable. */
uint64_t ut_late_work_ns(const struct ut_pass *pass, const struct ut_pass_location *main);

/* After the last event, in this order. */
void ut_find_thread_times(struct ut_pass *pass);
void ut_find_efficiency(struct ut_pass *pass);
void ut_find_culprits(struct ut_pass *pass);
void ut_find_parallel_times(struct ut_pass *pass);

#endif
