#include "tool/diff/parts.h"

#include "base/amounts.h"
#include "tool/analysis/owners.h"

#include <math.h>

enum { WHOLE_RUN };

/* Any path or function, whether it matters or not. */
struct candidate {
    struct ut_part part;
    uint32_t change; /* the first in which a function occurs */
    bool has_several_paths, matters;
};

/* The candidates to which a path adds its inclusive values; WHOLE_RUN for none. */
struct owners {
    uint32_t as_path, as_function;
};

/* What one thread has on a path or a candidate. */
struct thread_values {
    double work, total, asleep, in_files, waiting, unwatched;
};

struct search {
    struct ut_parts *parts;
    struct ut_comparison tree; /* without frames */
    struct UT_VECTOR(struct candidate) candidates;
    struct ut_map by_key;
    struct ut_map recording_sides; /* by name: a bit for each side that has such a region */
    bool has_frames;
    struct owners **owners; /* by run and path */
};

/* The state while one run is read. The arrays by path and by candidate are zero between threads. */
struct reader {
    const struct search *search;
    const struct ut_profile *profile;
    const struct owners *owners;
    const struct ut_metric *metric;
    uint8_t *uses;
    struct ut_own_values *own;
    struct thread_values *inclusive;
    double *work_of_candidate;
    struct ut_part_reading *readings; /* by candidate */
    struct ut_load load;
};

static uint32_t candidate_for(struct search *search, const struct ut_compared_run *run,
                              uint64_t key, struct candidate fresh)
{
    uint32_t index = UT_INDEX_IN(&search->candidates, &search->by_key, key, fresh);
    struct candidate *candidate = &search->candidates.items[index];

    if (!candidate->part.is_on_side[run->side]) {
        candidate->part.is_on_side[run->side] = true;
        candidate->part.profile = run->profile;
        candidate->part.path = fresh.part.path;
    }
    candidate->part.is_frame |= fresh.part.is_frame;
    candidate->has_several_paths |= candidate->change != fresh.change;
    return index;
}

static void note_recorded_names(struct search *search, const struct ut_compared_run *run)
{
    UT_FOR_EACH(path, run->profile->paths) {
        const struct ut_region *region = &run->profile->regions.items[path->region];

        if (path->parent != UT_NO_PARENT && !ut_region_is_frame(region))
            ut_map_slot(&search->recording_sides, ut_key_of_name(region->name))->number |=
                1U << run->side;
    }
}

/* Recorded calls and regions are parts by path and as functions. Frames are parts only as
 * functions, because their paths change with the compiler's inlining. A region that only one side
 * has is taken to be the sampled function of the same name. */
static struct owners *find_owners(struct search *search, size_t index)
{
    const struct ut_compared_run *run = &search->parts->runs->items[index];
    const struct ut_profile *profile = run->profile;
    const uint32_t *changes = search->tree.change_of_path[index];
    struct owners *owners = UT_NEW(struct owners, profile->paths.count);
    uint32_t *order = UT_NEW(uint32_t, profile->paths.count);
    struct ut_map covered_until = { 0 }; /* by function, so that recursion counts once */

    for (uint32_t i = 0; i < profile->paths.count; i++)
        order[profile->paths.items[i].position] = i;
    for (uint32_t place = 0; place < profile->paths.count; place++) {
        uint32_t i = order[place];
        const struct ut_path *path = &profile->paths.items[i];
        const struct ut_region *region = &profile->regions.items[path->region];
        bool is_frame = ut_region_is_frame(region);
        struct candidate fresh = { { .path = i, .is_frame = is_frame }, .change = changes[i] };

        if (changes[i] == UT_NO_PARENT || path->parent == UT_NO_PARENT ||
            (is_frame ? !search->has_frames || ut_region_is_unnamed(region)
                      : changes[i] == changes[path->parent]))
            continue;
        if (!is_frame)
            owners[i].as_path = candidate_for(search, run, ut_key_of(changes[i], 0), fresh);

        uint64_t name = ut_key_of_name(region->name);
        uint64_t sides = ut_map_slot(&search->recording_sides, name)->number;
        bool is_on_one_side = sides == 1U << UT_BEFORE || sides == 1U << UT_AFTER;
        uint64_t key = ut_key_of(name, 1 + (is_frame && !is_on_one_side));
        struct ut_map_slot *until = ut_map_slot(&covered_until, key);

        fresh.part.is_function = true;
        fresh.part.changes_kind = is_on_one_side;
        if (place >= until->number) {
            owners[i].as_function = candidate_for(search, run, key, fresh);
            until->number = place + path->subtree_size;
        }
    }
    ut_map_free(&covered_until);
    free(order);
    return owners;
}

