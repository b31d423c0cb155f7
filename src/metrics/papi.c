#include "metrics/papi.h"

#include "base/compiler.h"
#include "base/descriptors.h"
#include "base/lock.h"
#include "base/text.h"
#include "metrics/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(library_init) X(thread_init) X(unregister_thread) X(strerror) X(event_name_to_code) \
    X(get_event_info) X(enum_cmp_event) X(get_component_info) X(create_eventset) \
    X(assign_eventset_component) X(attach) X(add_event) X(start) X(read) X(stop) \
    X(cleanup_eventset) X(destroy_eventset)
/* clang-format on */
#define MEMBER(name) __typeof__(PAPI_##name) *(name);
#define LOOK_UP(name)                                                                              \
    is_whole &=                                                                                    \
        (papi.name = __extension__(__typeof__(papi.name)) dlsym(library, "PAPI_" #name)) != NULL;

enum { PROCESSOR_COMPONENT = 0 };

static struct {
    FUNCTIONS(MEMBER)
    __typeof__(uselocale) *uselocale;
} papi;

static struct ut_lock setting_up;

static unsigned long thread_id(void)
{
    return pthread_self();
}

const char *ut_papi_load(void)
{
    static char problem[512];
    /* By its name first, so that the user's LD_LIBRARY_PATH counts. */
    void *library = dlmopen(LM_ID_NEWLM, basename(UT_PAPI_LIBRARY), RTLD_NOW);
    bool is_whole = true;

    if (!library)
        library = dlmopen(LM_ID_NEWLM, UT_PAPI_LIBRARY, RTLD_NOW);
    if (library) {
        papi.uselocale = __extension__(__typeof__(papi.uselocale)) dlsym(library, "uselocale");
        FUNCTIONS(LOOK_UP)
    }

    const char *cause = dlerror();

    if (library && is_whole && papi.uselocale) {
        papi.uselocale(LC_GLOBAL_LOCALE);

        int result = papi.library_init(PAPI_VER_CURRENT);

        if (result == PAPI_VER_CURRENT && (result = papi.thread_init(thread_id)) == PAPI_OK)
            return NULL;
        cause = result < 0 ? papi.strerror(result) : "it is of another release";
    }
    snprintf(problem, sizeof problem, "PAPI cannot be used: %s", cause ? cause : "it lacks a call");
    return problem;
}

static const char *explain(int result)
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
        return papi.strerror(result) ? papi.strerror(result) : "PAPI has failed";
    }
}

static bool starts_with(const char *name, const char *lower_case)
{
    size_t length = strlen(lower_case);

    return ut_text_is_word((struct ut_span){ name, strnlen(name, length) }, lower_case, length);
}

/* PAPI ignores letter case, but one event must have one name in the results. */
static void spell(char shown[UT_EVENT_NAME_SIZE], const char *name)
{
    static const char kernel[] = "perf::";
    size_t at = starts_with(name, kernel) ? strlen(kernel) : 0;

    snprintf(shown, UT_EVENT_NAME_SIZE, "%.*s%s", (int)at, kernel, name + at);
    for (; (at > 0 || starts_with(name, "papi_")) && shown[at] && shown[at] != ':'; at++)
        shown[at] =
            (char)(shown[at] >= 'a' && shown[at] <= 'z' ? shown[at] - 'a' + 'A' : shown[at]);
}

/* NULL if PAPI can count on this processor. */
static const char *why_disabled(void)
{
    const PAPI_component_info_t *info = papi.get_component_info(PROCESSOR_COMPONENT);

    return info && info->disabled ? info->disabled_reason : NULL;
}

static const char *refuse_unknown(void)
{
    static char problem[512];

    if (!why_disabled())
        return "PAPI knows no such event here; 'unitrace counters' lists those that count";
    snprintf(problem, sizeof problem,
             "PAPI knows no such event here, and cannot use this processor (%.200s); 'unitrace "
             "counters' lists those that count",
             why_disabled());
    return problem;
}

