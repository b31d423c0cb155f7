#include "archive/events.h"

#include "archive/access_events.h"
#include "base/files.h"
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

struct pen {
    struct ut_output *output;
    const struct ut_unified *unified;
    OTF2_EvtWriter *writer;
    OTF2_CommRef contingent;
    uint64_t now;
    struct ut_bytes open_regions; /* uint32_t */
    struct ut_map held_locks;     /* lock|order -> depth */
    bool paused, in_thread;
    uint64_t thread_sequence;
    /* A collective's beginning is held back until it is seen to go on. */
    OTF2_ErrorCode (*held_back)(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_TimeStamp);
    struct ut_replay replay;
};

#define WRITE(record, ...) OTF2_EvtWriter_##record(pen->writer, NULL, pen->now, __VA_ARGS__)

static OTF2_ErrorCode enter(struct pen *pen, uint32_t region)
{
    ut_bytes_put_u32(&pen->open_regions, region);
    return pen->open_regions.failed ? OTF2_ERROR_ENOMEM : WRITE(Enter, region);
}

static OTF2_ErrorCode leave(struct pen *pen)
{
    size_t depth = UT_ITEM_COUNT(pen->open_regions, uint32_t);

    if (depth == 0)
        return OTF2_SUCCESS;
    pen->open_regions.size -= sizeof(uint32_t);
    return WRITE(Leave, UT_ITEMS(pen->open_regions, uint32_t)[depth - 1]);
}

