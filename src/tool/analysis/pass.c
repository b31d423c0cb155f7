/* Goes through the events by time, keeps each location's stack, and dispatches the other events. */
#include "tool/analysis/pass.h"

#include "base/text.h"
#include "tool/analysis/owners.h"
#include "tool/trace/merge.h"
#include "tool/trace/progress.h"

static void push(struct ut_pass *pass, struct ut_pass_location *location, uint32_t path,
                 enum ut_trace_role role)
{
    if (UT_UNLIKELY(location->frames.count == location->frames.capacity))
        UT_APPEND(&location->frames);
    else
        location->frames.count++;
    location->top = &UT_LAST(location->frames);
    *location->top =
        (struct ut_open_frame){ path, location->critical_from, path, pass->now, role, false, NULL };
}

static uint32_t path_of(struct ut_pass *pass, const struct ut_pass_location *location,
                        const struct ut_trace_event *enter)
{
    bool begins_team =
        UT_UNLIKELY(location->next_team) && ut_trace_is_parallel(pass->trace, enter->id);

    return ut_path_finder_child(
        &pass->paths,
        begins_team ? ut_parallel_parent_path(pass, location) : location->top->inner_path, enter);
}

static void enter(struct ut_pass *pass, struct ut_pass_location *location, uint32_t path,
                  const struct ut_trace_event *event)
{
    const struct ut_trace_region *region = &pass->trace->regions.items[event->id];
    enum ut_trace_role role = region->role;

    if (UT_UNLIKELY(location->top->role == UT_TRACE_BARRIER))
        ut_parallel_interrupt_barrier(pass, location);
    push(pass, location, path, role);
    location->enclosing_sampled = location->sampled.count;
    if (UT_UNLIKELY(UT_CLASS_ROLE(region->region_class) == UT_ROLE_TASK_CREATE))
        ut_parallel_team_of(pass, location)->new_task = ut_arrival_now(pass, location);
    if (UT_UNLIKELY(UT_CLASS_ROLE(region->region_class) == UT_ROLE_PARALLEL))
        ut_parallel_enter(pass, location);
    if (role == UT_TRACE_BARRIER)
        ut_thread_sync_enter_barrier(pass, location, event->request);
    if (role == UT_TRACE_SIGNAL || role == UT_TRACE_BROADCAST)
        ut_thread_sync_signal(pass, location);
    if (role == UT_TRACE_FINALIZE && !location->has_finalized && location->process == 0) {
        location->has_finalized = true;
        location->ended_ns = pass->now;
        pass->last = ut_arrival_now(pass, location);
        pass->anyone_has_finalized = true;
    }
    if (role < UT_TRACE_MPI)
        location->polls.spun_ns = 0;
    else if (location->mpi_depth++ == 0 && location->polls.is_on)
        ut_polling_enter(pass, location);
}

/* A rank's times count from the end of MPI_Init. */
static void begin_job(struct ut_pass *pass, struct ut_pass_location *location)
{
    location->began_ns = pass->now;
    location->mpi_ns = location->thread_waiting_ns = 0;
    location->no_core_in_mpi_ns = location->no_core_outside_ns = location->settled_no_core_ns = 0;
    location->gained_ns = 0;
    ut_process_of(pass, location)->paused_ns = 0;
}

static void leave_mpi(struct ut_pass *pass, struct ut_pass_location *location,
                      const struct ut_open_frame *frame)
{
    uint64_t outside_ns = location->thread_waiting_in_mpi_ns + ut_polling_leave(pass, location);

    location->thread_waiting_in_mpi_ns = 0;
    ut_add_mpi_time(location, ut_minus(pass->now - frame->entered, outside_ns));
    ut_ideal_leave_mpi(pass, location);
    if (frame->role == UT_TRACE_INIT)
        begin_job(pass, location);
}

