#include "results/archive/events.h"

#include "base/files.h"
#include "results/archive/openmp_events.h"
#include "results/archive/readings.h"
#include "results/archive/rma_io_events.h"
#include "results/archive/sample_events.h"
#include "results/unify/kept_events.h"

#include <errno.h>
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
    OTF2_ErrorCode (*write)(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_TimeStamp);
};

struct event_writer {
    struct ut_output *output;
    const struct ut_unified *unified;
    OTF2_EvtWriter *otf2;
    OTF2_CommRef contingent;
    uint64_t now;
    uint64_t next_ns; /* of the event before which frames were last written */
    struct ut_ids open_regions;
    struct UT_VECTOR(uint64_t) chains; /* of those, if the process needs them; see ut_chain_to */
    struct ut_map open_counts; /* region + 1 -> places in that list; kept once a leave has missed */
    struct ut_map held_locks;  /* lock|order -> depth */
    OTF2_AttributeList *attributes;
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

#define WRITE(record, ...) OTF2_EvtWriter_##record(writer->otf2, NULL, writer->now, __VA_ARGS__)

/* A region that the filter excludes is on the stack of open regions, but is not written. */
#define FILTERED UINT32_MAX

static OTF2_ErrorCode write_readings(struct event_writer *writer)
{
    return writer->readings.class_count
               ? ut_readings_write(&writer->readings, writer->otf2, writer->now, writer->next_ns)
               : OTF2_SUCCESS;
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

    writer->open_regions.failed |= !count;
    if (count)
        count->number += (uint64_t)change;
}

UT_INLINE OTF2_ErrorCode write_enter(struct event_writer *writer, uint32_t region, uint32_t source,
                                     uint32_t stack)
{
    OTF2_ErrorCode code = write_readings(writer);
    OTF2_AttributeList *attributes = (source & stack) == UINT32_MAX ? NULL : writer->attributes;

    writer->has_entered = true;
    if (source != UINT32_MAX && code == OTF2_SUCCESS)
        code = OTF2_AttributeList_AddSourceCodeLocationRef(attributes, UT_ATTRIBUTE_SOURCE, source);
    if (stack != UINT32_MAX && code == OTF2_SUCCESS)
        code = OTF2_AttributeList_AddUint32(attributes, UT_ATTRIBUTE_STACK, stack);
    return code == OTF2_SUCCESS
               ? OTF2_EvtWriter_Enter(writer->otf2, attributes, writer->now, region)
               : code;
}

static OTF2_ErrorCode enter_frame(void *writer, uint32_t region, uint32_t path)
{
    return write_enter(writer, region, UINT32_MAX, path);
}

static OTF2_ErrorCode leave_frame(void *context, uint32_t region)
{
    struct event_writer *writer = context;
    OTF2_ErrorCode code = write_readings(writer);

    return code == OTF2_SUCCESS ? WRITE(Leave, region) : code;
}

static bool is_wrapped_call(const struct event_writer *writer, uint32_t definition)
{
    const struct ut_paradigm_traits *paradigm = ut_paradigm(UT_CLASS_PARADIGM(
        writer->unified->spool->definitions.items[definition].key.region.region_class));

    return paradigm->family && !paradigm->construct_name;
}

static uint64_t current_chain(const struct event_writer *writer)
{
    return writer->chains.count > 0 ? UT_LAST(writer->chains) : 0;
}

/* The path that an enter would lead to now, if it has a stack. */
static uint32_t stack_of(const struct event_writer *writer, uint32_t definition)
{
    return ut_unified_stack(writer->unified, current_chain(writer), definition);
}

static OTF2_ErrorCode enter(struct event_writer *writer, uint32_t region, uint32_t definition)
{
    uint32_t source = writer->unified->sources.items[definition];
    uint32_t stack = ut_catalog_ordinal(writer->unified->catalog, stack_of(writer, definition));

    if (writer->unified->further_stacks.count > 0) {
        uint64_t chain = ut_chain_to(current_chain(writer), definition);

        writer->open_regions.failed |= !UT_PUSH(&writer->chains, chain);
    }
    UT_PUSH(&writer->open_regions, region);
    if (writer->samples.samples && !writer->samples.is_in_call &&
        is_wrapped_call(writer, definition)) {
        writer->samples.is_in_call = true;
        writer->call_depth = writer->open_regions.count;
    }
    if (UT_UNLIKELY(writer->counts_open))
        count_open(writer, region, 1);
    if (writer->open_regions.failed || region == FILTERED)
        return writer->open_regions.failed ? OTF2_ERROR_ENOMEM : OTF2_SUCCESS;
    return write_enter(writer, region, source, stack);
}

static OTF2_ErrorCode leave(struct event_writer *writer)
{
    size_t depth = writer->open_regions.count;

    if (depth == 0)
        return OTF2_SUCCESS;
    writer->open_regions.count--;
    writer->chains.count = UT_MIN(writer->chains.count, depth - 1);
    writer->samples.is_in_call &= depth > writer->call_depth;

    uint32_t region = writer->open_regions.items[depth - 1];
    OTF2_ErrorCode code = region == FILTERED ? OTF2_SUCCESS : write_readings(writer);

    if (UT_UNLIKELY(writer->counts_open))
        count_open(writer, region, -1);
    return code == OTF2_SUCCESS && region != FILTERED ? WRITE(Leave, region) : code;
}

/* For a region that is not left by an event of its own. A call may have been inside frames. */
static OTF2_ErrorCode leave_with_frames(struct event_writer *writer)
{
    OTF2_ErrorCode code = leave(writer);

    return code == OTF2_SUCCESS && ut_sample_writer_has_work(&writer->samples)
               ? ut_sample_writer_advance(&writer->samples, writer->now, 0)
               : code;
}

/* A search for each stray leave would take the square of the journal's size. */
static bool is_open(struct event_writer *writer, uint32_t region)
{
    const uint32_t *open = writer->open_regions.items;
    size_t depth = writer->open_regions.count;

    if (UT_LIKELY(depth > 0 && open[depth - 1] == region))
        return true;
    for (size_t i = 0; !writer->counts_open && i < depth; i++)
        count_open(writer, open[i], 1);
    writer->counts_open = true;

    const struct ut_map_slot *count = ut_map_find(&writer->open_counts, region + UINT64_C(1));

    return count && count->number > 0;
}

/* A jump out of a signal handler may have kept the enter or an inner leave out of the journal. */
static OTF2_ErrorCode leave_region(struct event_writer *writer, uint32_t region)
{
    size_t depth = is_open(writer, region) ? writer->open_regions.count : 0;
    OTF2_ErrorCode code = OTF2_SUCCESS;

    while (depth > 0 && writer->open_regions.items[depth - 1] != region)
        depth--;
    while (depth > 0 && code == OTF2_SUCCESS && writer->open_regions.count >= depth)
        code = writer->open_regions.count > depth ? leave_with_frames(writer) : leave(writer);
    return code;
}

static OTF2_ErrorCode set_paused(struct event_writer *writer, bool paused)
{
    if (paused == writer->paused)
        return OTF2_SUCCESS;
    writer->paused = paused;
    return WRITE(MeasurementOnOff, paused ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
}

static OTF2_Paradigm paradigm_of(uint64_t lock)
{
    return UT_HIGH(lock) & UT_OPENMP_LOCK ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
}

static OTF2_ErrorCode acquire(struct event_writer *writer, uint64_t lock)
{
    if (lock == 0)
        return OTF2_ERROR_INVALID_DATA;

    struct ut_map_slot *held = ut_map_obtain(&writer->held_locks, lock);

    if (!held)
        return OTF2_ERROR_ENOMEM;
    held->number++;
    return WRITE(ThreadAcquireLock, paradigm_of(lock), UT_HIGH(lock) % UT_OPENMP_LOCK,
                 UT_LOW(lock));
}

static OTF2_ErrorCode release(struct event_writer *writer, uint64_t lock)
{
    struct ut_map_slot *held = ut_map_find(&writer->held_locks, lock);

    if (!held)
        return OTF2_SUCCESS;
    if (--held->number == 0)
        ut_map_remove(&writer->held_locks, held);
    return WRITE(ThreadReleaseLock, paradigm_of(lock), UT_HIGH(lock) % UT_OPENMP_LOCK,
                 UT_LOW(lock));
}

/* Ends all but the thread. False if that has failed. */
static bool end_regions(struct event_writer *writer)
{
    struct ut_output *output = writer->output;
    bool sound = ut_output_check(output, set_paused(writer, false));

    for (size_t i = 0; i < writer->held_locks.capacity; i++) {
        while (sound && writer->held_locks.slots[i].key != 0)
            sound = ut_output_check(output, release(writer, writer->held_locks.slots[i].key));
    }
    /* Otherwise each later thread on this location would scan the largest table so far. */
    ut_map_free(&writer->held_locks);
    while (sound && writer->open_regions.count > 0)
        sound = ut_output_check(output, leave_with_frames(writer));
    return sound && ut_output_check(output, ut_openmp_writer_end(&writer->teams, writer->now));
}

static OTF2_ErrorCode end_all(struct event_writer *writer)
{
    if (!end_regions(writer) || !writer->in_thread)
        return OTF2_SUCCESS;
    writer->in_thread = false;
    return WRITE(ThreadEnd, writer->contingent, writer->thread_sequence);
}

static OTF2_ErrorCode write_counter(struct event_writer *writer, OTF2_MetricRef metric,
                                    const struct ut_event *event)
{
    const struct ut_definition_key *key = &writer->unified->spool->definitions.items[event->id].key;
    uint32_t quantity = key->kind == UT_KIND_GAUGE ? key->gauge.quantity : key->counter.quantity;
    OTF2_Type type = ut_value_type_in_archive(quantity, OTF2_TYPE_DOUBLE);
    OTF2_MetricValue value = { .unsigned_int = event->payload[0] };

    return WRITE(Metric, metric, 1, &type, &value);
}

/* A kill may come between a thread's creation and its time line. Then there is no contingent. */
static bool is_only_thread(const struct event_writer *writer)
{
    const struct ut_spool_reader *spool = writer->unified->spool;

    return spool->locations.count < 2 || !UT_IS_THREAD(spool->locations.items[1].live->kind);
}

static OTF2_ErrorCode hold_back(struct event_writer *writer,
                                __typeof__(&OTF2_EvtWriter_MpiCollectiveBegin) write)
{
    struct held_beginning beginning = { writer->open_regions.count, write };

    UT_PUSH(&writer->held_back, beginning);
    return writer->held_back.failed ? OTF2_ERROR_ENOMEM : OTF2_SUCCESS;
}

static bool is_outcome_of_collective(enum ut_event_type type)
{
    return type == UT_EVENT_COLLECTIVE_END || type == UT_EVENT_COMM_CREATE ||
           type == UT_EVENT_COMM_DESTROY || type == UT_EVENT_RMA_COLLECTIVE_END ||
           type == UT_EVENT_RMA_WINDOW_CREATE || type == UT_EVENT_RMA_WINDOW_DESTROY ||
           type == UT_EVENT_RMA_DONE;
}

/* Before each event: forgets the beginnings of calls that were left, and writes one that is due. */
static OTF2_ErrorCode settle_held_back(struct event_writer *writer, enum ut_event_type next)
{
    const struct held_beginning *held = writer->held_back.items;
    size_t count = writer->held_back.count;

    while (count > 0 && held[count - 1].depth > writer->open_regions.count)
        count--;

    bool is_due = count > 0 && held[count - 1].depth == writer->open_regions.count &&
                  is_outcome_of_collective(next);

    writer->held_back.count = count - is_due;
    return is_due ? held[count - 1].write(writer->otf2, NULL, writer->now) : OTF2_SUCCESS;
}

/* Frames need readings like all regions, and the first come only with the first enter. */
static UT_NOINLINE void write_samples(struct event_writer *writer, uint64_t ns,
                                      const struct ut_event *next)
{
    bool enters = next && next->type == UT_EVENT_ENTER;
    uint32_t call = enters && is_wrapped_call(writer, next->id) ? stack_of(writer, next->id) : 0;

    writer->next_ns = ns;
    writer->samples.takes_frames |= enters || !next;
    if (!writer->output->problem[0])
        ut_output_check(writer->output, ut_sample_writer_advance(&writer->samples, ns, call));
}

/* `next` is the event that has that time, or NULL at the end of the trace or of its head. */
UT_INLINE void advance_time(struct event_writer *writer, uint64_t ns, const struct ut_event *next)
{
    if (UT_UNLIKELY(ut_sample_writer_has_work(&writer->samples)))
        write_samples(writer, ns, next);
    writer->now = UT_MAX(writer->now, ns);
}

static OTF2_ErrorCode begin_gap(struct event_writer *writer)
{
    advance_time(writer, writer->unified->cut.from_ns, NULL);
    if (!writer->output->problem[0])
        end_regions(writer);
    writer->held_back.count = 0;
    return OTF2_SUCCESS;
}

/* Records of the gap would make a thread seem to live that has ended or not yet begun. */
static OTF2_ErrorCode end_gap(struct event_writer *writer, bool lives_through)
{
    OTF2_ErrorCode code = set_paused(writer, lives_through);

    advance_time(writer, writer->unified->cut.to_ns, NULL);
    return code == OTF2_SUCCESS ? set_paused(writer, false) : code;
}

static OTF2_ErrorCode write_event(struct event_writer *writer, const struct ut_event *event)
{
    const uint64_t *words = event->payload;
    uint32_t id = ut_unified_ordinal(writer->unified, event->id);

    switch (event->type) {
    case UT_EVENT_ENTER:
        return enter(writer, id, event->id);
    case UT_EVENT_LEAVE:
        return leave_region(writer, id);
    case UT_EVENT_PAUSE:
    case UT_EVENT_RESUME:
        return set_paused(writer, event->type == UT_EVENT_PAUSE);
    case UT_EVENT_GAP_BEGIN:
        return begin_gap(writer);
    case UT_EVENT_GAP_END:
        return end_gap(writer, event->id != 0);
    case UT_EVENT_COUNTER:
        return write_counter(writer, id, event);
    case UT_EVENT_GAUGE:
        return write_counter(
            writer, ut_gauge_instance_id(writer->unified, id, ut_unified_index(writer->unified)),
            event);
    case UT_EVENT_SEND:
        return WRITE(MpiSend, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1]);
    case UT_EVENT_RECV:
        return WRITE(MpiRecv, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1]);
    case UT_EVENT_ISEND:
        return WRITE(MpiIsend, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1], words[2]);
    case UT_EVENT_IRECV:
        return WRITE(MpiIrecv, UT_HIGH(words[0]), id, UT_LOW(words[0]), words[1], words[2]);
    case UT_EVENT_ISEND_DONE:
        return WRITE(MpiIsendComplete, words[0]);
    case UT_EVENT_IRECV_POSTED:
        return WRITE(MpiIrecvRequest, words[0]);
    case UT_EVENT_REQUEST_TESTED:
        return WRITE(MpiRequestTest, words[0]);
    case UT_EVENT_REQUEST_CANCELLED:
        return WRITE(MpiRequestCancelled, words[0]);
    case UT_EVENT_COLLECTIVE_BEGIN:
        return hold_back(writer, OTF2_EvtWriter_MpiCollectiveBegin);
    case UT_EVENT_RMA_COLLECTIVE_BEGIN:
        return hold_back(writer, OTF2_EvtWriter_RmaCollectiveBegin);
    case UT_EVENT_COLLECTIVE_END:
        return WRITE(MpiCollectiveEnd, ut_operation_id(UT_HIGH(words[0])), id, UT_LOW(words[0]),
                     words[1], words[2]);
    case UT_EVENT_ICOLLECTIVE_POSTED:
        return WRITE(NonBlockingCollectiveRequest, words[0]);
    case UT_EVENT_ICOLLECTIVE_DONE:
        return WRITE(NonBlockingCollectiveComplete, ut_operation_id(UT_HIGH(words[0])), id,
                     UT_LOW(words[0]), words[1], words[2], words[3]);
    case UT_EVENT_COMM_CREATE:
        return WRITE(CommCreate, id);
    case UT_EVENT_COMM_DESTROY:
        return WRITE(CommDestroy, id);
    case UT_EVENT_THREAD_CREATE:
        return is_only_thread(writer) ? OTF2_SUCCESS
                                      : WRITE(ThreadCreate, writer->contingent, words[0]);
    case UT_EVENT_THREAD_BEGIN:
        writer->in_thread = true;
        writer->thread_sequence = words[0];
        return WRITE(ThreadBegin, writer->contingent, words[0]);
    case UT_EVENT_THREAD_END:
        return end_all(writer);
    case UT_EVENT_THREAD_WAIT:
        return is_only_thread(writer) ? OTF2_SUCCESS
                                      : WRITE(ThreadWait, writer->contingent, words[0]);
    case UT_EVENT_LOCK_ACQUIRE:
        return acquire(writer, words[0]);
    case UT_EVENT_LOCK_RELEASE:
        return release(writer, words[0]);
    case UT_EVENT_BARRIER:
        return WRITE(ParameterUnsignedInt, UT_PARAMETER_BARRIER, words[0]);
    case UT_EVENT_FORK:
    case UT_EVENT_JOIN:
    case UT_EVENT_TEAM_BEGIN:
    case UT_EVENT_TEAM_END:
    case UT_EVENT_TASK_CREATE:
    case UT_EVENT_TASK_SWITCH:
    case UT_EVENT_TASK_COMPLETE:
        return ut_openmp_writer_write(&writer->teams, writer->now, event);
    default:
        return ut_archive_write_rma_or_io(writer->otf2, writer->unified, writer->now, event);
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
    while (!writer->output->problem[0] && writer->open_regions.count > 0)
        ut_output_check(writer->output, leave(writer));
    if (!writer->output->problem[0])
        ut_output_check(writer->output, ut_openmp_writer_end(&writer->teams, writer->now));
}

