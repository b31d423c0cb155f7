/* Counting through a copy of PAPI that is ours alone. */
#ifndef UT_PAPI_H
#define UT_PAPI_H

#include "model/quantity.h"
#include "model/records.h"

#include <stdbool.h>
#include <stddef.h>

enum { UT_EVENT_NAME_SIZE = 256, UT_EVENT_UNIT_SIZE = 64 };

struct ut_papi_event {
    char name[UT_EVENT_NAME_SIZE]; /* as it is shown */
    char description[UT_EVENT_NAME_SIZE];
    char unit[UT_EVENT_UNIT_SIZE];
    int code, component;
    enum ut_event_scope scope;
    enum ut_value_type type;
    bool is_level;      /* a reading of the moment, and not a running sum */
    bool needs_counter; /* one of the processor's few */
};

struct ut_kernel_group {
    size_t count;
    int fds[UT_MAX_EVENTS];
};

/* Events of one thread, or else of the host and the process. PAPI wants a set for each component.
 */
struct ut_papi_counters {
    const struct ut_papi_event *events;
    size_t count, set_count;
    struct {
        int handle, component;
    } sets[UT_MAX_EVENTS];
    struct ut_kernel_group kernel; /* see kernel.h */
    bool others_may_read;
};

/* Functions that return a text give NULL, or why they failed. */

/* Comes first. It starts only the components that the list of names needs; all if that is NULL. */
const char *ut_papi_load(const char *event_names);
const char *ut_papi_find(struct ut_papi_event *event, const char *name);

/* Calls `visit` with the name of each preset, and of each native event. */
void ut_papi_list(void (*visit)(const char *name, void *context), void *context);

/* Starts counting on the calling thread. Being readable by other threads may make reads slower. */
const char *ut_papi_start(struct ut_papi_counters *counters, const struct ut_papi_event *events,
                          size_t count, bool for_others);
bool ut_papi_read(const struct ut_papi_counters *counters, uint64_t values[UT_MAX_EVENTS]);

static inline bool ut_papi_is_counting(const struct ut_papi_counters *counters)
{
    return counters->set_count > 0 || counters->kernel.count > 0;
}

/* For a thread's events, on that thread. Any thread may read and stop those of a host or process.
 */
void ut_papi_stop(struct ut_papi_counters *counters);

/* Frees what PAPI keeps for the calling thread. */
void ut_papi_end_thread(void);

/* Whether these events count together, tried out on the calling thread. */
const char *ut_papi_try(const struct ut_papi_event *events, size_t count);

#endif