static void leave(struct ut_pass *pass, struct ut_pass_location *location)
{
    const struct ut_open_frame *frame = location->top;

    if (frame->role == UT_TRACE_BARRIER)
        ut_thread_sync_leave_barrier(pass, location);
    if (frame->call)
        ut_blocking_leave(pass, frame->call);
    if (frame->role == UT_TRACE_MPI && !frame->has_communicated)
        pass->analysis->partnerless_ns[frame->path] += pass->now - frame->entered;
    if (frame->role >= UT_TRACE_MPI && --location->mpi_depth == 0)
        leave_mpi(pass, location, frame);
    if (UT_UNLIKELY(location->frames.count == location->team_frame))
        ut_parallel_leave(pass, location);
    location->frames.count--;
    location->top--;
    if (UT_UNLIKELY(location->top->role == UT_TRACE_BARRIER)) { /* it has run a task there */
        ut_thread_sync_reach_barrier(pass, location);
        ut_parallel_team_of(pass, location)->new_task = ut_arrival_now(pass, location);
    }
}

/* Each thread of a process tells of a pause when it notices it. */
static void set_paused(struct ut_pass *pass, struct ut_pass_location *location, bool is_paused)
{
    struct ut_pass_process *process = ut_process_of(pass, location);

    location->polls.is_on = false;
    if (process->is_paused && !is_paused) {
        uint64_t until = location->has_finalized ? location->ended_ns : pass->now;

        process->paused_ns +=
            until - UT_MIN(UT_MAX(process->paused_since, location->began_ns), until);
        process->resumed_ns = pass->now;
    } else if (!process->is_paused) {
        process->paused_since = pass->now;
    }
    process->is_paused = is_paused;
    process->has_paused = pass->analysis->has_pauses = true;
}

/* The time after a cut would look like useful work, so all time is counted only up to here. */
static void cut(struct ut_pass *pass, struct ut_pass_location *location)
{
    char time[UT_NUMBER_SIZE];

    set_paused(pass, location, true);
    pass->analysis->is_paired = false;
    if (!ut_is_main_of_rank(location) || location->has_finalized || pass->cut_ns <= pass->now)
        return;
    pass->cut_ns = pass->now;
    pass->last = ut_arrival_now(pass, location);
    pass->anyone_has_finalized = true;
    UT_BYTES_ADD_TEXT(&pass->analysis->warnings,
                      "the analysis covers only the first %s, after which rank %" PRIu32
                      " has no trace",
                      ut_text_duration(time, pass->now), location->rank);
    for (struct ut_pass_location *other = pass->locations;
         other < pass->locations + pass->location_count; other++) {
        if (!other->has_finalized && other->mpi_depth > 0)
            other->mpi_ns += pass->now - other->top->entered;
        if (!other->has_finalized && other->ended_ns == 0)
            other->ended_ns = pass->now;
        other->has_finalized = true;
    }
}

/* False for a total that has no rate yet. */
static bool turn_into_rate(struct ut_pass *pass, uint32_t location, struct ut_trace_event *event)
{
    struct ut_map_slot *slot = ut_map_slot(&pass->readings, UT_PAIR(location + 1, event->id));
    struct ut_trace_event *before = slot->pointer, now = *event;

    if (before && now.time - before->time < pass->period_ns)
        return false;
    if (before) {
        event->value = (now.value - before->value) * 1e9 / (double)(now.time - before->time);
        event->since = before->time;
    } else {
        slot->pointer = UT_NEW(struct ut_trace_event, 0);
    }
    *(struct ut_trace_event *)slot->pointer = now;
    return before;
}

static void notify_listener(struct ut_pass *pass, const struct ut_pass_location *location,
                            struct ut_trace_event event, uint32_t path)
{
    if (event.type != UT_TRACE_VALUE || !pass->trace->metrics.items[event.id].is_total ||
        turn_into_rate(pass, ut_index_of(pass, location), &event))
        pass->listener->event(pass->listener, ut_index_of(pass, location), &event, path);
}

static void dispatch(struct ut_pass *pass, struct ut_pass_location *location,
                     const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_LEAVE) {
        leave(pass, location);
    } else if (event->type >= UT_TRACE_SEND && event->type <= UT_TRACE_CANCELLED) {
        ut_messages_take(pass, location, event);
        location->top->has_communicated = true;
    } else if (event->type == UT_TRACE_COLLECTIVE_BEGIN || event->type == UT_TRACE_COLLECTIVE_END) {
        ut_collectives_take(pass, location, event);
        location->top->has_communicated = true;
    } else if (event->type >= UT_TRACE_ACQUIRE && event->type <= UT_TRACE_THREAD_TAKES) {
        ut_thread_sync_take(pass, location, event);
    } else if (event->type == UT_TRACE_FORK || event->type == UT_TRACE_TEAM) {
        ut_parallel_take(pass, location, event);
    } else if (event->type == UT_TRACE_PAUSE || event->type == UT_TRACE_RESUME) {
        set_paused(pass, location, event->type == UT_TRACE_PAUSE);
    } else if (event->type == UT_TRACE_CUT) {
        cut(pass, location);
    }
}

