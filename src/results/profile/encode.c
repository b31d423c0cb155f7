#include "results/profile/encode.h"

#include "base/hash.h"
#include "base/text.h"
#include "profile/sections.h"
#include "results/profile/rows.h"
#include "results/profile/timeseries.h"
#include "results/unify/current_call.h"

/* The first region of a spool is the root that is named after the program. */
static const char *program_of(const struct ut_unified *unified)
{
    return ut_catalog_bytes(unified->catalog, ut_catalog_next(unified->catalog, UT_KIND_REGION, 0));
}

static void put_job(struct ut_bytes *target, const struct ut_unified *unified, bool complete)
{
    size_t body = ut_section_begin(target, UT_SECTION_JOB);
    struct ut_profile_job job = {
        .ranks = unified->spool->header->ranks,
        .complete = complete,
        .start_real_ns = unified->timeline.job_start_real_ns,
        .wall_ns = unified->timeline.job_length_ns,
        .clock_error_ns = unified->timeline.clock_error_ns,
    };

    ut_bytes_put(target, &job, sizeof job);
    ut_bytes_put_text(target, program_of(unified));
    ut_bytes_put_text(target, unified->spool->header->run_id);
    ut_bytes_put_text(target, "unitrace " UT_VERSION);
    ut_section_end(target, body);
}

static void put_both_texts(struct ut_bytes *target, const struct ut_catalog *catalog, uint32_t id)
{
    ut_bytes_put_text(target, ut_catalog_bytes(catalog, id));
    ut_bytes_put_text(target, ut_catalog_second_text(catalog, id));
}

static void put_definition(struct ut_bytes *target, const struct ut_catalog *catalog, uint32_t id)
{
    static const enum ut_section_tag tags[UT_KINDS] = {
        [UT_KIND_PATH] = UT_SECTION_PATH,       [UT_KIND_REGION] = UT_SECTION_REGION,
        [UT_KIND_COUNTER] = UT_SECTION_COUNTER, [UT_KIND_SITE] = UT_SECTION_SITE,
        [UT_KIND_METRIC] = UT_SECTION_METRIC,   [UT_KIND_FILE] = UT_SECTION_FILE,
    };
    const struct ut_definition_key *key = ut_catalog_key(catalog, id);

    if (!tags[key->kind])
        return;

    size_t body = ut_section_begin(target, tags[key->kind]);
    const char *value = ut_catalog_value(catalog, id);

    if (key->kind == UT_KIND_PATH) {
        ut_bytes_put_u32(target, ut_catalog_ordinal(catalog, key->path.parent));
        ut_bytes_put_u32(target, ut_catalog_ordinal(catalog, key->path.region));
        if (key->path.site)
            ut_bytes_put_u32(target, ut_catalog_ordinal(catalog, key->path.site));
    } else if (key->kind == UT_KIND_REGION) {
        ut_bytes_put_u32(target, key->region.line);
        ut_bytes_put_u32(target, key->region.region_class);
        put_both_texts(target, catalog, id);
        if (*value && UT_CLASS_PARADIGM(key->region.region_class) != UT_PARADIGM_COMPILER)
            ut_bytes_put_text(target, value);
    } else if (key->kind == UT_KIND_SITE) {
        ut_bytes_put_u32(target, key->site.line);
        ut_bytes_put_u32(target, ut_catalog_ordinal(catalog, key->site.host));
        put_both_texts(target, catalog, id);
    } else if (key->kind == UT_KIND_COUNTER) {
        put_both_texts(target, catalog, id);
        if (key->counter.is_of_monitor)
            ut_bytes_put_u32(target, key->counter.is_of_monitor);
        if (key->counter.quantity)
            ut_bytes_put_u32(target, key->counter.quantity);
    } else if (key->kind == UT_KIND_METRIC) {
        ut_bytes_put_u32(target, key->metric.type);
        ut_bytes_put_text(target, ut_catalog_bytes(catalog, id));
        ut_bytes_put_text(target, value);
        if (key->metric.quantity)
            ut_bytes_put_u32(target, key->metric.quantity);
    } else {
        ut_bytes_put_text(target, ut_catalog_bytes(catalog, id));
    }
    ut_section_end(target, body);
}

