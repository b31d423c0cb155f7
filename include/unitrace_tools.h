/* More of libunitrace, for adapters and other tools that are built on it. All that unitrace.h says
 * holds here too, except that this header has no form for UNITRACE_DISABLE. */
#ifndef UNITRACE_TOOLS_H
#define UNITRACE_TOOLS_H

#include "unitrace.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Change how results show a region or a counter, for all that it has recorded and will record. A
 * group is any text. NULL leaves one as it is. Filters and handles go by the first name. */
UNITRACE_API_ void unitrace_region_label(unitrace_region region, const char *name,
                                         const char *group);
UNITRACE_API_ void unitrace_counter_label(unitrace_counter counter, const char *name);

/* Counts a visit below the current path without timing or tracing it. It shows as throttled. */
UNITRACE_API_ void unitrace_region_count(unitrace_region region);

/* A second handle of the region, for unitrace_enter and unitrace_leave only. Visits that it begins
 * are counted but not timed or traced, unless they turn out to take much more than `tiny_ns`. */
UNITRACE_API_ unitrace_region unitrace_region_throttled(unitrace_region region, uint64_t tiny_ns);

/* The texts are never NULL, and stay valid. */
typedef struct unitrace_place {
    const char *name, *file;
    int line;
} unitrace_place;

/* Gives 1 for any region of a path. For an instrumented function it reads the symbols, which is
 * slow the first time and must not happen in a signal handler. */
UNITRACE_API_ int unitrace_region_describe(unitrace_region region, unitrace_place *place);

/* The last region of a path, or 0. Only a manual region may be entered and left. */
UNITRACE_API_ unitrace_region unitrace_path_region(unitrace_path path);

/* These two take the calling thread's own paths. The first gives a child, which is made if need be
 * and is shown once it has a visit; or 0, as for a region that the filter leaves out. The second
 * adds to a path what was measured elsewhere, or takes from it down to 0. Neither changes the
 * trace. */
UNITRACE_API_ unitrace_path unitrace_path_child(unitrace_path path, unitrace_region region);
UNITRACE_API_ void unitrace_path_add(unitrace_path path, int64_t visits, int64_t nanoseconds);

/* Sets the calling thread's profile to zero; open regions start anew. The trace is not changed. */
UNITRACE_API_ void unitrace_reset(void);

/* The calling thread's number in the results, from 0 for the main one; -1 if it is not recorded. */
UNITRACE_API_ int unitrace_thread_current(void);

/* A task is a thread of the results that no real one stands for. Gives its number, or -1. */
UNITRACE_API_ int unitrace_task_create(void);

/* All that the calling thread records goes to the task from now on, or with -1 to itself again.
 * Gives 0 and changes nothing if there is no such task, or another thread is on it. */
UNITRACE_API_ int unitrace_task_switch(int task);

/* A reading that counts for another thread or task. In the trace it is the caller's. */
UNITRACE_API_ void unitrace_counter_record_for(int thread, unitrace_counter counter, double value);

/* Of the readings that the calling thread has recorded for itself. All 0 if there are none. */
typedef struct unitrace_readings {
    uint64_t count;
    double sum, sum_of_squares, min, max;
} unitrace_readings;

UNITRACE_API_ void unitrace_counter_readings(unitrace_counter counter, unitrace_readings *readings);

/* An interval or a phase that has ended already; the times are unitrace_now_ns(). Unless `detail`
 * is 0, that region fills the interval, as its child. Add them roughly in the order of their ends:
 * an interval that finds no time line that is free from its beginning on is in the profile only,
 * and a phase begins no earlier than the last one ended. */
UNITRACE_API_ uint64_t unitrace_now_ns(void);
UNITRACE_API_ void unitrace_interval_add(unitrace_region region, unitrace_region detail,
                                         uint64_t begin_ns, uint64_t end_ns);
UNITRACE_API_ void unitrace_phase_add(unitrace_region region, uint64_t begin_ns, uint64_t end_ns);

/* Like unitrace_message_send or _receive, for a message that an MPI call of this thread may carry,
 * just before or after. If one does, only MPI's message counts. For that, call the first function
 * before the program sends or receives anything. */
UNITRACE_API_ void unitrace_announcements_expect(void);
UNITRACE_API_ void unitrace_message_announce(int is_sent, int peer, int tag, uint64_t bytes);

/* What the whole process has used so far. A size that is not known is 0. */
typedef struct unitrace_usage {
    uint64_t now_ns, cpu_ns;
    uint64_t resident_bytes, peak_resident_bytes, virtual_bytes, peak_virtual_bytes;
    uint64_t node_free_bytes;
    uint32_t event_count; /* the PAPI events that count */
    struct unitrace_event_usage {
        const char *name;
        uint64_t count;
    } events[UNITRACE_MAX_EVENTS];
} unitrace_usage;

/* It works also while nothing is recorded, but then without events. It needs 20 KiB of stack. */
UNITRACE_API_ void unitrace_usage_read(unitrace_usage *usage);

/* Has the monitor's thread call `listener` one period from now and then on that beat, until the
 * results are written. There is one listener; NULL ends its calls, and waits for one in progress.
 * It must not call this function or record anything. Gives 0 if the thread cannot start. */
typedef void unitrace_listener(const unitrace_usage *usage, void *context);
UNITRACE_API_ int unitrace_monitor_listen(uint64_t period_ns, unitrace_listener *listener,
                                          void *context);

/* MPI_COMM_WORLD of whichever MPI the program has, for a tool that is built without mpi.h. The rank
 * and the size are set only while MPI is running. */
typedef enum unitrace_mpi_state {
    UNITRACE_MPI_NOT_STARTED,
    UNITRACE_MPI_RUNNING,
    UNITRACE_MPI_FINALIZED
} unitrace_mpi_state;

UNITRACE_API_ unitrace_mpi_state unitrace_mpi_world(int *rank, int *ranks);

/* MPI_Reduce to rank 0 of that world, which is not recorded. A sum is of doubles, and the other two
 * are of pairs of a double and an int. Gives 0 if it fails. */
typedef enum unitrace_reduction {
    UNITRACE_REDUCE_SUM,
    UNITRACE_REDUCE_MINLOC,
    UNITRACE_REDUCE_MAXLOC
} unitrace_reduction;

UNITRACE_API_ int unitrace_mpi_reduce(const void *own, void *result, int count,
                                      unitrace_reduction reduction);

/* A warning like the library's own: printed once for the job, and kept in the report unless
 * that is written already. */
UNITRACE_API_ void unitrace_warn(const char *text);

/* For the last destructor of a library, whose addresses another may get. It is needed only if
 * unitrace was itself loaded by dlopen, and linking with -lunitrace adds the call. */
UNITRACE_API_ void unitrace_unloading(void);

/* A tool may define this function, to give the default of a setting such as "UNITRACE_MODE", or
 * NULL. It is called before any constructor of the tool, so it may do little but read the
 * environment. For a setting that it has no default for, it should ask the next definition. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
const char *
unitrace_default_setting(const char *variable);

#ifdef __cplusplus
}
#endif

#endif
