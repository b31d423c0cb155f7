/* libunitrace: mark regions of your own, next to the MPI and pthread calls that it records.
 *
 * Nothing needs to be initialised. Every function may be called from any thread, before main and
 * after it, and none changes errno. With UNITRACE_DISABLE defined, all of this compiles to
 * nothing and needs no library. */
#ifndef UNITRACE_H
#define UNITRACE_H

#include <stdint.h>

/* Handles are valid in all threads of the process that defined them. */
typedef uint32_t unitrace_region;
typedef uint32_t unitrace_counter;
typedef uint32_t unitrace_metric;
typedef uint32_t unitrace_path;     /* 0 is none */
typedef uint64_t unitrace_interval; /* 0 is none */

#define UNITRACE_MAX_EVENTS 16

/* What one thread has recorded so far. Open visits count, and recursion counts its time once. */
typedef struct unitrace_totals {
    uint64_t visits, child_visits;
    uint64_t inclusive_ns, exclusive_ns;
    uint32_t event_count; /* the PAPI events that count on this thread */
    struct unitrace_event_totals {
        const char *name;
        uint64_t inclusive, exclusive;
    } events[UNITRACE_MAX_EVENTS];
} unitrace_totals;

#ifndef UNITRACE_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define UNITRACE_API_ __attribute__((visibility("default"), nothrow))
#else
#define UNITRACE_API_
#endif

/* The same name, file and line give the same handle. `file` may be NULL. Texts are copied. */
UNITRACE_API_ unitrace_region unitrace_region_define(const char *name, const char *file, int line);

/* Regions nest within a thread. Leaving an outer one also closes those inside it, and leaving one
 * that is not open does nothing; either gives one warning. */
UNITRACE_API_ void unitrace_enter(unitrace_region region);
UNITRACE_API_ void unitrace_leave(unitrace_region region);

/* The same by name. The text is copied, so the buffer may be reused. */
UNITRACE_API_ void unitrace_begin(const char *name);
UNITRACE_API_ void unitrace_end(const char *name);

/* A series of readings. `unit` may be NULL. */
UNITRACE_API_ unitrace_counter unitrace_counter_define(const char *name, const char *unit);
UNITRACE_API_ void unitrace_counter_record(unitrace_counter counter, double value);

/* Intervals need not nest, and any thread may end one. They form a tree of their own. */
UNITRACE_API_ unitrace_interval unitrace_interval_begin(unitrace_region region);
UNITRACE_API_ void unitrace_interval_end(unitrace_interval interval);

/* Ends this process's phase and, unless `region` is 0, begins the next at the same instant. */
UNITRACE_API_ void unitrace_phase_switch(unitrace_region region);

/* The calling thread's call path. One path of one thread always has the same handle. */
UNITRACE_API_ unitrace_path unitrace_path_current(void);

/* 0 for a thread's root. */
UNITRACE_API_ unitrace_path unitrace_path_parent(unitrace_path path);

/* Of its last region, or NULL. An instrumented function is still called "object+offset" here. */
UNITRACE_API_ const char *unitrace_path_name(unitrace_path path);

/* A column of the profile, to which the program adds on the current path or on any other. The same
 * name gives the same handle. `unit` may be NULL. */
UNITRACE_API_ unitrace_metric unitrace_metric_define(const char *name, const char *unit);
UNITRACE_API_ void unitrace_metric_add(unitrace_metric metric, double value);
UNITRACE_API_ void unitrace_metric_add_to(unitrace_path path, unitrace_metric metric, double value);

/* A message that goes by other means than MPI: call these just before sending and just after
 * receiving it. `peer` is a rank in MPI_COMM_WORLD; a program without MPI is rank 0. */
UNITRACE_API_ void unitrace_message_send(int peer, int tag, uint64_t bytes);
UNITRACE_API_ void unitrace_message_receive(int peer, int tag, uint64_t bytes);

/* The calling thread's totals for a region over all its paths, or for one of its own paths. They
 * give 1; or 0 and zeroed totals if nothing is being recorded or the path is another thread's. */
UNITRACE_API_ int unitrace_region_totals(unitrace_region region, unitrace_totals *totals);
UNITRACE_API_ int unitrace_path_totals(unitrace_path path, unitrace_totals *totals);

/* Writes this process's profile so far to snapshots/LABEL.RANK in the run's directory, and gives 1
 * if it has. It is not collective, resets nothing, and must not be called in a signal handler. */
UNITRACE_API_ int unitrace_snapshot(const char *label);

/* Stop and restart recording in all threads of this process. Pauses do not nest. */
UNITRACE_API_ void unitrace_pause(void);
UNITRACE_API_ void unitrace_resume(void);

/* Stores a fact about this process with the results. The last value of a key holds. */
UNITRACE_API_ void unitrace_metadata(const char *key, const char *value);

/* The release of the library that is running, such as "1.2.3". */
UNITRACE_API_ const char *unitrace_version(void);

#ifdef __cplusplus
}
#endif

/* Names that end in an underscore serve the two macros at the end of this part. */
#ifdef __GNUC__

