#include "results/archive/events.h"

#include "results/archive/openmp_events.h"
#include "results/archive/plain_regions.h"
#include "results/archive/readings.h"
#include "results/archive/rma_io_events.h"
#include "results/archive/sample_events.h"
#include "results/unify/kept_events.h"

#include <stdlib.h>

_Static_assert(UT_ROOT_NONE == OTF2_COLLECTIVE_ROOT_NONE &&
                   UT_ROOT_SELF == OTF2_COLLECTIVE_ROOT_SELF &&
                   UT_ROOT_THIS_GROUP == OTF2_COLLECTIVE_ROOT_THIS_GROUP &&
                   UT_UNSEEN_THREAD == OTF2_UNDEFINED_UINT64 &&
                   UT_NO_EXIT_STATUS == OTF2_UNDEFINED_INT64,
               "these values pass to OTF2 unchanged");

/* A collective's beginning is held back until the call is seen to succeed. Collectives cannot nest
 * in an archive, so it also comes after whatever the call's callbacks have done. */
struct held_beginning {
    size_t depth; /* the size of the list of open regions, with the call on top */
    bool is_of_window;
};

struct event_writer {
    const struct ut_unified *unified;
    struct ut_encoder *encoder;
    OTF2_CommRef contingent;
    uint64_t now;
    uint64_t next_ns; /* of the event before which frames were last written */
    struct ut_ids open_regions;
    struct ut_plain_regions plain_regions;
    struct UT_VECTOR(uint64_t) chains; /* of those, if the process needs them; see ut_chain_to */
    struct ut_map open_counts; /* region + 1 -> places in that list; kept once a leave has missed */
    struct ut_map held_locks;  /* lock|order -> depth */
    struct ut_readings readings;
    struct ut_openmp_writer teams;
    struct ut_sample_writer samples;
    size_t call_depth; /* the size of the list of open regions with the outermost call on top */
    bool has_entered, has_read, counts_open;
    bool paused, in_thread;
    uint64_t thread_sequence;
    struct UT_VECTOR(struct held_beginning) held_back; /* the innermost is last */
    struct ut_kept_events events;
};

#define WRITE(record, ...) ut_encode_##record(writer->encoder, NULL, writer->now, __VA_ARGS__)

/* A region that the filter excludes is on the stack of open regions, but is not written. */
#define FILTERED UINT32_MAX

UT_INLINE void write_readings(struct event_writer *writer)
{
    if (UT_UNLIKELY(writer->readings.class_count > 0))
        ut_readings_write(&writer->readings, writer->encoder, writer->now, writer->next_ns);
}

/* A location has readings at every enter and leave, or on none. */
static void take_reading(struct event_writer *writer, const struct ut_event *event)
{
    if (!writer->has_entered && !writer->has_read) {
        writer->has_read = true;
        ut_readings_add_thread_events(&writer->readings, writer->unified);
    }
    ut_readings_take(&writer->readings, event->id, event->payload[0]);
}

static void count_open(struct event_writer *writer, uint32_t region, int change)
{
    struct ut_map_slot *count = ut_map_obtain(&writer->open_counts, region + UINT64_C(1));

    if (count)
        count->number += (uint64_t)change;
    else
        ut_encoder_fail_for_memory(writer->encoder);
}

UT_INLINE void write_enter(struct event_writer *writer, uint32_t region, uint32_t source,
                           uint32_t stack)
{
    struct ut_attribute of_source = { UT_ATTRIBUTE_SOURCE, OTF2_TYPE_SOURCE_CODE_LOCATION, source };
    struct ut_attribute of_stack = { UT_ATTRIBUTE_STACK, OTF2_TYPE_UINT32, stack };
    struct ut_encoder *encoder = writer->encoder;

    write_readings(writer);
    writer->has_entered = true;
    /* With a call for each case, the compiler knows the list. */
    if ((source & stack) == UINT32_MAX)
        ut_encode_Enter(encoder, NULL, writer->now, region);
    else if (stack == UINT32_MAX)
        ut_encode_Enter(encoder, &(struct ut_attributes){ 1, { of_source } }, writer->now, region);
    else if (source == UINT32_MAX)
        ut_encode_Enter(encoder, &(struct ut_attributes){ 1, { of_stack } }, writer->now, region);
    else
        ut_encode_Enter(encoder, &(struct ut_attributes){ 2, { of_source, of_stack } }, writer->now,
                        region);
}

