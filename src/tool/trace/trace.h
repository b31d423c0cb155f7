/* The definitions of any OTF2 archive, numbered without gaps and with ranks as the job has them. */
#ifndef UT_TRACE_H
#define UT_TRACE_H

#include "base/amounts.h"
#include "base/must.h"
#include "profile/reader.h"

#include <limits.h>

#define UT_NONE UINT32_MAX

/* Times are cut off after some years, so that their sums do not wrap. */
#define UT_LONGEST_NS (UINT64_C(1) << 58)

/* What a region means to the analysis. */
enum ut_trace_role {
    UT_TRACE_PLAIN,
    UT_TRACE_SAMPLED, /* a frame that a sample has found, and not a call that was seen */
    UT_TRACE_SIGNAL,  /* of a condition variable */
    UT_TRACE_BROADCAST,
    UT_TRACE_LOCK,    /* a call that takes or releases one; from here on, all may block */
    UT_TRACE_BARRIER, /* of threads */
    UT_TRACE_JOIN,
    UT_TRACE_CONDITION,
    UT_TRACE_TIMED_CONDITION,
    UT_TRACE_MPI,  /* from here on, all are MPI's */
    UT_TRACE_POLL, /* one visit may stand for a series of throttled polls */
    UT_TRACE_BLOCKING_PROBE,
    UT_TRACE_INIT,
    UT_TRACE_FINALIZE,
};

/* OTF2 has one record for all the calls that begin and end the epochs of a window. */
enum ut_epoch_call { UT_NO_EPOCH_CALL, UT_WIN_POST, UT_WIN_START, UT_WIN_COMPLETE, UT_WIN_WAIT };

struct ut_trace_region {
    const char *name, *file;
    uint32_t line, region_class;
    enum ut_trace_role role;
    enum ut_epoch_call epoch_call;
};

struct ut_trace_source {
    const char *file;
    uint32_t line;
};

/* Why a thread does not run. */
enum ut_off_core { UT_NO_CORE, UT_ASLEEP, UT_OFF_CORE_KINDS };

/* Each of the archive's metrics is here twice: as a counter, and next as a thread's total. */
struct ut_trace_metric {
    const char *name, *unit;
    double scale;
    bool accumulates;   /* the archive says that its values add up from the start */
    bool has_fractions; /* its values need not be whole numbers */
    bool is_total;      /* a thread reads it at its enters and leaves, so call paths can have it */
};

/* The metrics that one record has the values of. */
struct ut_trace_metric_class {
    const uint32_t *members; /* each as a counter; UT_NONE for one that is not defined */
    uint32_t size;
    bool is_synchronous; /* it is about the thread that records it, at an enter or a leave */
};

struct ut_trace_location {
    uint64_t ref;
    uint32_t rank, process, thread;
    uint32_t owner; /* its process among all: the ranks come first, and then their descendants */
    uint32_t kind;  /* enum ut_location_kind */
    const char *name;
    int64_t exit_status; /* of a main thread that has been read to its end; 0 if unknown */
};

/* A process that another has started. */
struct ut_trace_descendant {
    uint32_t rank, number, parent; /* as in a profile */
    const char *host;
};

struct ut_trace_group {
    uint32_t *ranks; /* UT_NONE for one that the archive lacks */
    uint32_t size;
    bool is_self;
    bool is_global; /* records name its members by their rank in the world */
};

/* A window counts as a communicator of its own. */
struct ut_trace_comm {
    const struct ut_trace_group *group;
    const struct ut_trace_group *other; /* of an inter-communicator; else NULL */
};

enum ut_trace_fault {
    UT_FAULT_UNDEFINED,
    UT_FAULT_CROSSED,
    UT_FAULT_STRAY,
    UT_FAULT_UNCLOSED,
    UT_FAULT_DAMAGED,
    UT_FAULT_SAMPLES,
    UT_FAULT_FALLING,
    UT_FAULT_UNRECEIVED,
    UT_FAULT_UNSENT,
    UT_FAULT_COLLECTIVE,
    UT_FAULT_EARLY,
    UT_FAULT_SKEWED,
    UT_FAULTS
};

enum ut_trace_space {
    UT_SPACE_STRING = 1,
    UT_SPACE_REGION,
    UT_SPACE_CONTEXT, /* gives a region */
    UT_SPACE_SOURCE,
    UT_SPACE_MEMBER,
    UT_SPACE_CLASS,
    UT_SPACE_COMM,
    UT_SPACE_WINDOW, /* gives a communicator */
    UT_SPACE_GROUP,
    UT_SPACE_PROCESS,
    UT_SPACE_NODE,
    UT_SPACE_FILE,   /* gives the ref of its name */
    UT_SPACE_HANDLE, /* gives the ref of its file */
    UT_SPACES
};