static int children_first(const void *one, const void *other)
{
    const struct ut_profile_row *a = one, *b = other;

    return UT_COMPARE(b->path, a->path);
}

/* A worker's root is the time between its parallel regions. Idle helpers, phases and intervals last
 * as long as the work of other threads does. */
static enum ut_path_use use_on(const struct reader *reader, const struct ut_location *location,
                               uint32_t path)
{
    bool is_idle = !ut_thread_counts(location->kind, location->flags) ||
                   (location->flags & UT_LOCATION_IS_WORKER &&
                    reader->profile->paths.items[path].parent == UT_NO_PARENT);

    return is_idle ? UT_MAX(reader->uses[path], UT_USE_WAITING) : reader->uses[path];
}

/* A thread is not watched from its very start, so its root may hide a time without a core. Only
 * what samples bear out is known to be work. */
static double unwatched_ns(const struct reader *reader, const struct ut_location *location,
                           uint32_t path)
{
    const struct ut_own_values *own = &reader->own[path];

    if (reader->profile->paths.items[path].parent != UT_NO_PARENT || !reader->search->has_frames ||
        !(location->flags & UT_LOCATION_IS_SAMPLED))
        return 0;
    return (double)ut_minus(own->ns,
                            own->states.asleep_ns + own->states.no_core_ns + own->sampled_ns);
}

static struct thread_values own_values(const struct reader *reader,
                                       const struct ut_location *location, uint32_t path)
{
    const struct ut_measure *measure = reader->search->parts->measure;
    const struct ut_own_values *own = &reader->own[path];
    enum ut_path_use use = use_on(reader, location, path);
    double value = ut_measure_value(measure, reader->profile, path, use, own);
    double unwatched = use < UT_USE_WAITING ? unwatched_ns(reader, location, path) : 0;
    double work = use < UT_USE_WAITING ? value - unwatched : 0;

    if (measure->kind != UT_MEASURE_TIME)
        return (
            struct thread_values){ measure->kind == UT_MEASURE_CPU ? work : value, .total = value,
                                   .unwatched = measure->kind == UT_MEASURE_CPU ? unwatched : 0 };
    if (use < UT_USE_WAITING)
        return (struct thread_values){ work, work,
                                       use == UT_USE_CODE ? (double)own->states.asleep_ns : 0,
                                       .in_files = use == UT_USE_FILES ? value : 0,
                                       .unwatched = unwatched };
    /* A thread that waits for another would wait as long if it had a core. */
    if (use == UT_USE_WAITING)
        value = (double)own->ns;
    return (struct thread_values){ .total = value, .waiting = value };
}

static void add_values(struct thread_values *sum, const struct thread_values *part)
{
    sum->work += part->work;
    sum->total += part->total;
    sum->waiting += part->waiting;
    sum->unwatched += part->unwatched;
    sum->asleep += part->asleep;
    sum->in_files += part->in_files;
}

static void add_to_candidate(struct reader *reader, const struct ut_location *location,
                             uint32_t candidate, const struct thread_values *values)
{
    struct ut_part_reading *reading = &reader->readings[candidate];
    double ranks = UT_MAX(reader->profile->selected_ranks, 1);
    double work = reader->work_of_candidate[candidate] += values->work;

    reading->views[UT_VIEW_WORK] += values->work / ranks;
    reading->unwatched += values->unwatched / ranks;
    reading->asleep += values->asleep / ranks;
    reading->in_files += values->in_files / ranks;
    if (work > reading->views[UT_VIEW_BUSIEST]) {
        reading->views[UT_VIEW_BUSIEST] = work;
        reading->busiest = (uint32_t)(location - reader->profile->locations.items);
    }
    if ((location->kind == UT_LOCATION_MAIN && location->process == 0) ||
        (candidate != WHOLE_RUN && ut_parts_have_equal_threads(reader->search->parts))) {
        reading->views[UT_VIEW_TOTAL] += values->total / ranks;
        reading->waiting += values->waiting / ranks;
    }
}