static void enter_frame(void *writer, uint32_t region, uint32_t path)
{
    write_enter(writer, region, UINT32_MAX, path);
}

static void leave_frame(void *context, uint32_t region)
{
    struct event_writer *writer = context;

    write_readings(writer);
    WRITE(Leave, region);
}

static uint64_t current_chain(const struct event_writer *writer)
{
    return writer->chains.count > 0 ? UT_LAST(writer->chains) : 0;
}

/* The path that an enter would lead to now, if it has a stack. */
UT_INLINE uint32_t stack_of(const struct event_writer *writer, uint32_t definition)
{
    return ut_unified_stack(writer->unified, current_chain(writer), definition);
}

/* Without the call that UT_PUSH makes each time. */
#define PUSH_QUICKLY(vector, value)                                                                \
    (UT_LIKELY((vector)->count < (vector)->capacity)                                               \
         ? ((vector)->items[(vector)->count++] = (value), true)                                    \
         : UT_PUSH(vector, value))

UT_INLINE void enter(struct event_writer *writer, uint32_t region, uint32_t definition)
{
    const struct ut_unified *unified = writer->unified;
    uint32_t source = unified->sources.items[definition], path = stack_of(writer, definition);

    if (unified->further_stacks.count > 0) {
        uint64_t chain = ut_chain_to(current_chain(writer), definition);

        if (!PUSH_QUICKLY(&writer->chains, chain))
            ut_encoder_fail_for_memory(writer->encoder);
    }
    if (!PUSH_QUICKLY(&writer->open_regions, region))
        ut_encoder_fail_for_memory(writer->encoder);
    if (writer->samples.samples && !writer->samples.is_in_call &&
        ut_is_wrapped_call(writer->unified, definition)) {
        writer->samples.is_in_call = true;
        writer->call_depth = writer->open_regions.count;
    }
    if (UT_UNLIKELY(writer->counts_open))
        count_open(writer, region, 1);
    if (region != FILTERED)
        write_enter(writer, region, source,
                    path ? ut_catalog_entry(unified->catalog, path)->ordinal : UINT32_MAX);
}

/* A region must be open. */
UT_INLINE void leave(struct event_writer *writer)
{
    size_t depth = --writer->open_regions.count;
    uint32_t region = writer->open_regions.items[depth];

    writer->chains.count = UT_MIN(writer->chains.count, depth);
    writer->samples.is_in_call &= depth >= writer->call_depth;
    if (UT_UNLIKELY(writer->counts_open))
        count_open(writer, region, -1);
    if (region != FILTERED) {
        write_readings(writer);
        WRITE(Leave, region);
    }
}

/* For a region that is not left by an event of its own. A call may have been inside frames. */
static void leave_with_frames(struct event_writer *writer)
{
    leave(writer);
    if (ut_sample_writer_has_work(&writer->samples))
        ut_sample_writer_advance(&writer->samples, writer->now, 0);
}

/* A search for each stray leave would take the square of the journal's size. */
static bool is_open(struct event_writer *writer, uint32_t region)
{
    const uint32_t *open = writer->open_regions.items;
    size_t depth = writer->open_regions.count;

    for (size_t i = 0; !writer->counts_open && i < depth; i++)
        count_open(writer, open[i], 1);
    writer->counts_open = true;

    const struct ut_map_slot *count = ut_map_find(&writer->open_counts, region + UINT64_C(1));

    return count && count->number > 0;
}

/* A jump out of a signal handler may have kept the enter or an inner leave out of the journal. */
static UT_NOINLINE bool leave_all_inside(struct event_writer *writer, uint32_t region)
{
    if (!is_open(writer, region))
        return false;
    while (writer->open_regions.count > 0 && UT_LAST(writer->open_regions) != region)
        leave_with_frames(writer);
    return writer->open_regions.count > 0;
}

UT_INLINE void leave_region(struct event_writer *writer, uint32_t region)
{
    if (UT_LIKELY(writer->open_regions.count > 0 && UT_LAST(writer->open_regions) == region) ||
        leave_all_inside(writer, region))
        leave(writer);
}