static bool is_communication(enum ut_event_type type)
{
    return (type >= UT_EVENT_SEND && type <= UT_EVENT_COMM_DESTROY) ||
           (type >= UT_EVENT_RMA_COLLECTIVE_BEGIN && type <= UT_EVENT_RMA_GROUP_SYNC);
}

static void write_journal(struct event_writer *writer, uint32_t thread)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;
    const struct ut_replay *replay = &writer->events.parted.replay;
    struct ut_event event = { 0 };
    bool sound = !writer->output->problem[0], is_descendant = writer->unified->number > 0;

    ut_kept_events_start(&writer->events, writer->unified->spool, &writer->unified->cut, thread);
    if (replay->location->live->kind == UT_LOCATION_MAIN)
        ut_readings_add_shared_events(&writer->readings, writer->unified);
    while (sound && ut_kept_events_next(&writer->events, &event)) {
        if (event.type == UT_EVENT_READING) {
            take_reading(writer, &event);
            continue;
        }
        if (UT_UNLIKELY(is_descendant) && is_communication(event.type))
            continue;
        if (UT_UNLIKELY(ut_is_early_record(event.type))) {
            sound =
                ut_output_check(writer->output, ut_sample_writer_take(&writer->samples, &event));
            continue;
        }
        if (UT_UNLIKELY(writer->held_back.count > 0) &&
            !ut_output_check(writer->output, settle_held_back(writer, event.type)))
            break;
        advance_time(writer, ut_timeline_ns(timeline, event.ticks), &event);

        OTF2_ErrorCode code = write_event(writer, &event);

        sound = UT_LIKELY(code == OTF2_SUCCESS && !writer->output->problem[0]) ||
                ut_output_check(writer->output, code);
    }
    if (replay->problem)
        ut_output_fail(writer->output, replay->problem);
    else if (writer->unified->spool->header->gaps & UT_GAP_UNFINISHED &&
             !replay->location->live->trace_cut && writer->in_thread == (thread > 0))
        ut_output_check(writer->output,
                        ut_sample_writer_take_open_sleep(&writer->samples, replay->ticks));
    /* What was open at a cut did not last to the end, for all we know. */
    if (!replay->location->live->trace_cut)
        end_last_team(writer);
    advance_time(writer,
                 ut_timeline_ns(timeline, replay->location->live->trace_cut ? replay->ticks
                                                                            : timeline->end_ticks),
                 NULL);
    if (!writer->output->problem[0])
        ut_output_check(writer->output, end_all(writer));
    if (!writer->output->problem[0] && replay->location->live->trace_cut)
        ut_output_check(writer->output, set_paused(writer, true));
}