/* Sampled frames only refine the path. They stay off the stack, so that no wait depends on them. */
static void take_sampled_frame(struct ut_pass *pass, struct ut_pass_location *location,
                               const struct ut_trace_event *event)
{
    struct ut_open_frame *top = location->top;

    if (event->type == UT_TRACE_ENTER) {
        *UT_APPEND(&location->sampled) = top->inner_path;
        top->inner_path = ut_path_finder_child(&pass->paths, top->inner_path, event);
    } else {
        top->inner_path = location->sampled.items[--location->sampled.count];
        location->enclosing_sampled = UT_MIN(location->enclosing_sampled, location->sampled.count);
    }
}

static void take(struct ut_pass *pass, struct ut_pass_location *location,
                 const struct ut_trace_event *event)
{
    bool is_sampled = (event->type == UT_TRACE_ENTER || event->type == UT_TRACE_LEAVE) &&
                      pass->trace->regions.items[event->id].role == UT_TRACE_SAMPLED;
    bool calls = event->type == UT_TRACE_ENTER && !is_sampled;

    if (UT_UNLIKELY(!location->top)) {
        ut_instants_observe(pass, location, pass->now, UT_NONE, false);
        push(pass, location, location->root, UT_TRACE_PLAIN);
        location->began_ns = location->times.first_ns = pass->now;
        location->before_event = location->observed;
    }
    if (UT_UNLIKELY(location->next_instant < pass->now))
        ut_instants_observe(pass, location, pass->now, location->top->inner_path,
                            !calls && location->sampled.count > location->enclosing_sampled);
    if (is_sampled) {
        take_sampled_frame(pass, location, event);
    } else if (event->type == UT_TRACE_OFF_CORE) {
        ut_off_core_take(pass, location, event);
    } else if (calls) {
        uint32_t child = path_of(pass, location, event);

        if (UT_UNLIKELY(location->before_event < location->observed))
            ut_instants_name_next_call(location, child);
        enter(pass, location, child, event);
    } else {
        location->before_event = location->observed;
        dispatch(pass, location, event);
    }
}

static void end_location(struct ut_pass *pass, struct ut_pass_location *location)
{
    if (!location->has_finalized)
        location->ended_ns = pass->now;
    if (!pass->anyone_has_finalized && ut_is_main_of_rank(location))
        pass->last = ut_arrival_now(pass, location);
}

static void start_locations(struct ut_pass *pass, const struct ut_merge *merge)
{
    pass->locations = UT_NEW(struct ut_pass_location, pass->location_count);
    pass->analysis->partnerless_ns = UT_NEW(uint64_t, pass->analysis->profile->paths.count);
    pass->no_core_ns = UT_NEW(int64_t, pass->analysis->profile->paths.count);
    pass->processes = UT_NEW(struct ut_pass_process, ut_trace_process_count(pass->trace));
    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_trace_location *defined = &pass->trace->locations.items[i];
        const struct ut_location *stored = ut_path_finder_location(&pass->paths, defined);

        pass->locations[i] = (struct ut_pass_location){
            .rank = defined->rank,
            .process = defined->process,
            .thread = defined->thread,
            .owner = defined->owner,
            .kind = defined->kind,
            .root = ut_path_finder_root(&pass->paths, defined),
            .is_selected = ut_selects(pass->analysis->selection, defined->rank, defined->process,
                                      defined->thread),
            .is_idle = stored && stored->flags & UT_LOCATION_IS_IDLE &&
                       pass->analysis->selection.thread == UT_SELECT_ALL,
            .critical_from = i,
        };
        pass->processes[defined->owner].has_events |= merge->streams[i].count > 0;
    }
}

