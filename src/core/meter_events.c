#include "core/meter_events.h"

#include "base/say.h"
#include "core/definitions.h"
#include "core/linkage.h"
#include "core/warn.h"

#include <stdio.h>
#include <string.h>

static bool is_chosen(const struct ut_wanted_events *wanted, const char *name)
{
    for (size_t i = 0; i < wanted->count; i++) {
        if (strcmp(wanted->events[i].name, name) == 0)
            return true;
    }
    return false;
}

static const char *choose(struct ut_wanted_events *wanted, const char *name)
{
    struct ut_definition_key key = { .kind = UT_KIND_METRIC, .numbers = { UT_METRIC_EVENT } };
    struct ut_papi_event event;
    const char *problem = ut_papi_find(&event, name);

    if (problem || is_chosen(wanted, event.name))
        return problem;
    if (wanted->count == UT_MAX_EVENTS)
        return "at most 16 events are counted";
    if (event.needs_counter && ut_linkage_has("PAPI_library_init"))
        return "the program uses PAPI itself, and may need the processor's counters";
    if ((problem = ut_papi_try(&event, 1)))
        return problem;
    wanted->events[wanted->count] = event;
    if (ut_papi_try(wanted->events, wanted->count + 1))
        return "it conflicts with the events before it; count it in another run";

    struct ut_definition *metric = ut_define_text(key, event.name, NULL);

    ut_definition_set_value(metric, event.unit);
    wanted->metrics[wanted->count] = ut_id_of(metric);
    wanted->count += metric != NULL;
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

/* Events in a row that fail alike, as all do without hardware counters, share a warning. */
struct refusal {
    char names[UT_MESSAGE_SIZE / 2], cause[UT_MESSAGE_SIZE / 2];
};

static void refuse(struct refusal *earlier, const char *name, const char *cause)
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

void ut_events_choose(struct ut_wanted_events *wanted, const char *names)
{
    const char *problem = *names ? ut_papi_load(names) : NULL;
    char name[UT_EVENT_NAME_SIZE];
    struct refusal refusal = { "", "" };

    if (problem) {
        ut_warn("UNITRACE_METRICS is ignored: %s", problem);
        return;
    }
    for (size_t length; *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        refuse(&refusal, name, choose(wanted, name));
    }
    refuse(&refusal, "", NULL);
    if (wanted->count > 0)
        define_meter(wanted);
}