/* The rows of a path's children have been added. */
static void add_row(struct reader *reader, const struct ut_location *location,
                    const struct ut_profile_row *row)
{
    uint32_t parent = reader->profile->paths.items[row->path].parent;
    const struct owners *owners = &reader->owners[row->path];
    struct ut_own_values *own = &reader->own[row->path];

    /* Until now, the times were those of the children. */
    own->ns = ut_minus(row->inclusive_ns, own->ns);
    own->sampled_ns = ut_minus(row->sampled_ns, own->sampled_ns);
    own->visits = row->visits;
    own->states = row->states;

    struct thread_values values = own_values(reader, location, row->path);

    add_values(&values, &reader->inclusive[row->path]);
    if (parent == UT_NO_PARENT) {
        add_to_candidate(reader, location, WHOLE_RUN, &values);
    } else {
        reader->own[parent].ns += row->inclusive_ns;
        reader->own[parent].sampled_ns += row->sampled_ns;
        add_values(&reader->inclusive[parent], &values);
    }
    for (int i = 0; i < 2; i++) {
        uint32_t candidate = i ? owners->as_function : owners->as_path;

        if (candidate == WHOLE_RUN)
            continue;
        add_to_candidate(reader, location, candidate, &values);
        reader->readings[candidate].visits +=
            (double)row->visits / UT_MAX(reader->profile->selected_ranks, 1);
    }
}

static void add_load(struct reader *reader, const struct ut_location *location,
                     const struct ut_profile_rows *rows)
{
    struct ut_load *load = &reader->load;
    double no_core_ns = 0, waking_ns = 0, at_work_ns = 0;
    double work_ns = reader->work_of_candidate[WHOLE_RUN];

    UT_FOR_EACH(row, *rows) {
        const struct ut_thread_states *states = &row->states;
        uint64_t rest_ns = ut_minus(reader->own[row->path].ns, states->no_core_ns);

        no_core_ns += (double)states->no_core_ns;
        if (use_on(reader, location, row->path) < UT_USE_WAITING)
            at_work_ns += (double)states->no_core_ns;
        else if (reader->uses[row->path] == UT_USE_WAITING)
            load->in_calls_ns += (double)states->no_core_ns;
        waking_ns += (double)states->no_core_ns * (double)states->asleep_ns /
                     (double)UT_MAX(rest_ns, UT_MAX(states->asleep_ns, 1));
    }
    load->no_core_ns += no_core_ns;
    load->at_work_ns += at_work_ns;
    if (location->kind == UT_LOCATION_MAIN && location->process == 0)
        load->main_at_work_ns += at_work_ns / UT_MAX(reader->profile->selected_ranks, 1);
    load->most_no_core_ns = fmax(load->most_no_core_ns, no_core_ns);
    load->most_waking_ns = fmax(load->most_waking_ns, waking_ns);
    load->most_work_ns = fmax(load->most_work_ns, work_ns);
    load->longest_work_ns = fmax(load->longest_work_ns, work_ns + at_work_ns);
}

static void add_location(struct reader *reader, const struct ut_location *location)
{
    struct ut_location_content content;

    ut_must(ut_location_read(location, &content) ? &content : NULL);
    UT_FOR_EACH(cell, content.cells) {
        if (&reader->profile->metrics.items[cell->metric] == reader->metric)
            reader->own[cell->path].metric += (double)ut_cell_value(reader->metric, cell);
    }
    UT_VECTOR_SORT(&content.rows, children_first);
    UT_FOR_EACH(row, content.rows)
        add_row(reader, location, row);
    if (ut_thread_counts(location->kind, location->flags))
        add_load(reader, location, &content.rows);
    UT_FOR_EACH(row, content.rows) {
        reader->own[row->path] = (struct ut_own_values){ 0 };
        reader->inclusive[row->path] = (struct thread_values){ 0 };
        reader->work_of_candidate[reader->owners[row->path].as_path] = 0;
        reader->work_of_candidate[reader->owners[row->path].as_function] = 0;
    }
    reader->work_of_candidate[WHOLE_RUN] = 0;
    ut_location_content_free(&content);
}

/* Gives the reading of each candidate, which the caller frees. */
static struct ut_part_reading *read_run(const struct search *search, size_t run)
{
    const struct ut_measure *measure = search->parts->measure;
    const struct ut_profile *profile = search->parts->runs->items[run].profile;
    struct reader reader = { search,
                             profile,
                             search->owners[run],
                             ut_measure_metric(measure, profile),
                             ut_path_uses_find(profile),
                             UT_NEW(struct ut_own_values, profile->paths.count),
                             UT_NEW(struct thread_values, profile->paths.count),
                             UT_NEW(double, search->candidates.count),
                             .readings = UT_NEW(struct ut_part_reading, search->candidates.count) };

    UT_FOR_EACH(location, profile->locations)
        add_location(&reader, location);
    if (measure->kind == UT_MEASURE_COUNTER)
        reader.readings[WHOLE_RUN].views[UT_VIEW_WORK] = ut_measure_counter(measure, profile);
    search->parts->loads[run] = reader.load;
    free(reader.uses);
    free(reader.own);
    free(reader.inclusive);
    free(reader.work_of_candidate);
    return reader.readings;
}

