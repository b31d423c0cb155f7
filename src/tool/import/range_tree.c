#include "tool/import/range_tree.h"

#include "base/floats.h"
#include "profile/sections.h"
#include "run/settings.h"
#include "tool/index/path_finder.h"
#include "tool/index/range/range.h"
#include "tool/index/range/walk.h"
#include "tool/trace/call_trees.h"

#include <math.h>

/* Beside each row. Until the tree is finished, a row's times are exclusive. */
struct frame_times {
    uint64_t innermost_ns; /* awake in visits to a sampled frame that had nothing inside */
    uint64_t hidden_ns;    /* what the samples of those visits stand for beyond that */
};

struct series {
    struct ut_tree_readings readings; /* `last` is NaN before the first */
    uint64_t last_ns;
    double growth;
};

struct work {
    struct ut_walk walk;
    const struct ut_range_source *source;
    const struct ut_location *stored;
    struct ut_location_content
        whole; /* of the whole run; its rows are in the order of their paths */
    const uint32_t *paths;
    uint32_t root; /* has the time outside all calls */
    uint64_t sample_ns, awake_in_visit_ns;
    struct ut_call_tree tree;
    struct UT_VECTOR(struct frame_times) frames;
    struct series *series; /* by the trace's metric */
    struct UT_VECTOR(struct ut_profile_transfers) transfers;
    struct ut_map transfer_numbers;
    uint32_t file_in_use; /* of the innermost call: a place in `transfers` plus 1, or 0 */
};

static const struct ut_profile_row *whole_row(const struct work *work, uint32_t path)
{
    static const struct ut_profile_row none;
    const struct ut_profile_rows *rows = &work->whole.rows;
    const struct ut_profile_row *found =
        rows->count > 0 ? bsearch(&path, rows->items, rows->count, sizeof *found, ut_ascending)
                        : NULL;

    return found ? found : &none;
}

static uint32_t parent_of(const struct work *work, uint32_t path)
{
    return work->source->profile->paths.items[path].parent;
}

static bool is_frame(const struct work *work, uint32_t path)
{
    return UT_CLASS_PARADIGM(ut_profile_class_of(work->source->profile, path)) == UT_PARADIGM_STACK;
}

static uint32_t row_number(struct work *work, uint32_t path)
{
    uint32_t row = ut_call_tree_row(&work->tree, path);

    if (row == work->frames.count)
        UT_APPEND(&work->frames);
    return row;
}

static struct ut_profile_row *row_on(struct work *work, uint32_t path)
{
    uint32_t row = row_number(work, path);

    return &work->tree.rows.items[row];
}

static uint32_t path_of(const struct work *work, uint32_t own_path)
{
    uint32_t path = work->paths[own_path];

    return path == UT_NONE || path == work->stored->root ? work->root : path;
}

static struct ut_profile_row *current_row(const struct work *work)
{
    return &work->tree.rows.items[work->walk.top->own];
}

static void enter(struct ut_walk *walk)
{
    struct work *work = (struct work *)walk;

    walk->top->own = row_number(work, path_of(work, walk->top->path));
    work->awake_in_visit_ns = 0;
}

static void spend(struct ut_walk *walk, struct ut_time_range time, uint64_t state)
{
    struct work *work = (struct work *)walk;
    struct ut_profile_row *row = current_row(work);
    uint64_t ns = ut_range_length(time);

    row->inclusive_ns += ns;
    if (state == UT_ABSENT_ASLEEP && *work->source->profile->run_id)
        row->states.asleep_ns += ns;
    else if (state == UT_ABSENT_WITHOUT_CORE && *work->source->profile->run_id)
        row->states.no_core_ns += ns;
    else
        work->awake_in_visit_ns += ns;
}

/* The trace shows a series of samples only between the calls around it, so it may lack up to half a
 * period at each end. The samples themselves do not come quite evenly. */
