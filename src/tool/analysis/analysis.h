/* What the index of a run's trace shows: who waits for whom and why, the critical path, efficiency
 * and traffic. Paths are those of the run's profile. docs/reference/analysis.md has the
 * definitions.
 */
#ifndef UT_ANALYSIS_H
#define UT_ANALYSIS_H

#include "tool/index/timeline.h"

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
    struct ut_thread_id culprit; /* the one whose excess has caused most of it */
    struct ut_ids culprits;      /* ascending: the ranks that have caused nearly as much */
    uint32_t own_thread;         /* the culprit's thread, if it is mostly in the rank that waits */
    double culprits_part;        /* the share of the waiting that is due to those ranks */
    uint32_t cause;              /* the path of the program's that has most of that excess */
    uint32_t cause_before;       /* the path of the call that they make next */
    uint64_t unused_ns; /* of a join: what the threads that end much earlier than the last leave */
};

enum ut_cause_kind {
    UT_CAUSED_BY_CODE,
    UT_CAUSED_BY_CALL, /* what a call of MPI or of threads takes apart from waiting */
    UT_CAUSED_BY_NO_CORE,
    UT_CAUSED_BY_STALL, /* unitrace's writing of the spool */
    UT_CAUSED_BY_UNKNOWN,
    UT_CAUSE_KINDS
};

/* All that the excess on one path has cost. */
struct ut_cause {
    enum ut_cause_kind kind;
    uint32_t path;         /* or UT_NONE */
    uint32_t culprit_rank; /* the one with most of the cost, or UT_NONE */
    uint64_t waiting_ns;   /* a part of the waits */
    uint64_t at_end_ns;    /* by which other ranks are done earlier */
};

enum ut_loss_pattern {
    UT_FIXED_IMBALANCE,
    UT_SERIAL_PART,
    UT_MOVING_IMBALANCE,
    UT_WORK_IN_TURN,
    UT_PLAIN_WAITING, /* among threads, or without a cause that stands out */
    UT_UNEVEN_JOIN,
};

/* How much shorter the run would be after a change. */
struct ut_gain {
    bool is_known;
    uint64_t ns;
    uint64_t from_ns, to_ns; /* around a typical instance of what is changed; or both 0 */
};

/* Waiting that has one root. No waiting is part of two losses. What is unknown is UT_NONE. */
struct ut_loss {
    enum ut_loss_pattern pattern;
    uint64_t ns;        /* a part of all time: waiting, also in MPI_Finalize */
    uint64_t unused_ns; /* after ranks or threads have ended */
    double weight;
    uint64_t no_core_ns, stalled_ns, in_calls_ns; /* the parts of those times with these causes */
    uint32_t wait;                                /* the one that shows it most */
    uint64_t wait_ns;             /* the loss's part of that, and of the same call's others */
    uint32_t cause, cause_before; /* as in a wait */
    uint32_t line;                /* the site in the cause that has most of the excess */
    struct ut_thread_id culprit;
    struct ut_ids culprits;           /* ranks, ascending */
    uint64_t culprit_ns, partners_ns; /* in the cause; the second is a mean */
    bool has_many_culprits; /* more than the others, so its only gain is that of evening out */
    struct ut_gain gain, even_gain;
};

static inline bool ut_is_imbalance(const struct ut_loss *loss)
{
    return loss->pattern <= UT_WORK_IN_TURN;
}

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

/* One parallel region of OpenMP, on the selected threads. */
struct ut_parallel_times {
    struct ut_path_time total; /* summed over all members */
    uint64_t forks, members;
    uint64_t imbalance_ns; /* their waiting at the region's barriers */
};

enum ut_gap_reason { UT_TRACE_PAUSED, UT_TRACE_OVERWRITTEN, UT_TRACE_ENDS_EARLY };

/* As the JSON and SQLite's table call it. */
static inline const char *ut_gap_kind(enum ut_gap_reason reason)
{
    return (const char *[]){ "paused", "overwritten", "ends_early" }[reason];
}

struct ut_trace_gap {
    struct ut_time_range time;
    enum ut_gap_reason reason;
};

