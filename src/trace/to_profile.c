#include "trace/to_profile.h"

#include "base/files.h"
#include "profile/encode.h"
#include "profile/file.h"
#include "profile/sections.h"
#include "trace/merge.h"
#include "trace/progress.h"

#include <math.h>

struct path {
    uint32_t parent, region, site;
};

struct visit {
    uint32_t row;
    uint64_t entered;
};

struct work {
    struct ut_trace trace;
    const char *program;
    struct ut_bytes paths; /* struct path */
    struct ut_map by_key;  /* -> path + 1 */
    struct ut_bytes body;  /* the sections of the processes */
    uint64_t first_ticks, last_ticks;

    /* Of the current location. */
    struct ut_bytes rows;  /* struct ut_profile_row */
    struct ut_bytes open;  /* struct visit */
    struct ut_bytes cells; /* struct ut_profile_cell */
    struct ut_map places;  /* 0|path + 1 -> row + 1; metric + 1|path -> cell + 1 */
    struct ut_bytes
        totals; /* struct ut_profile_totals, with the newest value as the sum of a total */
    struct ut_map by_metric; /* metric + 1 -> those totals + 1 */
};

/* After the archive's own regions. */
enum { MAIN_ROOT, THREAD_ROOT, INTERVAL_ROOT, PHASE_ROOT, ROOTS };

static size_t place_in(struct ut_map *map, uint64_t key, struct ut_bytes *list, const void *fresh,
                       size_t size)
{
    struct ut_map_slot *slot = ut_map_slot(map, key);

    if (slot->number == 0) {
        memcpy(ut_must(ut_bytes_extend(list, size)), fresh, size);
        slot->number = list->size / size;
    }
    return slot->number - 1;
}

static struct visit *innermost(const struct work *work)
{
    return &UT_ITEMS(work->open, struct visit)[UT_ITEM_COUNT(work->open, struct visit) - 1];
}

static struct ut_profile_row *current_row(const struct work *work)
{
    return &UT_ITEMS(work->rows, struct ut_profile_row)[innermost(work)->row];
}

static void enter(struct work *work, uint32_t region, uint32_t source, uint64_t ns)
{
    struct path path = { work->open.size ? current_row(work)->path : UT_NO_PARENT, region, source };
    struct ut_profile_row fresh = {
        .path = (uint32_t)place_in(&work->by_key, ut_key_of(UT_PAIR(path.parent, region), source),
                                   &work->paths, &path, sizeof path),
        .min_ns = UINT64_MAX
    };
    size_t row = place_in(&work->places, fresh.path + 1, &work->rows, &fresh, sizeof fresh);

    *UT_APPEND(&work->open, struct visit) = (struct visit){ (uint32_t)row, ns };
}

static void leave(struct work *work, uint64_t ns)
{
    ns -= innermost(work)->entered;
    ut_profile_row_add(
        current_row(work),
        &(struct ut_profile_row){ .visits = 1, .inclusive_ns = ns, .min_ns = ns, .max_ns = ns });
    work->open.size -= sizeof(struct visit);
}

static void add_to_cell(struct work *work, uint32_t path, uint32_t metric, uint64_t count)
{
    struct ut_profile_cell fresh = { path, metric, 0 };
    size_t cell =
        place_in(&work->places, UT_PAIR(metric + 1, path), &work->cells, &fresh, sizeof fresh);

    UT_ITEMS(work->cells, struct ut_profile_cell)[cell].bits += count;
}

