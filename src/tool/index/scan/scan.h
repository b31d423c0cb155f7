/* The scan reads the events of one process, and finds all that needs no other process: call paths,
 * polls, and the waiting of threads for each other. The files of this folder share its state. */
#ifndef UT_INDEX_SCAN_H
#define UT_INDEX_SCAN_H

#include "tool/index/store/changes.h"
#include "tool/index/store/contents.h"
#include "tool/index/store/intervals.h"
#include "tool/trace/call_trees.h"

struct ut_open_frame {
    uint32_t path;
    uint32_t inner_path; /* that of the innermost sampled frame directly in it, or else `path` */
    uint32_t region;     /* UT_NONE for the root */
    enum ut_trace_role role;
    uint64_t entered;
    uint64_t nested_ns; /* in the steps that its callbacks have made */
    bool has_communicated;
    bool may_wait; /* it completes something */
};

enum { UT_KEPT_POLLS = 4 };

/* A series of polls that have found nothing, with no other communication since. */
struct ut_polls {
    struct ut_poll_times times;
    uint64_t last_left, last_took_ns;
    uint64_t spun_ns;        /* that gaps have not used up; see UT_SPIN_PER_GAP */
    uint64_t all_spun_ns;    /* likewise, however long ago */
    uint64_t unexplained_ns; /* of the gaps that have not counted as waiting */
    uint64_t long_gaps;      /* since the last record of sleep */
    uint64_t thread_waiting_ns, no_core_ns, asleep_ns; /* in the current gap or poll */
    uint64_t stalled_ns;                               /* a part of no_core_ns */
    uint32_t path;
    bool is_on;
};

/* The arrivals at one pthread barrier, or at the barriers of one team. */
struct ut_barrier {
    struct ut_arrival last, opener;
    uint64_t opened;
    uint32_t number; /* in its process; 0 until it opens */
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
    uint64_t longest_ns; /* of the joins */
    uint32_t longest_path;
};

struct ut_scan_location {
    uint32_t index; /* in the trace */
    struct ut_location_times times;
    struct UT_VECTOR(struct ut_open_frame) frames; /* the stack, from the root on */
    struct ut_open_frame *top;                     /* NULL before the first event */
    struct ut_ids sampled;    /* for each open sampled frame, the path around it */
    size_t enclosing_sampled; /* how many of those have had a call in them */
    uint32_t root;
    uint32_t mpi_depth;
    struct ut_call_tree *tree; /* or NULL */

    struct ut_column_writer steps, timeline, bookmarks;
    uint64_t next_bookmark;           /* a position in the timeline */
    uint64_t stepped_ns, timeline_ns; /* the ends of those columns */
    struct ut_interval_writer absences;
    struct ut_interval absence; /* the newest, which that column still lacks */
    uint64_t worked_until;
    struct UT_VECTOR(struct ut_piece) work; /* since the last step */
    size_t work_before_poll;                /* how many of those pieces; 0 outside polls */
    bool has_items;                         /* since the last step */

    struct ut_polls polls;
    uint64_t peeks[UT_KEPT_POLLS]; /* the positions of polls that are still without a message */
    uint32_t peek_count;

    bool has_forked;
    uint32_t next_team; /* the id of the team that it is about to join, plus 1; or 0 */
    struct UT_VECTOR(struct ut_membership) memberships;
    size_t team_frame;                 /* `frame` of the innermost membership, or 0 */
    uint64_t thread_waiting_in_mpi_ns; /* within the open call of MPI */
    bool has_off_core_records, is_paused;
    bool is_in_gap;
    uint32_t last_left_path;
    uint64_t resumed_ns;            /* the end of the gap, or UINT64_MAX */
    struct ut_time_range last_call; /* of MPI */
    uint64_t paused_since;
    struct ut_no_core_spans no_core; /* in the open calls that may block */
    uint64_t left_barrier_ns;
    struct ut_barrier *pthread_barrier; /* the last that it has entered */
    struct ut_handover *last_lock;      /* that it has taken or released; or NULL */
    struct ut_join_group joined;
};

