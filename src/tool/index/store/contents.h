/* What the scan of some or all locations has found, and where their columns are. */
#ifndef UT_INDEX_CONTENTS_H
#define UT_INDEX_CONTENTS_H

#include "tool/index/store/steps.h"
#include "tool/index/store/time_range.h"

#include <stdio.h>

/* A call path as the trace shows it. Each thread of the scan numbers those that it meets. */
struct ut_index_path {
    uint32_t parent; /* an earlier one, or UT_NONE */
    uint32_t region; /* for a root, what the scan was given to tell roots apart */
    uint32_t source, stack;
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
    uint64_t stalled_ns;                /* by unitrace, also while it waits */
    uint64_t waiting_stalled_ns;        /* a part of that, inside calls of MPI that wait */
    uint64_t stalled_outside_mpi_ns;    /* another part */
};

static inline void ut_thread_times_stall(struct ut_thread_times *times, uint64_t ns, bool is_in_mpi)
{
    times->stalled_ns += ns;
    times->stalled_outside_mpi_ns += is_in_mpi ? 0 : ns;
}

/* The scan sees no waiting in MPI, so the analysis adds what follows from that. */
struct ut_location_times {
    struct ut_thread_times thread;
    bool has_events, has_finalized, has_waited;
    uint64_t began_ns;                             /* after MPI_Init, or else at the first event */
    uint64_t ended_ns;                             /* before MPI_Finalize, or else at the last */
    uint64_t mpi_ns, thread_waiting_ns;            /* between those two times */
    int64_t no_core_in_mpi_ns, no_core_outside_ns; /* likewise, and while not waiting */
    uint64_t held_up_main_ns; /* how long its rank's main thread has waited for it */
    struct ut_time_range gap; /* as this location has it; or empty */
    uint64_t
        busy_until_ns; /* before the gap: the start of the call that this has cut, or its own */
};

struct ut_process_times {
    bool has_paused;
    uint64_t paused_ns;
    uint32_t most_members;      /* of OpenMP's teams, at a time */
    uint64_t working_ns;        /* of its workers, in teams */
    uint64_t workers_useful_ns; /* the part of that which is not lost */
};

enum ut_column_name {
    UT_STEPS_COLUMN,     /* see steps.h */
    UT_TIMELINE_COLUMN,  /* see changes.h */
    UT_ABSENCES_COLUMN,  /* see intervals.h */
    UT_BOOKMARKS_COLUMN, /* see changes.h */
    UT_TOTALS_COLUMN,    /* of a process's first location: ut_index_total, for all of them */
    UT_TREE_COLUMN,      /* of a trace without a profile; see import/otf2_profile.h */
    UT_COLUMNS
};

/* Class n has the sizes of messages that take n bits. */
enum { UT_SIZE_CLASSES = 65 };

static inline uint32_t ut_size_class_of(uint64_t bytes)
{
    return bytes ? 64 - (uint32_t)__builtin_clzll(bytes) : 0;
}

static inline uint64_t ut_size_class_most(int bits)
{
    return bits >= 63 ? INT64_MAX : (UINT64_C(1) << bits) - 1;
}

enum ut_total_kind {
    UT_SENT_TO_RANK,    /* amount: bytes */
    UT_SENT_IN_SIZE,    /* key: the class of size; amount: bytes */
    UT_IN_PARALLEL,     /* key, from here on: a path; amount: time; count: members */
    UT_FORKED_PARALLEL, /* count */
    UT_UNUSED_AT_JOIN,
    UT_WITHOUT_PARTNERS,
    UT_WITHOUT_CORE_IN_MPI,
    UT_TOTAL_KINDS
};

struct ut_index_total {
    uint32_t thread;
    uint32_t kind, key;
    uint64_t count, amount;
};

struct ut_index_location {
    uint32_t index; /* in the trace */
    uint32_t shard;
    uint32_t first_path;              /* what its columns call path 0 */
    uint32_t root;                    /* as its columns call it */
    uint64_t extents[UT_COLUMNS + 1]; /* where those of each column begin */
    struct ut_location_times times;
    struct ut_process_times process; /* in a process's first location */
    int64_t exit_status;
    enum ut_file_flaw flaw;
};

enum { UT_BALANCES = 1 << 14, UT_PROGRAM_BYTES = 256 };

struct ut_index_facts {
    uint64_t first_ticks, last_ticks;
    uint64_t cut_ns; /* the first time at which a main thread's trace ends early, or UINT64_MAX */
    uint32_t cut_rank;
    struct ut_time_range gap; /* that the flight recorder has left on all locations; or empty */
    bool resumes_region;      /* after that, one goes on in the region that it has left for it */
    bool ends_early, has_pauses, has_cuts;
    uint64_t faults[UT_FAULTS];
    uint32_t program_location; /* the first that names the program, or UT_NONE */
    char program[UT_PROGRAM_BYTES];

    /* By the hash of a channel: its sends less its receives. By that of a communicator: 0 if all
     * its members have made as many collective calls. */
    uint32_t balances[UT_BALANCES];
};

struct ut_index_contents {
    struct ut_index_facts facts;
    struct UT_VECTOR(struct ut_index_path) paths;
    struct UT_VECTOR(struct ut_index_location) locations;
    struct ut_extents extents;
    struct UT_VECTOR(uint64_t) seals; /* by shard */
};

void ut_index_contents_start(struct ut_index_contents *contents);

/* Moves a part's locations over, and frees it. */
void ut_index_contents_take(struct ut_index_contents *contents, struct ut_index_contents *part);
void ut_index_contents_store(const struct ut_index_contents *contents, struct ut_bytes *bytes);
void ut_index_contents_load(struct ut_index_contents *contents, const struct ut_bytes *bytes);
void ut_index_contents_free(struct ut_index_contents *contents);

/* A channel is a sender, a receiver, a communicator and a tag. */
static inline uint64_t ut_channel_of(uint32_t from, uint32_t to, uint32_t comm, uint32_t tag)
{
    return ut_hash_word(ut_hash_word(ut_hash_word(UT_PAIR(from + 1, to))) + UT_PAIR(comm, tag)) | 1;
}

static inline uint64_t ut_channel_of_collectives(uint32_t comm, bool has_request)
{
    return ut_channel_of(UT_NONE - 1, UT_NONE, comm, has_request);
}

#define UT_BALANCE_OF(facts, channel) ((facts).balances[((channel) >> 32) % UT_BALANCES])

#endif