struct ut_analysis {
    const struct ut_profile *profile; /* of all locations */
    struct ut_index *index;
    struct ut_selection selection; /* the locations whose waiting counts */
    uint64_t capacity_ns; /* the time of the selected ranks, and of their other threads that wait */
    uint64_t untraced_ns; /* what the same ranks have beside that, in the gap or after a cut */
    uint64_t workers_ns;  /* the time of their OpenMP workers, which capacity_ns leaves out */
    uint64_t idle_ns;     /* the part of workers_ns outside all parallel regions */
    uint32_t idle_path;   /* where the main threads most often are meanwhile, or UT_NONE */
    uint32_t most_threads;    /* in the teams of one rank at a time */
    uint64_t *partnerless_ns; /* by path: in calls of MPI whose partners the trace does not name */
    uint64_t *no_core_ns;     /* by path: in calls of MPI, without a core and not waiting */
    uint64_t *overslept_ns;   /* by the path of a call that ends polls: asleep after the waiting */
    bool is_paired;           /* every message and collective has found its partners */
    bool has_pauses;          /* some rank has paused its recording */
    struct UT_VECTOR(struct ut_parallel_times) parallel_regions; /* longest first */
    struct UT_VECTOR(struct ut_wait) waits;                      /* longest first */
    struct UT_VECTOR(struct ut_cause) causes;                    /* costliest first */
    struct UT_VECTOR(struct ut_loss) losses;          /* those that are worth a finding */
    struct UT_VECTOR(struct ut_rank_times) ranks;     /* of those that use MPI; ascending */
    struct UT_VECTOR(struct ut_thread_times) threads; /* with events, whether selected or not */
    uint64_t runtime_ns, most_useful_ns, mean_useful_ns;
    uint64_t ideal_runtime_ns; /* on a network that takes no time; 0 if the trace lacks too much */
    uint64_t covered_ns, missing_ns; /* of the profile's length: what the trace has, and lacks */
    double openmp_efficiency;        /* 1 without OpenMP */
    struct UT_VECTOR(struct ut_trace_gap) gaps;       /* by their starts */
    struct UT_VECTOR(struct ut_path_time) critical;   /* exclusive; longest first */
    struct UT_VECTOR(struct ut_rank_pair) rank_pairs; /* by sender and receiver */
    struct {
        uint64_t messages, bytes;
    } sizes[UT_SIZE_CLASSES];
    struct UT_VECTOR(struct ut_gain) gains; /* of the shortenings */
    struct ut_unfinished *unfinished;       /* or NULL */
    struct ut_bytes warnings;               /* terminated texts */
};

/* The caller sets the profile and the selection, and zeroes the rest. The listener may be NULL.
 * Returns NULL, or why the trace cannot be analysed. Free the analysis in either case. */
const char *ut_analyse(struct ut_analysis *analysis, struct ut_index *index,
                       struct ut_listener *listener);

/* A change to the run, whose gain is wanted. */
struct ut_shortening {
    struct ut_ids paths; /* whose exclusive time shrinks */
    double share;        /* by which it does */
    bool gives_cores;    /* no thread lacks a core any more */
    bool has_polls;      /* the paths are calls, and the polls before them shrink too */
    struct ut_gain gain;
};

/* Adds all that needs a replay, so that one serves for all: the losses, the critical path, the
 * ideal run time, and those gains. Only then are the waits in order. The shortenings must follow
 * from the analysis alone, since their gains are stored with it. */
void ut_analysis_finish(struct ut_analysis *analysis, struct ut_shortening *const *shortenings,
                        size_t count);
void ut_analysis_free(struct ut_analysis *analysis);

/* For a time that lies outside the part of the trace that was analysed. */
void ut_analysis_add_gap(struct ut_analysis *analysis, struct ut_trace_gap gap);

/* A loss is reported if all waiting has the first weight, and it has the second or is the largest.
 */
#define UT_UNHEALTHY 0.05
#define UT_WORTH_NAMING 0.02

enum { UT_LEAST_LOSS_NS = 20000000 };

/* What a loss weighs: its share of the time between MPI_Init and MPI_Finalize. Workers stand still
 * with their rank, so they count only for threads. The ranks' times are of the whole run, and those
 * of threads only of the time that the trace covers. */
static inline double ut_analysis_weight(const struct ut_analysis *analysis, uint64_t ns,
                                        bool of_threads)
{
    uint64_t whole =
        analysis->capacity_ns + (of_threads ? analysis->workers_ns : analysis->untraced_ns);

    return (double)ns / (double)UT_MAX(whole, UT_MAX(ns, 1));
}

/* Whether so much is missing that what the trace shows must not be taken for all there is. */
static inline bool ut_analysis_is_partial(const struct ut_analysis *analysis)
{
    return analysis->missing_ns > analysis->covered_ns / 10;
}

static inline double ut_covered_share(const struct ut_analysis *analysis)
{
    return ut_analysis_is_partial(analysis)
               ? (double)UT_MAX(analysis->covered_ns, 1) /
                     (double)(analysis->covered_ns + analysis->missing_ns)
               : 1;
}

/* Orders structures that start with a ut_path_time. */
static inline int ut_longest_first(const void *one, const void *other)
{
    const struct ut_path_time *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns) : UT_COMPARE(a->path, b->path);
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