/* A channel of the process, and its place among the balances of the index's facts. */
struct ut_recent_channel {
    uint32_t comm, peer, tag;
    uint32_t *balance; /* NULL in a free place */
};

/* For how long a thread has held a lock. */
struct ut_lock_hold {
    const struct ut_handover *lock;
    uint64_t taken_ns;
    struct ut_arrival released;
};

enum { UT_TOTAL_HINTS = 16, UT_RECENT_CHANNELS = 16, UT_REMEMBERED_HOLDS = 256 };

struct ut_scan_process {
    struct ut_process_times times;
    struct ut_scan_location *locations;
    uint32_t first, count; /* of those, in the trace */
    uint32_t rank;
    uint64_t cut_ahead_ns; /* the plan's cut until it has been passed, and then UINT64_MAX */
    bool is_paused;
    uint64_t paused_since;
    struct ut_parallel_team no_team; /* stands in outside all parallel regions */
    struct ut_arrival fork;          /* the newest */
    struct ut_arrival signal;        /* the newest, of any condition variable */
    uint32_t members;                /* of teams, now */
    uint32_t barrier_count;
    struct ut_lock_hold holds[UT_REMEMBERED_HOLDS]; /* a ring */
    uint64_t hold_count;

    struct UT_VECTOR(struct ut_index_total) totals;
    struct ut_map total_numbers;
    uint32_t total_hints[UT_TOTAL_KINDS][UT_TOTAL_HINTS]; /* by the key's lowest bits */
    struct ut_recent_channel sent_on[UT_RECENT_CHANNELS], received_on[UT_RECENT_CHANNELS];
    struct ut_map piece_numbers;       /* see work.c */
    struct ut_map unknown_requests;    /* see mpi_items.c */
    struct ut_map operations;          /* see notes.c */
    struct ut_map handovers, barriers; /* see threads.c */
    struct ut_map teams;               /* see parallel_regions.c */
    struct ut_call_trees trees;
};

/* Which pauses are the flight recorder's gap. Its writer leaves all regions first, while they last
 * through a pause of the program's. */
enum ut_gap_rule {
    UT_NO_GAP,
    UT_GAP_AFTER_LEAVE,     /* one that begins when the outermost region is left */
    UT_GAP_OUTSIDE_REGIONS, /* any in which no region is open */
};

/* The same for all who share a scan. */
struct ut_scan_plan {
    uint64_t zero_ticks;
    uint64_t cut_ns; /* the time after it would look like useful work, and does not count */
    const uint32_t
        *roots; /* by location, from the run's profile; NULL if the scan is to make one */
    const uint32_t *flaws; /* by location, from an earlier scan; NULL if none is known */
    enum ut_gap_rule gap_rule;
};

/* One thread's, over the processes that it scans. */
struct ut_scan {
    struct ut_scan_plan plan;
    struct ut_trace *trace;
    struct ut_shard_writer *shard;
    struct ut_index_contents *found;
    void (*advance)(struct ut_scan *scan, double part); /* of the current process */
    _Atomic int *spare_cores; /* that all threads of the scan share; or NULL */

    uint64_t now;
    struct ut_scan_process process;
    struct ut_map path_numbers;
    struct ut_recent_path *recent_paths; /* see paths.h */
    struct ut_ids piece_hints;           /* by key: where it was last put in a location's work */
};

void ut_scan_process(struct ut_scan *scan, uint32_t first, uint32_t count, bool keeps_files_open);
void ut_scan_free(struct ut_scan *scan);

static inline struct ut_scan_location *ut_scanned(const struct ut_scan *scan, uint32_t index)
{
    return &scan->process.locations[index - scan->process.first];
}

static inline bool ut_is_main_of_rank(const struct ut_thread_times *thread)
{
    return thread->kind == UT_LOCATION_MAIN && thread->process == 0;
}