static void go_through(struct ut_pass *pass, struct ut_merge *merge)
{
    const struct ut_trace_event *event;
    uint32_t index;

    while ((event = ut_merge_next(merge, &index))) {
        struct ut_pass_location *location = &pass->locations[index];
        bool is_last = merge->streams[index].next == merge->streams[index].count;

        pass->now = event->time;
        if (UT_LIKELY(location->root != UT_NONE))
            take(pass, location, event);
        if (pass->listener)
            notify_listener(pass, location, *event,
                            location->top && !is_last ? location->top->inner_path : UT_NONE);
        if (UT_UNLIKELY(is_last) && location->top)
            end_location(pass, location);
    }
    ut_progress_end();
}

static void free_pass(struct ut_pass *pass)
{
    for (uint32_t i = 0; i < pass->location_count; i++) {
        UT_VECTOR_FREE(&pass->locations[i].frames);
        UT_VECTOR_FREE(&pass->locations[i].sampled);
        UT_VECTOR_FREE(&pass->locations[i].memberships);
        free(pass->locations[i].observations);
    }
    UT_EACH_SLOT(slot, pass->readings)
        free(slot->pointer);
    ut_map_free(&pass->readings);
    ut_map_free(&pass->wait_numbers);
    ut_map_free(&pass->waiters);
    ut_map_free(&pass->peers);
    ut_path_finder_free(&pass->paths);
    free(pass->owners);
    free(pass->locations);
    free(pass->processes);
}

/* A length of 0 means the one that the archive states. Returns the true length if the one used was
 * far off, and else 0. */
static uint64_t run_pass(struct ut_analysis *analysis, struct ut_trace *trace,
                         struct ut_listener *listener, uint64_t length_ns)
{
    struct ut_pass pass = { analysis, trace, listener, .location_count = trace->locations.count,
                            .cut_ns = UINT64_MAX };
    struct ut_merge merge;

    *analysis = (struct ut_analysis){ analysis->profile, analysis->selection, .is_paired = true };
    memset(trace->faults, 0, sizeof trace->faults);
    ut_merge_open(&merge, trace, 0, pass.location_count);
    length_ns = length_ns ? length_ns : merge.length_ns;
    ut_path_finder_start(&pass.paths, trace, analysis->profile);
    ut_instants_plan(&pass, length_ns);
    start_locations(&pass, &merge);
    if (listener)
        listener->start(listener, trace);
    go_through(&pass, &merge);
    ut_merge_close(&merge);
    ut_messages_end(&pass);
    ut_collectives_end(&pass);
    ut_thread_sync_end(&pass);
    ut_joins_end(&pass);
    ut_off_core_end(&pass);
    ut_message_totals_end(&pass);
    pass.owners = ut_owners_find(analysis->profile);
    ut_find_critical_path(&pass);
    ut_find_thread_times(&pass);
    ut_find_efficiency(&pass);
    ut_find_culprits(&pass);
    ut_find_parallel_times(&pass);
    ut_trace_put_faults(trace, &analysis->warnings);
    free_pass(&pass);
    return pass.now > length_ns + length_ns / 100 || pass.now < length_ns / 4 ? pass.now : 0;
}

const char *ut_analyse(struct ut_analysis *analysis, struct ut_trace *trace,
                       struct ut_listener *listener)
{
    if (!ut_merge_has_descriptors(trace->locations.count))
        return "it needs a descriptor for each location, which is more than 'ulimit -Hn' allows";

    uint64_t true_length_ns = run_pass(analysis, trace, listener, 0);

    if (true_length_ns > 0 && (!listener || listener->can_restart)) {
        ut_analysis_free(analysis);
        run_pass(analysis, trace, listener, true_length_ns);
    }
    return NULL;
}

void ut_analysis_free(struct ut_analysis *analysis)
{
    UT_FOR_EACH(wait, analysis->waits) {
        UT_VECTOR_FREE(&wait->ranks);
        UT_VECTOR_FREE(&wait->culprits);
    }
    UT_VECTOR_FREE(&analysis->waits);
    UT_VECTOR_FREE(&analysis->ranks);
    UT_VECTOR_FREE(&analysis->threads);
    UT_VECTOR_FREE(&analysis->critical);
    UT_VECTOR_FREE(&analysis->parallel_regions);
    UT_VECTOR_FREE(&analysis->rank_pairs);
    free(analysis->partnerless_ns);
    free(analysis->no_core_ns);
    ut_bytes_free(&analysis->warnings);
}
