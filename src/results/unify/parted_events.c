#include "results/unify/parted_events.h"

void ut_parted_events_start(struct ut_parted_events *events, const struct ut_spool_reader *spool,
                            const struct ut_cut *cut, uint32_t location)
{
    memset(events, 0, offsetof(struct ut_parted_events, replay));
    events->cut = cut;
    events->reopened = SIZE_MAX;
    ut_replay_start(&events->replay, spool, location);
}

/* The bracket of these has its position in place of a payload. */
static bool is_known_by_position(uint32_t type)
{
    return type == UT_EVENT_COLLECTIVE_BEGIN || type == UT_EVENT_RMA_COLLECTIVE_BEGIN ||
           type == UT_EVENT_TEAM_BEGIN;
}

/* An OpenMP worker sleeps through the end of its last team, so its journal lacks that end. */
static bool end_last_team(struct ut_parted_events *events)
{
    const struct ut_location_view *location = events->replay.location;
    const struct ut_recap *open = &events->open;
    size_t teams = 0;

    for (size_t i = open->ends; location->dismissed && i < open->count; i++)
        teams += open->brackets[i].type == UT_EVENT_TEAM_BEGIN;
    if (teams == 0 || location->live->trace_cut || events->replay.problem)
        return false;

    const struct ut_bracket *top = &open->brackets[open->count - 1];
    struct ut_event *event = &events->ahead;

    *event = (struct ut_event){ .ticks = UT_MAX(location->dismissed, events->replay.ticks) };
    if (top->type == UT_EVENT_ENTER) {
        event->type = UT_EVENT_LEAVE;
        event->id = top->id;
    } else if (top->type == UT_EVENT_TEAM_BEGIN) {
        event->type = UT_EVENT_TEAM_END;
        event->payload[0] = teams == 1 && !events->is_in_task ? location->live->team : 0;
    }
    return event->type != 0;
}

static void read_ahead(struct ut_parted_events *events)
{
    events->has_ahead = !events->has_ended && ut_replay_next(&events->replay, &events->ahead);
    events->has_ended = !events->has_ahead;
    events->has_ahead = events->has_ahead || end_last_team(events);
}

static bool is_of_recap(const struct ut_parted_events *events)
{
    return !events->has_ended && ut_replay_is_in_recap(&events->replay);
}

/* A location passes through all parts even without events, unless its trace has had to end. */
static enum ut_trace_part part_ahead(const struct ut_parted_events *events)
{
    const struct ut_cut *cut = events->cut;
    const struct ut_replay *replay = &events->replay;

    if (cut->head_end_ticks == UINT64_MAX)
        return UT_HEAD;
    if (!events->has_ahead)
        return replay->location->live->trace_cut || replay->problem ? UT_HEAD : UT_TAIL;

    uint64_t ticks = ut_event_time(&events->ahead);

    if (ticks < cut->head_end_ticks && !ut_replay_is_in_tail(replay))
        return UT_HEAD;
    return ticks < cut->tail_start_ticks || is_of_recap(events) ? UT_GAP : UT_TAIL;
}

static struct ut_bracket open_thread(const struct ut_recap *open)
{
    return open->count > open->ends && open->brackets[open->ends].type == UT_EVENT_THREAD_BEGIN
               ? open->brackets[open->ends]
               : (struct ut_bracket){ 0 };
}

static void begin_gap(struct ut_parted_events *events, struct ut_parted_event *next)
{
    events->head_thread = open_thread(&events->open);
    events->part = UT_GAP;
    *next = (struct ut_parted_event){ .event.type = UT_EVENT_GAP_BEGIN, .part = UT_HEAD };
}

/* A thread that has ended in the gap ends at its start. One that goes on stays open. */
static void end_gap(struct ut_parted_events *events, struct ut_parted_event *next)
{
    uint32_t kind = events->replay.location->live->kind;
    bool has_threads = UT_IS_THREAD(kind) && kind != UT_LOCATION_MAIN;
    struct ut_bracket thread = open_thread(&events->open);
    bool goes_on =
        thread.type && events->head_thread.type && thread.payload == events->head_thread.payload;

    if (events->head_thread.type && !goes_on) {
        events->head_thread.type = 0;
        *next = (struct ut_parted_event){ .event.type = UT_EVENT_THREAD_END, .part = UT_HEAD };
        return;
    }
    events->part = UT_TAIL;
    events->reopened = events->open.ends + goes_on;
    *next = (struct ut_parted_event){ .event = { UT_EVENT_GAP_END, .id = goes_on || !has_threads },
                                      .part = UT_TAIL };
}

static bool reopen(struct ut_parted_events *events, struct ut_parted_event *next)
{
    if (events->reopened >= events->open.count) {
        events->reopened = SIZE_MAX;
        return false;
    }

    const struct ut_bracket *bracket = &events->open.brackets[events->reopened++];

    *next = (struct ut_parted_event){
        .event = { bracket->type, bracket->id, .payload = { bracket->payload } },
        .part = UT_TAIL,
        .position = is_known_by_position(bracket->type) ? bracket->payload : 0
    };
    return true;
}

static void take_ahead(struct ut_parted_events *events, struct ut_parted_event *next)
{
    const struct ut_event *event = &events->ahead;
    struct ut_recap *open = &events->open;
    uint64_t position = events->has_ended ? 0 : ut_replay_position(&events->replay);
    size_t count = open->count, ends = open->ends;

    ut_recap_add(open, event->type, event->id,
                 is_known_by_position(event->type) ? position : event->payload[0]);
    if (event->type == UT_EVENT_TASK_SWITCH)
        events->is_in_task = UT_LOW(event->payload[0]) != 0;
    if (open->failed)
        events->replay.problem = "out of memory";
    events->has_ahead = false;
    *next = (struct ut_parted_event){ *event, events->part, position,
                                      open->count < count && open->ends == ends
                                          ? open->brackets[open->count].payload
                                          : 0 };
}

bool ut_parted_events_next(struct ut_parted_events *events, struct ut_parted_event *next)
{
    if (reopen(events, next))
        return true;
    for (;;) {
        if (!events->has_ahead)
            read_ahead(events);
        if (part_ahead(events) > events->part) {
            (events->part == UT_HEAD ? begin_gap : end_gap)(events, next);
            return true;
        }
        if (!events->has_ahead)
            return false;
        take_ahead(events, next);
        if (!is_of_recap(events) || next->event.type == UT_EVENT_READING)
            return true;
    }
}

void ut_parted_events_free(struct ut_parted_events *events)
{
    ut_recap_free(&events->open);
}
