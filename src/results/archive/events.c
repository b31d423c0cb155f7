#include "results/archive/events.h"

#include "base/files.h"
#include "results/archive/openmp_events.h"
#include "results/archive/readings.h"
#include "results/archive/rma_io_events.h"
#include "results/archive/sample_events.h"
#include "spool/replay.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

struct pen {
    struct ut_output *output;
    const struct ut_unified *unified;
    OTF2_EvtWriter *writer;
    OTF2_CommRef contingent;
    uint64_t now;
    struct ut_ids open_regions;
    struct ut_map open_counts; /* region + 1 -> places in that list; kept once a leave has missed */
    struct ut_map held_locks;  /* lock|order -> depth */
    OTF2_AttributeList *attributes;
    struct ut_readings readings;
    struct ut_team_pen teams;
    struct ut_sample_pen samples;
    bool has_entered, has_read, counts_open;
    bool paused, in_thread;
    uint64_t thread_sequence;
    struct UT_VECTOR(struct held_beginning) held_back; /* the innermost is last */
    struct ut_replay replay;
};

#define WRITE(record, ...) OTF2_EvtWriter_##record(pen->writer, NULL, pen->now, __VA_ARGS__)

/* A region that the filter excludes is on the stack of open regions, but is not written. */
#define FILTERED UINT32_MAX

static OTF2_ErrorCode write_readings(struct pen *pen)
{
    return pen->readings.class_count ? ut_readings_write(&pen->readings, pen->writer, pen->now)
                                     : OTF2_SUCCESS;
}

/* A location has readings at every enter and leave, or on none. */
static void take_reading(struct pen *pen, const struct ut_event *event)
{
    if (!pen->has_entered && !pen->has_read) {
        pen->has_read = true;
        ut_readings_add_thread_events(&pen->readings, pen->unified);
    }
    ut_readings_take(&pen->readings, event->id, event->payload[0]);
}

static void count_open(struct pen *pen, uint32_t region, int change)
{
    struct ut_map_slot *count = ut_map_obtain(&pen->open_counts, region + UINT64_C(1));

    pen->open_regions.failed |= !count;
    if (count)
        count->number += (uint64_t)change;
}

UT_INLINE OTF2_ErrorCode write_enter(struct pen *pen, uint32_t region, uint32_t source,
                                     uint32_t stack)
{
    OTF2_ErrorCode code = write_readings(pen);
    OTF2_AttributeList *attributes = (source & stack) == UINT32_MAX ? NULL : pen->attributes;

    pen->has_entered = true;
    if (source != UINT32_MAX && code == OTF2_SUCCESS)
        code = OTF2_AttributeList_AddSourceCodeLocationRef(attributes, UT_ATTRIBUTE_SOURCE, source);
    if (stack != UINT32_MAX && code == OTF2_SUCCESS)
        code = OTF2_AttributeList_AddUint32(attributes, UT_ATTRIBUTE_STACK, stack);
    return code == OTF2_SUCCESS ? OTF2_EvtWriter_Enter(pen->writer, attributes, pen->now, region)
                                : code;
}

static OTF2_ErrorCode enter_frame(void *context, uint64_t ns, uint32_t region, uint32_t path)
{
    struct pen *pen = context;

    pen->now = ns;
    return write_enter(pen, region, UINT32_MAX, path);
}

static OTF2_ErrorCode leave_frame(void *context, uint64_t ns, uint32_t region)
{
    struct pen *pen = context;

    pen->now = ns;

    OTF2_ErrorCode code = write_readings(pen);

    return code == OTF2_SUCCESS ? WRITE(Leave, region) : code;
}

static OTF2_ErrorCode enter(struct pen *pen, uint32_t region, uint32_t definition)
{
    uint32_t source = pen->unified->sources.items[definition];
    uint32_t stack = pen->unified->stacks.items[definition];

    UT_PUSH(&pen->open_regions, region);
    if (UT_UNLIKELY(pen->counts_open))
        count_open(pen, region, 1);
    if (pen->open_regions.failed || region == FILTERED)
        return pen->open_regions.failed ? OTF2_ERROR_ENOMEM : OTF2_SUCCESS;
    return write_enter(pen, region, source, stack);
}

static OTF2_ErrorCode leave(struct pen *pen)
{
    size_t depth = pen->open_regions.count;

    if (depth == 0)
        return OTF2_SUCCESS;
    pen->open_regions.count--;

    uint32_t region = pen->open_regions.items[depth - 1];
    OTF2_ErrorCode code = region == FILTERED ? OTF2_SUCCESS : write_readings(pen);

    if (UT_UNLIKELY(pen->counts_open))
        count_open(pen, region, -1);
    return code == OTF2_SUCCESS && region != FILTERED ? WRITE(Leave, region) : code;
}

