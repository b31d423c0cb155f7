#include "results/unify/kept_events.h"

void ut_kept_events_start(struct ut_kept_events *events, const struct ut_spool_reader *spool,
                          const struct ut_cut *cut, uint32_t location)
{
    memset(events, 0, offsetof(struct ut_kept_events, parted));
    events->edits = location < cut->positions.count ? &cut->positions.items[location] : NULL;
    ut_parted_events_start(&events->parted, spool, cut, location);
}

uint64_t ut_request_of(const struct ut_event *event)
{
    switch (event->type) {
    case UT_EVENT_ISEND:
    case UT_EVENT_IRECV:
        return event->payload[2];
    case UT_EVENT_ICOLLECTIVE_DONE:
        return event->payload[3];
    case UT_EVENT_ISEND_DONE:
    case UT_EVENT_IRECV_POSTED:
    case UT_EVENT_REQUEST_TESTED:
    case UT_EVENT_REQUEST_CANCELLED:
    case UT_EVENT_ICOLLECTIVE_POSTED:
        return event->payload[0];
    default:
        return 0;
    }
}

static uint64_t look_up(const struct ut_map *map, uint64_t key)
{
    const struct ut_map_slot *slot = map && key ? ut_map_find(map, key) : NULL;

    return slot ? slot->number : 0;
}

static bool edit_request(struct ut_kept_events *events, struct ut_event *event, enum ut_edit edit)
{
    uint64_t request = ut_request_of(event);
    bool is_receive = event->type == UT_EVENT_IRECV;

    if (edit == UT_END_AT_START && event->type == UT_EVENT_ISEND) {
        events->added = (struct ut_event){ UT_EVENT_ISEND_DONE, 0, event->ticks, { request } };
        return true;
    }
    if (edit == UT_START_AT_END && (is_receive || event->type == UT_EVENT_ICOLLECTIVE_DONE)) {
        events->added = *event;
        *event =
            (struct ut_event){ is_receive ? UT_EVENT_IRECV_POSTED : UT_EVENT_ICOLLECTIVE_POSTED,
                               0,
                               event->ticks,
                               { request } };
        return true;
    }
    return edit == UT_KEEP;
}

/* A thread whose creation is not in the archive looks like one whose creation was not seen. */
static bool edit_thread(const struct ut_cut *cut, struct ut_event *event)
{
    bool is_paired =
        look_up(&cut->threads, event->payload[0] + 1) == (UT_HAS_CREATION | UT_HAS_BEGINNING);

    if (!is_paired && event->type == UT_EVENT_THREAD_BEGIN)
        event->payload[0] = UT_UNSEEN_THREAD;
    return is_paired || event->type == UT_EVENT_THREAD_BEGIN;
}

/* Gives whether the event is kept. */
static bool edit(struct ut_kept_events *events, struct ut_parted_event *next)
{
    const struct ut_cut *cut = events->parted.cut;
    struct ut_event *event = &next->event;

    if (next->part == UT_GAP)
        return event->type == UT_EVENT_READING;
    switch (event->type) {
    case UT_EVENT_ENTER:
    case UT_EVENT_LEAVE:
        return true;
    case UT_EVENT_THREAD_CREATE:
    case UT_EVENT_THREAD_BEGIN:
    case UT_EVENT_THREAD_WAIT:
        return edit_thread(cut, event);
    case UT_EVENT_COLLECTIVE_END:
    case UT_EVENT_RMA_COLLECTIVE_END:
        return next->beginning && look_up(events->edits, next->beginning) != UT_DROP;
    case UT_EVENT_TEAM_BEGIN:
        events->drops_tasks =
            events->drops_tasks << 1 | (look_up(events->edits, next->position) != UT_KEEP);
        return true;
    case UT_EVENT_TEAM_END:
        events->drops_tasks >>= 1;
        if (look_up(events->edits, next->beginning) == UT_DROP)
            event->payload[0] = 0; /* a team without members gets no records */
        return true;
    case UT_EVENT_TASK_CREATE:
    case UT_EVENT_TASK_SWITCH:
    case UT_EVENT_TASK_COMPLETE:
        return !(events->drops_tasks & 1);
    case UT_EVENT_RMA_GROUP_SYNC: /* it pairs with several ranks at once, so it is in no sequence */
        return next->part == UT_HEAD;
    default:
        return ut_request_of(event)
                   ? edit_request(events, event,
                                  look_up(&cut->requests[next->part], ut_request_of(event)))
                   : look_up(events->edits, next->position) != UT_DROP;
    }
}

bool ut_kept_events_next_of_cut(struct ut_kept_events *events, struct ut_event *event)
{
    struct ut_parted_event next;

    if (events->added.type != 0) {
        *event = events->added;
        events->added.type = 0;
        return true;
    }
    while (ut_parted_events_next(&events->parted, &next)) {
        if (edit(events, &next)) {
            *event = next.event;
            return true;
        }
    }
    return false;
}