static void leave_frame(struct work *work, bool is_inside)
{
    enum { UNEVEN_PART = 10 };
    struct frame_times *times = &work->frames.items[work->walk.top->own];
    uint64_t ns = work->awake_in_visit_ns, period_ns = work->sample_ns;

    if (work->walk.top->has_children)
        return;
    times->innermost_ns += ns;
    if (!is_inside || ns == 0 || period_ns == 0)
        return;

    uint64_t samples = 1 + ut_minus(ns, period_ns / UNEVEN_PART) / period_ns;

    times->hidden_ns += ut_minus(samples * period_ns, ns);
}

/* A visit counts in the range in which it begins, so the visits of adjacent ranges add up. */
static void leave(struct ut_walk *walk, uint64_t ns)
{
    struct work *work = (struct work *)walk;
    const struct ut_walk_frame *top = walk->top;
    struct ut_time_range gap = walk->index->contents.locations.items[walk->location].times.gap;
    struct ut_profile_row *row = current_row(work);
    bool begins = ut_range_has(walk->range, top->entered_ns) &&
                  !(gap.to_ns > 0 && top->entered_ns == gap.to_ns);
    bool is_inside = begins && ns < walk->range.to_ns;

    if (work->file_in_use)
        work->transfers.items[work->file_in_use - 1].ns +=
            ut_range_overlap(walk->range, top->entered_ns, ns);
    work->file_in_use = 0;
    if (top->role == UT_TRACE_SAMPLED) {
        leave_frame(work, is_inside);
    } else if (begins && (top == walk->frames.items || top[-1].own != top->own)) {
        row->visits++;
        row->min_ns = is_inside ? UT_MIN(row->min_ns, ns - top->entered_ns) : row->min_ns;
        row->max_ns = is_inside ? UT_MAX(row->max_ns, ns - top->entered_ns) : row->max_ns;
    }
}

static void add_reading(struct ut_tree_readings *readings, double value)
{
    struct ut_profile_totals *totals = &readings->totals;

    totals->count++;
    if (!isfinite(value)) {
        ut_totals_add_not_finite(totals, 1);
        return;
    }
    totals->sum += value;
    readings->sum_of_squares += value * value;
    totals->min = fmin(totals->min, value);
    totals->max = fmax(totals->max, value);
}

/* Our own runs read their totals only at calls, so a frame has no counts of its own. */
static uint32_t counting_path(const struct work *work)
{
    uint32_t path = current_row(work)->path;

    while (*work->source->profile->run_id && is_frame(work, path))
        path = parent_of(work, path);
    return path;
}

/* A total grows evenly between two readings, on the path that the second one ends. */
static void take_value(struct work *work, const struct ut_timeline_entry *entry)
{
    struct series *series = &work->series[entry->id];
    uint64_t ns = entry->ns - series->last_ns;
    bool is_inside = ut_range_has(work->walk.range, entry->ns);
    double share =
        ns > 0 ? (double)ut_walk_overlap(&work->walk, entry->ns, ns) / (double)ns : is_inside;
    double growth = fmax(entry->value - series->readings.last, 0) * share;

    if (is_inside)
        add_reading(&series->readings, entry->value);
    if (!isfinite(entry->value))
        return;
    series->readings.last = entry->value;
    series->last_ns = entry->ns;
    series->growth += growth;
    if (share > 0 && work->walk.index->trace.metrics.items[entry->id].is_total) {
        struct ut_tree_cell fresh = { counting_path(work), entry->id, 0 };
        size_t cell = UT_INDEX_IN(&work->tree.cells, &work->tree.places,
                                  UT_PAIR(entry->id + 1, fresh.path), fresh);

        work->tree.cells.items[cell].amount += growth;
    }
}

/* The file gets the call's time when that is left. NULL if the profile does not list the file. */
static struct ut_file_counts *use_file(struct work *work, uint32_t handle)
{
    const struct ut_map_slot *file = ut_map_find(
        &work->source->files, ut_key_of_name(ut_trace_file_name(&work->walk.index->trace, handle)));