/* A recorded function with one path would be checked twice. */
static void mark_what_matters(struct search *search, const struct ut_part_reading *readings)
{
    for (size_t i = 0; i < search->candidates.count; i++) {
        struct candidate *candidate = &search->candidates.items[i];

        if (candidate->part.is_function && !candidate->part.is_frame &&
            !candidate->has_several_paths)
            continue;
        for (int view = 0; view < UT_VIEWS; view++)
            candidate->matters |= fabs(readings[i].views[view]) >
                                  UT_SHARE_THAT_MATTERS * fabs(readings[WHOLE_RUN].views[view]);
    }
}

/* Each run is read twice, so that memory does not grow with the product of paths and runs. */
static void keep_what_matters(struct search *search)
{
    struct ut_parts *parts = search->parts;

    for (size_t run = 0; run < parts->runs->count; run++) {
        struct ut_part_reading *readings = read_run(search, run);

        mark_what_matters(search, readings);
        free(readings);
    }
    UT_FOR_EACH(candidate, search->candidates) {
        if (candidate->matters) {
            candidate->part.readings = UT_NEW(struct ut_part_reading, parts->runs->count);
            *UT_APPEND(&parts->list) = candidate->part;
        }
    }
    for (size_t run = 0; run < parts->runs->count; run++) {
        struct ut_part_reading *readings = read_run(search, run);

        for (size_t i = 0; i < search->candidates.count; i++) {
            if (search->candidates.items[i].matters)
                search->candidates.items[i].part.readings[run] = readings[i];
        }
        free(readings);
    }
}

/* The delay is known only for a whole run, so all waiting loses the same share. */
static void take_out_delay(struct ut_parts *parts, size_t run)
{
    const struct ut_part_reading *whole = &parts->list.items[WHOLE_RUN].readings[run];
    double all = whole->waiting + whole->delay;
    double share = all > 0 ? fmin(parts->loads[run].likely_delay_ns / all, 1) : 0;

    UT_FOR_EACH(part, parts->list) {
        struct ut_part_reading *reading = &part->readings[run];
        double more = share * (reading->waiting + reading->delay) - reading->delay;

        reading->delay += more;
        reading->waiting -= more;
        reading->views[UT_VIEW_TOTAL] -= more;
    }
}

void ut_parts_use_traces(struct ut_parts *parts)
{
    for (size_t run = 0; run < parts->runs->count; run++) {
        ut_load_trace_delay(&parts->loads[run], &parts->runs->items[run]);
        take_out_delay(parts, run);
    }
}

void ut_parts_find(struct ut_parts *parts)
{
    const struct ut_compared_runs *runs = parts->runs;
    struct search search = { parts,
                             { runs, .measure = parts->measure },
                             .owners = UT_NEW(struct owners *, runs->count) };

    search.has_frames = ut_runs_with_flag(runs, UT_LOCATION_IS_SAMPLED) == runs->count &&
                        ut_measure_is_time(parts->measure);
    ut_compare(&search.tree);
    memcpy(parts->threads_per_rank, search.tree.threads_per_rank, sizeof parts->threads_per_rank);
    parts->loads = UT_NEW(struct ut_load, runs->count);
    *UT_APPEND(&search.candidates) =
        (struct candidate){ { ut_first_run(runs, UT_AFTER)->profile, UT_NO_PARENT,
                              .is_on_side = { true, true } },
                            .matters = true };
    UT_FOR_EACH(run, *runs)
        note_recorded_names(&search, run);
    for (size_t run = 0; run < runs->count; run++)
        search.owners[run] = find_owners(&search, run);
    keep_what_matters(&search);
    for (size_t run = 0; ut_measure_omits_load(parts->measure) && run < runs->count; run++) {
        ut_load_bound_delay(&parts->loads[run]);
        take_out_delay(parts, run);
    }
    for (size_t run = 0; run < runs->count; run++)
        free(search.owners[run]);
    free(search.owners);
    ut_map_free(&search.by_key);
    ut_map_free(&search.recording_sides);
    UT_VECTOR_FREE(&search.candidates);
    ut_comparison_free(&search.tree);
}

bool ut_part_is_within(const struct ut_part *inner, const struct ut_part *outer)
{
    if (ut_part_is_whole_run(inner) || ut_part_is_whole_run(outer))
        return !ut_part_is_whole_run(inner);
    return inner->profile == outer->profile && inner->path != outer->path &&
           ut_path_is_within(inner->profile, inner->path, outer->path);
}

void ut_parts_free(struct ut_parts *parts)
{
    UT_FOR_EACH(part, parts->list)
        free(part->readings);
    UT_VECTOR_FREE(&parts->list);
    free(parts->loads);
}
