#include "tool/export/tau/metadata.h"

#include "base/text.h"
#include "tool/export/tau/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { KEY_LIMIT = 1024, UNIT_LIMIT = 64, VALUE_LIMIT = 16 * 1024 };

static const char metric_key[] = "Metric Name";

static void put_attribute(struct ut_bytes *target, const char *key, const char *value)
{
    ut_bytes_printf(target, "<attribute><name>");
    ut_tau_put_xml(target, *key ? key : "(unnamed)", KEY_LIMIT);
    ut_bytes_printf(target, "</name><value>");
    ut_tau_put_xml(target, value, VALUE_LIMIT);
    ut_bytes_printf(target, "</value></attribute>");
}

static void put_unless_set(struct ut_bytes *target, const struct ut_tau_rank *rank, const char *key,
                           const char *value)
{
    if (!ut_tau_rank_value(rank, key))
        put_attribute(target, key, value);
}

static void put_origin(struct ut_bytes *target, const struct ut_tau_source *source)
{
    const struct ut_location *location = source->location;
    char process[32] = "", place[96] = "nothing was recorded";

    if (location) {
        if (location->process > 0)
            snprintf(process, sizeof process, ", process %" PRIu32, location->process);
        snprintf(place, sizeof place, "rank %" PRIu32 "%s, %s %" PRIu32, location->rank, process,
                 ut_location_kind(location->kind)->noun, location->thread);
        put_unless_set(target, source->rank, "Hostname", location->host);
    }
    put_unless_set(target, source->rank, "unitrace program", source->profile->program);
    put_unless_set(target, source->rank, "unitrace run", source->profile->run_id);
    put_unless_set(target, source->rank, "unitrace location", place);
    if (source->has_estimates)
        put_unless_set(target, source->rank, "unitrace sums of squares", "lower bounds");
}

void ut_tau_put_attributes(struct ut_bytes *target, const struct ut_tau_source *source)
{
    size_t end = target->size + UT_TAU_LINE_ROOM, left_out = 0;
    char number[UT_NUMBER_SIZE];

    put_origin(target, source);
    for (size_t i = 0; i < source->rank->metadata_count; i++) {
        const struct ut_metadata *metadata = &source->rank->metadata[i];
        size_t start = target->size;

        /* ParaProf would take the program's key for the name of the metric. */
        put_attribute(target,
                      strcmp(metadata->key, metric_key) == 0 ? "Metric Name (user)" : metadata->key,
                      metadata->value);
        if (target->size > end) {
            target->size = start;
            left_out++;
        }
    }
    snprintf(number, sizeof number, "%zu", left_out);
    if (left_out > 0)
        put_attribute(target, "unitrace metadata left out", number);
}

void ut_tau_put_metadata(struct ut_bytes *target, const char *metric, const char *unit,
                         const struct ut_bytes *attributes)
{
    ut_bytes_printf(target, "<metadata>");
    put_attribute(target, metric_key, metric);
    if (ut_unit_is_named(unit) && strlen(unit) <= UNIT_LIMIT)
        put_attribute(target, "unitrace metric unit", unit);
    ut_bytes_put(target, attributes->data, attributes->size);
    ut_bytes_printf(target, "</metadata>");
    target->failed |= attributes->failed;
}
