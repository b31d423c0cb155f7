/* Finds and lists PAPI's events. */
#include "base/compiler.h"
#include "base/text.h"
#include "metrics/components.h"
#include "metrics/kernel.h"
#include "metrics/library.h"
#include "metrics/papi.h"

#include <stdio.h>
#include <string.h>

static bool starts_with(const char *name, const char *lower_case)
{
    size_t length = strlen(lower_case);

    return ut_text_is_word((struct ut_span){ name, strnlen(name, length) }, lower_case, length);
}

/* The index of the component that the name begins with, or else the processor's. */
static int component_of(const char *name)
{
    const PAPI_component_info_t *info;

    for (int index = 0; (info = ut_papi.get_component_info(index)); index++) {
        if (ut_component_is_prefix(info->name, name))
            return index;
    }
    return UT_PROCESSOR_COMPONENT;
}

/* PAPI ignores most letter case, but one event must have one name in the results. */
static void spell(char shown[UT_EVENT_NAME_SIZE], const char *name)
{
    static const char kernel[] = "perf::";
    int component = component_of(name);
    const char *prefix = component != UT_PROCESSOR_COMPONENT
                             ? ut_papi.get_component_info(component)->name
                         : starts_with(name, kernel) ? kernel
                                                     : "";
    size_t at = strlen(prefix);

    snprintf(shown, UT_EVENT_NAME_SIZE, "%s%s", prefix, name + at);
    for (; (at > 0 || starts_with(name, "papi_")) && shown[at] && shown[at] != ':'; at++)
        shown[at] =
            (char)(shown[at] >= 'a' && shown[at] <= 'z' ? shown[at] - 'a' + 'A' : shown[at]);
}

/* NULL if PAPI can count with the component. */
static const char *why_disabled(int component)
{
    const PAPI_component_info_t *info = ut_papi.get_component_info(component);

    return info && info->disabled ? info->disabled_reason : NULL;
}

static const char *refuse_unknown(const char *name)
{
    static char problem[512];
    int component = component_of(name);
    const char *cause = why_disabled(component);

    if (!cause || !*cause ||
        (component == UT_PROCESSOR_COMPONENT && strstr(name, UT_COMPONENT_SEPARATOR)))
        return "PAPI knows no such event here; 'unitrace counters' lists those that count";
    snprintf(problem, sizeof problem,
             "PAPI knows no such event here, and cannot use this %s (%.200s); 'unitrace "
             "counters' lists those that count",
             component == UT_PROCESSOR_COMPONENT ? "processor" : "component", cause);
    return problem;
}

static bool is_software(const PAPI_event_info_t *info)
{
    return ut_starts_with(info->long_descr, "PERF_COUNT_SW_");
}

/* Some events have their unit only in their description or their name. */
static const char *unit_of(const PAPI_event_info_t *info, bool is_level)
{
    return info->units[0]                                            ? info->units
           : is_software(info) && strstr(info->long_descr, "_CLOCK") ? "ns"
           : strstr(info->long_descr, "Unit is 2^-32 Joules")        ? "2^-32 J"
           : strstr(info->symbol, "_UJ:ZONE")                        ? "uJ"
           : strstr(info->symbol, "_UW:ZONE")                        ? "uW"
           : is_level                                                ? ""
                                                                     : "#";
}

static void describe(struct ut_papi_event *event, const PAPI_event_info_t *info)
{
    const PAPI_component_info_t *component = ut_papi.get_component_info(info->component_index);
    bool is_processor_s = info->component_index == UT_PROCESSOR_COMPONENT || !component;

    snprintf(event->description, sizeof event->description, "%.255s", info->long_descr);
    event->component = info->component_index;
    event->needs_counter = is_processor_s ? !is_software(info)
                                          : strcmp(component->name, UT_UNCORE_COMPONENT_NAME) == 0;
    if (!is_processor_s) {
        if (strcasecmp(event->name, info->symbol) == 0)
            snprintf(event->name, sizeof event->name, "%.255s", info->symbol);
        event->scope = ut_component_scope(component->name);
        event->type = info->data_type == PAPI_DATATYPE_FP64    ? UT_VALUE_DOUBLE
                      : info->data_type == PAPI_DATATYPE_INT64 ? UT_VALUE_INT64
                                                               : UT_VALUE_UINT64;
        event->is_level = ut_component_reads_level(component->name, info->symbol) ||
                          info->value_type != PAPI_VALUETYPE_RUNNING_SUM ||
                          info->timescope != PAPI_TIMESCOPE_SINCE_START ||
                          info->data_type == PAPI_DATATYPE_BIT64;
    }
    snprintf(event->unit, sizeof event->unit, "%s", unit_of(info, event->is_level));
}

const char *ut_papi_find(struct ut_papi_event *event, const char *name)
{
    static PAPI_event_info_t info;
    char in_kernel[UT_EVENT_NAME_SIZE + 16];

    *event = (struct ut_papi_event){ 0 };
    if (ut_component_is_out_of_reach(name))
        return "its component sees only what the program does through PAPI's own copy of a "
               "library, and unitrace keeps that apart from the program";
    spell(event->name, name);

    int result = ut_papi.event_name_to_code(event->name, &event->code);

    if (result != PAPI_OK || ut_papi.get_event_info(event->code, &info) != PAPI_OK)
        return ut_kernel_find(event) ? NULL : refuse_unknown(name);
    describe(event, &info);
    if (event->scope == UT_PER_THREAD && (event->is_level || event->type == UT_VALUE_DOUBLE))
        return "it is no count, so it cannot be divided among a thread's call paths";

    /* These happen in the kernel, which PAPI leaves out: they would start, and stay at zero. */
    if (is_software(&info) && !strstr(info.long_descr, "masks:") &&
        (strstr(info.long_descr, "_SWITCHES") || strstr(info.long_descr, "_MIGRATIONS"))) {
        snprintf(in_kernel, sizeof in_kernel, "%s:u=1:k=1", event->name);
        return ut_papi_explain(ut_papi.event_name_to_code(in_kernel, &event->code));
    }
    return NULL;
}

static void list_family(int component, int family, const char *qualifier,
                        void (*visit)(const char *name, void *context), void *context)
{
    static PAPI_event_info_t info;
    char name[UT_EVENT_NAME_SIZE];

    for (int code = family, step = PAPI_ENUM_FIRST;
         ut_papi.enum_cmp_event(&code, step, component) == PAPI_OK; step = PAPI_ENUM_EVENTS) {
        if (ut_papi.get_event_info(code, &info) != PAPI_OK)
            continue;
        snprintf(name, sizeof name, "%.240s%s", info.symbol, qualifier);
        visit(name, context);
    }
}

void ut_papi_list(void (*visit)(const char *name, void *context), void *context)
{
    const PAPI_component_info_t *info;

    if (why_disabled(UT_PROCESSOR_COMPONENT))
        ut_kernel_list(visit, context);
    list_family(UT_PROCESSOR_COMPONENT, PAPI_PRESET_MASK, "", visit, context);
    /* An event of the uncore counts only if a core tells which socket is meant. */
    for (int index = 0; (info = ut_papi.get_component_info(index)); index++)
        list_family(index, PAPI_NATIVE_MASK,
                    strcmp(info->name, UT_UNCORE_COMPONENT_NAME) == 0 ? ":cpu=0" : "", visit,
                    context);
}