void ut_profile_encode_head(struct ut_bytes *target, const struct ut_unified_rank *rank,
                            bool complete)
{
    const struct ut_catalog *catalog = &rank->catalog;
    struct ut_ids regions = { 0 };

    put_job(target, rank->processes.items, complete);
    ut_catalog_list(catalog, UT_KIND_REGION, &regions);
    for (size_t i = 0; i < regions.count; i++)
        put_definition(target, catalog, regions.items[i]);
    for (uint32_t id = 1; id <= ut_catalog_size(catalog); id++) {
        if (ut_catalog_key(catalog, id)->kind != UT_KIND_REGION)
            put_definition(target, catalog, id);
    }
    target->failed |= regions.failed;
    UT_VECTOR_FREE(&regions);
}

/* A thread of a pool that the program never uses would make every share of the run look small. It
 * is still there at the end, and has been asleep outside MPI and I/O for nearly all of its life. */
static bool is_idle_helper(const struct ut_unified *unified, const struct ut_location_view *view)
{
    enum { BUSY_PART = 10 };
    const struct ut_spool_node *root = view->node_count > 0 ? view->nodes.items[0] : NULL;
    uint64_t asleep_ns = 0;

    if (!root || root->ticks >= 0 || view->live->kind == UT_LOCATION_MAIN || view->live->is_worker)
        return false;
    for (size_t i = 0; i < view->samples.count; i++) {
        const struct ut_spool_samples *block = view->samples.items[i];
        uint32_t region =
            block->node < view->node_count ? view->nodes.items[block->node]->region : 0;
        uint32_t paradigm =
            UT_CLASS_PARADIGM(unified->spool->definitions.items[region].key.region.region_class);

        if (paradigm == UT_PARADIGM_ROOT || paradigm == UT_PARADIGM_PTHREAD)
            asleep_ns += ut_spool_states_of(block).asleep_ns;
    }

    uint64_t ns = (uint64_t)ut_timeline_duration(
        &unified->timeline, (int64_t)((uint64_t)root->ticks + unified->timeline.end_ticks));

    return asleep_ns >= ns - ns / BUSY_PART;
}

static uint32_t flags_of(const struct ut_unified *unified, const struct ut_location_view *view)
{
    return (view->live->flags & (UT_LOCATION_IS_WATCHED | UT_LOCATION_IS_SAMPLED)) |
           (view->live->is_worker ? UT_LOCATION_IS_WORKER : 0) |
           (is_idle_helper(unified, view) ? UT_LOCATION_IS_IDLE : 0);
}

static void put_rows(struct ut_bytes *target, const struct ut_unified *unified, uint32_t thread,
                     const uint32_t *paths, const struct ut_unified_samples *samples)
{
    const struct ut_location_view *view = &unified->spool->locations.items[thread];
    struct ut_profile_rows rows = { 0 };
    struct ut_profile_cost cost;
    bool has_cost = ut_profile_make_rows(&rows, &cost, unified, view, paths, samples);
    uint32_t flags = flags_of(unified, view);

    if (flags)
        ut_section_put(target, UT_SECTION_THREAD, &flags, sizeof flags, NULL, NULL);
    ut_section_put_location(target, thread, view->live->kind, &rows, view->samples.count > 0);
    UT_VECTOR_FREE(&rows);
    if (has_cost)
        ut_section_put(target, UT_SECTION_COST, &cost, sizeof cost, NULL, NULL);
}

static void put_cells(struct ut_bytes *target, const struct ut_unified *unified,
                      const struct ut_location_view *view, const uint32_t *paths)
{
    if (view->cells.count == 0)
        return;

    size_t body = ut_section_begin(target, UT_SECTION_CELLS);

    for (size_t i = 0; i < view->cells.count; i++) {
        const struct ut_spool_cells *block = view->cells.items[i];

        for (uint32_t k = 0; block->node < view->node_count && k < block->count; k++) {
            struct ut_profile_cell cell = {
                ut_catalog_ordinal(unified->catalog, paths[block->node]),
                ut_unified_ordinal(unified, block->cells[k].metric), block->cells[k].count
            };

            if (cell.bits != 0 || block->node == 0)
                ut_bytes_put(target, &cell, sizeof cell);
        }
    }
    ut_section_end(target, body);
}

static void put_transfers(struct ut_bytes *target, const struct ut_unified *unified,
                          const struct ut_location_view *view, const uint32_t *paths)
{
    if (view->transfers.count == 0)
        return;

    size_t body = ut_section_begin(target, UT_SECTION_TRANSFERS);

    for (size_t i = 0; i < view->transfers.count; i++) {
        const struct ut_spool_transfers *block = view->transfers.items[i];

        if (block->node >= view->node_count)
            continue;

        struct ut_profile_transfers transfers = {
            ut_catalog_ordinal(unified->catalog, paths[block->node]),
            ut_unified_ordinal(unified, block->file),
            (uint64_t)ut_timeline_duration(&unified->timeline, (int64_t)(block->ticks % INT64_MAX)),
            block->counts
        };

        ut_bytes_put(target, &transfers, sizeof transfers);
    }
    ut_section_end(target, body);
}

