/* What a process can record: its definitions and its events. The numbers are stored in spools,
 * so each list may only grow at its end. */
#ifndef UT_RECORDS_H
#define UT_RECORDS_H

#include "model/locations.h"
#include "model/paradigms.h"

#include <stdbool.h>
#include <stdint.h>

/* Definitions of all kinds share one id space. Id 0 is "none". */
enum { UT_MAX_DEFINITIONS = 1 << 24, UT_DEFINITION_REFS = 3 };

/* A call path is throttled only after this many visits. */
enum { UT_THROTTLE_VISITS = 10000 };

/* A gap between two polls that is no longer than this is part of the polling. */
enum { UT_TIGHT_POLL_GAP_NS = 2000 };

/* A loop that has spun for a while may have a gap of up to this, as from an interrupt. A shorter
 * series of throttled polls is not traced. */
enum { UT_POLL_GAP_NS = 100000 };

/* Such a gap uses up this many times its length of the spinning before it, of which only so much is
 * remembered. Work between the polls soon uses up all of it. */
enum { UT_SPIN_PER_GAP = 2, UT_REMEMBERED_POLL_GAPS = 4 };

/* What it may take to fall asleep after a poll, or to poll again after waking up. */
enum { UT_WAKE_UP_NS = 20000 };

/* A polling thread that shares its core may be descheduled for this many times UT_POLL_GAP_NS. */
enum { UT_GAPS_OF_IDLE = 1000 };

/* A trace shows it if the writing of the spool has held a thread up for at least this long. */
enum { UT_SHOWN_STALL_NS = 100000 };

/* The most ranks of a run that the command finalizes or imports. */
enum { UT_MAX_RANKS = 1 << 20 };

/* The most descendants of one rank that are recorded. Each costs two files in the archive. */
enum { UT_MAX_DESCENDANTS = 1000 };

/* Longer texts are cut. Even escaped, one must fit a definition chunk of the archive. */
enum { UT_MAX_TEXT = 32768 };

/* Each comment tells what a definition's bytes and value hold. Its key follows below. */
enum ut_kind {
    UT_KIND_STRING = 1,  /* bytes: text */
    UT_KIND_REGION,      /* bytes: name [NUL file] */
    UT_KIND_COUNTER,     /* bytes: name [NUL unit] */
    UT_KIND_GROUP,       /* bytes: ut_rank_run[] of world ranks; none for "myself" */
    UT_KIND_COMM,        /* value: name */
    UT_KIND_WARNING,     /* bytes: text; value: set once printed */
    UT_KIND_METADATA,    /* bytes: key; value: the value */
    UT_KIND_ARGUMENT,    /* a word of the command line */
    UT_KIND_OBJECT,      /* bytes: ut_object, then the path */
    UT_KIND_PATH,        /* a call path */
    UT_KIND_CLOCK,       /* made by unification; bytes: ut_clock_domain; value: ut_host_clock */
    UT_KIND_RMA_WINDOW,  /* value: name */
    UT_KIND_FILE,        /* bytes: path */
    UT_KIND_FILE_HANDLE, /* an open file */
    UT_KIND_GRID,        /* bytes: ut_dimension[] */
    UT_KIND_CODE,        /* bytes: perhaps 32 bits, how far into its function, or UT_ANYWHERE */
    UT_KIND_SITE,        /* made by unification; bytes: function NUL place */
    UT_KIND_SOURCE,      /* made by unification, a site as the archive has it; bytes: file */
    UT_KIND_FILTER,      /* bytes: rules */
    UT_KIND_EXCLUSIONS,  /* sent between ranks; value: the offsets of excluded functions */
    UT_KIND_METRIC,      /* bytes: name; value: unit */
    UT_KIND_METER,       /* bytes: names of PAPI events, each with a NUL; value: see the key */
    UT_KIND_GAUGE,       /* a time series of the monitor */
    UT_KIND_LABEL,       /* value: the text */
    UT_KIND_TEAM,        /* bytes: 32-bit numbers of threads */
    UT_KIND_PROCESS,     /* made by unification, for each descendant of a rank */
    UT_KINDS
};

/* Of a code that is a function's start, and stands for any place in that function. */
#define UT_ANYWHERE UINT32_MAX

/* Two definitions are the same if their keys and bytes agree. The value is apart: it can be
 * replaced later. Each kind has three refs, which are ids of earlier definitions or 0, and then two
 * numbers. Keys are compared as bytes, so each member of the union has all five. */
