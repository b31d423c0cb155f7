#include "tool/trace/to_profile.h"

#include "base/files.h"
#include "base/floats.h"
#include "profile/file.h"
#include "profile/sections.h"
#include "results/profile/encode.h"
#include "tool/trace/call_trees.h"
#include "tool/trace/merge.h"
#include "tool/trace/progress.h"

#include <math.h>

/* The profile defines only those of the trace's metrics that have values. */
struct numbering {
    struct ut_ids ids;     /* the trace's metric, by the profile's number */
    struct ut_map numbers; /* metric + 1 -> that number + 1 */
};

struct work {
    struct ut_trace trace;
    struct ut_call_trees trees;
    const char *program;
    struct ut_bytes body; /* the sections of the processes */
    uint64_t first_ticks, last_ticks;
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

static void read_events(struct work *work, uint32_t first, uint32_t count)
{
    const struct ut_trace_event *event;
    struct ut_merge merge;
    uint32_t index;

    ut_merge_open(&merge, &work->trace, first, count);
    if (merge.live > 0)
        work->first_ticks = UT_MIN(work->first_ticks, merge.heap->ticks);
    while ((event = ut_merge_next(&merge, &index)))
        ut_call_trees_take(&work->trees, work->trace.locations.items[index].thread, event);
    for (const struct ut_stream *stream = merge.streams; stream < merge.streams + count; stream++) {
        work->last_ticks = UT_MAX(work->last_ticks, stream->last_ticks);
        if (!work->program && stream->program && *basename(stream->program))
            work->program = basename(stream->program);
    }
    ut_merge_close(&merge);
}

static void put_cells(struct work *work, const struct ut_call_tree *tree)
{
    size_t body = ut_section_begin(&work->body, UT_SECTION_CELLS);

    UT_FOR_EACH(cell, tree->cells) {
        struct ut_profile_cell stored = { cell->path, number_of(&work->metrics, cell->metric),
                                          work->trace.metrics.items[cell->metric].has_fractions
                                              ? ut_bits_of(cell->amount)
                                              : (uint64_t)fmin(round(cell->amount), 0x1p63) };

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
static void put_counters(struct work *work, const struct ut_call_tree *tree)
{
    UT_FOR_EACH(readings, tree->readings) {
        uint32_t id = readings->totals.counter;
        const struct ut_trace_metric *metric = &work->trace.metrics.items[id];
        double increase = readings->last - readings->first;

        if (metric->is_total)
            continue;
        put_totals(work, readings->totals, readings->sum_of_squares);
        if (!ut_location_kind(tree->location->kind)->has_call_tree)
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
    struct ut_profile_process process = { main_thread->rank, .uses_mpi = work->trace.uses_mpi };
    size_t body = ut_section_begin(&work->body, UT_SECTION_PROCESS);

    ut_bytes_put(&work->body, &process, sizeof process);
    ut_bytes_put_text(&work->body, work->trace.hosts.items[process.rank]);
    if (main_thread->exit_status != 0)
        ut_bytes_put(&work->body, &main_thread->exit_status, sizeof main_thread->exit_status);
    ut_section_end(&work->body, body);
}

static void put_descendant_section(struct work *work, const struct ut_trace_location *main_thread)
{
    const struct ut_trace_descendant *known =
        &work->trace.descendants.items[main_thread->owner - ut_trace_rank_count(&work->trace)];
    struct ut_profile_descendant descendant = { known->rank, known->number, known->parent,
                                                UT_PROCESS_UNKNOWN,
                                                .exit_status = main_thread->exit_status };

    ut_section_put(&work->body, UT_SECTION_DESCENDANT, &descendant, sizeof descendant, known->host,
                   "");
}

/* Its threads are read side by side, unless there are too few descriptors for that. */
static void put_process(struct work *work, uint32_t first, uint32_t count)
{
    uint32_t at_once = ut_merge_has_descriptors(count) ? count : 1;

    ut_call_trees_begin_rank(&work->trees, first, count);
    for (uint32_t done = 0; done < count; done += at_once) {
        ut_map_free(&work->trees.forks);
        read_events(work, first + done, at_once);
    }
    if (work->trace.locations.items[first].process > 0)
        put_descendant_section(work, &work->trace.locations.items[first]);
    else
        put_process_section(work, &work->trace.locations.items[first]);
    for (uint32_t thread = 0; thread < count; thread++) {
        const struct ut_call_tree *tree = ut_call_trees_finish(&work->trees, thread);

        ut_section_put_location(&work->body, tree->location->thread, tree->location->kind,
                                &tree->rows, true);
        put_cells(work, tree);
        put_counters(work, tree);
    }
    ut_call_trees_end_rank(&work->trees);
}

static void put_processes(struct work *work)
{
    uint32_t count = work->trace.locations.count, first = 0;

    for (uint32_t end = 1; end <= count; end++) {
        if (end == count || work->trace.locations.items[end].thread == 0) {
            put_process(work, first, end - first);
            first = end;
        }
    }
    ut_progress_end();
}

static void put_job(const struct work *work, struct ut_bytes *head)
{
    const struct ut_trace *trace = &work->trace;
    double ticks = (double)(work->last_ticks - UT_MIN(work->first_ticks, work->last_ticks));
    struct ut_profile_job job = {
        ut_trace_rank_count(trace), !trace->ends_early, trace->start_real_ns,
        (uint64_t)fmin(ticks * 1e9 / (double)trace->ticks_per_second, 0x1p62), 0
    };

    ut_section_put(head, UT_SECTION_JOB, &job, sizeof job, work->program, "");
}

/* The readings of a sensor, or of a total, have no sum that means anything. */
static void define_counter(const struct work *work, struct ut_bytes *head, uint32_t id)
{
    const struct ut_trace_metric *metric = &work->trace.metrics.items[id];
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
    const struct ut_trace *trace = &work->trace;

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
    UT_FOR_EACH(path, work->trees.paths)
        PUT(UT_SECTION_PATH, NULL, NULL, path->parent, path->region, path->site);
    UT_FOR_EACH(id, work->metrics.ids) {
        const struct ut_trace_metric *metric = &trace->metrics.items[*id];

        PUT(UT_SECTION_METRIC, metric->name, metric->unit,
            metric->has_fractions ? UT_METRIC_USER : UT_METRIC_EVENT);
    }
    UT_FOR_EACH(id, work->counters.ids)
        define_counter(work, head, *id);
}

static bool write_profile(struct work *work, const char *directory)
{
    struct ut_bytes head = { 0 }, faults = { 0 };
    struct ut_profile_file file;

    put_processes(work);
    work->program = work->program ? work->program : "program";
    put_job(work, &head);
    put_definitions(work, &head);
    ut_trace_put_faults(&work->trace, &faults);
    for (struct ut_cursor cursor = ut_cursor_over(&faults); cursor.left > 0;)
        ut_profile_encode_warning(&work->body, ut_cursor_text(&cursor));
    ut_profile_encode_end(&work->body);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &head);
    ut_profile_file_write(&file, &work->body);
    ut_bytes_free(&head);
    ut_bytes_free(&faults);
    if (ut_profile_file_publish(&file))
        return true;
    ut_say("cannot write to %s: %s", directory, ut_error_text(file.error));
    return false;
}

bool ut_trace_to_profile(const char *anchor, const char *directory)
{
    struct work work = { .first_ticks = UINT64_MAX, .trees.trace = &work.trace };
    const char *problem = ut_trace_open(&work.trace, anchor);
    bool is_written = !problem && write_profile(&work, directory);

    if (problem)
        ut_say("cannot read %s: %s", anchor, problem);
    ut_bytes_free(&work.body);
    ut_call_trees_free(&work.trees);
    free_numbering(&work.metrics);
    free_numbering(&work.counters);
    ut_map_free(&work.monitored);
    ut_trace_close(&work.trace);
    return is_written;
}