/* A search for each stray leave would take the square of the journal's size. */
static bool is_open(struct pen *pen, uint32_t region)
{
    const uint32_t *open = pen->open_regions.items;
    size_t depth = pen->open_regions.count;

    if (UT_LIKELY(depth > 0 && open[depth - 1] == region))
        return true;
    for (size_t i = 0; !pen->counts_open && i < depth; i++)
        count_open(pen, open[i], 1);
    pen->counts_open = true;

    const struct ut_map_slot *count = ut_map_find(&pen->open_counts, region + UINT64_C(1));

    return count && count->number > 0;
}

/* A jump out of a signal handler may have kept the enter or an inner leave out of the journal. */
static OTF2_ErrorCode leave_region(struct pen *pen, uint32_t region)
{
    size_t depth = is_open(pen, region) ? pen->open_regions.count : 0;
    OTF2_ErrorCode code = OTF2_SUCCESS;

    while (depth > 0 && pen->open_regions.items[depth - 1] != region)
        depth--;
    while (depth > 0 && code == OTF2_SUCCESS && pen->open_regions.count >= depth)
        code = leave(pen);
    return code;
}

static OTF2_ErrorCode set_paused(struct pen *pen, bool paused)
{
    if (paused == pen->paused)
        return OTF2_SUCCESS;
    pen->paused = paused;
    return WRITE(MeasurementOnOff, paused ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
}

static OTF2_Paradigm paradigm_of(uint64_t lock)
{
    return UT_HIGH(lock) & UT_OPENMP_LOCK ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
}

static OTF2_ErrorCode acquire(struct pen *pen, uint64_t lock)
{
    if (lock == 0)
        return OTF2_ERROR_INVALID_DATA;

    struct ut_map_slot *held = ut_map_obtain(&pen->held_locks, lock);

    if (!held)
        return OTF2_ERROR_ENOMEM;
    held->number++;
    return WRITE(ThreadAcquireLock, paradigm_of(lock), UT_HIGH(lock) % UT_OPENMP_LOCK,
                 UT_LOW(lock));
}

static OTF2_ErrorCode release(struct pen *pen, uint64_t lock)
{
    struct ut_map_slot *held = ut_map_find(&pen->held_locks, lock);

    if (!held)
        return OTF2_SUCCESS;
    if (--held->number == 0)
        ut_map_remove(&pen->held_locks, held);
    return WRITE(ThreadReleaseLock, paradigm_of(lock), UT_HIGH(lock) % UT_OPENMP_LOCK,
                 UT_LOW(lock));
}

static OTF2_ErrorCode end_all(struct pen *pen)
{
    struct ut_output *output = pen->output;
    bool sound = ut_output_check(output, set_paused(pen, false));

    for (size_t i = 0; i < pen->held_locks.capacity; i++) {
        while (sound && pen->held_locks.slots[i].key != 0)
            sound = ut_output_check(output, release(pen, pen->held_locks.slots[i].key));
    }
    /* Otherwise each later thread on this location would scan the largest table so far. */
    ut_map_free(&pen->held_locks);
    while (sound && pen->open_regions.count > 0)
        sound = ut_output_check(output, leave(pen));
    if (!sound || !ut_output_check(output, ut_team_pen_end(&pen->teams, pen->now)) ||
        !pen->in_thread)
        return OTF2_SUCCESS;
    pen->in_thread = false;
    return WRITE(ThreadEnd, pen->contingent, pen->thread_sequence);
}

static OTF2_ErrorCode write_counter(struct pen *pen, OTF2_MetricRef metric,
                                    const struct ut_event *event)
{
    const struct ut_definition_key *key = &pen->unified->spool->definitions.items[event->id].key;
    uint32_t quantity = key->kind == UT_KIND_GAUGE ? key->gauge.quantity : key->counter.quantity;
    OTF2_Type type = ut_value_type_in_archive(quantity, OTF2_TYPE_DOUBLE);
    OTF2_MetricValue value = { .unsigned_int = event->payload[0] };

    return WRITE(Metric, metric, 1, &type, &value);
}

/* A kill may come between a thread's creation and its time line. Then there is no contingent. */
static bool is_only_thread(const struct pen *pen)
{
    const struct ut_spool_reader *spool = pen->unified->spool;

    return spool->locations.count < 2 || !UT_IS_THREAD(spool->locations.items[1].live->kind);
}

static OTF2_ErrorCode hold_back(struct pen *pen,
                                __typeof__(&OTF2_EvtWriter_MpiCollectiveBegin) write)
{
    struct held_beginning beginning = { pen->open_regions.count, write };

    UT_PUSH(&pen->held_back, beginning);
    return pen->held_back.failed ? OTF2_ERROR_ENOMEM : OTF2_SUCCESS;
}

static bool is_outcome_of_collective(enum ut_event_type type)
{
    return type == UT_EVENT_COLLECTIVE_END || type == UT_EVENT_COMM_CREATE ||
           type == UT_EVENT_COMM_DESTROY || type == UT_EVENT_RMA_COLLECTIVE_END ||
           type == UT_EVENT_RMA_WINDOW_CREATE || type == UT_EVENT_RMA_WINDOW_DESTROY ||
           type == UT_EVENT_RMA_DONE;
}

/* Before each event: forgets the beginnings of calls that were left, and writes one that is due. */
static OTF2_ErrorCode settle_held_back(struct pen *pen, enum ut_event_type next)
{
    const struct held_beginning *held = pen->held_back.items;
    size_t count = pen->held_back.count;

    while (count > 0 && held[count - 1].depth > pen->open_regions.count)
        count--;

    bool is_due = count > 0 && held[count - 1].depth == pen->open_regions.count &&
                  is_outcome_of_collective(next);

    pen->held_back.count = count - is_due;
    return is_due ? held[count - 1].write(pen->writer, NULL, pen->now) : OTF2_SUCCESS;
}

static OTF2_ErrorCode write_event(struct pen *pen, const struct ut_event *event)
{
    const uint64_t *words = event->payload;
    uint32_t id = ut_unified_ordinal(pen->unified, event->id);

    switch (event->type) {
    case UT_EVENT_ENTER:
        return enter(pen, id, event->id);
    case UT_EVENT_LEAVE:
        return leave_region(pen, id);
    case UT_EVENT_PAUSE:
    case UT_EVENT_RESUME:
        return set_paused(pen, event->type == UT_EVENT_PAUSE);
    case UT_EVENT_COUNTER:
        return write_counter(pen, id, event);
    case UT_EVENT_GAUGE:
        return write_counter(
            pen, ut_gauge_instance_id(pen->unified, id, pen->unified->spool->header->rank), event);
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
        return hold_back(pen, OTF2_EvtWriter_MpiCollectiveBegin);
    case UT_EVENT_RMA_COLLECTIVE_BEGIN:
        return hold_back(pen, OTF2_EvtWriter_RmaCollectiveBegin);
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
        return is_only_thread(pen) ? OTF2_SUCCESS : WRITE(ThreadCreate, pen->contingent, words[0]);
    case UT_EVENT_THREAD_BEGIN:
        pen->in_thread = true;
        pen->thread_sequence = words[0];
        return WRITE(ThreadBegin, pen->contingent, words[0]);
    case UT_EVENT_THREAD_END:
        return end_all(pen);
    case UT_EVENT_THREAD_WAIT:
        return is_only_thread(pen) ? OTF2_SUCCESS : WRITE(ThreadWait, pen->contingent, words[0]);
    case UT_EVENT_LOCK_ACQUIRE:
        return acquire(pen, words[0]);
    case UT_EVENT_LOCK_RELEASE:
        return release(pen, words[0]);
    case UT_EVENT_BARRIER:
        return WRITE(ParameterUnsignedInt, UT_PARAMETER_BARRIER, words[0]);
    case UT_EVENT_FORK:
    case UT_EVENT_JOIN:
    case UT_EVENT_TEAM_BEGIN:
    case UT_EVENT_TEAM_END:
    case UT_EVENT_TASK_CREATE:
    case UT_EVENT_TASK_SWITCH:
    case UT_EVENT_TASK_COMPLETE:
        return ut_team_pen_write(&pen->teams, pen->now, event);
    default:
        return ut_archive_write_access(pen->writer, pen->unified, pen->now, event);
    }
}

static void move_on(struct pen *pen, uint64_t ticks)
{
    uint64_t ns = ut_timeline_ns(&pen->unified->timeline, ticks);

    if (UT_UNLIKELY(pen->samples.open.count > 0) && !pen->output->problem[0])
        ut_output_check(pen->output, ut_sample_pen_end(&pen->samples, pen->now, ns));
    pen->now = ns;
}

/* An OpenMP worker sleeps through the end of its last team, so its journal lacks that end. */
static void dismiss(struct pen *pen)
{
    const struct ut_location_view *location = pen->replay.location;

    if (!location->dismissed || pen->teams.open.count == 0 || pen->paused)
        return;
    move_on(pen, UT_MIN(UT_MAX(location->dismissed, pen->replay.ticks),
                        pen->unified->timeline.end_ticks));
    while (!pen->output->problem[0] && pen->open_regions.count > 0)
        ut_output_check(pen->output, leave(pen));
    if (!pen->output->problem[0])
        ut_output_check(pen->output, ut_team_pen_end(&pen->teams, pen->now));
}

static void write_journal(struct pen *pen, uint32_t thread)
{
    const struct ut_timeline *timeline = &pen->unified->timeline;
    struct ut_event event = { 0 };
    bool sound = !pen->output->problem[0];

    ut_replay_start(&pen->replay, pen->unified->spool, thread);
    if (pen->replay.location->live->kind == UT_LOCATION_MAIN)
        ut_readings_add_shared_events(&pen->readings, pen->unified);
    while (sound && ut_replay_next(&pen->replay, &event)) {
        if (event.type == UT_EVENT_READING) {
            take_reading(pen, &event);
            continue;
        }
        if (UT_UNLIKELY(event.type == UT_EVENT_SAMPLE)) {
            sound = ut_output_check(
                pen->output, ut_sample_pen_write(&pen->samples, pen->now,
                                                 ut_timeline_ns(timeline, event.ticks), &event));
            continue;
        }
        if (UT_UNLIKELY(pen->held_back.count > 0) &&
            !ut_output_check(pen->output, settle_held_back(pen, event.type)))
            break;
        move_on(pen, event.ticks);

        OTF2_ErrorCode code = write_event(pen, &event);

        sound = UT_LIKELY(code == OTF2_SUCCESS && !pen->output->problem[0]) ||
                ut_output_check(pen->output, code);
    }
    if (pen->replay.problem)
        ut_output_fail(pen->output, pen->replay.problem);
    /* What was open at a cut did not last to the end, for all we know. */
    if (!pen->replay.location->live->trace_cut)
        dismiss(pen);
    move_on(pen, pen->replay.location->live->trace_cut ? pen->replay.ticks : timeline->end_ticks);
    if (!pen->output->problem[0])
        ut_output_check(pen->output, end_all(pen));
    if (!pen->output->problem[0] && pen->replay.location->live->trace_cut)
        ut_output_check(pen->output, set_paused(pen, true));
}

static OTF2_ErrorCode write_program_begin(struct pen *pen)
{
    const struct ut_spool_reader *spool = pen->unified->spool;
    struct ut_ids words = { 0 };
    OTF2_ErrorCode code = OTF2_ERROR_ENOMEM;

    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_ARGUMENT &&
            ut_spool_defines(spool, view->key.argument.string, UT_KIND_STRING))
            UT_PUSH(&words, ut_unified_ordinal(pen->unified, view->key.argument.string));
    }
    if (words.count == 0)
        UT_PUSH(&words, 0);
    if (!words.failed) {
        const uint32_t *strings = words.items;

        OTF2_AttributeList_AddUint64(pen->attributes, UT_ATTRIBUTE_PROCESS_ID,
                                     spool->header->identity.pid);
        code = OTF2_EvtWriter_ProgramBegin(pen->writer, pen->attributes, pen->now, strings[0],
                                           words.count - 1, strings + 1);
    }
    UT_VECTOR_FREE(&words);
    return code;
}