    if (!file || work->walk.top->entered_ns >= work->walk.range.to_ns)
        return NULL;

    struct ut_profile_transfers fresh = { current_row(work)->path,
                                          .file = (uint32_t)file->number - 1 };

    work->file_in_use = 1 + UT_INDEX_IN(&work->transfers, &work->transfer_numbers,
                                        UT_PAIR(fresh.path + 1, fresh.file), fresh);
    return &work->transfers.items[work->file_in_use - 1].counts;
}

static void take_file_note(struct work *work, const struct ut_timeline_entry *entry)
{
    struct ut_file_counts *counts = use_file(work, entry->id);
    struct ut_profile_row *row = current_row(work);
    bool writes = entry->note == UT_NOTE_WRITTEN,
         passes = writes && work->source->writes_directly[row->path];

    if (entry->note == UT_NOTE_FILE_USED || !ut_range_has(work->walk.range, entry->ns))
        return;
    row->statistics.of[writes ? UT_BYTES_WRITTEN : UT_BYTES_READ] += entry->amount;
    if (counts)
        ut_file_counts_add(counts,
                           &(struct ut_file_counts){ !writes, writes, writes ? 0 : entry->amount,
                                                     writes ? entry->amount : 0, passes,
                                                     passes ? entry->amount : 0 });
}

static void read_entry(struct ut_walk *walk, const struct ut_timeline_entry *entry)
{
    struct work *work = (struct work *)walk;

    if (entry->type == UT_TIMELINE_VALUE) {
        take_value(work, entry);
    } else if (entry->note >= UT_NOTE_READ && entry->note <= UT_NOTE_FILE_USED) {
        take_file_note(work, entry);
    } else if (entry->note <= UT_NOTE_RECEIVED && ut_range_has(walk->range, entry->ns)) {
        struct ut_profile_row *row = entry->note == UT_NOTE_MESSAGE || entry->id == 0
                                         ? current_row(work)
                                         : row_on(work, path_of(work, entry->id - 1));

        row->statistics.of[entry->note == UT_NOTE_RECEIVED ? UT_BYTES_RECEIVED : UT_BYTES_SENT] +=
            entry->amount;
    }
}

static uint64_t lifetime_ns(const struct work *work)
{
    uint64_t ns = 0;

    UT_FOR_EACH(row, work->whole.rows)
        ns += parent_of(work, row->path) == UT_NO_PARENT ? row->inclusive_ns : 0;
    return ns;
}

/* A thread that is still there at the end of its process has no event at that time. */
static void add_time_after_last_event(struct work *work)
{
    const struct ut_index *index = work->walk.index;
    uint64_t end_ns = index->contents.locations.items[work->walk.location].times.thread.first_ns;
    uint64_t gap_end_ns = index->contents.facts.gap.to_ns;

    /* One whose first event follows the gap has lived before that. */
    if (work->walk.end_ns == UINT64_MAX || work->stored->kind == UT_LOCATION_MAIN ||
        (gap_end_ns > 0 && end_ns >= gap_end_ns))
        return;
    end_ns += lifetime_ns(work);
    row_on(work, work->root)->inclusive_ns +=
        ut_range_overlap(work->source->range, work->walk.end_ns, end_ns);
}

static uint64_t running_ns(const struct ut_profile_row *row, uint64_t exclusive_ns)
{
    return ut_minus(exclusive_ns, row->states.asleep_ns + row->states.no_core_ns);
}

/* Where threads have used a location one after another, the index has the time between them on the
 * root. The profile tells how much of the root's running time that is in the whole run. */
