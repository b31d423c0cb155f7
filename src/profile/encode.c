#include "profile/encode.h"

#include "base/text.h"

#include <string.h>

static size_t begin_section(struct ut_bytes *target, enum ut_section_tag tag)
{
    ut_bytes_put(target, &(struct ut_section_header){ .tag = tag },
                 sizeof(struct ut_section_header));
    return target->size;
}

static void end_section(struct ut_bytes *target, size_t body)
{
    uint64_t size = target->size - body;

    if (!target->failed)
        memcpy(target->data + body - sizeof size, &size, sizeof size);
}

/* The first region of a spool is the root that is named after the program. */
static const char *program_of(const struct ut_unified *unified)
{
    return ut_catalog_bytes(&unified->catalog,
                            ut_catalog_next(&unified->catalog, UT_KIND_REGION, 0));
}

static void put_job(struct ut_bytes *target, const struct ut_unified *unified)
{
    size_t body = begin_section(target, UT_SECTION_JOB);
    struct ut_profile_job job = {
        .ranks = unified->spool->header->ranks,
        .complete = true,
        .start_real_ns = unified->timeline.job_start_real_ns,
        .wall_ns = unified->timeline.job_length_ns,
        .clock_error_ns = unified->timeline.clock_error_ns,
    };

    ut_bytes_put(target, &job, sizeof job);
    ut_bytes_put_text(target, program_of(unified));
    ut_bytes_put_text(target, unified->spool->header->run_id);
    ut_bytes_put_text(target, "unitrace " UT_VERSION);
    end_section(target, body);
}

static void put_definition(struct ut_bytes *target, const struct ut_catalog *catalog, uint32_t id)
{
    const struct ut_definition_key *key = &ut_catalog_entry(catalog, id)->key;
    size_t body;

    if (key->kind == UT_KIND_PATH) {
        body = begin_section(target, UT_SECTION_PATH);
        ut_bytes_put_u32(target, ut_catalog_ordinal(catalog, key->refs[0]));
        ut_bytes_put_u32(target, ut_catalog_ordinal(catalog, key->refs[1]));
    } else if (key->kind == UT_KIND_REGION || key->kind == UT_KIND_COUNTER) {
        body = begin_section(target,
                             key->kind == UT_KIND_REGION ? UT_SECTION_REGION : UT_SECTION_COUNTER);
        if (key->kind == UT_KIND_REGION)
            ut_bytes_put(target, key->numbers, sizeof key->numbers);
        ut_bytes_put_text(target, ut_catalog_bytes(catalog, id));
        ut_bytes_put_text(target, ut_catalog_second_text(catalog, id));
    } else {
        return;
    }
    end_section(target, body);
}

void ut_profile_encode_head(struct ut_bytes *target, const struct ut_unified *unified)
{
    struct ut_profile_header header = { .magic = UT_PROFILE_MAGIC, .version = UT_PROFILE_VERSION };

    ut_bytes_put(target, &header, sizeof header);
    put_job(target, unified);
    for (uint32_t id = 1; id <= ut_catalog_size(&unified->catalog); id++)
        put_definition(target, &unified->catalog, id);
}

static uint64_t nanoseconds(const struct ut_timeline *timeline, uint64_t ticks)
{
    return (uint64_t)ut_timeline_duration(timeline, (int64_t)ticks);
}

/* A visit that is still open ends with the process. */
static struct ut_profile_row row_of(const struct ut_spool_node *node, uint32_t path,
                                    const struct ut_timeline *timeline)
{
    int64_t ticks = node->ticks;
    uint64_t min = node->min, max = node->max;

    if (ticks < 0) {
        uint64_t end = UT_MAX(timeline->end_ticks, node->entered);

        ticks += (int64_t)end;
        min = UT_MIN(min, end - node->entered);
        max = UT_MAX(max, end - node->entered);
    }
    return (struct ut_profile_row){
        .path = path,
        .throttled = node->throttled,
        .visits = node->visits,
        .inclusive_ns = nanoseconds(timeline, (uint64_t)ticks),
        .min_ns = min > max ? UINT64_MAX : nanoseconds(timeline, min),
        .max_ns = nanoseconds(timeline, max),
        .bytes = node->bytes,
    };
}

static void put_rows(struct ut_bytes *target, const struct ut_unified *unified,
                     const struct ut_location_view *view, const uint32_t *paths)
{
    size_t body = begin_section(target, UT_SECTION_LOCATION);
    struct ut_profile_location location = { .thread = view->live->index,
                                            .row_size = sizeof(struct ut_profile_row),
                                            .row_count = view->node_count };

    ut_bytes_put(target, &location, sizeof location);
    for (uint32_t i = 0; i < view->node_count; i++) {
        struct ut_profile_row row = row_of(ut_spool_node(view, i), paths[i], &unified->timeline);

        ut_bytes_put(target, &row, sizeof row);
    }
    end_section(target, body);
}

static void put_totals(struct ut_bytes *target, const struct ut_unified *unified,
                       const struct ut_location_view *view)
{
    for (size_t i = 0; i < UT_ITEM_COUNT(view->counters, void *); i++) {
        const struct ut_spool_counter *counter =
            UT_ITEMS(view->counters, const struct ut_spool_counter *)[i];
        struct ut_profile_totals totals = {
            .counter = ut_unified_ordinal(unified, counter->counter),
            .count = counter->count,
            .sum = counter->sum,
            .min = counter->min,
            .max = counter->max,
        };
        size_t body = begin_section(target, UT_SECTION_TOTALS);

        ut_bytes_put(target, &totals, sizeof totals);
        end_section(target, body);
    }
}

static void put_metadata(struct ut_bytes *target, const struct ut_spool_reader *spool)
{
    for (uint32_t id = 1; id < ut_spool_definition_count(spool); id++) {
        const struct ut_definition_view *view = ut_spool_definition(spool, id);

        if (view->key.kind == UT_KIND_METADATA && view->value) {
            size_t body = begin_section(target, UT_SECTION_METADATA);

            ut_text_put_terminated(target, view->bytes);
            ut_text_put_terminated(target, view->value);
            end_section(target, body);
        }
    }
}

void ut_profile_encode_process(struct ut_bytes *target, const struct ut_unified *unified)
{
    const struct ut_spool_header *header = unified->spool->header;
    const uint32_t *paths = UT_ITEMS(unified->paths, uint32_t);
    struct ut_profile_process process = { header->rank, header->mode, header->gaps,
                                          header->uses_mpi, header->identity.pid };
    size_t body = begin_section(target, UT_SECTION_PROCESS);

    ut_bytes_put(target, &process, sizeof process);
    ut_text_put_terminated(target, header->identity.host);
    end_section(target, body);
    if (header->mode == UT_MODE_OFF)
        return;
    put_metadata(target, unified->spool);
    for (uint32_t i = 0; i < ut_spool_location_count(unified->spool); i++) {
        const struct ut_location_view *view = ut_spool_location(unified->spool, i);

        put_rows(target, unified, view, paths);
        put_totals(target, unified, view);
        paths += view->node_count;
    }
}

void ut_profile_encode_warning(struct ut_bytes *target, const char *text)
{
    size_t body = begin_section(target, UT_SECTION_WARNING);

    ut_text_put_terminated(target, text);
    end_section(target, body);
}

void ut_profile_encode_end(struct ut_bytes *target)
{
    begin_section(target, UT_SECTION_END);
}