static void set_paused(struct event_writer *writer, bool paused)
{
    if (paused == writer->paused)
        return;
    writer->paused = paused;
    WRITE(MeasurementOnOff, paused ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
}

static OTF2_Paradigm paradigm_of(uint64_t lock)
{
    return UT_HIGH(lock) & UT_OPENMP_LOCK ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
}

static void acquire(struct event_writer *writer, uint64_t lock)
{
    if (lock == 0) {
        ut_encoder_fail(writer->encoder, "the journal is damaged");
        return;
    }

    struct ut_map_slot *held = ut_map_obtain(&writer->held_locks, lock);

    if (!held) {
        ut_encoder_fail_for_memory(writer->encoder);
        return;
    }
    held->number++;
    WRITE(ThreadAcquireLock, paradigm_of(lock), UT_HIGH(lock) % UT_OPENMP_LOCK, UT_LOW(lock));
}

static void release(struct event_writer *writer, uint64_t lock)
{
    struct ut_map_slot *held = ut_map_find(&writer->held_locks, lock);

    if (!held)
        return;
    if (--held->number == 0)
        ut_map_remove(&writer->held_locks, held);
    WRITE(ThreadReleaseLock, paradigm_of(lock), UT_HIGH(lock) % UT_OPENMP_LOCK, UT_LOW(lock));
}

/* Ends all but the thread. */
static void end_regions(struct event_writer *writer)
{
    set_paused(writer, false);
    for (size_t i = 0; i < writer->held_locks.capacity; i++) {
        while (writer->held_locks.slots[i].key != 0)
            release(writer, writer->held_locks.slots[i].key);
    }
    /* Otherwise each later thread on this location would scan the largest table so far. */
    ut_map_free(&writer->held_locks);
    while (writer->open_regions.count > 0)
        leave_with_frames(writer);
    ut_openmp_writer_end(&writer->teams, writer->now);
}

static void end_all(struct event_writer *writer)
{
    end_regions(writer);
    if (writer->in_thread)
        WRITE(ThreadEnd, writer->contingent, writer->thread_sequence);
    writer->in_thread = false;
}

static void write_counter(struct event_writer *writer, OTF2_MetricRef metric,
                          const struct ut_event *event)
{
    const struct ut_definition_key *key = &writer->unified->spool->definitions.items[event->id].key;
    uint32_t quantity = key->kind == UT_KIND_GAUGE ? key->gauge.quantity : key->counter.quantity;
    OTF2_Type type = ut_value_type_in_archive(quantity, OTF2_TYPE_DOUBLE);
    OTF2_MetricValue value = { .unsigned_int = event->payload[0] };

    WRITE(Metric, metric, 1, &type, &value);
}

/* A kill may come between a thread's creation and its time line. Then there is no contingent. */
static bool is_only_thread(const struct event_writer *writer)
{
    const struct ut_spool_reader *spool = writer->unified->spool;

    return spool->locations.count < 2 || !UT_IS_THREAD(spool->locations.items[1].live->kind);
}

static void hold_back(struct event_writer *writer, bool is_of_window)
{
    struct held_beginning beginning = { writer->open_regions.count, is_of_window };

    if (!PUSH_QUICKLY(&writer->held_back, beginning))
        ut_encoder_fail_for_memory(writer->encoder);
}

static bool is_outcome_of_collective(enum ut_event_type type)
{
    return type == UT_EVENT_COLLECTIVE_END || type == UT_EVENT_COMM_CREATE ||
           type == UT_EVENT_COMM_DESTROY || type == UT_EVENT_RMA_COLLECTIVE_END ||
           type == UT_EVENT_RMA_WINDOW_CREATE || type == UT_EVENT_RMA_WINDOW_DESTROY ||
           type == UT_EVENT_RMA_DONE;
}

/* Before each event: forgets the beginnings of calls that were left, and writes one that is due. */
static void settle_held_back(struct event_writer *writer, enum ut_event_type next)
{
    const struct held_beginning *held = writer->held_back.items;
    size_t count = writer->held_back.count;

    while (count > 0 && held[count - 1].depth > writer->open_regions.count)
        count--;

    bool is_due = count > 0 && held[count - 1].depth == writer->open_regions.count &&
                  is_outcome_of_collective(next);

    writer->held_back.count = count - is_due;
    if (is_due && held[count - 1].is_of_window)
        ut_encode_RmaCollectiveBegin(writer->encoder, NULL, writer->now);
    else if (is_due)
        ut_encode_MpiCollectiveBegin(writer->encoder, NULL, writer->now);
}

/* Frames need readings like all regions, and the first come only with the first enter. */
static UT_NOINLINE void write_samples(struct event_writer *writer, uint64_t ns,
                                      const struct ut_event *next)
{
    bool enters = next && next->type == UT_EVENT_ENTER;
    uint32_t call =
        enters && ut_is_wrapped_call(writer->unified, next->id) ? stack_of(writer, next->id) : 0;

    writer->next_ns = ns;
    writer->samples.takes_frames |= enters || !next;
    ut_sample_writer_advance(&writer->samples, ns, call);
}

/* `next` is the event that has that time, or NULL at the end of the trace or of its head. */
UT_INLINE void advance_time(struct event_writer *writer, uint64_t ns, const struct ut_event *next)
{
    if (UT_UNLIKELY(ut_sample_writer_has_work(&writer->samples)))
        write_samples(writer, ns, next);
    writer->now = UT_MAX(writer->now, ns);
}

static void begin_gap(struct event_writer *writer)
{
    advance_time(writer, writer->unified->cut.from_ns, NULL);
    end_regions(writer);
    writer->held_back.count = 0;
}

/* Records of the gap would make a thread seem to live that has ended or not yet begun. */
static void end_gap(struct event_writer *writer, bool lives_through)
{
    set_paused(writer, lives_through);
    advance_time(writer, writer->unified->cut.to_ns, NULL);
    set_paused(writer, false);
}

/* Of any type but an enter or a leave. */
static void write_other(struct event_writer *writer, const struct ut_event *event)
{
    const uint64_t *words = event->payload;
    uint32_t id = ut_unified_ordinal(writer->unified, event->id);

    switch (event->type) {
    case UT_EVENT_PAUSE:
    case UT_EVENT_RESUME:
        set_paused(writer, event->type == UT_EVENT_PAUSE);
        break;
    case UT_EVENT_GAP_BEGIN:
        begin_gap(writer);
        break;
    case UT_EVENT_GAP_END:
        end_gap(writer, event->id != 0);
        break;
    case UT_EVENT_COUNTER:
        write_counter(writer, id, event);
        break;
    case UT_EVENT_GAUGE:
        write_counter(writer,
                      ut_gauge_instance_id(writer->unified, id, ut_unified_index(writer->unified)),
                      event);
        break;
    case UT_EVENT_SEND:
        WRITE(MpiSend, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1]);
        break;
    case UT_EVENT_RECV:
        WRITE(MpiRecv, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1]);
        break;
    case UT_EVENT_ISEND:
        WRITE(MpiIsend, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1], words[2]);
        break;
    case UT_EVENT_IRECV:
        WRITE(MpiIrecv, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1], words[2]);
        break;
    case UT_EVENT_ISEND_DONE:
        WRITE(MpiIsendComplete, words[0]);
        break;
    case UT_EVENT_IRECV_POSTED:
        WRITE(MpiIrecvRequest, words[0]);
        break;
    case UT_EVENT_REQUEST_TESTED:
        WRITE(MpiRequestTest, words[0]);
        break;
    case UT_EVENT_REQUEST_CANCELLED:
        WRITE(MpiRequestCancelled, words[0]);
        break;
    case UT_EVENT_COLLECTIVE_BEGIN:
        hold_back(writer, false);
        break;
    case UT_EVENT_RMA_COLLECTIVE_BEGIN:
        hold_back(writer, true);
        break;
    case UT_EVENT_COLLECTIVE_END:
        WRITE(MpiCollectiveEnd, ut_operation_id(UT_HIGH(words[0])), id, UT_LOW(words[0]), words[1],
              words[2]);
        break;
    case UT_EVENT_ICOLLECTIVE_POSTED:
        WRITE(NonBlockingCollectiveRequest, words[0]);
        break;
    case UT_EVENT_ICOLLECTIVE_DONE:
        WRITE(NonBlockingCollectiveComplete, ut_operation_id(UT_HIGH(words[0])), id,
              UT_LOW(words[0]), words[1], words[2], words[3]);
        break;
    case UT_EVENT_COMM_CREATE:
        WRITE(CommCreate, id);
        break;
    case UT_EVENT_COMM_DESTROY:
        WRITE(CommDestroy, id);
        break;
    case UT_EVENT_THREAD_CREATE:
        if (!is_only_thread(writer))
            WRITE(ThreadCreate, writer->contingent, words[0]);
        break;
    case UT_EVENT_THREAD_BEGIN:
        writer->in_thread = true;
        writer->thread_sequence = words[0];
        WRITE(ThreadBegin, writer->contingent, words[0]);
        break;
    case UT_EVENT_THREAD_END:
        end_all(writer);
        break;
    case UT_EVENT_THREAD_WAIT:
        if (!is_only_thread(writer))
            WRITE(ThreadWait, writer->contingent, words[0]);
        break;
    case UT_EVENT_LOCK_ACQUIRE:
        acquire(writer, words[0]);
        break;
    case UT_EVENT_LOCK_RELEASE:
        release(writer, words[0]);
        break;
    case UT_EVENT_BARRIER:
        WRITE(ParameterUnsignedInt, UT_PARAMETER_BARRIER, words[0]);
        break;
    case UT_EVENT_FORK:
    case UT_EVENT_JOIN:
    case UT_EVENT_TEAM_BEGIN:
    case UT_EVENT_TEAM_END:
    case UT_EVENT_TASK_CREATE:
    case UT_EVENT_TASK_SWITCH:
    case UT_EVENT_TASK_COMPLETE:
        ut_openmp_writer_write(&writer->teams, writer->now, event);
        break;
    default:
        ut_archive_write_rma_or_io(writer->encoder, writer->unified, writer->now, event);
        break;
    }
}

