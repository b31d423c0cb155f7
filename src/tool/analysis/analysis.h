/* What one pass over a run's trace finds: who waits for whom, the critical path, efficiency and
 * traffic. Paths are those of the run's profile. docs/reference/analysis.md has the definitions. */
#ifndef UT_ANALYSIS_H
#define UT_ANALYSIS_H

#include "tool/trace/stream.h"

enum ut_wait_state {
    UT_LATE_SENDER,
    UT_LATE_RECEIVER,
    UT_AT_BARRIER,
    UT_AT_COLLECTIVE,
    UT_AT_LOCK,
    UT_AT_JOIN,
    UT_AT_CONDITION,
    UT_WAIT_STATES
};

struct ut_thread_id {
    uint32_t rank, process, thread;
};

/* All waiting of one kind on one path. What is unknown is UT_NONE. */
struct ut_wait {
    enum ut_wait_state kind;
    uint32_t path;
    uint64_t ns, count;
    struct ut_ids ranks;         /* ascending: those that wait for a notable part of the time */
    bool is_of_threads;          /* for another thread, and not in MPI */
    struct ut_thread_id peer;    /* the one that is waited for most */
    struct ut_thread_id culprit; /* the one that is most often at the end of the chain of waiting */
    struct ut_ids culprits;      /* ascending: the ranks that are there nearly as often */
    uint32_t own_thread;         /* the culprit's thread, if it is mostly in the rank that waits */
    double culprits_part;        /* the share of the waiting that is due to those ranks */
    uint32_t cause;              /* the path that the culprits are on meanwhile */
    uint32_t cause_before;       /* the path of the call that they make next */
    uint64_t unused_ns; /* of a join: what the threads that end much earlier than the last leave */
};

/* Of a thread's whole trace. A part never exceeds what it is a part of. */
struct ut_thread_times {
    uint32_t rank, process, thread, kind;
    bool is_worker;                    /* of OpenMP */
    uint64_t first_ns;                 /* its first event */
    uint64_t mpi_waiting_ns;           /* polls included */
    uint64_t waiting_no_core_ns;       /* the part of that without a core */
    uint64_t waiting_between_polls_ns; /* the part of mpi_waiting_ns outside MPI's calls */
    uint64_t waiting_asleep_ns;        /* a part of waiting_between_polls_ns */
    uint64_t between_polls_no_core_ns; /* a part of that too, and of waiting_no_core_ns */
    uint64_t thread_waiting_ns;
    uint64_t thread_waiting_no_core_ns; /* the part of that without a core */
};

/* Of a rank's main thread, between MPI_Init and MPI_Finalize, and of its work after that. While it
 * waits for a thread that is in MPI, the rank is in MPI. The first three times add up to all. */
struct ut_rank_times {
    uint32_t rank;
    uint64_t useful_ns, mpi_ns;
    uint64_t no_core_ns;        /* without a core while not waiting, in or outside MPI's calls */
    uint64_t waiting_ns;        /* a part of mpi_ns */
    uint64_t thread_waiting_ns; /* waiting for other threads; a part of useful_ns */
    uint64_t critical_ns; /* on the critical path, on any of its threads and in all of the run */
};

struct ut_path_time {
    uint32_t path;
    uint64_t ns;
};

struct ut_rank_pair {
    uint32_t from, to;
    uint64_t messages, bytes;
};

/* Class n has the sizes that take n bits. */
enum { UT_SIZE_CLASSES = 65 };

static inline uint64_t ut_size_class_most(int bits)
{
    return bits >= 63 ? INT64_MAX : (UINT64_C(1) << bits) - 1;
}

/* One parallel region of OpenMP, on the selected threads. */
struct ut_parallel_times {
    struct ut_path_time total; /* summed over all members */
    uint64_t forks, members;
    uint64_t imbalance_ns; /* their waiting at the region's barriers */
};