static inline uint32_t ut_paradigm_on_top(const struct ut_scan *scan,
                                          const struct ut_scan_location *location)
{
    return location->top->region == UT_NONE
               ? UT_PARADIGM_ROOT
               : UT_CLASS_PARADIGM(scan->trace->regions.items[location->top->region].region_class);
}

static inline void ut_add_mpi_time(struct ut_location_times *times, uint64_t ns)
{
    times->mpi_ns += times->has_finalized ? 0 : ns;
}

/* The time so far in MPI, waiting for threads, or without a core. */
static inline uint64_t ut_lost_ns(const struct ut_scan_location *location)
{
    return location->times.mpi_ns + location->times.thread_waiting_ns +
           ut_positive(location->times.no_core_outside_ns);
}

static inline bool ut_role_polls(enum ut_trace_role role)
{
    return role == UT_TRACE_POLL || role == UT_TRACE_BLOCKING_PROBE;
}

/* Whether the last stretch without a core ends after that time. */
static inline bool ut_lacked_core_since(const struct ut_scan_location *location, uint64_t ns)
{
    return location->no_core.count > 0 && UT_LAST(location->no_core).to > ns;
}

UT_INLINE void ut_scan_note(const struct ut_scan *scan, struct ut_scan_location *location,
                            enum ut_note_kind kind, uint32_t key, uint64_t amount)
{
    uint64_t after_ns = scan->now - location->timeline_ns;

    location->timeline_ns = scan->now;
    ut_timeline_put_note(&location->timeline, kind, after_ns, key, amount);
}

/* Adds a bookmark for the end of the location's timeline. */
void ut_scan_bookmark(const struct ut_scan *scan, struct ut_scan_location *location);

/* The total's place in the process's list. It is added if it is new. */
uint32_t ut_total_number(struct ut_scan_process *process, uint32_t thread, enum ut_total_kind kind,
                         uint32_t key);

UT_INLINE void ut_scan_count(struct ut_scan *scan, const struct ut_scan_location *location,
                             enum ut_total_kind kind, uint32_t key, uint64_t amount)
{
    struct ut_scan_process *process = &scan->process;
    uint32_t thread = location->index - process->first;
    uint32_t *hint = &process->total_hints[kind][key % UT_TOTAL_HINTS]; /* a place plus 1, or 0 */

    if (UT_UNLIKELY(*hint == 0 || process->totals.items[*hint - 1].key != key ||
                    process->totals.items[*hint - 1].thread != thread))
        *hint = 1 + ut_total_number(process, thread, kind, key);

    struct ut_index_total *total = &process->totals.items[*hint - 1];

    total->count++;
    total->amount += amount;
}

UT_INLINE bool ut_is_piece_of(const struct ut_scan_location *location, size_t place, uint32_t key)
{
    return place < location->work.count && place >= location->work_before_poll &&
           location->work.items[place].key == key;
}

/* Adds to the piece at that place if it is the key's, or else to a new one. Gives its place. */
UT_INLINE uint32_t ut_work_add_at(struct ut_scan_location *location, size_t place, uint32_t key,
                                  int64_t ns)
{
    if (ut_is_piece_of(location, place, key)) {
        location->work.items[place].ns += ns;
        return (uint32_t)place;
    }
    *UT_NEXT(&location->work) = (struct ut_piece){ key, ns };
    return (uint32_t)location->work.count - 1;
}

void ut_work_add_among_threads(struct ut_scan *scan, struct ut_scan_location *location,
                               uint32_t key, int64_t ns);

UT_INLINE void ut_work_add(struct ut_scan *scan, struct ut_scan_location *location, uint32_t key,
                           int64_t ns)
{
    uint32_t *hint = &scan->piece_hints.items[key];

    if (ut_is_piece_of(location, *hint, key) || scan->process.count == 1)
        *hint = ut_work_add_at(location, *hint, key, ns);
    else
        ut_work_add_among_threads(scan, location, key, ns);
}