static bool has_meter(const struct ut_spool_reader *spool)
{
    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_METER)
            return true;
    }
    return false;
}

/* An OpenMP worker sleeps through the end of its last team, so its journal lacks that end. */
static void end_last_team(struct event_writer *writer)
{
    const struct ut_replay *replay = &writer->events.parted.replay;
    const struct ut_location_view *location = replay->location;

    if (!location->dismissed || writer->teams.open.count == 0 || writer->paused)
        return;
    advance_time(
        writer,
        ut_timeline_ns(&writer->unified->timeline, UT_MAX(location->dismissed, replay->ticks)),
        NULL);
    while (writer->open_regions.count > 0)
        leave(writer);
    ut_openmp_writer_end(&writer->teams, writer->now);
}

static bool is_communication(enum ut_event_type type)
{
    return (type >= UT_EVENT_SEND && type <= UT_EVENT_COMM_DESTROY) ||
           (type >= UT_EVENT_RMA_COLLECTIVE_BEGIN && type <= UT_EVENT_RMA_GROUP_SYNC);
}

UT_INLINE void begin_event(struct event_writer *writer, const struct ut_event *event)
{
    if (UT_UNLIKELY(writer->held_back.count > 0))
        settle_held_back(writer, event->type);
    advance_time(writer, ut_timeline_ns(&writer->unified->timeline, event->ticks), event);
}

