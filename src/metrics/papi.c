#include "metrics/papi.h"

#include "base/compiler.h"
#include "base/lock.h"
#include "base/syscalls.h"
#include "metrics/kernel.h"
#include "metrics/library.h"

#include <errno.h>

static struct ut_lock setting_up;

/* PAPI would destroy their sets along with its record of the thread. */
static UT_THREAD_LOCAL bool has_started_shared_events;

static bool are_shared(const struct ut_papi_counters *counters)
{
    return counters->count > 0 && counters->events[0].scope != UT_PER_THREAD;
}

const char *ut_papi_explain(int result)
{
    switch (result) {
    case PAPI_OK:
        return NULL;
    case PAPI_ENOEVNT:
    case PAPI_ENOSUPP:
        return "this machine cannot count it";
    case PAPI_ECNFLCT:
    case PAPI_ECOUNT:
        return "it does not fit on the processor's counters";
    case PAPI_EPERM:
        return "that is not permitted; see /proc/sys/kernel/perf_event_paranoid";
    default:
        return ut_papi.strerror(result) ? ut_papi.strerror(result) : "PAPI has failed";
    }
}

/* With the rdpmc instruction, another thread would read its own core's counters. PAPI does not use
 * it for a set that is attached, if only to the thread itself. */
static bool let_others_read(int set, int component, bool wanted)
{
    const PAPI_component_info_t *info = ut_papi.get_component_info(component);

    return (info && !info->fast_counter_read) ||
           (wanted && ut_papi.attach(set, (unsigned long)ut_sys_gettid()) == PAPI_OK);
}

static int add(struct ut_papi_counters *counters, const struct ut_papi_event *event,
               bool for_others)
{
    size_t place = 0;

    if (event->component == UT_KERNEL_COMPONENT) {
        int error = ut_kernel_add(&counters->kernel, event);

        return error == 0                          ? PAPI_OK
               : error == EACCES || error == EPERM ? PAPI_EPERM
               : error == EMFILE                   ? PAPI_ESYS
                                                   : PAPI_ENOEVNT;
    }
    while (place < counters->set_count && counters->sets[place].component != event->component)
        place++;

    int *set = &counters->sets[place].handle;
    int result = PAPI_OK;

    if (place == counters->set_count) {
        *set = PAPI_NULL;
        if ((result = ut_papi.create_eventset(set)) != PAPI_OK)
            return result;
        counters->sets[counters->set_count++].component = event->component;
        result = ut_papi.assign_eventset_component(*set, event->component);
        counters->others_may_read &= let_others_read(*set, event->component, for_others);
    }
    return result == PAPI_OK ? ut_papi.add_event(*set, event->code) : result;
}

const char *ut_papi_start(struct ut_papi_counters *counters, const struct ut_papi_event *events,
                          size_t count, bool for_others)
{
    int result = PAPI_OK;

    *counters = (struct ut_papi_counters){ events, count, .others_may_read = true };
    ut_papi.enter_thread();
    has_started_shared_events |= are_shared(counters);
    ut_lock_take(&setting_up);
    for (size_t i = 0; result == PAPI_OK && i < count; i++)
        result = add(counters, &events[i], for_others);
    for (size_t i = 0; result == PAPI_OK && i < counters->set_count; i++)
        result = ut_papi.start(counters->sets[i].handle);
    ut_lock_drop(&setting_up);
    if (result != PAPI_OK)
        ut_papi_stop(counters);
    return ut_papi_explain(result);
}

static void distribute(const struct ut_papi_counters *counters, int component, const long long *raw,
                       uint64_t values[UT_MAX_EVENTS])
{
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->events[i].component == component)
            values[i] = (uint64_t)*raw++;
    }
}

bool ut_papi_read(const struct ut_papi_counters *counters, uint64_t values[UT_MAX_EVENTS])
{
    long long raw[UT_MAX_EVENTS];

    if (are_shared(counters))
        ut_papi.enter_thread();
    for (size_t set = 0; set < counters->set_count; set++) {
        if (ut_papi.read(counters->sets[set].handle, raw) != PAPI_OK)
            return false;
        distribute(counters, counters->sets[set].component, raw, values);
    }
    if (counters->kernel.count == 0)
        return counters->set_count > 0;
    if (!ut_kernel_read(&counters->kernel, raw))
        return false;
    distribute(counters, UT_KERNEL_COMPONENT, raw, values);
    return true;
}

void ut_papi_stop(struct ut_papi_counters *counters)
{
    long long unused[UT_MAX_EVENTS];

    ut_kernel_stop(&counters->kernel);
    ut_lock_take(&setting_up);
    for (; counters->set_count > 0; counters->set_count--) {
        int *set = &counters->sets[counters->set_count - 1].handle;

        ut_papi.stop(*set, unused);
        ut_papi.cleanup_eventset(*set);
        ut_papi.destroy_eventset(set);
    }
    ut_lock_drop(&setting_up);
}

void ut_papi_end_thread(void)
{
    ut_lock_take(&setting_up);
    if (ut_sys_gettid() != ut_sys_getpid() && !has_started_shared_events)
        ut_papi.unregister_thread();
    ut_lock_drop(&setting_up);
}

const char *ut_papi_try(const struct ut_papi_event *events, size_t count)
{
    struct ut_papi_counters counters;
    uint64_t values[UT_MAX_EVENTS];
    const char *problem = ut_papi_start(&counters, events, count, false);

    if (problem)
        return problem;
    /* Counters that others hold show only now. */
    problem = ut_papi_read(&counters, values) ? NULL : "its counter cannot be read";
    ut_papi_stop(&counters);
    return problem;
}
