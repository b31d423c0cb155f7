#include "events.h"

#include "code/linkage.h"
#include "core/texts.h"
#include "core/warn.h"

#include <stdio.h>
#include <string.h>

static bool is_among(const struct ut_papi_event *events, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(events[i].name, name) == 0)
            return true;
    }
    return false;
}

const char *ut_papi_event_try(const struct ut_papi_event *events, size_t last)
{
    const char *problem = ut_papi_try(&events[last], 1);

    if (!problem && last > 0 && ut_papi_try(events, last + 1))
        return "it conflicts with the events before it; count it in another run";
    return problem;
}

uint32_t ut_papi_event_define(const struct ut_papi_event *event)
{
    uint32_t quantity = event->scope == UT_PER_THREAD ? 0 : UT_QUANTITY(event->scope, event->type);
    struct ut_definition_key key = { .kind = UT_KIND_METRIC,
                                     .metric = { .type = UT_METRIC_EVENT, .quantity = quantity } };
    struct ut_definition *metric = ut_define_text(key, event->name, NULL);

    ut_definition_set_value(metric, event->unit);
    return ut_id_of(metric);
}

static const char *choose(struct ut_wanted_events *wanted, const char *name)
{
    struct ut_papi_event event;
    const char *problem = ut_papi_find(&event, name);

    if (problem || is_among(wanted->events, wanted->count, event.name) ||
        is_among(wanted->shared, wanted->shared_count, event.name))
        return problem;
    if (wanted->count + wanted->shared_count == UT_MAX_EVENTS)
        return "at most 16 events are counted";
    if (event.needs_counter && ut_linkage_find("PAPI_library_init"))
        return "the program uses PAPI itself, and may need the processor's counters";
    /* Trying it on all ranks would take the host's few counters from the one that counts. */
    if (event.scope != UT_PER_THREAD) {
        wanted->shared[wanted->shared_count++] = event;
        return NULL;
    }
    wanted->events[wanted->count] = event;
    if ((problem = ut_papi_event_try(wanted->events, wanted->count)))
        return problem;
    wanted->metrics[wanted->count] = ut_papi_event_define(&event);
    wanted->count += wanted->metrics[wanted->count] != 0;
    return NULL;
}

static void define_meter(const struct ut_wanted_events *wanted)
{
    char names[UT_MAX_EVENTS * UT_EVENT_NAME_SIZE];
    char *end = names;

    for (size_t i = 0; i < wanted->count; i++)
        end = stpcpy(end, wanted->events[i].name) + 1;
    ut_define((struct ut_definition_key){ .kind = UT_KIND_METER }, names, (size_t)(end - names));
}

void ut_refusals_add(struct ut_refusals *earlier, const char *name, const char *cause)
{
    size_t used = strlen(earlier->names);

    if (used > 0 && (!cause || strcmp(cause, earlier->cause) != 0 ||
                     used + strlen(name) + 3 > sizeof earlier->names)) {
        ut_warn("%s %s not counted: %s", earlier->names, strchr(earlier->names, ',') ? "are" : "is",
                earlier->cause);
        earlier->names[used = 0] = '\0';
    }
    if (cause) {
        snprintf(earlier->names + used, sizeof earlier->names - used, "%s%s", used ? ", " : "",
                 name);
        snprintf(earlier->cause, sizeof earlier->cause, "%s", cause);
    }
}

void ut_refusals_flush(struct ut_refusals *earlier)
{
    ut_refusals_add(earlier, "", NULL);
}

void ut_papi_events_choose(struct ut_wanted_events *wanted, const char *names)
{
    const char *problem = *names ? ut_papi_load(names) : NULL;
    char name[UT_EVENT_NAME_SIZE];
    struct ut_refusals refusals = { "", "" };

    if (problem) {
        ut_warn("UNITRACE_METRICS is ignored: %s", problem);
        return;
    }
    for (size_t length; *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        ut_refusals_add(&refusals, name, choose(wanted, name));
    }
    ut_refusals_flush(&refusals);
    if (wanted->count > 0)
        define_meter(wanted);
}
