#include "tool/import/otf2_profile.h"

#include "base/files.h"
#include "base/floats.h"
#include "profile/file.h"
#include "profile/sections.h"
#include "results/profile/encode.h"
#include "tool/index/link/linking.h"
#include "tool/index/progress.h"
#include "tool/trace/call_trees.h"

#include <math.h>

#define STORED_NAME "profile"

/* The profile defines only those of the trace's metrics that have values. */
struct numbering {
    struct ut_ids ids;     /* the trace's metric, by the profile's number */
    struct ut_map numbers; /* metric + 1 -> that number + 1 */
};

struct work {
    struct ut_index *index;
    const char *program;
    struct ut_bytes body;                         /* the sections of the processes */
    struct UT_VECTOR(struct ut_index_path) paths; /* of the profile; parents come first */
    struct ut_map by_key;                         /* -> path + 1 */
    uint32_t *path_numbers;                       /* by the index's path: the profile's plus 1 */
    struct numbering metrics, counters;
    struct ut_map monitored; /* metric + 1, of those that a location without calls has recorded */
};

static uint32_t number_of(struct numbering *numbering, uint32_t metric)
{
    return UT_INDEX_IN(&numbering->ids, &numbering->numbers, metric + UINT64_C(1), metric);
}

static void free_numbering(struct numbering *numbering)
{
    UT_VECTOR_FREE(&numbering->ids);
    ut_map_free(&numbering->numbers);
}

/* Paths are numbered in the order of the locations, whichever thread has scanned those. */
static uint32_t number_path(struct work *work, uint32_t location, uint32_t own_number)
{
    const struct ut_index_path *paths = work->index->contents.paths.items;
    uint32_t wanted = work->index->contents.locations.items[location].first_path + own_number;
    struct ut_ids missing = { 0 };

    for (uint32_t at = wanted; at != UT_NONE && work->path_numbers[at] == 0; at = paths[at].parent)
        *UT_APPEND(&missing) = at;
    while (missing.count > 0) {
        uint32_t at = missing.items[--missing.count];
        struct ut_index_path path = paths[at];

        path.source = path.parent == UT_NONE ? UT_NO_SITE : path.source;
        path.parent = path.parent == UT_NONE ? UT_NO_PARENT : work->path_numbers[path.parent] - 1;
        work->path_numbers[at] =
            1 + UT_INDEX_IN(&work->paths, &work->by_key,
                            ut_key_of(UT_PAIR(path.parent, path.region), path.source), path);
    }
    UT_VECTOR_FREE(&missing);
    return work->path_numbers[wanted] - 1;
}

/* Reads what the scan has stored. Its paths become the profile's. */
static void load_tree(struct work *work, uint32_t location, struct ut_call_tree *tree)
{
    struct ut_column_reader column;
    size_t counts[3] = { 0 };

    ut_index_read_column(work->index, location, UT_TREE_COLUMN, SIZE_MAX, &column);
    ut_column_take(&column, counts, sizeof counts);
    for (size_t i = 0; i < counts[0]; i++) {
        struct ut_profile_row row = { 0 };

        ut_column_take(&column, &row, sizeof row);
        row.path = number_path(work, location, row.path);

        uint32_t place = ut_call_tree_row(tree, row.path);

        tree->rows.items[place] = row;
    }
    for (size_t i = 0; i < counts[1]; i++)
        ut_column_take(&column, UT_APPEND(&tree->cells), UT_ITEM_SIZE(tree->cells));
    for (size_t i = 0; i < counts[2]; i++)
        ut_column_take(&column, UT_APPEND(&tree->readings), UT_ITEM_SIZE(tree->readings));
    UT_FOR_EACH(cell, tree->cells)
        cell->path = number_path(work, location, cell->path);
    ut_column_reader_close(&column);
}

/* The paths above a worker's parallel regions get rows too, with time and without visits. */
static void derive_inclusive_times(const struct work *work, struct ut_call_tree *tree)
{
    const struct ut_index_path *defined = ut_must(work->paths.items);
    struct ut_ids paths = { 0 };

    for (size_t i = 0; i < tree->rows.count; i++) {
        uint32_t path = *UT_APPEND(&paths) = tree->rows.items[i].path;

        if (defined[path].parent != UT_NO_PARENT)
            ut_call_tree_row(tree, defined[path].parent);
    }
    UT_VECTOR_SORT(&paths, ut_ascending);
    for (size_t i = paths.count; i-- > 0;) {
        uint32_t path = paths.items[i], parent = defined[path].parent;
        uint64_t ns = tree->rows.items[ut_call_tree_row(tree, path)].inclusive_ns;

        if (parent != UT_NO_PARENT)
            tree->rows.items[ut_call_tree_row(tree, parent)].inclusive_ns += ns;
    }
    UT_VECTOR_FREE(&paths);
}