/* Only a literal name is sure to be the same each time, so only its handle is kept. */
static inline __attribute__((always_inline, no_instrument_function)) unitrace_region
unitrace_scope_enter_(unitrace_region *kept, int literal, const char *name, const char *file,
                      int line)
{
    unitrace_region region = literal ? __atomic_load_n(kept, __ATOMIC_ACQUIRE) : 0;

    if (region == 0) {
        region = unitrace_region_define(name, file, line);
        if (literal && region != 0)
            __atomic_store_n(kept, region, __ATOMIC_RELEASE);
    }
    unitrace_enter(region);
    return region;
}

static inline __attribute__((always_inline, no_instrument_function)) void
unitrace_scope_leave_(const unitrace_region *region)
{
    unitrace_leave(*region);
}

#define UNITRACE_SCOPE_AS_(name, literal, number)                                                  \
    static unitrace_region unitrace_kept_##number;                                                 \
    const unitrace_region unitrace_scope_##number                                                  \
        __attribute__((cleanup(unitrace_scope_leave_), unused)) =                                  \
            unitrace_scope_enter_(&unitrace_kept_##number, literal, name, __FILE__, __LINE__)
#define UNITRACE_SCOPE_NUMBERED_(name, literal, number) UNITRACE_SCOPE_AS_(name, literal, number)

/* A region from here to the end of the block, however the block is left. */
#define UNITRACE_SCOPE(name) UNITRACE_SCOPE_NUMBERED_(name, __builtin_constant_p(name), __COUNTER__)

/* The same, named after the enclosing function. */
#define UNITRACE_FUNCTION() UNITRACE_SCOPE_NUMBERED_(__func__, 1, __COUNTER__)

#endif /* __GNUC__ */

#else /* UNITRACE_DISABLE */

/* Arguments count as used, but are not evaluated. */
#define UNITRACE_IGNORE_(argument) ((void)sizeof(__typeof__(argument) *))

#ifdef __GNUC__
__attribute__((always_inline, no_instrument_function))
#endif
static inline uint32_t
unitrace_no_handle_(void)
{
    return 0;
}

#ifdef __GNUC__
__attribute__((always_inline, no_instrument_function))
#endif
static inline int
unitrace_no_totals_(unitrace_totals *totals)
{
    static unitrace_totals none;

    if (totals)
        *totals = none;
    return 0;
}

#define unitrace_region_define(name, file, line)                                                   \
    (UNITRACE_IGNORE_(name), UNITRACE_IGNORE_(file), UNITRACE_IGNORE_(line), unitrace_no_handle_())
#define unitrace_enter(region) UNITRACE_IGNORE_(region)
#define unitrace_leave(region) UNITRACE_IGNORE_(region)
#define unitrace_begin(name) UNITRACE_IGNORE_(name)
#define unitrace_end(name) UNITRACE_IGNORE_(name)
#define unitrace_counter_define(name, unit)                                                        \
    (UNITRACE_IGNORE_(name), UNITRACE_IGNORE_(unit), unitrace_no_handle_())
#define unitrace_counter_record(counter, value) (UNITRACE_IGNORE_(counter), UNITRACE_IGNORE_(value))
#define unitrace_interval_begin(region) (UNITRACE_IGNORE_(region), unitrace_no_handle_())
#define unitrace_interval_end(interval) UNITRACE_IGNORE_(interval)
#define unitrace_phase_switch(region) UNITRACE_IGNORE_(region)
#define unitrace_path_current() unitrace_no_handle_()
#define unitrace_path_parent(path) (UNITRACE_IGNORE_(path), unitrace_no_handle_())
#define unitrace_path_name(path) (UNITRACE_IGNORE_(path), "")
#define unitrace_metric_define(name, unit) unitrace_counter_define(name, unit)
#define unitrace_metric_add(metric, value) (UNITRACE_IGNORE_(metric), UNITRACE_IGNORE_(value))
#define unitrace_metric_add_to(path, metric, value)                                                \
    (UNITRACE_IGNORE_(path), unitrace_metric_add(metric, value))
#define unitrace_message_send(peer, tag, bytes)                                                    \
    (UNITRACE_IGNORE_(peer), UNITRACE_IGNORE_(tag), UNITRACE_IGNORE_(bytes))
#define unitrace_message_receive(peer, tag, bytes) unitrace_message_send(peer, tag, bytes)
#define unitrace_region_totals(region, totals)                                                     \
    (UNITRACE_IGNORE_(region), unitrace_no_totals_(totals))
#define unitrace_path_totals(path, totals) (UNITRACE_IGNORE_(path), unitrace_no_totals_(totals))
#define unitrace_snapshot(label) (UNITRACE_IGNORE_(label), unitrace_no_totals_(0))
#define unitrace_pause() ((void)0)
#define unitrace_resume() ((void)0)
#define unitrace_metadata(key, value) (UNITRACE_IGNORE_(key), UNITRACE_IGNORE_(value))
#define unitrace_version() "disabled"
#define UNITRACE_SCOPE(name) UNITRACE_IGNORE_(name)
#define UNITRACE_FUNCTION() ((void)0)

#endif /* UNITRACE_DISABLE */

#endif