static void put_lines(struct ut_bytes *target, const struct ut_unified *unified,
                      const struct ut_location_view *view, const struct ut_unified_samples *samples)
{
    struct ut_map lines = { 0 };

    for (size_t i = 0; i < view->samples.count; i++) {
        bool has_line = samples[i].site && view->samples.items[i]->periods > 0;
        struct ut_map_slot *slot = has_line ? ut_map_obtain(&lines, samples[i].site) : NULL;

        target->failed |= has_line && !slot;
        if (slot)
            slot->number += view->samples.items[i]->periods * view->live->sample_period_ns;
    }
    if (lines.count > 0) {
        size_t body = ut_section_begin(target, UT_SECTION_LINES);

        for (size_t i = 0; i < lines.capacity; i++) {
            struct ut_profile_line line = { ut_catalog_ordinal(unified->catalog,
                                                               (uint32_t)lines.slots[i].key),
                                            0, lines.slots[i].number };

            if (lines.slots[i].key)
                ut_bytes_put(target, &line, sizeof line);
        }
        ut_section_end(target, body);
    }
    ut_map_free(&lines);
}

static void put_resources(struct ut_bytes *target, const struct ut_spool_resources *stored)
{
    size_t body = ut_section_begin(target, UT_SECTION_RESOURCES);
    struct ut_profile_resources resources = { stored->peak_bytes, stored->has_one_core,
                                              stored->host_processors, stored->launcher };

    ut_bytes_put(target, &resources, sizeof resources);
    ut_text_put_terminated(target, stored->affinity);
    ut_section_end(target, body);
}

static void put_totals(struct ut_bytes *target, const struct ut_unified *unified,
                       const struct ut_location_view *view)
{
    for (size_t i = 0; i < view->counters.count; i++) {
        const struct ut_spool_counter *counter = view->counters.items[i];
        struct ut_profile_totals totals = {
            .counter = ut_unified_ordinal(unified, counter->counter),
            .count = counter->count,
            .sum = counter->sum,
            .min = counter->min,
            .max = counter->max,
        };
        size_t body = ut_section_begin(target, UT_SECTION_TOTALS);

        if (unified->spool->header->version >= 3)
            ut_totals_add_not_finite(&totals, counter->not_finite);
        ut_bytes_put(target, &totals, sizeof totals);
        if (unified->spool->header->version >= 2)
            ut_bytes_put(target, &counter->sum_of_squares, sizeof counter->sum_of_squares);
        ut_section_end(target, body);
    }
}

static void put_last_place(struct ut_bytes *target, const struct ut_unified *unified,
                           const struct ut_location_view *view, const uint32_t *paths)
{
    struct ut_bytes waits = { 0 };
    struct ut_current_call call;

    /* A child process that goes on has not ended anywhere. */
    if ((unified->is_running && unified->number > 0) ||
        !ut_current_call_find(&call, unified, view, paths))
        return;

    size_t body = ut_section_begin(target, UT_SECTION_LAST_PLACE);

    ut_current_call_put_waits(&waits, unified->catalog, &call);
    ut_bytes_put_u32(target, ut_catalog_ordinal(unified->catalog, call.path));
    ut_bytes_put_text(target, ut_bytes_text(&waits));
    ut_section_end(target, body);
    ut_bytes_free(&waits);
}

static void put_metadata(struct ut_bytes *target, const struct ut_spool_reader *spool)
{
    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_METADATA && view->value) {
            size_t body = ut_section_begin(target, UT_SECTION_METADATA);

            ut_text_put_terminated(target, view->bytes);
            ut_text_put_terminated(target, view->value);
            ut_section_end(target, body);
        }
    }
}

static void put_rank(struct ut_bytes *target, const struct ut_unified *unified)
{
    const struct ut_spool_header *header = unified->spool->header;
    const struct ut_timeline *timeline = &unified->timeline;
    struct ut_profile_process process = { header->rank, header->mode, header->gaps,
                                          header->uses_mpi, header->identity.pid };
    size_t body = ut_section_begin(target, UT_SECTION_PROCESS);

    ut_bytes_put(target, &process, sizeof process);
    ut_text_put_terminated(target, header->identity.host);
    if (header->exit_status != UT_NO_EXIT_STATUS && header->exit_status != 0)
        ut_bytes_put(target, &header->exit_status, sizeof header->exit_status);
    ut_section_end(target, body);
    if (timeline->clock_error_ns > 0 && !(header->gaps & UT_GAPS_OF_PLACEHOLDER))
        ut_section_put(target, UT_SECTION_JOB_START, &timeline->job_start_real_ns,
                       sizeof timeline->job_start_real_ns, NULL, NULL);
}