/* The tree's own root becomes its last row, as the profile needs. */
static void finish_tree(struct work *work, uint32_t location, struct ut_call_tree *tree)
{
    if (tree->rows.count == 0)
        return;
    if (!ut_location_kind(work->index->trace.locations.items[location].kind)->has_call_tree)
        tree->rows.items[0].inclusive_ns = 0;
    derive_inclusive_times(work, tree);

    struct ut_profile_row root = tree->rows.items[0];

    tree->rows.items[0] = UT_LAST(tree->rows);
    UT_LAST(tree->rows) = root;
}

static void put_cells(struct work *work, const struct ut_call_tree *tree)
{
    size_t body = ut_section_begin(&work->body, UT_SECTION_CELLS);

    UT_FOR_EACH(cell, tree->cells) {
        struct ut_profile_cell stored = {
            cell->path, number_of(&work->metrics, cell->metric),
            work->index->trace.metrics.items[cell->metric].has_fractions
                ? ut_bits_of(cell->amount)
                : (uint64_t)fmin(round(cell->amount), 0x1p63)
        };

        ut_bytes_put(&work->body, &stored, sizeof stored);
    }
    ut_section_end(&work->body, body);
}

static void put_totals(struct work *work, struct ut_profile_totals totals, double sum_of_squares)
{
    size_t body = ut_section_begin(&work->body, UT_SECTION_TOTALS);

    totals.counter = number_of(&work->counters, totals.counter);
    ut_bytes_put(&work->body, &totals, sizeof totals);
    ut_bytes_put(&work->body, &sum_of_squares, sizeof sum_of_squares);
    ut_section_end(&work->body, body);
}

/* A counter that adds up, such as energy, gets a second one with its increase, under the id of its
 * total. Tools also declare sensors as adding up, so one that has fallen gets none. */
static void put_counters(struct work *work, const struct ut_call_tree *tree, uint32_t kind)
{
    UT_FOR_EACH(readings, tree->readings) {
        uint32_t id = readings->totals.counter;
        const struct ut_trace_metric *metric = &work->index->trace.metrics.items[id];
        double increase = readings->last - readings->first;

        if (metric->is_total)
            continue;
        put_totals(work, readings->totals, readings->sum_of_squares);
        if (!ut_location_kind(kind)->has_call_tree)
            ut_map_slot(&work->monitored, id + UINT64_C(1));
        if (metric->accumulates && !readings->has_fallen && increase > 0)
            put_totals(work,
                       (struct ut_profile_totals){ id + 1, .count = 1, .sum = increase,
                                                   .min = increase, .max = increase },
                       increase * increase);
    }
}

static void put_process_section(struct work *work, const struct ut_trace_location *main_thread)
{
    struct ut_profile_process process = { main_thread->rank,
                                          .uses_mpi = work->index->trace.uses_mpi };
    size_t body = ut_section_begin(&work->body, UT_SECTION_PROCESS);

    ut_bytes_put(&work->body, &process, sizeof process);
    ut_bytes_put_text(&work->body, work->index->trace.hosts.items[process.rank]);
    if (main_thread->exit_status != 0)
        ut_bytes_put(&work->body, &main_thread->exit_status, sizeof main_thread->exit_status);
    ut_section_end(&work->body, body);
}

static void put_descendant_section(struct work *work, const struct ut_trace_location *main_thread)
{
    const struct ut_trace_descendant *known =
        &work->index->trace.descendants
             .items[main_thread->owner - ut_trace_rank_count(&work->index->trace)];
    struct ut_profile_descendant descendant = { known->rank, known->number, known->parent,
                                                UT_PROCESS_UNKNOWN,
                                                .exit_status = main_thread->exit_status };

    ut_section_put(&work->body, UT_SECTION_DESCENDANT, &descendant, sizeof descendant, known->host,
                   "");
}

static void put_location(struct work *work, uint32_t index)
{
    struct ut_trace_location *location = &work->index->trace.locations.items[index];
    struct ut_call_tree tree = { 0 };

    location->exit_status = work->index->contents.locations.items[index].exit_status;
    if (location->thread == 0)
        (location->process > 0 ? put_descendant_section : put_process_section)(work, location);
    load_tree(work, index, &tree);
    finish_tree(work, index, &tree);
    ut_section_put_location(&work->body, location->thread, location->kind, &tree.rows, true);
    put_cells(work, &tree);
    put_counters(work, &tree, location->kind);
    ut_call_tree_free(&tree);
}

