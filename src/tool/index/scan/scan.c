/* Goes through a process's events by time, keeps each location's stack, and hands the rest on. */
#include "tool/index/scan/scan.h"

#include "base/text.h"
#include "tool/index/scan/paths.h"
#include "tool/trace/read_ahead.h"

#include <stdio.h>

enum { EVENTS_BETWEEN_NEWS = 1 << 16, SEARCHED_TOTALS = 8 };
enum { ALL_BLOCKS_BYTES = 8 << 20, LARGEST_BLOCK_BYTES = 256 << 10, SMALLEST_BLOCK_BYTES = 2048 };

/* The first totals are not in the map, whose pages would cost more than all else in a short trace.
 */
uint32_t ut_total_number(struct ut_scan_process *process, uint32_t thread, enum ut_total_kind kind,
                         uint32_t key)
{
    struct ut_index_total fresh = { thread, kind, .key = key };

    for (uint32_t number = 0; number < SEARCHED_TOTALS; number++) {
        if (number == process->totals.count)
            *UT_APPEND(&process->totals) = fresh;

        const struct ut_index_total *total = &process->totals.items[number];

        if (total->key == key && total->kind == kind && total->thread == thread)
            return number;
    }
    return UT_INDEX_IN(&process->totals, &process->total_numbers,
                       UT_PAIR(thread * UT_TOTAL_KINDS + kind + 1, key), fresh);
}

UT_INLINE void put_change(const struct ut_scan *scan, struct ut_scan_location *location,
                          enum ut_timeline_type type, uint32_t id)
{
    uint64_t after_ns = scan->now - location->timeline_ns;

    location->timeline_ns = scan->now;
    ut_timeline_put(&location->timeline, type, after_ns, id);
}

UT_INLINE void push(const struct ut_scan *scan, struct ut_scan_location *location, uint32_t path,
                    uint32_t region, enum ut_trace_role role)
{
    location->top = UT_NEXT(&location->frames);
    *location->top = (struct ut_open_frame){ path, path, region, role, .entered = scan->now };
}

static void enter_special(struct ut_scan *scan, struct ut_scan_location *location,
                          const struct ut_trace_region *region, uint64_t barrier)
{
    enum ut_trace_role role = region->role;
    struct ut_location_times *times = &location->times;

    if (UT_CLASS_ROLE(region->region_class) == UT_ROLE_TASK_CREATE)
        ut_parallel_team_of(scan, location)->new_task = ut_step_point(location, scan->now);
    if (UT_CLASS_ROLE(region->region_class) == UT_ROLE_PARALLEL)
        ut_parallel_enter(scan, location);
    if (role == UT_TRACE_BARRIER)
        ut_thread_sync_enter_barrier(scan, location, barrier);
    if (role == UT_TRACE_SIGNAL || role == UT_TRACE_BROADCAST)
        ut_thread_sync_signal(scan, location);
    if (role == UT_TRACE_FINALIZE && !times->has_finalized && times->thread.process == 0) {
        times->has_finalized = true;
        times->ended_ns = scan->now;
    }
}

UT_INLINE void enter_call(struct ut_scan *scan, struct ut_scan_location *location,
                          const struct ut_trace_event *event, const struct ut_recent_path *path)
{
    enum ut_trace_role role = path->role;

    if (UT_UNLIKELY(location->top->role == UT_TRACE_BARRIER))
        ut_parallel_interrupt_barrier(scan, location);
    /* What the call around a callback has started must not wait for the end of that. */
    if (UT_UNLIKELY(location->has_items) && role >= UT_TRACE_LOCK)
        ut_step_point(location, location->top->entered);
    push(scan, location, path->number, event->id, role);
    location->enclosing_sampled = location->sampled.count;
    if (UT_UNLIKELY(path->is_special))
        enter_special(scan, location, &scan->trace->regions.items[event->id], event->request);
    if (role < UT_TRACE_MPI)
        location->polls.spun_ns = 0;
    else if (location->mpi_depth++ == 0 && location->polls.is_on)
        ut_polling_enter(scan, location);
}

/* The visit that the gap has interrupted goes on, and is counted again when it ends. */
static void resume_visit(struct ut_scan *scan, struct ut_scan_location *location, uint32_t path)
{
    location->tree->current->visits = ut_minus(location->tree->current->visits, 1);
    scan->found->facts.resumes_region |=
        location->frames.count == 1 && path == location->last_left_path;
}