struct ut_analysis {
    const struct ut_profile *profile; /* of all locations */
    struct ut_selection selection;    /* the locations whose waiting counts */
    uint64_t capacity_ns; /* the time of the selected ranks, and of their other threads that wait */
    uint64_t workers_ns;  /* the time of their OpenMP workers, which capacity_ns leaves out */
    uint64_t idle_ns;     /* the part of workers_ns outside all parallel regions */
    uint32_t idle_path;   /* where the main threads most often are meanwhile, or UT_NONE */
    uint32_t most_threads;    /* in the teams of one rank at a time */
    uint64_t waiting_ns;      /* of all waits but joins, which only last as long as others work */
    uint64_t *partnerless_ns; /* by path: in calls of MPI whose partners the trace does not name */
    uint64_t *no_core_ns;     /* by path: in calls of MPI, without a core and not waiting */
    bool is_paired;           /* every message and collective has found its partners */
    bool has_pauses;          /* some rank has paused its recording */
    struct UT_VECTOR(struct ut_parallel_times) parallel_regions; /* longest first */
    struct UT_VECTOR(struct ut_wait) waits;                      /* longest first */
    struct UT_VECTOR(struct ut_rank_times) ranks;     /* of those that use MPI; ascending */
    struct UT_VECTOR(struct ut_thread_times) threads; /* with events, whether selected or not */
    uint64_t runtime_ns, most_useful_ns, mean_useful_ns;
    uint64_t ideal_runtime_ns;                        /* on a network that takes no time */
    double openmp_efficiency;                         /* 1 without OpenMP */
    struct UT_VECTOR(struct ut_path_time) critical;   /* exclusive; longest first */
    struct UT_VECTOR(struct ut_rank_pair) rank_pairs; /* by sender and receiver */
    struct {
        uint64_t messages, bytes;
    } sizes[UT_SIZE_CLASSES];
    struct ut_bytes warnings; /* terminated texts */
};

struct ut_message_seen {
    uint32_t from, to; /* locations; UT_NONE for an end that the trace lacks */
    uint64_t sent_ns, received_ns, bytes;
    uint32_t tag;
};

/* Is shown each event and message during the pass. */
struct ut_listener {
    void (*start)(struct ut_listener *self, const struct ut_trace *trace);
    /* The path is the location's after the event, or UT_NONE once it has ended. A total's value has
     * become its rate per second, from `since` up to the event. */
    void (*event)(struct ut_listener *self, uint32_t location, const struct ut_trace_event *event,
                  uint32_t path);
    void (*message)(struct ut_listener *self, const struct ut_message_seen *message);
    bool can_restart; /* the pass may be repeated if the archive has misstated its length */
};

/* The caller sets the profile and the selection, and zeroes the rest. The listener may be NULL.
 * Returns NULL, or why the trace cannot be analysed. Free the analysis in either case. */
const char *ut_analyse(struct ut_analysis *analysis, struct ut_trace *trace,
                       struct ut_listener *listener);
void ut_analysis_free(struct ut_analysis *analysis);

static inline uint64_t ut_minus(uint64_t one, uint64_t other)
{
    return one > other ? one - other : 0;
}

static inline uint64_t ut_positive(int64_t ns)
{
    return ns > 0 ? (uint64_t)ns : 0;
}

/* That share of a time which `part` is of `whole`. */
static inline uint64_t ut_share_of(uint64_t ns, uint64_t part, uint64_t whole)
{
    return part >= whole ? ns : (uint64_t)((double)ns * (double)part / (double)whole + 0.5);
}

/* What a loss weighs: its share of the time between MPI_Init and MPI_Finalize. Workers stand still
 * with their rank, so they count only for threads. */
static inline double ut_analysis_weight(const struct ut_analysis *analysis, uint64_t ns,
                                        bool of_threads)
{
    uint64_t whole = analysis->capacity_ns + (of_threads ? analysis->workers_ns : 0);

    return (double)ns / (double)UT_MAX(whole, UT_MAX(ns, 1));
}

static inline bool ut_wait_is_at_openmp_barrier(const struct ut_profile *profile,
                                                const struct ut_wait *wait)
{
    return wait->kind == UT_AT_BARRIER &&
           UT_CLASS_PARADIGM(ut_profile_class_of(profile, wait->path)) == UT_PARADIGM_OPENMP;
}

#define UT_EVERYTHING ((struct ut_selection){ UT_SELECT_ALL, UT_SELECT_ALL, UT_SELECT_ALL })

static inline bool ut_selects_everything(struct ut_selection selection)
{
    return selection.rank == UT_SELECT_ALL && selection.process == UT_SELECT_ALL &&
           selection.thread == UT_SELECT_ALL;
}

#endif