/* A total comes just before its enter or leave, so its growth is the current path's. */
static void take_value(struct work *work, const struct ut_trace_event *event)
{
    struct ut_profile_totals fresh = { .counter = event->id, .min = INFINITY, .max = -INFINITY };
    size_t place = place_in(&work->by_metric, event->id + 1, &work->totals, &fresh, sizeof fresh);
    struct ut_profile_totals *totals = &UT_ITEMS(work->totals, struct ut_profile_totals)[place];
    double value = event->value, growth = totals->count > 0 ? value - totals->sum : 0;

    totals->count++;
    if (!isfinite(value))
        return;
    if (ut_trace_metric(&work->trace, event->id)->is_total) {
        add_to_cell(work, current_row(work)->path, event->id,
                    growth > 0 && growth < 0x1p63 ? (uint64_t)llround(growth) : 0);
        totals->sum = value;
        return;
    }
    totals->sum += value;
    totals->min = fmin(totals->min, value);
    totals->max = fmax(totals->max, value);
}

static void take_event(struct work *work, const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_ENTER)
        enter(work, event->id, event->source, event->time);
    else if (event->type == UT_TRACE_LEAVE)
        leave(work, event->time);
    else if (event->type == UT_TRACE_VALUE)
        take_value(work, event);
    else if (event->type == UT_TRACE_SEND || event->type == UT_TRACE_RECEIVE ||
             event->type == UT_TRACE_COLLECTIVE_END)
        ut_byte_counts_add(&current_row(work)->bytes,
                           &(struct ut_byte_counts){ event->sent, event->received, 0, 0 });
}

static uint32_t root_of(const struct ut_trace *trace, const struct ut_trace_location *location)
{
    uint32_t root = location->origin == UT_ORIGIN_MAIN        ? MAIN_ROOT
                    : location->origin == UT_ORIGIN_INTERVALS ? INTERVAL_ROOT
                    : location->origin == UT_ORIGIN_PHASES    ? PHASE_ROOT
                                                              : THREAD_ROOT;

    return (uint32_t)UT_ITEM_COUNT(trace->regions, struct ut_trace_region) + root;
}

static void read_events(struct work *work, uint32_t index)
{
    const struct ut_trace_location *location = ut_trace_location(&work->trace, index);
    const struct ut_trace_event *event;
    struct ut_merge merge;
    uint64_t ns = 0;

    ut_merge_open(&merge, &work->trace, index, 1);
    if (merge.live > 0)
        work->first_ticks = UT_MIN(work->first_ticks, merge.heap->ticks);
    while ((event = ut_merge_next(&merge, &index))) {
        ns = event->time;
        if (work->open.size == 0)
            enter(work, root_of(&work->trace, location), UT_NO_SITE, ns);
        take_event(work, event);
    }
    if (work->open.size > 0 && location->origin != UT_ORIGIN_MONITOR)
        leave(work, ns);
    work->last_ticks = UT_MAX(work->last_ticks, merge.streams->last_ticks);
    if (!work->program && merge.streams->program && *basename(merge.streams->program))
        work->program = basename(merge.streams->program);
    ut_merge_close(&merge);
}

/* A metric is numbered among those of its kind: the totals, or the counters. */
static uint32_t *number_metrics(const struct ut_trace *trace)
{
    size_t count = UT_ITEM_COUNT(trace->metrics, struct ut_trace_metric);
    uint32_t *numbers = UT_NEW(uint32_t, count), next[2] = { 0 };

    for (uint32_t i = 0; i < count; i++)
        numbers[i] = next[ut_trace_metric(trace, i)->is_total]++;
    return numbers;
}

static void put_location(struct work *work, const struct ut_trace_location *location,
                         const uint32_t *numbers)
{
    struct ut_profile_location head = { location->thread, sizeof(struct ut_profile_row),
                                        UT_ITEM_COUNT(work->rows, struct ut_profile_row),
                                        location->origin };
    size_t body = ut_section_begin(&work->body, UT_SECTION_LOCATION);

    ut_bytes_put(&work->body, &head, sizeof head);
    ut_bytes_put(&work->body, work->rows.data, work->rows.size);
    ut_section_end(&work->body, body);
    UT_EACH(struct ut_profile_cell, cell, work->cells)
        cell->metric = numbers[cell->metric];
    ut_section_put(&work->body, UT_SECTION_CELLS, work->cells.data, work->cells.size, NULL, NULL);
    UT_EACH(struct ut_profile_totals, totals, work->totals) {
        if (ut_trace_metric(&work->trace, totals->counter)->is_total)
            continue;
        totals->counter = numbers[totals->counter];
        ut_section_put(&work->body, UT_SECTION_TOTALS, totals, sizeof *totals, NULL, NULL);
    }
    work->rows.size = work->open.size = work->cells.size = work->totals.size = 0;
    ut_map_free(&work->places);
    ut_map_free(&work->by_metric);
}