/* Sampled frames only refine the path. They stay off the stack, so that no wait depends on them.
 * A stack is the number of a path in the run's own profile, and means nothing without that. */
UT_INLINE void enter(struct ut_scan *scan, struct ut_scan_location *location,
                     const struct ut_trace_event *event, bool has_tree)
{
    bool begins_team =
        UT_UNLIKELY(location->next_team) && ut_trace_is_parallel(scan->trace, event->id);
    uint32_t parent =
        begins_team ? ut_parallel_parent_path(scan, location) : location->top->inner_path;
    struct ut_recent_path *path =
        ut_recent_path(scan, (struct ut_index_path){ parent, event->id, event->source,
                                                     has_tree ? UT_NONE : event->stack });

    ut_work_go_on(scan, location, path->role != UT_TRACE_SAMPLED);
    if (has_tree) {
        ut_call_tree_enter(location->tree, path->number, &path->row, scan->now);
        if (UT_UNLIKELY(scan->now == location->resumed_ns))
            resume_visit(scan, location, path->number);
    }
    put_change(scan, location, UT_TIMELINE_ENTER, path->number);
    if (UT_LIKELY(path->role != UT_TRACE_SAMPLED)) {
        enter_call(scan, location, event, path);
    } else {
        *UT_NEXT(&location->sampled) = parent;
        location->top->inner_path = path->number;
    }
}

/* A rank's times count from the end of MPI_Init. */
static void begin_job(struct ut_scan *scan, struct ut_location_times *times)
{
    times->began_ns = scan->now;
    times->mpi_ns = times->thread_waiting_ns = 0;
    times->no_core_in_mpi_ns = times->no_core_outside_ns = 0;
    scan->process.times.paused_ns = 0;
}

static void add_call_as_work(struct ut_scan *scan, struct ut_scan_location *location,
                             uint64_t asleep_ns)
{
    const struct ut_open_frame *frame = location->top;
    bool polls = ut_role_polls(frame->role);
    uint64_t ns = ut_minus(scan->now - frame->entered, frame->nested_ns + asleep_ns);
    uint64_t no_core_ns =
        polls || !ut_lacked_core_since(location, frame->entered)
            ? 0
            : UT_MIN(ut_no_core_within(&location->no_core, frame->entered, scan->now), ns);

    ut_work_add(scan, location, UT_PIECE_KEY(frame->path, false), (int64_t)(ns - no_core_ns));
    if (UT_UNLIKELY(no_core_ns > 0)) {
        uint64_t stalled_ns =
            UT_MIN(ut_stalled_within(&location->no_core, frame->entered, scan->now), no_core_ns);

        ut_work_add(scan, location, UT_NO_CORE_KEY, (int64_t)(no_core_ns - stalled_ns));
        if (stalled_ns > 0)
            ut_work_add(scan, location, UT_STALL_KEY, (int64_t)stalled_ns);
    }
    if (UT_UNLIKELY(asleep_ns > 0))
        ut_work_add(scan, location, UT_PIECE_KEY(frame[-1].inner_path, false), (int64_t)asleep_ns);
    if (location->polls.is_on)
        ut_work_end_poll(location);
}

UT_INLINE void leave_mpi(struct ut_scan *scan, struct ut_scan_location *location)
{
    const struct ut_open_frame *frame = location->top;
    uint64_t ns = scan->now - frame->entered;
    bool is_step = location->has_items || frame->role >= UT_TRACE_INIT;

    if (is_step)
        ut_step_mpi_call(scan, location);
    if (frame->role == UT_TRACE_MPI && !frame->has_communicated) {
        ut_scan_count(scan, location, UT_WITHOUT_PARTNERS, frame->path, ns);
        ut_scan_note(scan, location, UT_NOTE_WITHOUT_PARTNERS, frame->path, ns);
    }
    if (--location->mpi_depth > 0)
        return;

    uint64_t asleep_ns = ut_polling_leave(scan, location);

    location->last_call = (struct ut_time_range){ frame->entered, scan->now };

    if (!is_step)
        add_call_as_work(scan, location, asleep_ns);
    ut_add_mpi_time(&location->times, ut_minus(ns, location->thread_waiting_in_mpi_ns + asleep_ns));
    location->thread_waiting_in_mpi_ns = 0;
    if (frame->role == UT_TRACE_INIT)
        begin_job(scan, &location->times);
}

