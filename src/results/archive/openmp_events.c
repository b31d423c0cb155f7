#include "results/archive/openmp_events.h"

#include <stdlib.h>

#define UNKNOWN OTF2_UNDEFINED_COMM
#define FORK (OTF2_UNDEFINED_COMM - 1)
#define WRITE(record, ...) OTF2_EvtWriter_##record(pen->writer, NULL, now, __VA_ARGS__)

static OTF2_CommRef team_named(const struct ut_team_pen *pen, uint64_t definition)
{
    return ut_spool_defines(pen->unified->spool, UT_LOW(definition), UT_KIND_TEAM)
               ? ut_team_id(pen->unified, ut_unified_ordinal(pen->unified, UT_LOW(definition)))
               : UNKNOWN;
}

static uint32_t pop(struct ut_ids *stack)
{
    stack->count--;
    return stack->items[stack->count];
}

/* Reads on to the end of the next outermost team. A worker's last has its end in the location. */
static void scout(struct ut_team_pen *pen)
{
    const struct ut_location_view *location = pen->scout->location;
    struct ut_ids begun = { 0 }; /* places in the list */
    struct ut_event event = { 0 };
    bool is_in_task = false, has_more = true;

    pen->ahead.count = pen->next_ahead = 0;
    while ((pen->ahead.count == 0 || begun.count > 0) && !pen->ahead.failed && !begun.failed &&
           (has_more = ut_replay_next(pen->scout, &event))) {
        if (event.type == UT_EVENT_TEAM_BEGIN) {
            UT_PUSH(&begun, pen->ahead.count);
            UT_PUSH(&pen->ahead, UNKNOWN);
        } else if (event.type == UT_EVENT_TEAM_END && begun.count > 0) {
            pen->ahead.items[pop(&begun)] = team_named(pen, event.payload[0]);
        } else if (event.type == UT_EVENT_TASK_SWITCH) {
            is_in_task = UT_LOW(event.payload[0]) != 0;
        } else if (event.type == UT_EVENT_THREAD_END) {
            begun.count = 0;
        }
    }
    if (!has_more && begun.count == 1 && location->dismissed && !is_in_task &&
        !location->live->trace_cut)
        *pen->ahead.items = team_named(pen, location->live->team);
    pen->ahead.failed |= begun.failed;
    UT_VECTOR_FREE(&begun);
}

static OTF2_ErrorCode begin(struct ut_team_pen *pen, uint64_t now)
{
    if (!pen->scout && (pen->scout = malloc(sizeof *pen->scout)))
        ut_replay_start(pen->scout, pen->unified->spool, pen->thread);
    if (!pen->scout)
        return OTF2_ERROR_ENOMEM;
    if (pen->next_ahead >= pen->ahead.count)
        scout(pen);

    OTF2_CommRef team =
        pen->next_ahead < pen->ahead.count ? pen->ahead.items[pen->next_ahead++] : UNKNOWN;

    UT_PUSH(&pen->open, team);
    if (pen->open.failed || pen->ahead.failed)
        return OTF2_ERROR_ENOMEM;
    return team == UNKNOWN ? OTF2_SUCCESS : WRITE(ThreadTeamBegin, team);
}

static OTF2_ErrorCode end_innermost(struct ut_team_pen *pen, uint64_t now)
{
    OTF2_CommRef team = pop(&pen->open);

    return team == FORK      ? WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP)
           : team == UNKNOWN ? OTF2_SUCCESS
                             : WRITE(ThreadTeamEnd, team);
}

OTF2_ErrorCode ut_team_pen_write(struct ut_team_pen *pen, uint64_t now,
                                 const struct ut_event *event)
{
    size_t depth = pen->open.count;
    OTF2_CommRef team = depth > 0 ? pen->open.items[depth - 1] : UNKNOWN;
    uint32_t creator = UT_HIGH(event->payload[0]), generation = UT_LOW(event->payload[0]);

    switch (event->type) {
    case UT_EVENT_FORK:
        UT_PUSH(&pen->open, FORK);
        return WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, UT_LOW(event->payload[0]));
    case UT_EVENT_TEAM_BEGIN:
        return begin(pen, now);
    case UT_EVENT_TEAM_END:
    case UT_EVENT_JOIN:
        return depth > 0 && (team == FORK) == (event->type == UT_EVENT_JOIN)
                   ? end_innermost(pen, now)
                   : OTF2_SUCCESS;
    case UT_EVENT_TASK_CREATE:
        return team >= FORK ? OTF2_SUCCESS : WRITE(ThreadTaskCreate, team, creator, generation);
    case UT_EVENT_TASK_SWITCH:
        return team >= FORK ? OTF2_SUCCESS : WRITE(ThreadTaskSwitch, team, creator, generation);
    default:
        return team >= FORK ? OTF2_SUCCESS : WRITE(ThreadTaskComplete, team, creator, generation);
    }
}

OTF2_ErrorCode ut_team_pen_end(struct ut_team_pen *pen, uint64_t now)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;

    while (pen->open.count > 0 && code == OTF2_SUCCESS)
        code = end_innermost(pen, now);
    return code;
}

void ut_team_pen_free(struct ut_team_pen *pen)
{
    UT_VECTOR_FREE(&pen->open);
    UT_VECTOR_FREE(&pen->ahead);
    free(pen->scout);
}