/* clang-format off */
struct ut_definition_key {
    uint32_t kind;
    union {
        /* For code that treats all kinds alike. */
        struct { uint32_t refs[UT_DEFINITION_REFS], numbers[2]; };
        /* A region has at most one of three codes: from where a wrapped call came, the same with
         * its whole stack, or where an instrumented function starts. A call's code is the byte
         * before its return address. A worker's parallel region has a site, and as its stack the
         * path that forked it. */
        struct { uint32_t site, stack, entry, line, region_class; } region;
        struct { uint32_t no_refs[3], is_of_monitor, quantity; } counter;
        struct { uint32_t parent, group, other_group, tag, repetition; } comm;
        struct { uint32_t no_refs[3], loudness, unused; } warning;
        struct { uint32_t string, no_refs[2], position, unused; } argument;
        /* Only unification gives a path a site. One that `ends_before` its region has only the
         * frames of that region's stack. */
        struct { uint32_t parent, region, site, ends_before, unused; } path;
        struct { uint32_t comm, no_refs[2], unused, repetition; } window;
        /* See enum ut_interface. `number` is a repetition for MPI, and else the descriptor. */
        struct { uint32_t file, comm, no_ref, interface, number; } file_handle;
        struct { uint32_t comm, no_refs[2], unused[2]; } grid;
        struct { uint32_t object, caller, no_ref, offset_low, offset_high; } code;
        struct { uint32_t host, no_refs[2], line, unused; } site;
        struct { uint32_t no_refs[3], line, unused; } source;
        struct { uint32_t object, filter, no_ref, unused[2]; } exclusions;
        struct { uint32_t no_refs[3], type, quantity; } metric;
        /* Only an event of a host or process has a metric here. Its meter's value is empty unless
         * this process counts it. */
        struct { uint32_t metric, no_refs[2], unused[2]; } meter;
        struct { uint32_t counter, no_refs[2], scope, quantity; } gauge;
        /* The subject is a region or a counter; `type` is an enum ut_label. */
        struct { uint32_t subject, no_refs[2], type, unused; } label;
        /* Unification sets the rank and, in a descendant of the rank, the process. */
        struct { uint32_t process, no_refs[2], rank, unused; } team;
        struct { uint32_t no_refs[3], rank, number; } process;
    };
};
/* clang-format on */

enum ut_metric_type { UT_METRIC_EVENT, UT_METRIC_USER }; /* counted by PAPI; added by the program */
enum { UT_MAX_EVENTS = 16 };
enum ut_label { UT_LABEL_NAME, UT_LABEL_GROUP };
enum ut_scope { UT_SCOPE_PROCESS, UT_SCOPE_HOST };
enum ut_loudness { UT_WARNING_NOTED, UT_WARNING_PRINTED };

/* Ranks first, first + stride, ...: regular groups stay small however large the job. */
struct ut_rank_run {
    int32_t first, stride, count;
};

/* Of a Cartesian topology. */
struct ut_dimension {
    uint32_t size, is_periodic;
};

enum { UT_MAX_DIMENSIONS = 32 };

/* A loaded executable or library. */
struct ut_object {
    uint64_t load_bias, start, end; /* readers of a spool ignore these, and they may be 0 there */
    uint32_t build_id_size;
    uint8_t build_id[36]; /* without one: the file's size and time, from ut_file_stamp */
};

/* The lists use OTF2's names, so that the archive writer can derive its tables from them. */
/* clang-format off */
#define UT_ROLE_LIST(X) \
    X(FUNCTION) X(WRAPPER) X(ARTIFICIAL) X(POINT2POINT) X(BARRIER) X(COLL_ONE2ALL) \
    X(COLL_ALL2ONE) X(COLL_ALL2ALL) X(COLL_OTHER) X(RMA) X(ATOMIC) X(FILE_IO) \
    X(FILE_IO_METADATA) X(ALLOCATE) X(DEALLOCATE) X(THREAD_CREATE) X(THREAD_WAIT) \
    X(PARALLEL) X(LOOP) X(SECTIONS) X(SINGLE) X(WORKSHARE) X(CRITICAL) X(ORDERED) \
    X(IMPLICIT_BARRIER) X(TASK) X(TASK_CREATE) X(TASK_WAIT)
#define UT_OPERATION_LIST(X) \
    X(BARRIER) X(BCAST) X(GATHER) X(GATHERV) X(SCATTER) X(SCATTERV) X(ALLGATHER) X(ALLGATHERV) \
    X(ALLTOALL) X(ALLTOALLV) X(ALLTOALLW) X(ALLREDUCE) X(REDUCE) X(REDUCE_SCATTER) X(SCAN) \
    X(EXSCAN) X(REDUCE_SCATTER_BLOCK) X(CREATE_HANDLE) X(DESTROY_HANDLE) \
    X(CREATE_HANDLE_AND_ALLOCATE) X(DESTROY_HANDLE_AND_DEALLOCATE)