/* Texts are valid UTF-8. */
struct ut_trace {
    char anchor[PATH_MAX];
    uint64_t ticks_per_second, first_ticks, length_ticks, start_real_ns;
    double ns_per_tick;
    bool lacks_messages, lacks_locks; /* by its own account */
    bool ends_early; /* by its own account, or as a location that was read has shown */
    bool uses_mpi, is_ours;
    uint64_t clock_error_ns; /* of each host; 0 if the archive states none */
    struct UT_VECTOR(struct ut_trace_region) regions; /* equal ones are one */
    struct UT_VECTOR(struct ut_trace_source) sources;
    struct UT_VECTOR(struct ut_trace_metric) metrics;
    struct UT_VECTOR(struct ut_trace_location) locations; /* by rank, process and thread */
    struct ut_strings hosts;                              /* by rank */
    struct UT_VECTOR(struct ut_trace_descendant) descendants;
    struct UT_VECTOR(struct ut_trace_comm) comms;
    uint64_t faults[UT_FAULTS];

    /* For reading events. */
    struct OTF2_Reader_struct *reader;                  /* a view may have none yet */
    uint32_t selected;                                  /* locations, in a view's reader */
    bool has_plain_files;                               /* one for each location, unlike SION's */
    bool prefers_otf2_reader;                           /* for its events */
    uint64_t event_chunk_bytes, definition_chunk_bytes; /* 0 if OTF2 does not allow them */
    struct ut_map by_ref;                               /* see ut_trace_find */
    struct ut_ids by_small_ref[UT_SPACES];              /* a quicker way to the same */
    struct ut_map checksums; /* a hash of a file's suffix -> its checksum; see files.h */
    struct UT_VECTOR(struct ut_trace_metric_class) classes;
    struct ut_map sides; /* inter-communicator + 1|rank -> its remote group */
    struct ut_trace_group world;
    uint32_t source_attribute, stack_attribute, barrier_parameter;
    uint32_t off_core_metrics[UT_OFF_CORE_KINDS]; /* or UT_NONE */
    uint32_t flush_region; /* Score-P's, for writing its buffer out; or UT_NONE */
    struct UT_VECTOR(void *) owned;
};

/* Returns NULL, or why the archive cannot be read. Close it in either case. */
const char *ut_trace_open(struct ut_trace *trace, const char *anchor);
void ut_trace_close(struct ut_trace *trace);

/* A view through which one thread reads the events of some locations. It shares the definitions,
 * and has a reader and faults of its own. */
void ut_trace_view_open(struct ut_trace *view, const struct ut_trace *trace, uint32_t first,
                        uint32_t count);

/* Makes the view's reader ready for a location's files. False if that fails. */
bool ut_trace_view_select(struct ut_trace *view, uint64_t location_ref);
void ut_trace_view_close(struct ut_trace *view);

uint32_t ut_trace_find_in_map(const struct ut_trace *trace, enum ut_trace_space space,
                              uint32_t ref);

/* What the archive calls `ref`, or UT_NONE. */
UT_INLINE uint32_t ut_trace_find(const struct ut_trace *trace, enum ut_trace_space space,
                                 uint32_t ref)
{
    const struct ut_ids *quick = &trace->by_small_ref[space];

    return UT_LIKELY(ref < quick->count) ? quick->items[ref]
                                         : ut_trace_find_in_map(trace, space, ref);
}

/* A terminated, valid copy that lasts as long as the trace. */
const char *ut_trace_keep_text(struct ut_trace *trace, const char *text);

/* "" if it is not defined. */
const char *ut_trace_string(const struct ut_trace *trace, uint32_t ref);

/* "" if it is not defined. */
static inline const char *ut_trace_file_name(const struct ut_trace *trace, uint32_t handle)
{
    return ut_trace_string(
        trace, ut_trace_find(trace, UT_SPACE_FILE, ut_trace_find(trace, UT_SPACE_HANDLE, handle)));
}

/* Appends a terminated sentence for each kind of fault that was met. */
void ut_trace_put_faults(const uint64_t faults[UT_FAULTS], struct ut_bytes *texts);

static inline uint64_t ut_trace_ns(const struct ut_trace *trace, uint64_t ticks)
{
    return trace->ticks_per_second == 1000000000
               ? UT_MIN(ticks, UT_LONGEST_NS)
               : (uint64_t)UT_MIN((double)ticks * trace->ns_per_tick, (double)UT_LONGEST_NS);
}

static inline uint32_t ut_trace_rank_count(const struct ut_trace *trace)
{
    return (uint32_t)trace->hosts.count;
}

static inline uint32_t ut_trace_process_count(const struct ut_trace *trace)
{
    return (uint32_t)(trace->hosts.count + trace->descendants.count);
}

static inline bool ut_trace_is_parallel(const struct ut_trace *trace, uint32_t region)
{
    return UT_CLASS_ROLE(trace->regions.items[region].region_class) == UT_ROLE_PARALLEL;
}

#endif