static UT_NOINLINE void take_other(struct event_writer *writer, const struct ut_event *event)
{
    if (event->type == UT_EVENT_READING) {
        take_reading(writer, event);
    } else if (ut_is_early_record(event->type)) {
        ut_sample_writer_take(&writer->samples, event);
    } else if (writer->unified->number == 0 || !is_communication(event->type)) {
        begin_event(writer, event);
        write_other(writer, event);
    }
}

/* After a plain enter, which has left the encoder at the time `now`. */
static void take_plain_series(struct event_writer *writer)
{
    const struct ut_unified *unified = writer->unified;

    if (writer->readings.class_count > 0 || writer->counts_open || writer->held_back.count > 0 ||
        ut_sample_writer_has_work(&writer->samples) || unified->further_stacks.count > 0 ||
        unified->cut.exists)
        return;
    ut_plain_series_write((struct ut_plain_series){
        &writer->plain_regions, &unified->timeline, &writer->events.parted.replay, writer->encoder,
        &writer->open_regions, writer->samples.is_in_call ? writer->call_depth : 0 });
    writer->now = writer->encoder->position.time;
}

static void take_events(struct event_writer *writer)
{
    struct ut_event event = { 0 };

    while (!writer->encoder->problem && ut_kept_events_next(&writer->events, &event)) {
        if (event.type == UT_EVENT_ENTER) {
            begin_event(writer, &event);
            enter(writer, ut_unified_ordinal(writer->unified, event.id), event.id);
            if (ut_is_plain_region(&writer->plain_regions, event.id))
                take_plain_series(writer);
        } else if (event.type == UT_EVENT_LEAVE) {
            begin_event(writer, &event);
            leave_region(writer, ut_unified_ordinal(writer->unified, event.id));
        } else {
            take_other(writer, &event);
        }
    }
}