#define UT_ROLE_ENUMERATOR(name) UT_ROLE_##name,
#define UT_OPERATION_ENUMERATOR(name) UT_OP_##name,

enum ut_role { UT_ROLE_LIST(UT_ROLE_ENUMERATOR) UT_ROLES };
enum ut_operation { UT_OPERATION_LIST(UT_OPERATION_ENUMERATOR) UT_OPERATIONS };
/* clang-format on */

/* Of OpenMP's constructs and calls, those that hold none of the program's work. */
static inline bool ut_role_waits(uint32_t role)
{
    return role == UT_ROLE_BARRIER || role == UT_ROLE_IMPLICIT_BARRIER ||
           role == UT_ROLE_TASK_WAIT || role == UT_ROLE_WRAPPER;
}

#define UT_REGION_CLASS(paradigm, role) ((uint32_t)(paradigm) << 8 | (role))
#define UT_CLASS_PARADIGM(region_class) ((region_class) >> 8)
#define UT_CLASS_ROLE(region_class) ((region_class)&0xff)

enum ut_atomic { UT_ACCUMULATE, UT_FETCH_AND_ACCUMULATE, UT_COMPARE_AND_SWAP };
enum ut_sync_level { UT_SYNC_PROCESS = 1 << 0, UT_SYNC_MEMORY = 1 << 1 };

enum ut_io_flag {
    UT_IO_WRITE = 1 << 0,
    UT_IO_COLLECTIVE = 1 << 1,
    UT_IO_NON_BLOCKING = 1 << 2,
    UT_IO_FLUSH = 1 << 3,
};

enum ut_whence { UT_FROM_START, UT_FROM_CURRENT, UT_FROM_END };

enum ut_open_flag {
    UT_OPEN_READ = 1 << 0,
    UT_OPEN_WRITE = 1 << 1,
    UT_OPEN_CREATE = 1 << 2,
    UT_OPEN_EXCLUSIVE = 1 << 3,
    UT_OPEN_APPEND = 1 << 4,
    UT_OPEN_TEMPORARY = 1 << 5,
    UT_OPEN_UNIQUE = 1 << 6,
    UT_OPEN_SEQUENTIAL = 1 << 7,
    UT_OPEN_TRUNCATE = 1 << 8,
};

/* A file handle's interface. If its opening was not seen, ut_open_flag lies above the shift. */
enum ut_interface { UT_BY_MPI, UT_BY_POSIX, UT_BY_STDIO };
enum { UT_INHERITED_SHIFT = 8 };

/* What the calls on one path have done with one file. */
struct ut_file_counts {
    uint64_t reads, writes, bytes_read, bytes_written;
    uint64_t passes; /* how often a write, or a stream's buffer, went to the kernel or MPI */
    uint64_t bytes_passed;
};

static inline void ut_file_counts_add(struct ut_file_counts *sum, const struct ut_file_counts *part)
{
    sum->reads += part->reads;
    sum->writes += part->writes;
    sum->bytes_read += part->bytes_read;
    sum->bytes_written += part->bytes_written;
    sum->passes += part->passes;
    sum->bytes_passed += part->bytes_passed;
}

/* Roots of collectives that are not a rank. */
#define UT_ROOT_NONE UINT32_MAX
#define UT_ROOT_SELF (UINT32_MAX - 1)
#define UT_ROOT_THIS_GROUP (UINT32_MAX - 2)

/* The messages of neighbourhood collectives have the tags from this one on. A program's own tags
 * are ints that are not negative. */
#define UT_NEIGHBOUR_TAG (UINT32_C(1) << 31)
enum { UT_NEIGHBOUR_TAGS = 1 << 30 };

static inline bool ut_is_neighbour_tag(uint32_t tag)
{
    return tag - UT_NEIGHBOUR_TAG < UT_NEIGHBOUR_TAGS;
}

/* In the number of a lock that is not a pthread's. */
#define UT_OPENMP_LOCK (UINT32_C(1) << 31)

/* The sequence number of a thread whose creation was not recorded. */
#define UT_UNSEEN_THREAD UINT64_MAX

/* An event has a type, a definition id, the ticks since the thread's previous event, and some
 * 64-bit payload words. spool/format.h says how it is stored.
 * X(type, payload words, kind of the definition); "a|b" is UT_PAIR(a, b). */