static void remove_time_between_threads(struct work *work)
{
    const struct ut_ending *ending = ut_profile_ending(work->source->profile, work->stored->rank);
    const struct ut_location_times *times =
        &work->walk.index->contents.locations.items[work->walk.location].times;

    if (!ending || !(ending->gaps & UT_GAP_SHARED_LOCATION) ||
        work->stored->kind == UT_LOCATION_MAIN)
        return;

    uint64_t between_ns = ut_minus(times->ended_ns - times->thread.first_ns, lifetime_ns(work));
    uint64_t own_ns = lifetime_ns(work);

    UT_FOR_EACH(row, work->whole.rows) {
        if (parent_of(work, row->path) == work->root)
            own_ns = ut_minus(own_ns, row->inclusive_ns);
    }

    struct ut_profile_row *root = row_on(work, work->root);

    own_ns = running_ns(whole_row(work, work->root), own_ns);
    root->inclusive_ns -=
        ut_share_of(running_ns(root, root->inclusive_ns), between_ns, between_ns + own_ns);
}

/* A time that is handed out by weights. Each share is of what is left, so rounding loses nothing.
 */
struct pool {
    uint64_t ns, weight;
};

static uint64_t take_share(struct pool *pool, uint64_t weight)
{
    uint64_t ns = weight == pool->weight
                      ? pool->ns
                      : UT_MIN(ut_share_of(pool->ns, weight, pool->weight), pool->ns);

    ns = weight > 0 ? ns : 0;
    pool->ns -= ns;
    pool->weight -= weight;
    return ns;
}

/* The running time of a row that no innermost frame's sample accounts for. */
static uint64_t spare_ns(const struct work *work, size_t row)
{
    return ut_minus(
        running_ns(&work->tree.rows.items[row], work->tree.rows.items[row].inclusive_ns),
        work->frames.items[row].innermost_ns);
}

/* The time that the trace does not show on a sampled frame is on the frames or the call around it,
 * which give it back as far as they have any. `calls` has for each row that of its call. */
static void move_hidden_time(struct work *work, const uint32_t *calls, size_t count)
{
    struct ut_profile_row *rows = work->tree.rows.items;
    struct pool *given = UT_NEW(struct pool, work->tree.rows.count),
                *gotten = UT_NEW(struct pool, work->tree.rows.count);

    for (size_t i = 0; i < count; i++) {
        given[calls[i]].weight += spare_ns(work, i);
        gotten[calls[i]].weight += work->frames.items[i].hidden_ns;
        given[calls[i]].ns = UT_MIN(given[calls[i]].weight, gotten[calls[i]].weight);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t spare = spare_ns(work, i), ns = take_share(&given[calls[i]], spare);

        ns = UT_MIN(ns, spare);

        rows[i].inclusive_ns -= ns;
        gotten[calls[i]].ns += ns;
    }
    for (size_t i = 0; i < count; i++)
        rows[i].inclusive_ns += take_share(&gotten[calls[i]], work->frames.items[i].hidden_ns);
    free(given);
    free(gotten);
}

/* As in the profile of a whole run, the frames in a call share its time without a core by their
 * running time. A frame in which the thread sleeps keeps its own. */
static void share_time_without_core(struct work *work, const uint32_t *calls, size_t count)
{
    struct ut_profile_row *rows = work->tree.rows.items;
    struct pool *pools = UT_NEW(struct pool, work->tree.rows.count);
    uint64_t *weights = UT_NEW(uint64_t, count);

    for (size_t i = 0; i < count; i++) {
        weights[i] = is_frame(work, rows[i].path) && rows[i].states.asleep_ns > 0
                         ? 0
                         : running_ns(&rows[i], rows[i].inclusive_ns);
        if (weights[i] == 0)
            continue;
        pools[calls[i]].ns += rows[i].states.no_core_ns;
        pools[calls[i]].weight += weights[i];
        rows[i].inclusive_ns -= rows[i].states.no_core_ns;
    }
    for (size_t i = 0; i < count; i++) {
        if (weights[i] > 0)
            rows[i].inclusive_ns += rows[i].states.no_core_ns =
                take_share(&pools[calls[i]], weights[i]);
    }
    free(pools);
    free(weights);
}