static void write_journal(struct event_writer *writer, uint32_t thread)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;
    const struct ut_replay *replay = &writer->events.parted.replay;

    ut_kept_events_start(&writer->events, writer->unified->spool, &writer->unified->cut, thread);
    if (replay->location->live->kind == UT_LOCATION_MAIN)
        ut_readings_add_shared_events(&writer->readings, writer->unified);
    /* The list must not take longer than the events. */
    if (replay->location->position > writer->unified->spool->definitions.count)
        ut_plain_regions_list(&writer->plain_regions, writer->unified, writer->samples.samples);
    take_events(writer);
    if (replay->problem)
        ut_encoder_fail(writer->encoder, replay->problem);
    if (writer->encoder->problem)
        return;
    if (writer->unified->spool->header->gaps & UT_GAP_UNFINISHED &&
        !replay->location->live->trace_cut && writer->in_thread == (thread > 0))
        ut_sample_writer_take_open_sleep(&writer->samples, replay->ticks);
    /* What was open at a cut did not last to the end, for all we know. */
    if (!replay->location->live->trace_cut)
        end_last_team(writer);
    advance_time(writer,
                 ut_timeline_ns(timeline, replay->location->live->trace_cut ? replay->ticks
                                                                            : timeline->end_ticks),
                 NULL);
    end_all(writer);
    if (replay->location->live->trace_cut)
        set_paused(writer, true);
}

static void write_program_begin(struct event_writer *writer)
{
    const struct ut_spool_reader *spool = writer->unified->spool;
    struct ut_ids words = { 0 };
    struct ut_attributes process_id = {
        1, { { UT_ATTRIBUTE_PROCESS_ID, OTF2_TYPE_UINT64, spool->header->identity.pid } }
    };

    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_ARGUMENT &&
            ut_spool_defines(spool, view->key.argument.string, UT_KIND_STRING))
            UT_PUSH(&words, ut_unified_ordinal(writer->unified, view->key.argument.string));
    }
    if (words.count == 0)
        UT_PUSH(&words, 0);
    if (words.failed)
        ut_encoder_fail_for_memory(writer->encoder);
    else
        ut_encode_ProgramBegin(writer->encoder, &process_id, writer->now, words.items[0],
                               words.count - 1, words.items + 1);
    UT_VECTOR_FREE(&words);
}

static void write_all_events(struct event_writer *writer, uint32_t thread)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;

    writer->now = ut_timeline_ns(timeline, timeline->start_ticks);
    writer->teams = (struct ut_openmp_writer){ writer->encoder, writer->unified, .thread = thread };
    writer->samples =
        (struct ut_sample_writer){ .enter = enter_frame,
                                   .leave = leave_frame,
                                   .context = writer,
                                   .encoder = writer->encoder,
                                   .now = &writer->now,
                                   .takes_frames = !has_meter(writer->unified->spool) };
    ut_sample_writer_start(&writer->samples, writer->unified, thread);
    if (thread == 0)
        write_program_begin(writer);
    write_journal(writer, thread);
    writer->now = ut_timeline_ns(timeline, timeline->end_ticks);
    if (thread == 0)
        WRITE(ProgramEnd, writer->unified->spool->header->exit_status);
}

void ut_archive_write_events(struct ut_encoder *encoder, const struct ut_unified *unified,
                             uint32_t thread)
{
    struct event_writer *writer = calloc(1, sizeof *writer);

    if (!writer) {
        ut_encoder_fail_for_memory(encoder);
        return;
    }
    writer->encoder = encoder;
    writer->unified = unified;
    writer->contingent = ut_contingent_id(unified, ut_unified_index(unified));
    write_all_events(writer, thread);
    UT_VECTOR_FREE(&writer->open_regions);
    UT_VECTOR_FREE(&writer->plain_regions);
    UT_VECTOR_FREE(&writer->chains);
    UT_VECTOR_FREE(&writer->held_back);
    ut_map_free(&writer->open_counts);
    ut_map_free(&writer->held_locks);
    ut_openmp_writer_free(&writer->teams);
    ut_sample_writer_free(&writer->samples);
    ut_kept_events_free(&writer->events);
    free(writer);
}
