/* What PAPI's components count. PAPI's own fields do not tell: the components for GPUs claim to
 * count for each thread, and nearly all sensors leave their events marked as running sums. */
#ifndef UT_COMPONENTS_H
#define UT_COMPONENTS_H

#include "model/quantity.h"

#include <stdbool.h>

enum { UT_PROCESSOR_COMPONENT = 0 };

#define UT_UNCORE_COMPONENT_NAME "perf_event_uncore"
#define UT_COMPONENT_SEPARATOR ":::"

/* Whether a list of events, with commas between them, needs the component. NULL stands for all. */
bool ut_component_is_wanted(const char *component, const char *event_names);

/* Whether the event's name begins with that of the component, in any letter case. */
bool ut_component_is_prefix(const char *component, const char *event_name);

/* Whether the event's component works only inside the program's own libraries. */
bool ut_component_is_out_of_reach(const char *event_name);

enum ut_event_scope ut_component_scope(const char *component);

/* Whether the event is a sensor's reading, such as a power or a temperature, and not a sum. */
bool ut_component_reads_level(const char *component, const char *event_name);

#endif