UT_INLINE void leave_call(struct ut_scan *scan, struct ut_scan_location *location)
{
    if (location->top->role >= UT_TRACE_MPI)
        leave_mpi(scan, location);
    else if (UT_UNLIKELY(location->top->role == UT_TRACE_BARRIER))
        ut_thread_sync_leave_barrier(scan, location);
    if (UT_UNLIKELY(location->frames.count == location->team_frame))
        ut_parallel_leave(scan, location);
    location->last_left_path = location->top->path;
    location->frames.count--;
    location->top--;
    if (UT_UNLIKELY(location->top->role == UT_TRACE_BARRIER)) { /* it has run a task there */
        ut_thread_sync_reach_barrier(scan, location);
        ut_parallel_team_of(scan, location)->new_task = ut_step_point(location, scan->now);
    }
}

UT_INLINE void leave(struct ut_scan *scan, struct ut_scan_location *location, uint32_t region,
                     bool has_tree)
{
    bool is_call = region == location->top->region;

    ut_work_go_on(scan, location, false);
    if (has_tree)
        ut_call_tree_leave(location->tree, is_call, scan->now);
    put_change(scan, location, UT_TIMELINE_LEAVE, 0);
    if (UT_LIKELY(is_call)) {
        leave_call(scan, location);
    } else {
        location->top->inner_path = location->sampled.items[--location->sampled.count];
        location->enclosing_sampled = UT_MIN(location->enclosing_sampled, location->sampled.count);
    }
}

static void note_pause(const struct ut_scan *scan, struct ut_scan_location *location,
                       bool is_paused)
{
    if (!location->is_paused)
        location->paused_since = scan->now;
    else if (!is_paused)
        ut_note_absence(scan, location, UT_ABSENT_UNRECORDED, scan->now - location->paused_since);
    location->is_paused = is_paused;
}

/* Each thread of a process tells of a pause when it notices it. */
static void set_paused(struct ut_scan *scan, struct ut_scan_location *location, bool is_paused)
{
    struct ut_scan_process *process = &scan->process;
    const struct ut_location_times *times = &location->times;

    location->polls.is_on = false;
    note_pause(scan, location, is_paused);
    if (process->is_paused && !is_paused) {
        uint64_t until = times->has_finalized ? times->ended_ns : scan->now;

        process->times.paused_ns +=
            until - UT_MIN(UT_MAX(process->paused_since, times->began_ns), until);
    } else if (!process->is_paused) {
        process->paused_since = scan->now;
    }
    process->is_paused = is_paused;
    process->times.has_paused = scan->found->facts.has_pauses = true;
    ut_item_put(&location->steps,
                &(struct ut_item){ .type = is_paused ? UT_ITEM_PAUSE : UT_ITEM_RESUME });
    ut_step_point(location, scan->now);
}

static bool begins_gap(const struct ut_scan *scan, const struct ut_scan_location *location)
{
    enum ut_gap_rule rule = scan->plan.gap_rule;

    return location->frames.count == 1 && !location->is_paused &&
           (rule == UT_GAP_OUTSIDE_REGIONS ||
            (rule == UT_GAP_AFTER_LEAVE && location->timeline_ns == scan->now &&
             scan->now > location->times.thread.first_ns));
}

/* Unlike after a pause, the messages and collectives that remain pair in their order. */
static void set_in_gap(struct ut_scan *scan, struct ut_scan_location *location, bool is_in_gap)
{
    struct ut_time_range gap = { location->paused_since, scan->now };

    location->polls.is_on = false;
    location->is_in_gap = is_in_gap;
    note_pause(scan, location, is_in_gap);
    ut_step_point(location, scan->now);
    if (is_in_gap) {
        location->times.busy_until_ns =
            location->last_call.to_ns == scan->now ? location->last_call.from_ns : scan->now;
        return;
    }
    location->resumed_ns = scan->now;
    location->times.gap = gap;
    if (ut_range_length(gap) > ut_range_length(scan->found->facts.gap))
        scan->found->facts.gap = gap;
}

static void note_cut(struct ut_scan *scan, const struct ut_scan_location *location)
{
    struct ut_index_facts *facts = &scan->found->facts;

    facts->has_cuts = true;
    if (ut_is_main_of_rank(&location->times.thread) && scan->now < facts->cut_ns &&
        (!location->times.has_finalized || scan->now == scan->plan.cut_ns)) {
        facts->cut_ns = scan->now;
        facts->cut_rank = scan->process.rank;
    }
}