static OTF2_ErrorCode write_program_begin(struct event_writer *writer)
{
    const struct ut_spool_reader *spool = writer->unified->spool;
    struct ut_ids words = { 0 };
    OTF2_ErrorCode code = OTF2_ERROR_ENOMEM;

    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_ARGUMENT &&
            ut_spool_defines(spool, view->key.argument.string, UT_KIND_STRING))
            UT_PUSH(&words, ut_unified_ordinal(writer->unified, view->key.argument.string));
    }
    if (words.count == 0)
        UT_PUSH(&words, 0);
    if (!words.failed) {
        const uint32_t *strings = words.items;

        OTF2_AttributeList_AddUint64(writer->attributes, UT_ATTRIBUTE_PROCESS_ID,
                                     spool->header->identity.pid);
        code = OTF2_EvtWriter_ProgramBegin(writer->otf2, writer->attributes, writer->now,
                                           strings[0], words.count - 1, strings + 1);
    }
    UT_VECTOR_FREE(&words);
    return code;
}

static void write_all_events(struct event_writer *writer, uint32_t thread)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;

    writer->now = ut_timeline_ns(timeline, timeline->start_ticks);
    writer->teams = (struct ut_openmp_writer){ writer->otf2, writer->unified, .thread = thread };
    writer->samples =
        (struct ut_sample_writer){ .enter = enter_frame,
                                   .leave = leave_frame,
                                   .context = writer,
                                   .otf2 = writer->otf2,
                                   .now = &writer->now,
                                   .takes_frames = !has_meter(writer->unified->spool) };
    ut_sample_writer_start(&writer->samples, writer->unified, thread);
    if (thread == 0)
        ut_output_check(writer->output, write_program_begin(writer));
    write_journal(writer, thread);
    writer->now = ut_timeline_ns(timeline, timeline->end_ticks);
    if (thread == 0 && !writer->output->problem[0])
        ut_output_check(writer->output,
                        WRITE(ProgramEnd, writer->unified->spool->header->exit_status));
}