#define UT_EVENT_LIST(X)                                                                           \
    X(WINDOW_END, 0, 0)                                                                            \
    X(TIME, 1, 0) /* absolute ticks */                                                             \
    X(ENTER, 0, UT_KIND_REGION)                                                                    \
    X(LEAVE, 0, UT_KIND_REGION)                                                                    \
    X(PAUSE, 0, 0)                                                                                 \
    X(RESUME, 0, 0)                                                                                \
    X(COUNTER, 1, UT_KIND_COUNTER)       /* a double */                                            \
    X(SEND, 2, UT_KIND_COMM)             /* peer|tag, bytes */                                     \
    X(RECV, 2, UT_KIND_COMM)             /* peer|tag, bytes */                                     \
    X(ISEND, 3, UT_KIND_COMM)            /* peer|tag, bytes, request */                            \
    X(IRECV, 3, UT_KIND_COMM)            /* peer|tag, bytes, request */                            \
    X(ISEND_DONE, 1, 0)                  /* request */                                             \
    X(IRECV_POSTED, 1, 0)                /* request */                                             \
    X(REQUEST_TESTED, 1, 0)              /* request */                                             \
    X(REQUEST_CANCELLED, 1, 0)           /* request */                                             \
    X(COLLECTIVE_BEGIN, 0, UT_KIND_COMM) /* */                                                     \
    X(COLLECTIVE_END, 3, UT_KIND_COMM)   /* operation|root, sent, received */                      \
    X(ICOLLECTIVE_POSTED, 1, 0)          /* request */                                             \
    X(ICOLLECTIVE_DONE, 4, UT_KIND_COMM) /* operation|root, sent, received, request */             \
    X(COMM_CREATE, 0, UT_KIND_COMM)                                                                \
    X(COMM_DESTROY, 0, UT_KIND_COMM)                                                               \
    X(THREAD_CREATE, 1, 0) /* sequence number */                                                   \
    X(THREAD_BEGIN, 1, 0)  /* sequence number */                                                   \
    X(THREAD_END, 1, 0)    /* sequence number */                                                   \
    X(THREAD_WAIT, 1, 0)   /* sequence number */                                                   \
    X(LOCK_ACQUIRE, 1, 0)  /* lock|order */                                                        \
    X(LOCK_RELEASE, 1, 0)  /* lock|order */                                                        \
    X(RMA_COLLECTIVE_BEGIN, 0, 0)                                                                  \
    X(RMA_COLLECTIVE_END, 1, UT_KIND_RMA_WINDOW) /* operation|sync level */                        \
    X(RMA_WINDOW_CREATE, 0, UT_KIND_RMA_WINDOW)                                                    \
    X(RMA_WINDOW_DESTROY, 0, UT_KIND_RMA_WINDOW)                                                   \
    X(RMA_PUT, 4, UT_KIND_RMA_WINDOW)          /* target|0, sent, received, number */              \
    X(RMA_GET, 4, UT_KIND_RMA_WINDOW)          /* target|0, sent, received, number */              \
    X(RMA_ATOMIC, 4, UT_KIND_RMA_WINDOW)       /* target|ut_atomic, then as for a put */           \
    X(RMA_DONE, 1, UT_KIND_RMA_WINDOW)         /* number */                                        \
    X(RMA_REQUEST_DONE, 1, UT_KIND_RMA_WINDOW) /* number */                                        \
    X(RMA_TESTED, 1, UT_KIND_RMA_WINDOW)       /* number */                                        \
    X(RMA_LOCK, 1, UT_KIND_RMA_WINDOW)         /* target|is exclusive */                           \
    X(RMA_UNLOCK, 1, UT_KIND_RMA_WINDOW)       /* target */                                        \
    X(RMA_GROUP_SYNC, 1, UT_KIND_RMA_WINDOW)   /* sync level|group */                              \
    X(IO_OPEN, 1, UT_KIND_FILE_HANDLE)         /* ut_open_flag */                                  \
    X(IO_CLOSE, 0, UT_KIND_FILE_HANDLE)                                                            \
    X(IO_DELETE, 0, UT_KIND_FILE)                                                                  \
    X(IO_SEEK, 3, UT_KIND_FILE_HANDLE)      /* offset, ut_whence, position or -1 */                \
    X(IO_BEGIN, 4, UT_KIND_FILE_HANDLE)     /* ut_io_flag, bytes, request, offset or -1 */         \
    X(IO_ISSUED, 1, UT_KIND_FILE_HANDLE)    /* request */                                          \
    X(IO_TESTED, 1, UT_KIND_FILE_HANDLE)    /* request */                                          \
    X(IO_CANCELLED, 1, UT_KIND_FILE_HANDLE) /* request */                                          \
    X(IO_DONE, 2, UT_KIND_FILE_HANDLE)      /* bytes, request */                                   \
    X(READING, 1, UT_KIND_METRIC) /* the thread's total, as of its next enter or leave */          \
    X(GAUGE, 1, UT_KIND_GAUGE)    /* a double */                                                   \
    X(FORK, 1, 0)                 /* threads asked for */                                          \
    X(JOIN, 0, 0)                                                                                  \
    X(TEAM_BEGIN, 0, 0)                                                                            \
    X(TEAM_END, 1, 0)      /* the team, which is only known now; or 0 */                           \
    X(TASK_CREATE, 1, 0)   /* creator|generation */                                                \
    X(TASK_SWITCH, 1, 0)   /* creator|generation; generation 0 is the implicit task */             \
    X(TASK_COMPLETE, 1, 0) /* creator|generation */                                                \
    X(IO_UNLINK, 0, UT_KIND_FILE)                                                                  \
    X(SAMPLE, 1, 0)  /* only in spool 2: which of the location's blocks of samples|periods */      \
    X(BARRIER, 1, 0) /* the address of the pthread barrier that has just been entered */           \
    /* These three tell of an earlier or later time than their own, which they give in ticks. */   \
    X(SPAN, 2, 0)    /* its middle, which of the location's blocks of samples|microseconds */      \
    X(NO_CORE, 2, 0) /* its end, nanoseconds */                                                    \
    X(ASLEEP, 2, 0)  /* its end, nanoseconds */