static void end_times_at_cut(struct ut_scan *scan)
{
    scan->process.cut_ahead_ns = UINT64_MAX;
    for (uint32_t i = 0; i < scan->process.count; i++) {
        const struct ut_scan_location *location = &scan->process.locations[i];
        struct ut_location_times *times = &scan->process.locations[i].times;

        if (!times->has_finalized && location->mpi_depth > 0)
            times->mpi_ns += scan->plan.cut_ns - location->top->entered;
        if (!times->has_finalized && times->ended_ns == 0)
            times->ended_ns = scan->plan.cut_ns;
        times->has_finalized = true;
    }
}

static void take_rare(struct ut_scan *scan, struct ut_scan_location *location,
                      const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_OFF_CORE) {
        ut_off_core_take(scan, location, event);
    } else if (event->type == UT_TRACE_VALUE) {
        put_change(scan, location, UT_TIMELINE_VALUE, event->id);
        ut_column_put(&location->timeline, &event->value, sizeof event->value);
    } else if (event->type >= UT_TRACE_ACQUIRE && event->type <= UT_TRACE_THREAD_TAKES) {
        ut_thread_sync_take(scan, location, event);
    } else if (event->type == UT_TRACE_FORK || event->type == UT_TRACE_TEAM) {
        ut_parallel_take(scan, location, event);
    } else if (event->type >= UT_TRACE_ACCESS) {
        ut_notes_take(scan, location, event);
    } else if (event->type == UT_TRACE_PAUSE
                   ? begins_gap(scan, location)
                   : event->type == UT_TRACE_RESUME && location->is_in_gap) {
        set_in_gap(scan, location, event->type == UT_TRACE_PAUSE);
    } else if (event->type >= UT_TRACE_PAUSE && event->type <= UT_TRACE_CUT) {
        set_paused(scan, location, event->type != UT_TRACE_RESUME);
        if (event->type == UT_TRACE_CUT)
            note_cut(scan, location);
    }
}

UT_INLINE void take(struct ut_scan *scan, struct ut_scan_location *location,
                    const struct ut_trace_event *event, bool has_tree)
{
    if (event->type == UT_TRACE_ENTER) {
        enter(scan, location, event, has_tree);
    } else if (event->type == UT_TRACE_LEAVE) {
        leave(scan, location, event->id, has_tree);
    } else {
        if (UT_UNLIKELY(location->is_in_gap))
            location->worked_until = scan->now;
        ut_work_go_on(scan, location, false);
        if (has_tree)
            ut_call_trees_take(&scan->process.trees, location->tree, event);
        if (event->type >= UT_TRACE_SEND && event->type <= UT_TRACE_WINDOW_UNLOCK)
            ut_mpi_items_take(scan, location, event);
        else
            take_rare(scan, location, event);
    }
}

static void begin_location(struct ut_scan *scan, struct ut_scan_location *location)
{
    push(scan, location, location->root, UT_NONE, UT_TRACE_PLAIN);
    put_change(scan, location, UT_TIMELINE_MARK, 0);
    if (location->tree)
        ut_call_tree_enter(location->tree, location->root, &(uint32_t){ 0 }, scan->now);
    location->times.has_events = true;
    location->times.began_ns = location->times.thread.first_ns = scan->now;
    location->worked_until = scan->now;
    location->resumed_ns = UINT64_MAX;
}

static void end_location(struct ut_scan *scan, struct ut_scan_location *location)
{
    put_change(scan, location, UT_TIMELINE_MARK, 0);
    note_pause(scan, location, false);
    ut_interval_put(&location->absences, location->absence);
    if (location->tree)
        ut_call_tree_leave(location->tree,
                           ut_location_kind(location->times.thread.kind)->has_call_tree, scan->now);
    ut_step_point(location, scan->now);
    if (!location->times.has_finalized)
        location->times.ended_ns = scan->now;
}

UT_INLINE uint64_t time_of(const struct ut_scan *scan, const struct ut_trace_event *event)
{
    return ut_trace_ns(scan->trace, ut_minus(event->time, scan->plan.zero_ticks));
}

UT_INLINE void take_run(struct ut_scan *scan, struct ut_scan_location *location,
                        struct ut_event_run run, bool has_tree)
{
    const struct ut_trace_event *end = run.events + run.count;
    uint64_t zero_ticks = scan->plan.zero_ticks;