static void put_job(const struct work *work, struct ut_bytes *head)
{
    const struct ut_trace *trace = &work->index->trace;
    const struct ut_index_facts *facts = &work->index->contents.facts;
    struct ut_profile_job job = {
        ut_trace_rank_count(trace), !facts->ends_early, trace->start_real_ns,
        ut_trace_ns(trace, ut_minus(facts->last_ticks, facts->first_ticks)), 0
    };

    ut_section_put(head, UT_SECTION_JOB, &job, sizeof job, work->program, "");
}

/* The readings of a sensor, or of a total, have no sum that means anything. */
static void define_counter(const struct work *work, struct ut_bytes *head, uint32_t id)
{
    const struct ut_trace_metric *metric = &work->index->trace.metrics.items[id];
    size_t body = ut_section_begin(head, UT_SECTION_COUNTER);

    ut_bytes_put(head, metric->name, strlen(metric->name));
    ut_bytes_put_text(head, metric->is_total ? ", increase" : "");
    ut_bytes_put_text(head, metric->unit);
    ut_bytes_put_u32(head, !metric->is_total && (metric->accumulates ||
                                                 ut_map_find(&work->monitored, id + UINT64_C(1))));
    ut_section_end(head, body);
}

static void put_definitions(const struct work *work, struct ut_bytes *head)
{
    const struct ut_trace *trace = &work->index->trace;

#define PUT(tag, first, second, ...)                                                               \
    ut_section_put(head, tag, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }),    \
                   first, second)

    UT_FOR_EACH(region, trace->regions)
        PUT(UT_SECTION_REGION, region->name, region->file, region->line, region->region_class);
    for (uint32_t kind = 0; kind < UT_LOCATION_KINDS; kind++) {
        const char *root = ut_location_kind(kind)->root_name;

        if (ut_kind_adds_root(kind))
            PUT(UT_SECTION_REGION, root ? root : work->program, "", 0,
                UT_REGION_CLASS(UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL));
    }
    UT_FOR_EACH(source, trace->sources)
        PUT(UT_SECTION_SITE, source->file, source->file, source->line, UT_NO_SITE);
    UT_FOR_EACH(path, work->paths)
        PUT(UT_SECTION_PATH, NULL, NULL, path->parent, path->region, path->source);
    UT_FOR_EACH(id, work->metrics.ids) {
        const struct ut_trace_metric *metric = &trace->metrics.items[*id];

        PUT(UT_SECTION_METRIC, metric->name, metric->unit,
            metric->has_fractions ? UT_METRIC_USER : UT_METRIC_EVENT);
    }
    UT_FOR_EACH(id, work->counters.ids)
        define_counter(work, head, *id);
}

static void encode(struct work *work, struct ut_bytes *sections)
{
    const struct ut_index_facts *facts = &work->index->contents.facts;
    struct ut_bytes faults = { 0 };

    work->path_numbers = UT_NEW(uint32_t, work->index->contents.paths.count);
    work->program = *facts->program ? facts->program : "program";
    for (uint32_t i = 0; i < work->index->trace.locations.count; i++)
        put_location(work, i);
    put_job(work, sections);
    put_definitions(work, sections);
    ut_bytes_put(sections, work->body.data, work->body.size);
    sections->failed |= work->body.failed;
    ut_trace_put_faults(facts->faults, &faults);
    for (struct ut_cursor cursor = ut_cursor_over(&faults); cursor.left > 0;)
        ut_profile_encode_warning(sections, ut_cursor_text(&cursor));
    ut_profile_encode_end(sections);
    ut_bytes_free(&faults);
    ut_bytes_free(&work->body);
    UT_VECTOR_FREE(&work->paths);
    ut_map_free(&work->by_key);
    free(work->path_numbers);
    free_numbering(&work->metrics);
    free_numbering(&work->counters);
    ut_map_free(&work->monitored);
}

static bool write_profile(const struct ut_bytes *sections, const char *directory)
{
    struct ut_profile_file file;

    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, sections);
    if (ut_profile_file_publish(&file))
        return true;
    ut_say("cannot write to %s: %s", directory, ut_error_text(file.error));
    return false;
}

bool ut_trace_to_profile(struct ut_index *index, const char *anchor, const char *directory)
{
    struct ut_bytes sections = { 0 };
    const char *problem = NULL;

    ut_index_open(index, anchor, NULL);
    if (!ut_cache_load(&index->cache, STORED_NAME, &sections) &&
        !(problem = ut_index_load(index))) {
        if (index->wants_graph)
            ut_linking_begin(index);
        encode(&(struct work){ .index = index }, &sections);
        ut_cache_save(&index->cache, STORED_NAME, &sections);
    }
    if (!index->linking)
        ut_progress_end();
    if (problem)
        ut_say("cannot read %s: %s", anchor, problem);

    bool is_written = !problem && write_profile(&sections, directory);

    ut_bytes_free(&sections);
    return is_written;
}