uint64_t ut_archive_write_location(struct ut_output *output, const struct ut_unified *unified,
                                   uint32_t thread)
{
    const struct ut_spool_header *header = unified->spool->header;
    OTF2_LocationRef location = ut_location_id(ut_unified_index(unified), thread);
    struct event_writer *writer = calloc(1, sizeof *writer);

    if (!writer || !(writer->attributes = OTF2_AttributeList_New())) {
        free(writer);
        ut_output_fail(output, ut_error_text(ENOMEM));
        return 0;
    }
    writer->output = output;
    writer->unified = unified;
    writer->contingent = ut_contingent_id(unified, ut_unified_index(unified));
    writer->otf2 = ut_output_begin_location(output, location);
    if (writer->otf2 && header->mode == UT_MODE_TRACE)
        write_all_events(writer, thread);

    uint64_t events = ut_output_end_location(output, location, writer->otf2);

    OTF2_AttributeList_Delete(writer->attributes);
    UT_VECTOR_FREE(&writer->open_regions);
    UT_VECTOR_FREE(&writer->chains);
    UT_VECTOR_FREE(&writer->held_back);
    ut_map_free(&writer->open_counts);
    ut_map_free(&writer->held_locks);
    ut_openmp_writer_free(&writer->teams);
    ut_sample_writer_free(&writer->samples);
    ut_kept_events_free(&writer->events);
    free(writer);
    return events;
}