static void write_life(struct pen *pen, uint32_t thread)
{
    const struct ut_timeline *timeline = &pen->unified->timeline;

    pen->now = ut_timeline_ns(timeline, timeline->start_ticks);
    pen->teams = (struct ut_team_pen){ pen->writer, pen->unified, .thread = thread };
    pen->samples =
        (struct ut_sample_pen){ .enter = enter_frame, .leave = leave_frame, .context = pen };
    ut_sample_pen_start(&pen->samples, pen->unified, thread);
    if (thread == 0)
        ut_output_check(pen->output, write_program_begin(pen));
    write_journal(pen, thread);
    pen->now = ut_timeline_ns(timeline, timeline->end_ticks);
    if (thread == 0 && !pen->output->problem[0])
        ut_output_check(pen->output, WRITE(ProgramEnd, pen->unified->spool->header->exit_status));
}

uint64_t ut_archive_write_location(struct ut_output *output, const struct ut_unified *unified,
                                   uint32_t thread)
{
    const struct ut_spool_header *header = unified->spool->header;
    OTF2_LocationRef location = ut_location_id(header->rank, thread);
    struct pen *pen = calloc(1, sizeof *pen);

    if (!pen || !(pen->attributes = OTF2_AttributeList_New())) {
        free(pen);
        ut_output_fail(output, ut_error_text(ENOMEM));
        return 0;
    }
    pen->output = output;
    pen->unified = unified;
    pen->contingent = ut_contingent_id(unified, header->rank);
    pen->writer = ut_output_begin_location(output, location);
    if (pen->writer && header->mode == UT_MODE_TRACE)
        write_life(pen, thread);

    uint64_t events = ut_output_end_location(output, location, pen->writer);

    OTF2_AttributeList_Delete(pen->attributes);
    UT_VECTOR_FREE(&pen->open_regions);
    UT_VECTOR_FREE(&pen->held_back);
    ut_map_free(&pen->open_counts);
    ut_map_free(&pen->held_locks);
    ut_team_pen_free(&pen->teams);
    ut_sample_pen_free(&pen->samples);
    free(pen);
    return events;
}