static void give_frames_their_time(struct work *work)
{
    size_t count = work->tree.rows.count;
    uint32_t *calls = UT_NEW(uint32_t, count);

    for (size_t i = 0; i < count; i++)
        calls[i] = row_number(work, work->source->traced[work->tree.rows.items[i].path]);
    move_hidden_time(work, calls, count);
    share_time_without_core(work, calls, count);
    free(calls);
}

/* Leaves the exclusive times in the rows of the whole run. Parents come before their children. */
static void make_whole_rows_exclusive(struct work *work)
{
    UT_FOR_EACH(row, work->whole.rows) {
        struct ut_profile_row *parent =
            bsearch(&work->source->profile->paths.items[row->path].parent, work->whole.rows.items,
                    work->whole.rows.count, sizeof *row, ut_ascending);

        if (parent) {
            parent->inclusive_ns = ut_minus(parent->inclusive_ns, row->inclusive_ns);
            parent->sampled_ns = ut_minus(parent->sampled_ns, row->sampled_ns);
        }
    }
}

/* The trace has no samples that fall into a call itself, so a call has the whole run's share. */
static void add_samples(struct work *work)
{
    make_whole_rows_exclusive(work);
    UT_FOR_EACH(row, work->tree.rows) {
        const struct ut_profile_row *whole = whole_row(work, row->path);
        uint64_t ns = running_ns(row, row->inclusive_ns),
                 whole_ns = running_ns(whole, whole->inclusive_ns);

        row->sampled_ns = is_frame(work, row->path)
                              ? ns
                              : ut_share_of(ns, UT_MIN(whole->sampled_ns, whole_ns), whole_ns);
    }
}

static int by_falling_path(const void *one, const void *other)
{
    return -ut_ascending(one, other);
}

static bool is_unused(const struct ut_profile_row *row)
{
    return row->visits == 0 && row->inclusive_ns == 0 &&
           ut_statistics_moved_bytes(&row->statistics) == 0;
}

/* Gives the rows that are used, with inclusive times. The frames of a call's stack have its visits,
 * if they do in the whole run. The location's own root comes last, as the profile needs. */
static struct ut_profile_rows finish_rows(struct work *work)
{
    struct ut_profile_rows finished = { 0 };
    struct ut_ids paths = { 0 };

    for (size_t i = 0; i < work->tree.rows.count; i++) {
        uint32_t path = *UT_APPEND(&paths) = work->tree.rows.items[i].path;

        if (parent_of(work, path) != UT_NO_PARENT)
            row_number(work, parent_of(work, path));
    }
    UT_VECTOR_SORT(&paths, by_falling_path);
    UT_FOR_EACH(path, paths) {
        struct ut_profile_row *row = row_on(work, *path);
        uint32_t above = parent_of(work, *path);

        if (is_unused(row) && !row->throttled)
            continue;
        row->throttled = whole_row(work, *path)->throttled;
        if (above != UT_NO_PARENT) {
            struct ut_profile_row *parent = row_on(work, above);

            parent->throttled = true; /* keeps it until its turn */
            parent->inclusive_ns += row->inclusive_ns;
            parent->sampled_ns += row->sampled_ns;
            parent->visits +=
                is_frame(work, above) && whole_row(work, above)->visits > 0 ? row->visits : 0;
        }
        if (*path != work->stored->root)
            *UT_APPEND(&finished) = *row;
    }
    if (finished.count > 0 || !is_unused(row_on(work, work->stored->root)))
        *UT_APPEND(&finished) = *row_on(work, work->stored->root);
    UT_VECTOR_FREE(&paths);
    return finished;
}

static void put_cells(struct ut_bytes *sections, struct work *work)
{
    const struct ut_range_source *source = work->source;
    size_t body = ut_section_begin(sections, UT_SECTION_CELLS);

    UT_FOR_EACH(cell, work->tree.cells) {
        uint32_t metric = source->growths[cell->metric];

        if (metric == UT_NONE || is_unused(row_on(work, cell->path)))
            continue;

        struct ut_profile_cell stored = { cell->path, source->metric_numbers[metric],
                                          ut_metric_is_integer(
                                              &source->profile->metrics.items[metric])
                                              ? (uint64_t)fmin(round(cell->amount), 0x1p63)
                                              : ut_bits_of(cell->amount) };

        ut_bytes_put(sections, &stored, sizeof stored);
    }
    ut_section_end(sections, body);
}