static void put_command(struct ut_bytes *target, const struct ut_spool_reader *spool)
{
    enum { LONGEST_COMMAND = 400 };
    struct ut_bytes words = { 0 }, cut = { 0 };

    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_ARGUMENT && words.size <= LONGEST_COMMAND &&
            ut_spool_defines(spool, view->key.argument.string, UT_KIND_STRING))
            ut_bytes_printf(&words, "%s%s", words.size > 0 ? " " : "",
                            spool->definitions.items[view->key.argument.string].bytes);
    }
    ut_text_put_cut(&cut, (struct ut_span){ ut_bytes_text(&words), words.size }, LONGEST_COMMAND);
    ut_text_put_terminated(target, ut_bytes_text(&cut));
    ut_bytes_free(&words);
    ut_bytes_free(&cut);
}

static void put_descendant(struct ut_bytes *target, const struct ut_unified *unified)
{
    const struct ut_spool_header *header = unified->spool->header;
    const struct ut_timeline *timeline = &unified->timeline;
    struct ut_profile_descendant descendant = {
        .rank = header->rank,
        .number = unified->number,
        .parent = unified->parent,
        .end = unified->is_running                ? UT_PROCESS_RUNNING
               : header->gaps & UT_GAP_UNFINISHED ? UT_PROCESS_VANISHED
                                                  : UT_PROCESS_EXITED,
        .mode = header->mode,
        .gaps = header->gaps,
        .pid = header->identity.pid,
        .key = ut_hash_bytes(header->start_ticks, &header->identity, sizeof header->identity) | 1,
        .start_ns = ut_timeline_ns(timeline, timeline->start_ticks),
        .end_ns = ut_timeline_ns(timeline, timeline->end_ticks),
        .exit_status = header->exit_status,
    };
    size_t body = ut_section_begin(target, UT_SECTION_DESCENDANT);

    ut_bytes_put(target, &descendant, sizeof descendant);
    ut_text_put_terminated(target, header->identity.host);
    put_command(target, unified->spool);
    ut_section_end(target, body);
}

static void put_process(struct ut_bytes *target, const struct ut_unified *unified)
{
    const struct ut_spool_header *header = unified->spool->header;
    const uint32_t *paths = unified->paths.items;
    const struct ut_unified_samples *samples = unified->samples.items;

    (unified->number > 0 ? put_descendant : put_rank)(target, unified);
    if (header->mode == UT_MODE_OFF)
        return;
    if (unified->spool->resources)
        put_resources(target, unified->spool->resources);
    put_metadata(target, unified->spool);
    for (uint32_t i = 0; i < unified->spool->locations.count; i++) {
        const struct ut_location_view *view = &unified->spool->locations.items[i];

        put_rows(target, unified, i, paths, samples);
        put_transfers(target, unified, view, paths);
        put_lines(target, unified, view, samples);
        put_cells(target, unified, view, paths);
        put_totals(target, unified, view);
        ut_profile_encode_timeseries(target, unified, view, paths, samples);
        if (header->gaps & UT_GAP_UNFINISHED)
            put_last_place(target, unified, view, paths);
        paths += view->node_count;
        if (view->samples.count > 0)
            samples += view->samples.count;
    }
}

void ut_profile_encode_rank(struct ut_bytes *target, const struct ut_unified_rank *rank)
{
    UT_FOR_EACH(unified, rank->processes)
        put_process(target, unified);
}

void ut_profile_encode_alone(struct ut_bytes *target, const struct ut_unified_rank *rank)
{
    ut_profile_encode_head(target, rank, false);
    ut_profile_encode_rank(target, rank);
    for (uint32_t id = 0; (id = ut_catalog_next(&rank->catalog, UT_KIND_WARNING, id));)
        ut_profile_encode_warning(target, ut_catalog_bytes(&rank->catalog, id));
}

void ut_profile_encode_warning(struct ut_bytes *target, const char *text)
{
    size_t body = ut_section_begin(target, UT_SECTION_WARNING);

    ut_text_put_terminated(target, text);
    ut_section_end(target, body);
}

void ut_profile_encode_end(struct ut_bytes *target)
{
    ut_section_begin(target, UT_SECTION_END);
}