static void put_processes(struct work *work)
{
    const struct ut_trace *trace = &work->trace;
    uint32_t *numbers = number_metrics(trace);

    for (uint32_t i = 0; i < ut_trace_location_count(trace); i++) {
        const struct ut_trace_location *location = ut_trace_location(trace, i);
        struct ut_profile_process process = { location->rank, .uses_mpi = trace->uses_mpi };

        if (location->thread == 0)
            ut_section_put(&work->body, UT_SECTION_PROCESS, &process, sizeof process,
                           UT_ITEMS(trace->hosts, const char *)[location->rank], NULL);
        read_events(work, i);
        put_location(work, location, numbers);
    }
    ut_progress_end();
    free(numbers);
}

static void put_job(const struct work *work, struct ut_bytes *head)
{
    const struct ut_trace *trace = &work->trace;
    double ticks = (double)(work->last_ticks - UT_MIN(work->first_ticks, work->last_ticks));
    struct ut_profile_job job = {
        ut_trace_rank_count(trace), trace->faults[UT_FAULT_DAMAGED] == 0, trace->start_real_ns,
        (uint64_t)fmin(ticks * 1e9 / (double)trace->ticks_per_second, 0x1p62), 0
    };

    ut_section_put(head, UT_SECTION_JOB, &job, sizeof job, work->program, "");
}

static void put_definitions(const struct work *work, struct ut_bytes *head)
{
    const char *roots[ROOTS] = { work->program, UT_THREAD_ROOT_NAME, UT_INTERVAL_ROOT_NAME,
                                 UT_PHASE_ROOT_NAME };
    const struct ut_trace *trace = &work->trace;

#define PUT(tag, first, second, ...)                                                               \
    ut_section_put(head, tag, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }),    \
                   first, second)

    UT_EACH(struct ut_trace_region, region, trace->regions)
        PUT(UT_SECTION_REGION, region->name, region->file, region->line, region->region_class);
    for (int i = 0; i < ROOTS; i++)
        PUT(UT_SECTION_REGION, roots[i], "", 0,
            UT_REGION_CLASS(UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL));
    UT_EACH(struct ut_trace_source, source, trace->sources)
        PUT(UT_SECTION_SITE, source->file, source->file, source->line, UT_NO_SITE);
    UT_EACH(struct path, path, work->paths)
        PUT(UT_SECTION_PATH, NULL, NULL, path->parent, path->region, path->site);
    UT_EACH(struct ut_trace_metric, metric, trace->metrics) {
        if (metric->is_total)
            PUT(UT_SECTION_METRIC, metric->name, metric->unit, UT_METRIC_EVENT);
        else
            ut_section_put(head, UT_SECTION_COUNTER, NULL, 0, metric->name, metric->unit);
    }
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
    struct work work = { .first_ticks = UINT64_MAX };
    struct ut_bytes *lists[] = { &work.paths, &work.body,  &work.rows,
                                 &work.open,  &work.cells, &work.totals };
    const char *problem = ut_trace_open(&work.trace, anchor);
    bool is_written = !problem && write_profile(&work, directory);

    if (problem)
        ut_say("cannot read %s: %s", anchor, problem);
    for (size_t i = 0; i < UT_COUNT_OF(lists); i++)
        ut_bytes_free(lists[i]);
    ut_map_free(&work.by_key);
    ut_trace_close(&work.trace);
    return is_written;
}