static void put_totals(struct ut_bytes *sections, uint32_t counter,
                       struct ut_tree_readings readings)
{
    if (counter == UT_NONE || readings.totals.count == 0)
        return;

    size_t body = ut_section_begin(sections, UT_SECTION_TOTALS);

    readings.totals.counter = counter;
    ut_bytes_put(sections, &readings.totals, sizeof readings.totals);
    ut_bytes_put(sections, &readings.sum_of_squares, sizeof readings.sum_of_squares);
    ut_section_end(sections, body);
}

static const struct ut_tree_readings NO_READINGS = {
    .totals = { .min = INFINITY, .max = -INFINITY }, .last = NAN
};

static void put_counters(struct ut_bytes *sections, const struct work *work)
{
    const struct ut_trace *trace = &work->walk.index->trace;

    for (size_t i = 0; i < trace->metrics.count; i++) {
        struct ut_tree_readings growth = NO_READINGS;

        if (trace->metrics.items[i].is_total)
            continue;
        if (work->series[i].growth > 0)
            add_reading(&growth, work->series[i].growth);
        put_totals(sections, work->source->counters[i], work->series[i].readings);
        put_totals(sections, work->source->growths[i], growth);
    }
}

static void put_transfers(struct ut_bytes *sections, const struct work *work)
{
    size_t body = ut_section_begin(sections, UT_SECTION_TRANSFERS);

    UT_FOR_EACH(transfers, work->transfers) {
        if (transfers->ns + transfers->counts.reads + transfers->counts.writes > 0)
            ut_bytes_put(sections, transfers, sizeof *transfers);
    }
    ut_section_end(sections, body);
}

/* The time of each line is a number of periods. */
static uint64_t find_period_ns(const struct ut_location_content *content)
{
    uint64_t period_ns = 0;

    UT_FOR_EACH(line, content->lines) {
        for (uint64_t ns = line->ns; ns > 0;) {
            uint64_t rest = period_ns % ns;

            period_ns = ns;
            ns = rest;
        }
    }
    return UT_MIN(period_ns ? period_ns : UINT64_MAX, 1000000000 / UT_AUTOMATIC_RATE);
}

static void start(struct work *work)
{
    const struct ut_profile *profile = work->source->profile;
    size_t metrics = work->walk.index->trace.metrics.count;

    ut_must(ut_location_read(work->stored, &work->whole) ? work : NULL);
    UT_VECTOR_SORT(&work->whole.rows, ut_ascending);
    work->sample_ns = *profile->run_id ? find_period_ns(&work->whole) : 0;
    work->series = UT_NEW(struct series, metrics);
    for (size_t i = 0; i < metrics; i++)
        work->series[i].readings = NO_READINGS;
    /* A worker also has the root of the thread that has forked it. */
    UT_FOR_EACH(row, work->whole.rows) {
        const struct ut_path *path = &profile->paths.items[row->path];

        if (path->parent == UT_NO_PARENT &&
            ut_root_order(profile->regions.items[path->region].name) > 0)
            work->root = row->path;
    }
}