const char *ut_papi_find(struct ut_papi_event *event, const char *name)
{
    static PAPI_event_info_t info;
    char in_kernel[UT_EVENT_NAME_SIZE + 16];

    spell(event->name, name);

    int result = papi.event_name_to_code(event->name, &event->code);

    if (result != PAPI_OK || papi.get_event_info(event->code, &info) != PAPI_OK)
        return ut_kernel_find(event) ? NULL : refuse_unknown();

    bool is_software = strncmp(info.long_descr, "PERF_COUNT_SW_", strlen("PERF_COUNT_SW_")) == 0;

    snprintf(event->description, sizeof event->description, "%.255s", info.long_descr);
    event->component = info.component_index;
    event->needs_counter = event->component == PROCESSOR_COMPONENT && !is_software;
    event->unit = is_software && strstr(info.long_descr, "_CLOCK") ? "ns" : "#";

    /* These happen in the kernel, which PAPI leaves out: they would start, and stay at zero. */
    if (is_software && !strstr(info.long_descr, "masks:") &&
        (strstr(info.long_descr, "_SWITCHES") || strstr(info.long_descr, "_MIGRATIONS"))) {
        snprintf(in_kernel, sizeof in_kernel, "%s:u=1:k=1", event->name);
        return explain(papi.event_name_to_code(in_kernel, &event->code));
    }
    return NULL;
}

void ut_papi_list(void (*visit)(const char *name, void *context), void *context)
{
    static PAPI_event_info_t info;
    const int families[] = { PAPI_PRESET_MASK, PAPI_NATIVE_MASK };

    if (why_disabled())
        ut_kernel_list(visit, context);
    for (size_t i = 0; i < UT_COUNT_OF(families); i++) {
        int code = families[i];

        for (int step = PAPI_ENUM_FIRST;
             papi.enum_cmp_event(&code, step, PROCESSOR_COMPONENT) == PAPI_OK;
             step = PAPI_ENUM_EVENTS) {
            if (papi.get_event_info(code, &info) == PAPI_OK)
                visit(info.symbol, context);
        }
    }
}

/* With the rdpmc instruction, another thread would read its own core's counters. PAPI does not use
 * it for a set that is attached, if only to the thread itself. */
static bool let_others_read(int set, int component, bool wanted)
{
    const PAPI_component_info_t *info = papi.get_component_info(component);

    return (info && !info->fast_counter_read) ||
           (wanted && papi.attach(set, (unsigned long)gettid()) == PAPI_OK);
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
        if ((result = papi.create_eventset(set)) != PAPI_OK)
            return result;
        counters->sets[counters->set_count++].component = event->component;
        result = papi.assign_eventset_component(*set, event->component);
        counters->others_may_read &= let_others_read(*set, event->component, for_others);
    }
    return result == PAPI_OK ? papi.add_event(*set, event->code) : result;
}

const char *ut_papi_start(struct ut_papi_counters *counters, const struct ut_papi_event *events,
                          size_t count, bool for_others)
{
    struct ut_low_descriptors low;
    int result = PAPI_OK;

    *counters = (struct ut_papi_counters){ events, count, .others_may_read = true };
    /* PAPI's own C library has not seen this thread start, and has no character tables for it. */
    papi.uselocale(LC_GLOBAL_LOCALE);
    ut_lock_take(&setting_up);
    ut_hold_low_descriptors(&low);
    for (size_t i = 0; result == PAPI_OK && i < count; i++)
        result = add(counters, &events[i], for_others);
    for (size_t i = 0; result == PAPI_OK && i < counters->set_count; i++)
        result = papi.start(counters->sets[i].handle);
    ut_release_low_descriptors(&low);
    ut_lock_drop(&setting_up);
    if (result != PAPI_OK)
        ut_papi_stop(counters);
    return explain(result);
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

    for (size_t set = 0; set < counters->set_count; set++) {
        if (papi.read(counters->sets[set].handle, raw) != PAPI_OK)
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

        papi.stop(*set, unused);
        papi.cleanup_eventset(*set);
        papi.destroy_eventset(set);
    }
    if (gettid() != getpid())
        papi.unregister_thread();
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