    /* Times rise, so the first and the last say whether any needs more than a subtraction. */
    bool is_in_ns = scan->trace->ticks_per_second == 1000000000 && run.events->time >= zero_ticks &&
                    end[-1].time - zero_ticks <= UT_LONGEST_NS;
    uint64_t plain_until = is_in_ns ? scan->process.cut_ahead_ns : 0;

    for (const struct ut_trace_event *event = run.events; event < end; event++) {
        if (UT_UNLIKELY((scan->now = event->time - zero_ticks) >= plain_until) &&
            (scan->now = time_of(scan, event)) >= scan->process.cut_ahead_ns)
            end_times_at_cut(scan);
        take(scan, location, event, has_tree);
    }
}

/* Gives NULL if no core is spare. */
static struct ut_read_ahead *read_on_spare_core(const struct ut_scan *scan, struct ut_merge *merge)
{
    struct ut_read_ahead *reader = NULL;

    if (!scan->spare_cores || *scan->spare_cores <= 0)
        return NULL;
    if (--*scan->spare_cores < 0 || !(reader = ut_read_ahead_start(merge)))
        ++*scan->spare_cores;
    return reader;
}

static void go_through(struct ut_scan *scan, struct ut_merge *merge)
{
    const struct ut_trace *trace = scan->trace;
    struct ut_read_ahead *reader = NULL;
    uint64_t since_news = 0;
    uint64_t length_ns = ut_trace_ns(trace, ut_minus(trace->first_ticks, scan->plan.zero_ticks) +
                                                trace->length_ticks);

    for (struct ut_event_run run;
         reader ? ut_read_ahead_next(reader, &run) : ut_merge_next(merge, &run);) {
        struct ut_scan_location *location = &scan->process.locations[run.stream];

        if (UT_UNLIKELY(!location->top)) {
            scan->now = time_of(scan, run.events);
            begin_location(scan, location);
        }
        if (location->tree)
            take_run(scan, location, run, true);
        else
            take_run(scan, location, run, false);
        if (run.is_last)
            end_location(scan, location);
        else if (ut_column_position(&location->timeline, location->timeline.at) >=
                 location->next_bookmark)
            ut_scan_bookmark(scan, location);
        if ((since_news += run.count) >= EVENTS_BETWEEN_NEWS) {
            scan->advance(scan, (double)scan->now / (double)UT_MAX(length_ns, scan->now + 1));
            since_news = 0;
            reader = reader ? reader : read_on_spare_core(scan, merge);
        }
    }
    if (reader)
        ++*scan->spare_cores;
}

static void start_process(struct ut_scan *scan, uint32_t first, uint32_t count)
{
    struct ut_scan_process *process = &scan->process;
    size_t block_bytes =
        UT_MAX(UT_MIN(ALL_BLOCKS_BYTES / count, LARGEST_BLOCK_BYTES), SMALLEST_BLOCK_BYTES);

    *process = (struct ut_scan_process){ .locations = UT_NEW(struct ut_scan_location, count),
                                         first,
                                         count,
                                         .rank = scan->trace->locations.items[first].rank,
                                         .cut_ahead_ns = scan->plan.cut_ns };
    if (!scan->recent_paths)
        scan->recent_paths = UT_NEW(struct ut_recent_path, 1 << UT_RECENT_PATH_BITS);
    if (!scan->plan.roots)
        ut_call_trees_start(&process->trees, scan->trace, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_trace_location *defined = &scan->trace->locations.items[first + i];
        struct ut_scan_location *location = &process->locations[i];
        uint32_t root = scan->plan.roots ? scan->plan.roots[first + i]
                                         : ut_root_region_of(scan->trace, defined->kind);

        location->index = first + i;
        location->times.thread = (struct ut_thread_times){ defined->rank, defined->process,
                                                           defined->thread, .kind = defined->kind };
        location->root = ut_path_number(scan, (struct ut_index_path){ UT_NONE, root, 0, 0 });
        location->tree = scan->plan.roots ? NULL : &process->trees.trees[i];
        ut_column_writer_open(&location->steps, scan->shard, block_bytes);
        ut_column_writer_open(&location->timeline, scan->shard, block_bytes);
        ut_column_writer_open(&location->absences.column, scan->shard, block_bytes);
        ut_column_writer_open(&location->bookmarks, scan->shard, block_bytes);
    }
}