#define UT_EVENT_ENUMERATOR(type, words, kind) UT_EVENT_##type,
enum ut_event_type {
    UT_EVENT_LIST(UT_EVENT_ENUMERATOR) UT_EVENT_TYPES,
    /* These are never stored. They enclose the part of a trace that is left out. */
    UT_EVENT_GAP_BEGIN,
    UT_EVENT_GAP_END
};

enum { UT_MAX_PAYLOAD = 4 };

#define UT_PAIR(high, low) ((uint64_t)(uint32_t)(high) << 32 | (uint32_t)(low))
#define UT_HIGH(pair) ((uint32_t)((pair) >> 32))
#define UT_LOW(pair) ((uint32_t)(pair))

/* In the nanoseconds of a NO_CORE that unitrace has caused. */
#define UT_STALL_MARK (UINT64_C(1) << 63)

/* What a process left out. The results tell the user of each. */
enum ut_gap {
    UT_GAP_MESSAGES = 1 << 0, /* records of communication */
    UT_GAP_THREADS = 1 << 1,  /* records of creating or joining a thread */
    UT_GAP_LOCKS = 1 << 2,    /* records of locks */
    UT_GAP_PAUSED = 1 << 3,
    UT_GAP_THROTTLED = 1 << 4,
    UT_GAP_TRACE_CUT = 1 << 5,       /* the journal could not be written to its end */
    UT_GAP_INTERRUPTED = 1 << 6,     /* a signal handler's event met one being recorded */
    UT_GAP_NO_MEMORY = 1 << 7,       /* events, paths or threads for which there was no room */
    UT_GAP_SHARED_LOCATION = 1 << 8, /* threads used a location one after another */
    UT_GAP_STATE_CUT = 1 << 9,       /* the state file could not grow; the rest is in memory */
    UT_GAP_EXPLAINED = 1 << 10,      /* a warning of its own says why messages are missing */
    UT_GAP_UNFINISHED = 1 << 11,     /* the process did not come to its normal end */
    UT_GAP_MISSING = 1 << 12,        /* the spool is a placeholder for one that was not found */
    UT_GAP_KILLED = 1 << 13,         /* it is not known when the process ended */
    UT_GAP_CHECKPOINT = 1 << 14,     /* what came after its last checkpoint is lost */
    UT_GAP_PARTIAL_JOB = 1 << 15,    /* some ranks of its job lack the library */
    UT_GAP_NO_LIBRARY = 1 << 16,     /* the spool is a placeholder for such a rank */
    UT_GAP_LATE_WORK = 1 << 17,      /* the trace lacks the rank's work after MPI_Finalize */
    UT_GAP_NO_PERF = 1 << 18,        /* there are no samples, since the kernel refuses them */
    UT_GAP_OVERWRITTEN = 1 << 19,    /* at its size limit, the journal has lost its middle */
};

enum { UT_GAPS_OF_PLACEHOLDER = UT_GAP_MISSING | UT_GAP_NO_LIBRARY };

#define UT_NO_EXIT_STATUS INT64_MIN

enum ut_mode { UT_MODE_TRACE, UT_MODE_PROFILE, UT_MODE_OFF };

#endif