static OTF2_ErrorCode set_paused(struct pen *pen, bool paused)
{
    if (paused == pen->paused)
        return OTF2_SUCCESS;
    pen->paused = paused;
    return WRITE(MeasurementOnOff, paused ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
}

static OTF2_ErrorCode acquire(struct pen *pen, uint64_t lock)
{
    struct ut_map_slot *held = ut_map_obtain(&pen->held_locks, lock);

    if (!held)
        return OTF2_ERROR_ENOMEM;
    held->number++;
    return WRITE(ThreadAcquireLock, OTF2_PARADIGM_PTHREAD, UT_HIGH(lock), UT_LOW(lock));
}

static OTF2_ErrorCode release(struct pen *pen, uint64_t lock)
{
    struct ut_map_slot *held = ut_map_find(&pen->held_locks, lock);

    if (!held)
        return OTF2_SUCCESS;
    if (--held->number == 0)
        ut_map_remove(&pen->held_locks, held);
    return WRITE(ThreadReleaseLock, OTF2_PARADIGM_PTHREAD, UT_HIGH(lock), UT_LOW(lock));
}

static OTF2_ErrorCode end_all(struct pen *pen)
{
    struct ut_output *output = pen->output;
    bool sound = ut_output_check(output, set_paused(pen, false));

    for (size_t i = 0; i < pen->held_locks.capacity; i++) {
        while (sound && pen->held_locks.slots[i].key != 0)
            sound = ut_output_check(output, release(pen, pen->held_locks.slots[i].key));
    }
    while (sound && pen->open_regions.size > 0)
        sound = ut_output_check(output, leave(pen));
    if (!sound || !pen->in_thread)
        return OTF2_SUCCESS;
    pen->in_thread = false;
    return WRITE(ThreadEnd, pen->contingent, pen->thread_sequence);
}

static OTF2_ErrorCode write_counter(struct pen *pen, uint32_t counter, uint64_t bits)
{
    OTF2_Type type = OTF2_TYPE_DOUBLE;
    OTF2_MetricValue value = { .unsigned_int = bits };

    return WRITE(Metric, counter, 1, &type, &value);
}

static OTF2_ErrorCode write_event(struct pen *pen, const struct ut_event *event)
{
    const uint64_t *words = event->payload;
    uint32_t id = ut_unified_ordinal(pen->unified, event->id);

    switch (event->type) {
    case UT_EVENT_ENTER:
        return enter(pen, id);
    case UT_EVENT_LEAVE:
        return leave(pen);
    case UT_EVENT_PAUSE:
    case UT_EVENT_RESUME:
        return set_paused(pen, event->type == UT_EVENT_PAUSE);
    case UT_EVENT_COUNTER:
        return write_counter(pen, id, words[0]);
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
        pen->held_back = OTF2_EvtWriter_MpiCollectiveBegin;
        return OTF2_SUCCESS;
    case UT_EVENT_RMA_COLLECTIVE_BEGIN:
        pen->held_back = OTF2_EvtWriter_RmaCollectiveBegin;
        return OTF2_SUCCESS;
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
        return WRITE(ThreadCreate, pen->contingent, words[0]);
    case UT_EVENT_THREAD_BEGIN:
        pen->in_thread = true;
        pen->thread_sequence = words[0];
        return WRITE(ThreadBegin, pen->contingent, words[0]);
    case UT_EVENT_THREAD_END:
        return end_all(pen);
    case UT_EVENT_THREAD_WAIT:
        return WRITE(ThreadWait, pen->contingent, words[0]);
    case UT_EVENT_LOCK_ACQUIRE:
        return acquire(pen, words[0]);
    case UT_EVENT_LOCK_RELEASE:
        return release(pen, words[0]);
    default:
        return ut_archive_write_access(pen->writer, pen->unified, pen->now, event);
    }
}

static void write_journal(struct pen *pen, uint32_t thread)
{
    const struct ut_timeline *timeline = &pen->unified->timeline;
    struct ut_event event = { 0 };
    bool sound = !pen->output->problem[0];

    ut_replay_start(&pen->replay, pen->unified->spool, thread);
    while (sound && ut_replay_next(&pen->replay, &event)) {
        if (UT_UNLIKELY(pen->held_back) && event.type != UT_EVENT_LEAVE &&
            !ut_output_check(pen->output, pen->held_back(pen->writer, NULL, pen->now)))
            break;
        pen->held_back = NULL;
        pen->now = ut_timeline_ns(timeline, event.ticks);

        OTF2_ErrorCode code = write_event(pen, &event);

        sound = UT_LIKELY(code == OTF2_SUCCESS && !pen->output->problem[0]) ||
                ut_output_check(pen->output, code);
    }
    if (pen->replay.problem)
        ut_output_fail(pen->output, pen->replay.problem);
    /* What was open at a cut did not last to the end, for all we know. */
    if (!pen->replay.location->live->trace_cut)
        pen->now = ut_timeline_ns(timeline, timeline->end_ticks);
    if (!pen->output->problem[0])
        ut_output_check(pen->output, end_all(pen));
}

static OTF2_ErrorCode write_program_begin(struct pen *pen)
{
    const struct ut_spool_reader *spool = pen->unified->spool;
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    struct ut_bytes words = { 0 };
    OTF2_ErrorCode code = OTF2_ERROR_ENOMEM;

    for (uint32_t id = 1; id < ut_spool_definition_count(spool); id++) {
        const struct ut_definition_key *key = &ut_spool_definition(spool, id)->key;

        if (key->kind == UT_KIND_ARGUMENT && ut_spool_defines(spool, key->refs[0], UT_KIND_STRING))
            ut_bytes_put_u32(&words, ut_unified_ordinal(pen->unified, key->refs[0]));
    }
    if (words.size == 0)
        ut_bytes_put_u32(&words, 0);
    if (attributes && !words.failed) {
        const uint32_t *strings = UT_ITEMS(words, uint32_t);

        OTF2_AttributeList_AddUint64(attributes, UT_ATTRIBUTE_PROCESS_ID,
                                     spool->header->identity.pid);
        code = OTF2_EvtWriter_ProgramBegin(pen->writer, attributes, pen->now, strings[0],
                                           UT_ITEM_COUNT(words, uint32_t) - 1, strings + 1);
    }
    if (attributes)
        OTF2_AttributeList_Delete(attributes);
    ut_bytes_free(&words);
    return code;
}

static void write_life(struct pen *pen, uint32_t thread)
{
    const struct ut_timeline *timeline = &pen->unified->timeline;

    pen->now = ut_timeline_ns(timeline, timeline->start_ticks);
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

    if (!pen) {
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

    ut_bytes_free(&pen->open_regions);
    ut_map_free(&pen->held_locks);
    free(pen);
    return events;
}