static void note_stream(struct ut_index_facts *facts, const struct ut_stream *stream,
                        uint32_t index)
{
    facts->last_ticks = UT_MAX(facts->last_ticks, stream->last_ticks);
    if (index < facts->program_location && stream->program && *basename(stream->program)) {
        const char *name = basename(stream->program);
        struct ut_bytes text = { 0 };

        ut_text_put_cut(&text, (struct ut_span){ name, strlen(name) }, UT_PROGRAM_BYTES - 4);
        snprintf(facts->program, sizeof facts->program, "%.*s", (int)text.size, text.data);
        facts->program_location = index;
        ut_bytes_free(&text);
    }
}

static void store_tree(const struct ut_call_tree *tree, struct ut_column_writer *column)
{
    size_t counts[] = { tree->rows.count, tree->cells.count, tree->readings.count };

    ut_column_put(column, counts, sizeof counts);
    ut_column_put(column, tree->rows.items, tree->rows.count * UT_ITEM_SIZE(tree->rows));
    ut_column_put(column, tree->cells.items, tree->cells.count * UT_ITEM_SIZE(tree->cells));
    ut_column_put(column, tree->readings.items,
                  tree->readings.count * UT_ITEM_SIZE(tree->readings));
}

static void store_location(struct ut_scan *scan, struct ut_scan_location *location,
                           enum ut_file_flaw flaw)
{
    struct ut_scan_process *process = &scan->process;
    struct ut_extents *extents = &scan->found->extents;
    struct ut_index_location *stored = UT_APPEND(&scan->found->locations);
    struct ut_column_writer columns[UT_COLUMNS] = { location->steps, location->timeline,
                                                    location->absences.column,
                                                    location->bookmarks };

    ut_column_writer_open(&columns[UT_TOTALS_COLUMN], scan->shard, LARGEST_BLOCK_BYTES);
    ut_column_writer_open(&columns[UT_TREE_COLUMN], scan->shard, LARGEST_BLOCK_BYTES);
    if (location == process->locations)
        ut_column_put(&columns[UT_TOTALS_COLUMN], process->totals.items,
                      process->totals.count * UT_ITEM_SIZE(process->totals));
    if (location->tree)
        store_tree(location->tree, &columns[UT_TREE_COLUMN]);
    for (int column = 0; column < UT_COLUMNS; column++) {
        stored->extents[column] = extents->count;
        ut_column_writer_close(&columns[column], extents);
    }
    stored->extents[UT_COLUMNS] = extents->count;
    stored->index = location->index;
    stored->root = location->root;
    stored->times = location->times;
    stored->process = process->times;
    stored->exit_status = scan->trace->locations.items[location->index].exit_status;
    stored->flaw = flaw;
}

static void free_process(struct ut_scan_process *process)
{
    for (uint32_t i = 0; i < process->count; i++) {
        UT_VECTOR_FREE(&process->locations[i].frames);
        UT_VECTOR_FREE(&process->locations[i].sampled);
        UT_VECTOR_FREE(&process->locations[i].work);
        UT_VECTOR_FREE(&process->locations[i].memberships);
        UT_VECTOR_FREE(&process->locations[i].no_core);
    }
    free(process->locations);
    UT_VECTOR_FREE(&process->totals);
    ut_map_free(&process->total_numbers);
    ut_map_free(&process->piece_numbers);
    ut_map_free(&process->unknown_requests);
    ut_map_free(&process->operations);
    ut_map_free_objects(&process->handovers);
    ut_map_free_objects(&process->barriers);
    ut_map_free_objects(&process->teams);
    ut_call_trees_free(&process->trees);
}

void ut_scan_process(struct ut_scan *scan, uint32_t first, uint32_t count, bool keeps_files_open)
{
    struct ut_index_facts *facts = &scan->found->facts;
    struct ut_merge merge;

    start_process(scan, first, count);
    ut_merge_open(&merge, scan->trace, first, count, scan->plan.flaws, keeps_files_open);
    go_through(scan, &merge);
    facts->first_ticks = UT_MIN(facts->first_ticks, merge.first_ticks);
    for (uint32_t i = 0; i < count; i++) {
        note_stream(facts, &merge.streams[i], first + i);
        ut_joins_end(scan, &scan->process.locations[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        store_location(scan, &scan->process.locations[i], merge.streams[i].flaw);
    ut_merge_close(&merge);
    free_process(&scan->process);
}

void ut_scan_free(struct ut_scan *scan)
{
    ut_map_free(&scan->path_numbers);
    UT_VECTOR_FREE(&scan->piece_hints);
    free(scan->recent_paths);
}