/* The time in a call of MPI is only assigned when the call is left. A frame in which a call
 * is made is on that call's stack, and so is not a sample. */
UT_INLINE void ut_work_go_on(struct ut_scan *scan, struct ut_scan_location *location, bool calls)
{
    uint64_t ns = scan->now - location->worked_until;

    location->worked_until = scan->now;
    if (ns > 0 && location->mpi_depth == 0 && !scan->process.is_paused)
        ut_work_add(scan, location,
                    UT_PIECE_KEY(location->top->inner_path,
                                 !calls && location->sampled.count > location->enclosing_sampled),
                    (int64_t)ns);
}

/* The work so far comes before the polls, if those become a step. */
void ut_work_end_poll(struct ut_scan_location *location);

/* These write steps. A step of polls ends at the given time, and the others now. */
void ut_step_mpi_call(struct ut_scan *scan, struct ut_scan_location *location);
void ut_step_polls(struct ut_scan *scan, struct ut_scan_location *location, uint64_t until);

/* A step that takes no time. */
struct ut_arrival ut_step_point(struct ut_scan_location *location, uint64_t ns);

/* The current call has needed that arrival of another thread. */
struct ut_thread_wait {
    enum ut_wait_state kind;
    struct ut_arrival awaited;
    uint64_t since;             /* as in a step */
    struct ut_barrier *barrier; /* that has opened, or NULL */

    /* The holds of a lock that have come before the awaited one, in order. */
    const struct ut_lock_hold *earlier;
    size_t earlier_count;
};

void ut_step_thread_wait(struct ut_scan *scan, struct ut_scan_location *location,
                         struct ut_thread_wait wait);

/* The location has been idle since its last step, and starts because of that arrival. */
void ut_step_follow(struct ut_scan *scan, struct ut_scan_location *location,
                    struct ut_arrival arrival);

/* For the start of an MPI call during a series of polls, and for the end of any MPI call. The
 * second returns how much of the call was sleep between throttled polls. */
void ut_polling_enter(struct ut_scan *scan, struct ut_scan_location *location);
uint64_t ut_polling_leave(const struct ut_scan *scan, struct ut_scan_location *location);

/* The location's current call joins a thread, which has ended with that arrival. */
void ut_joins_take(struct ut_scan *scan, struct ut_scan_location *location, struct ut_arrival end);
void ut_joins_end(struct ut_scan *scan, struct ut_scan_location *location);

typedef void ut_event_taker(struct ut_scan *scan, struct ut_scan_location *location,
                            const struct ut_trace_event *event);
ut_event_taker ut_mpi_items_take, ut_thread_sync_take, ut_parallel_take, ut_off_core_take;
/* For the end of a collective, an access to a window, and the records of files. */
ut_event_taker ut_notes_take;

/* These are for the barrier or parallel region that is on top of the stack. A task that runs in a
 * barrier interrupts it, and the thread then reaches it again. */
typedef void ut_top_handler(struct ut_scan *scan, struct ut_scan_location *location);
ut_top_handler ut_parallel_enter, ut_parallel_leave, ut_parallel_interrupt_barrier;
ut_top_handler ut_thread_sync_reach_barrier, ut_thread_sync_leave_barrier;
ut_top_handler ut_thread_sync_signal; /* for a signal or broadcast on top */
void ut_thread_sync_enter_barrier(struct ut_scan *scan, struct ut_scan_location *location,
                                  uint64_t address);

/* The parent path of the next parallel region. For a worker, that is the forking path. */
uint32_t ut_parallel_parent_path(struct ut_scan *scan, const struct ut_scan_location *location);

/* The innermost team that the location is in. */
struct ut_parallel_team *ut_parallel_team_of(struct ut_scan *scan,
                                             const struct ut_scan_location *location);

/* The thread has been absent for the time up to now. */
void ut_note_absence(const struct ut_scan *scan, struct ut_scan_location *location,
                     enum ut_absence absence, uint64_t ns);

#endif
