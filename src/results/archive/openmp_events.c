#include "results/archive/openmp_events.h"

#include <stdlib.h>

#define UNKNOWN OTF2_UNDEFINED_COMM
#define FORK (OTF2_UNDEFINED_COMM - 1)
#define WRITE(record, ...) ut_encode_##record(writer->encoder, NULL, now, __VA_ARGS__)

static OTF2_CommRef team_named(const struct ut_openmp_writer *writer, uint64_t definition)
{
    return ut_spool_defines(writer->unified->spool, UT_LOW(definition), UT_KIND_TEAM)
               ? ut_team_id(writer->unified,
                            ut_unified_ordinal(writer->unified, UT_LOW(definition)))
               : UNKNOWN;
}

static uint32_t pop(struct ut_ids *stack)
{
    stack->count--;
    return stack->items[stack->count];
}

/* Reads on to the end of the next outermost team. A worker's last has its end in the location. */
static void look_ahead(struct ut_openmp_writer *writer)
{
    const struct ut_location_view *location =
        &writer->unified->spool->locations.items[writer->thread];
    struct ut_ids begun = { 0 }; /* places in the list */
    struct ut_event event = { 0 };
    bool is_in_task = false, has_more = true;

    writer->ahead.count = writer->next_ahead = 0;
    while ((writer->ahead.count == 0 || begun.count > 0) && !writer->ahead.failed &&
           !begun.failed && (has_more = ut_kept_events_next(writer->lookahead, &event))) {
        if (event.type == UT_EVENT_TEAM_BEGIN) {
            UT_PUSH(&begun, writer->ahead.count);
            UT_PUSH(&writer->ahead, UNKNOWN);
        } else if (event.type == UT_EVENT_TEAM_END && begun.count > 0) {
            writer->ahead.items[pop(&begun)] = team_named(writer, event.payload[0]);
        } else if (event.type == UT_EVENT_TASK_SWITCH) {
            is_in_task = UT_LOW(event.payload[0]) != 0;
        } else if (event.type == UT_EVENT_THREAD_END || event.type == UT_EVENT_GAP_BEGIN) {
            begun.count = 0;
        }
    }
    if (!has_more && begun.count == 1 && location->dismissed && !is_in_task &&
        !location->live->trace_cut)
        *writer->ahead.items = team_named(writer, location->live->team);
    writer->ahead.failed |= begun.failed;
    UT_VECTOR_FREE(&begun);
}

static void begin(struct ut_openmp_writer *writer, uint64_t now)
{
    if (!writer->lookahead && (writer->lookahead = malloc(sizeof *writer->lookahead)))
        ut_kept_events_start(writer->lookahead, writer->unified->spool, &writer->unified->cut,
                             writer->thread);
    if (!writer->lookahead) {
        ut_encoder_fail_for_memory(writer->encoder);
        return;
    }
    if (writer->next_ahead >= writer->ahead.count)
        look_ahead(writer);

    OTF2_CommRef team = writer->next_ahead < writer->ahead.count
                            ? writer->ahead.items[writer->next_ahead++]
                            : UNKNOWN;

    UT_PUSH(&writer->open, team);
    if (writer->open.failed || writer->ahead.failed)
        ut_encoder_fail_for_memory(writer->encoder);
    else if (team != UNKNOWN)
        WRITE(ThreadTeamBegin, team);
}

static void end_innermost(struct ut_openmp_writer *writer, uint64_t now)
{
    OTF2_CommRef team = pop(&writer->open);

    if (team == FORK)
        WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP);
    else if (team != UNKNOWN)
        WRITE(ThreadTeamEnd, team);
}

void ut_openmp_writer_write(struct ut_openmp_writer *writer, uint64_t now,
                            const struct ut_event *event)
{
    size_t depth = writer->open.count;
    OTF2_CommRef team = depth > 0 ? writer->open.items[depth - 1] : UNKNOWN;
    uint32_t creator = UT_HIGH(event->payload[0]), generation = UT_LOW(event->payload[0]);

    switch (event->type) {
    case UT_EVENT_FORK:
        if (!UT_PUSH(&writer->open, FORK))
            ut_encoder_fail_for_memory(writer->encoder);
        WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, UT_LOW(event->payload[0]));
        break;
    case UT_EVENT_TEAM_BEGIN:
        begin(writer, now);
        break;
    case UT_EVENT_TEAM_END:
    case UT_EVENT_JOIN:
        if (depth > 0 && (team == FORK) == (event->type == UT_EVENT_JOIN))
            end_innermost(writer, now);
        break;
    case UT_EVENT_TASK_CREATE:
        if (team < FORK)
            WRITE(ThreadTaskCreate, team, creator, generation);
        break;
    case UT_EVENT_TASK_SWITCH:
        if (team < FORK)
            WRITE(ThreadTaskSwitch, team, creator, generation);
        break;
    default:
        if (team < FORK)
            WRITE(ThreadTaskComplete, team, creator, generation);
        break;
    }
}

void ut_openmp_writer_end(struct ut_openmp_writer *writer, uint64_t now)
{
    while (writer->open.count > 0)
        end_innermost(writer, now);
}

void ut_openmp_writer_free(struct ut_openmp_writer *writer)
{
    UT_VECTOR_FREE(&writer->open);
    UT_VECTOR_FREE(&writer->ahead);
    if (writer->lookahead)
        ut_kept_events_free(writer->lookahead);
    free(writer->lookahead);
}
