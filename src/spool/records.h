/* What a process can record: its definitions and its events. The numbers are stored in spools,
 * so each list may only grow at its end. */
#ifndef UT_RECORDS_H
#define UT_RECORDS_H

#include <stdint.h>

/* Definitions of all kinds share one id space. Id 0 is "none". */
enum { UT_MAX_DEFINITIONS = 1 << 24, UT_DEFINITION_REFS = 3 };

enum ut_kind {
    UT_KIND_STRING = 1, /* bytes: text */
    UT_KIND_REGION,     /* bytes: name [NUL file]; numbers: line, UT_REGION_CLASS */
    UT_KIND_COUNTER,    /* bytes: name [NUL unit] */
    UT_KIND_GROUP,      /* bytes: ut_rank_run[] of world ranks; none for "myself" */
    UT_KIND_COMM,       /* refs: enum ut_comm_ref; numbers: tag, repetition; value: name */
    UT_KIND_WARNING,    /* bytes: text; numbers: enum ut_loudness; value: set once printed */
    UT_KIND_METADATA,   /* bytes: key; value: the value */
    UT_KIND_ARGUMENT,   /* refs: a string; numbers: its place on the command line */
    UT_KIND_OBJECT,     /* bytes: ut_object, then the path */
    UT_KIND_PATH,       /* made by unification; refs: parent path, region */
    UT_KIND_CLOCK,      /* made by unification; bytes: host NUL domain; value: two readings */
    UT_KINDS
};

/* Two definitions are the same if all of this and their bytes agree. The value is apart: it can
 * be replaced later. Refs name earlier definitions. */
struct ut_definition_key {
    uint32_t kind;
    uint32_t refs[UT_DEFINITION_REFS];
    uint32_t numbers[2];
};

enum ut_comm_ref { UT_COMM_PARENT, UT_COMM_GROUP, UT_COMM_OTHER_GROUP };
enum ut_loudness { UT_WARNING_NOTED, UT_WARNING_PRINTED };

/* Ranks first, first + stride, ...: regular groups stay small however large the job. */
struct ut_rank_run {
    int32_t first, stride, count;
};

/* A loaded executable or library. */
struct ut_object {
    uint64_t load_bias, start, end;
    uint32_t build_id_size;
    uint8_t build_id[36];
};

enum ut_paradigm {
    UT_PARADIGM_ROOT,
    UT_PARADIGM_USER,
    UT_PARADIGM_MPI,
    UT_PARADIGM_PTHREAD,
    UT_PARADIGMS
};

/* A main thread's call tree starts at the program's name; all others start at this one. */
#define UT_THREAD_ROOT_NAME "(threads)"

/* The lists use OTF2's names, so that the archive writer can derive its tables from them. */
/* clang-format off */
#define UT_ROLE_LIST(X) \
    X(FUNCTION) X(WRAPPER) X(ARTIFICIAL) X(POINT2POINT) X(BARRIER) X(COLL_ONE2ALL) \
    X(COLL_ALL2ONE) X(COLL_ALL2ALL) X(COLL_OTHER) X(RMA) X(ATOMIC) X(FILE_IO) \
    X(FILE_IO_METADATA) X(ALLOCATE) X(DEALLOCATE) X(THREAD_CREATE) X(THREAD_WAIT)
#define UT_OPERATION_LIST(X) \
    X(BARRIER) X(BCAST) X(GATHER) X(GATHERV) X(SCATTER) X(SCATTERV) X(ALLGATHER) X(ALLGATHERV) \
    X(ALLTOALL) X(ALLTOALLV) X(ALLTOALLW) X(ALLREDUCE) X(REDUCE) X(REDUCE_SCATTER) X(SCAN) \
    X(EXSCAN) X(REDUCE_SCATTER_BLOCK) X(CREATE_HANDLE) X(DESTROY_HANDLE)
#define UT_ROLE_ENUMERATOR(name) UT_ROLE_##name,
#define UT_OPERATION_ENUMERATOR(name) UT_OP_##name,

enum ut_role { UT_ROLE_LIST(UT_ROLE_ENUMERATOR) UT_ROLES };
enum ut_operation { UT_OPERATION_LIST(UT_OPERATION_ENUMERATOR) UT_OPERATIONS };
/* clang-format on */

#define UT_REGION_CLASS(paradigm, role) ((uint32_t)(paradigm) << 8 | (role))
#define UT_CLASS_PARADIGM(region_class) ((region_class) >> 8)
#define UT_CLASS_ROLE(region_class) ((region_class)&0xff)

/* Roots of collectives that are not a rank. */
#define UT_ROOT_NONE UINT32_MAX
#define UT_ROOT_SELF (UINT32_MAX - 1)
#define UT_ROOT_THIS_GROUP (UINT32_MAX - 2)

/* The sequence number of a thread whose creation was not recorded. */
#define UT_UNSEEN_THREAD UINT64_MAX

/* An event has a type, a definition id, the ticks since the thread's previous event, and some
 * 64-bit payload words. format.h says how it is stored.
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
    X(LOCK_RELEASE, 1, 0)  /* lock|order */

#define UT_EVENT_ENUMERATOR(type, words, kind) UT_EVENT_##type,
enum ut_event_type { UT_EVENT_LIST(UT_EVENT_ENUMERATOR) UT_EVENT_TYPES };

enum { UT_MAX_PAYLOAD = 4 };

#define UT_PAIR(high, low) ((uint64_t)(uint32_t)(high) << 32 | (uint32_t)(low))
#define UT_HIGH(pair) ((uint32_t)((pair) >> 32))
#define UT_LOW(pair) ((uint32_t)(pair))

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
};

enum ut_mode { UT_MODE_TRACE, UT_MODE_PROFILE, UT_MODE_OFF };

#endif