void ut_range_tree_encode(struct ut_bytes *sections, const struct ut_range_source *source,
                          uint32_t location, const struct ut_location *stored)
{
    const struct ut_index *index = source->index;
    struct work work = { { index, location, ut_range_of_events(index, source->range), spend, enter,
                           .leave = leave, .read = read_entry },
                         source,
                         stored,
                         .paths =
                             source->paths + index->contents.locations.items[location].first_path,
                         .root = stored->root };
    struct ut_profile_rows rows = { 0 };

    start(&work);
    ut_walk_run(&work.walk);
    add_time_after_last_event(&work);
    remove_time_between_threads(&work);
    give_frames_their_time(&work);
    if (*source->profile->run_id)
        add_samples(&work);
    if (ut_location_kind(stored->kind)->has_call_tree)
        rows = finish_rows(&work);
    else
        *UT_APPEND(&rows) = (struct ut_profile_row){ stored->root, .min_ns = UINT64_MAX };
    ut_section_put_location(sections, stored->thread, stored->kind, &rows, true);
    put_transfers(sections, &work);
    put_cells(sections, &work);
    put_counters(sections, &work);
    UT_VECTOR_FREE(&rows);
    UT_VECTOR_FREE(&work.frames);
    UT_VECTOR_FREE(&work.transfers);
    ut_map_free(&work.transfer_numbers);
    ut_call_tree_free(&work.tree);
    ut_location_content_free(&work.whole);
    free(work.series);
}

static uint32_t find_counter(const struct ut_profile *profile, const struct ut_trace_metric *metric,
                             const char *ending)
{
    size_t length = strlen(metric->name);

    for (uint32_t i = 0; i < profile->counters.count; i++) {
        const struct ut_counter *counter = &profile->counters.items[i];

        if (strncmp(counter->name, metric->name, length) == 0 &&
            strcmp(counter->name + length, ending) == 0 && strcmp(counter->unit, metric->unit) == 0)
            return i;
    }
    return UT_NONE;
}

static uint32_t find_metric(const struct ut_profile *profile, const struct ut_trace_metric *metric)
{
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        if (strcmp(profile->metrics.items[i].name, metric->name) == 0 &&
            (profile->metrics.items[i].type == UT_METRIC_EVENT || !*profile->run_id))
            return i;
    }
    return UT_NONE;
}

/* The program's own metrics are only in the whole run's profile. */
static void number_metrics(struct ut_range_source *source)
{
    const struct ut_trace *trace = &source->index->trace;
    uint32_t *numbers = source->metric_numbers = UT_NEW(uint32_t, source->profile->metrics.count);

    for (size_t i = 0; i < trace->metrics.count; i++) {
        if (trace->metrics.items[i].is_total && source->growths[i] != UT_NONE)
            numbers[source->growths[i]] = true;
    }
    for (uint32_t i = 0, next = 0; i < source->profile->metrics.count; i++)
        numbers[i] = numbers[i] ? next++ : UT_NONE;
}

void ut_range_source_start(struct ut_range_source *source, const struct ut_index *index,
                           const struct ut_profile *profile, struct ut_time_range range)
{
    size_t metrics = index->trace.metrics.count;

    *source = (struct ut_range_source){ index,
                                        profile,
                                        range,
                                        ut_index_find_paths(index, profile),
                                        ut_profile_find_traced(profile),
                                        UT_NEW(uint32_t, metrics),
                                        UT_NEW(uint32_t, metrics),
                                        .writes_directly = UT_NEW(bool, profile->paths.count) };
    for (size_t i = 0; i < metrics; i++) {
        const struct ut_trace_metric *metric = &index->trace.metrics.items[i];

        source->counters[i] = metric->is_total ? UT_NONE : find_counter(profile, metric, "");
        source->growths[i] = metric->is_total      ? find_metric(profile, metric)
                             : metric->accumulates ? find_counter(profile, metric, ", increase")
                                                   : UT_NONE;
    }
    number_metrics(source);
    for (uint32_t i = 0; i < profile->files.count; i++)
        ut_map_slot(&source->files, ut_key_of_name(profile->files.items[i].name))->number = i + 1;
    UT_FOR_EACH(transfers, profile->transfers)
        source->writes_directly[transfers->of.path] |=
            transfers->of.counts.writes > 0 &&
            transfers->of.counts.passes >= transfers->of.counts.writes;
}

void ut_range_source_free(struct ut_range_source *source)
{
    free(source->paths);
    free(source->traced);
    free(source->counters);
    free(source->growths);
    free(source->metric_numbers);
    free(source->writes_directly);
    ut_map_free(&source->files);
}
