/* What one pass over a run's trace finds: who waits for whom, the critical path, efficiency and
 * traffic. Paths are those of the run's profile. docs/analysis.md has the definitions. */
#ifndef UT_ANALYSIS_H
#define UT_ANALYSIS_H

#include "tool/trace/stream.h"

enum ut_wait_state {
    UT_LATE_SENDER,
    UT_LATE_RECEIVER,
    UT_AT_BARRIER,
    UT_AT_COLLECTIVE,
    UT_AT_LOCK,
    UT_WAIT_STATES
};

struct ut_thread_id {
    uint32_t rank, thread;
};

/* All waiting of one kind on one path. What is unknown is UT_NONE. */
struct ut_wait {
    enum ut_wait_state kind;
    uint32_t path;
    uint64_t ns, count;
    struct ut_ids ranks;         /* rising: those that wait for a notable part of it */
    bool is_of_threads;          /* for a lock or at a barrier of threads, and not MPI's */
    struct ut_thread_id peer;    /* who is waited for most */
    struct ut_thread_id culprit; /* who is most often at the end of the chain of waiting */
    struct ut_ids culprits;      /* rising: the ranks that are there nearly as often */
    uint32_t
        own_thread; /* the culprit's number, if waiting mostly ends within the rank that waits */
    double culprits_part;         /* of the waiting that is theirs */
    uint32_t cause, cause_before; /* where the culprits are meanwhile, and their next call */
};

/* Of a rank's main thread, between MPI_Init and MPI_Finalize. */
struct ut_rank_times {
    uint32_t rank;
    uint64_t useful_ns, mpi_ns, waiting_ns; /* the last is a part of the second */
    uint64_t thread_waiting_ns;             /* for other threads; a part of the first */
    uint64_t critical_ns;                   /* of any of its threads, in all of the run */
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
    uint32_t path;
    uint64_t forks, members;
    uint64_t ns, imbalance_ns; /* of all members; the second is their waiting at its barriers */
};

enum ut_finding_kind {
    UT_FOUND_WAIT,
    UT_FOUND_IMBALANCE,
    UT_FOUND_TRANSFER,
    UT_FOUND_UNEXPLAINED,
    UT_FOUND_THREAD_IMBALANCE,
    UT_FOUND_IDLE_THREADS,
    UT_FOUND_SMALL_WRITES,
    UT_FOUND_LONE_IO,
};

struct ut_finding {
    enum ut_finding_kind kind;
    uint64_t ns;
    const struct ut_wait *wait; /* which shows it; or NULL */
    uint32_t path, rank;        /* of the transfer or the most work; the busiest rank */
    uint32_t file;              /* the rest is for I/O: the file that takes the most time */
    struct ut_file_counts counts;
    double bytes_part;
};

struct ut_analysis {
    uint64_t events;
    uint64_t capacity_ns;  /* of the selected ranks, and of their other threads that wait */
    uint64_t workers_ns;   /* of their OpenMP workers, which are not in that */
    uint64_t idle_ns;      /* the part of it outside all teams */
    uint32_t idle_path;    /* where the main threads most often are meanwhile, or UT_NONE */
    uint32_t most_threads; /* in the teams of one rank at a time */
    struct UT_VECTOR(struct ut_parallel_times) parallel_regions; /* longest first */
    uint64_t waiting_ns;
    uint64_t much_mpi_ns; /* in MPI and not waiting; 0 unless that is a large part */
    bool is_paired;       /* all messages and collectives were */
    struct UT_VECTOR(struct ut_wait) waits;       /* longest first */
    struct UT_VECTOR(struct ut_rank_times) ranks; /* of those that use MPI; rising */
    uint64_t runtime_ns, most_useful_ns, mean_useful_ns;
    uint64_t critical_ns;
    struct UT_VECTOR(struct ut_path_time) critical;   /* exclusive; longest first */
    struct UT_VECTOR(struct ut_rank_pair) rank_pairs; /* by sender and receiver */
    struct {
        uint64_t messages, bytes;
    } sizes[UT_SIZE_CLASSES];
    struct UT_VECTOR(struct ut_finding) findings; /* costliest first */
    struct ut_bytes warnings;                     /* terminated texts */
};

struct ut_message_seen {
    uint32_t from, to; /* locations; UT_NONE for an end that the trace lacks */
    uint64_t sent_ns, received_ns, bytes;
    uint32_t tag;
};

/* Whoever wants to see the trace go by. The pass starts again if the archive has misstated its
 * length, but only for one who can forget. */
struct ut_listener {
    void (*start)(struct ut_listener *self, const struct ut_trace *trace);
    /* The path is the location's after the event, or UT_NONE once it has ended. A total's value has
     * become its rate per second, from `since` up to the event. */
    void (*event)(struct ut_listener *self, uint32_t location, const struct ut_trace_event *event,
                  uint32_t path);
    void (*message)(struct ut_listener *self, const struct ut_message_seen *message);
    bool can_forget;
};

struct ut_analysis_request {
    struct ut_trace *trace;
    const struct ut_profile *profile; /* of all locations */
    struct ut_selection selection;    /* of those whose waiting counts */
    struct ut_listener *listener;     /* or NULL */
};

/* Returns NULL, or why there is none. Free it in either case. */
const char *ut_analyse(struct ut_analysis *analysis, const struct ut_analysis_request *request);
void ut_analysis_free(struct ut_analysis *analysis);

/* The part of all time. What holds up a rank holds up its workers, so they only count for threads.
 */
static inline double ut_analysis_share(const struct ut_analysis *analysis, uint64_t ns,
                                       bool of_threads)
{
    uint64_t whole = analysis->capacity_ns + (of_threads ? analysis->workers_ns : 0);

    return (double)ns / (double)UT_MAX(whole, UT_MAX(ns, 1));
}

/* As the POP methodology defines them. */
struct ut_efficiency {
    double parallel, load_balance, communication;
};

/* False without MPI. */
bool ut_analysis_efficiency(const struct ut_analysis *analysis, struct ut_efficiency *efficiency);

#endif
