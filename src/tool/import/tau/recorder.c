#include "tool/import/tau/recorder.h"

#include "base/floats.h"

#include <errno.h>
#include <math.h>

/* What the one map holds. Its keys are a node or 0, one of these, and a definition. */
enum subject { CHILD = 1, OPEN_VISITS, COUNTER_PLACE, LAST_READING, CELL };

static uint64_t key_of(enum subject subject, uint32_t node, uint32_t definition)
{
    return UT_PAIR(node, subject * UT_MAX_DEFINITIONS + definition % UT_MAX_DEFINITIONS);
}

static bool has_failed(struct ut_recorder *recorder)
{
    if (recorder->nodes.failed || recorder->counters.failed)
        recorder->builder->error = ENOMEM;
    return recorder->builder->error != 0;
}

static uint64_t *number_of(struct ut_recorder *recorder, enum subject subject, uint32_t node,
                           uint32_t definition)
{
    static uint64_t nowhere;
    struct ut_map_slot *slot = ut_map_obtain(&recorder->numbers, key_of(subject, node, definition));

    recorder->nodes.failed |= !slot;
    return slot ? &slot->number : &nowhere;
}

static uint32_t add_node(struct ut_recorder *recorder, uint32_t region)
{
    struct ut_spool_node node = { region, recorder->current, recorder->nodes.count,
                                  .min = UINT64_MAX };

    UT_PUSH(&recorder->nodes, node);
    return node.index;
}

void ut_recorder_start(struct ut_recorder *recorder, struct ut_builder *builder,
                       enum ut_location_kind kind, uint32_t root_region)
{
    *recorder = (struct ut_recorder){ .builder = builder,
                                      .track.location = ut_builder_add_location(builder, kind) };
    add_node(recorder, root_region);
}

bool ut_recorder_advance(struct ut_recorder *recorder, uint64_t ticks)
{
    if (!recorder->has_begun && !has_failed(recorder))
        recorder->nodes.items[0].entered = ticks;
    recorder->has_begun = true;
    recorder->now = UT_MAX(recorder->now, ticks);
    return recorder->now == ticks;
}

static void release_held(struct ut_recorder *recorder)
{
    if (recorder->held.region)
        ut_builder_log(recorder->builder, &recorder->track, recorder->held.type,
                       recorder->held.region, recorder->held.ticks, NULL, 0);
    recorder->held.region = 0;
}

static void log_event(struct ut_recorder *recorder, enum ut_event_type type, uint32_t id,
                      const uint64_t *payload, unsigned words)
{
    release_held(recorder);
    ut_builder_log(recorder->builder, &recorder->track, type, id, recorder->now, payload, words);
}

static void move_to(struct ut_recorder *recorder, uint32_t node, enum ut_event_type type,
                    uint32_t region)
{
    release_held(recorder);
    recorder->held.type = type;
    recorder->held.region = region;
    recorder->held.ticks = recorder->now;
    recorder->previous = recorder->current;
    recorder->current = node;
}

void ut_recorder_enter(struct ut_recorder *recorder, uint32_t region)
{
    uint64_t *child = number_of(recorder, CHILD, recorder->current, region);

    if (*child == 0)
        *child = add_node(recorder, region);
    if (has_failed(recorder))
        return;
    move_to(recorder, (uint32_t)*child, UT_EVENT_ENTER, region);
    recorder->nodes.items[recorder->current].entered = recorder->now;
    ++*number_of(recorder, OPEN_VISITS, 0, region);
}

static void end_visit(struct ut_spool_node *node, uint64_t now)
{
    uint64_t ticks = now - node->entered;

    node->visits++;
    atomic_store_explicit(&node->ticks, node->ticks + (int64_t)ticks, memory_order_relaxed);
    node->min = UT_MIN(node->min, ticks);
    node->max = UT_MAX(node->max, ticks);
}

static uint32_t leave_innermost(struct ut_recorder *recorder)
{
    struct ut_spool_node *node = &recorder->nodes.items[recorder->current];

    end_visit(node, recorder->now);
    move_to(recorder, node->parent, UT_EVENT_LEAVE, node->region);
    --*number_of(recorder, OPEN_VISITS, 0, node->region);
    return node->region;
}

bool ut_recorder_leave(struct ut_recorder *recorder, uint32_t region)
{
    bool was_innermost = true;

    if (*number_of(recorder, OPEN_VISITS, 0, region) == 0 || has_failed(recorder))
        return false;
    while (leave_innermost(recorder) != region)
        was_innermost = false;
    return was_innermost;
}

void ut_recorder_sample(struct ut_recorder *recorder, uint32_t counter, double value)
{
    struct ut_spool_counter none = { recorder->track.location, counter, .min = INFINITY,
                                     .max = -INFINITY };
    uint64_t *place = number_of(recorder, COUNTER_PLACE, 0, counter);

    if (*place == 0) {
        UT_PUSH(&recorder->counters, none);
        *place = recorder->counters.count;
    }
    if (has_failed(recorder))
        return;

    struct ut_spool_counter *totals = &recorder->counters.items[*place - 1];

    totals->count++;
    totals->sum += value;
    totals->sum_of_squares += value * value;
    totals->min = UT_MIN(totals->min, value);
    totals->max = UT_MAX(totals->max, value);
    log_event(recorder, UT_EVENT_COUNTER, counter, &(uint64_t){ ut_bits_of(value) }, 1);
}

/* Readers of OTF2 want an MPI region around each message; the profile does without. */
static uint32_t region_around(struct ut_recorder *recorder, enum ut_event_type type)
{
    struct ut_definition_key key = { UT_KIND_REGION, .region.region_class = UT_REGION_CLASS(
                                                         UT_PARADIGM_MPI, UT_ROLE_POINT2POINT) };
    const struct ut_entry *innermost = ut_catalog_entry(
        &recorder->builder->definitions, recorder->nodes.items[recorder->current].region);

    if (UT_CLASS_PARADIGM(innermost->key.region.region_class) == UT_PARADIGM_MPI)
        return 0;
    return ut_builder_define(
        recorder->builder, key,
        type == UT_EVENT_SEND ? "unitrace_message_send" : "unitrace_message_receive", NULL);
}

void ut_recorder_message(struct ut_recorder *recorder, const struct ut_recorded_message *message)
{
    if (has_failed(recorder))
        return;

    struct ut_statistics *statistics = &recorder->nodes.items[recorder->current].statistics;
    uint32_t around = message->communicator ? region_around(recorder, message->type) : 0;

    statistics->of[message->type == UT_EVENT_SEND ? UT_BYTES_SENT : UT_BYTES_RECEIVED] +=
        message->bytes;
    if (around)
        log_event(recorder, UT_EVENT_ENTER, around, NULL, 0);
    if (message->communicator)
        log_event(recorder, message->type, message->communicator,
                  (uint64_t[]){ UT_PAIR(message->peer, message->tag), message->bytes }, 2);
    if (around)
        log_event(recorder, UT_EVENT_LEAVE, around, NULL, 0);
}

void ut_recorder_reading(struct ut_recorder *recorder, uint32_t metric, uint64_t total)
{
    uint64_t *last = number_of(recorder, LAST_READING, 0, metric); /* plus 1; 0 before the first */
    uint64_t gained = *last && total >= *last ? total + 1 - *last : 0;

    *last = UT_MAX(*last, total + 1);
    total = *last - 1;
    number_of(recorder, CELL, 0, metric); /* tells that the thread has counted it */
    *number_of(recorder, CELL, recorder->previous, metric) += gained;
    ut_builder_log(recorder->builder, &recorder->track, UT_EVENT_READING, metric,
                   recorder->held.ticks, &total, 1);
}

static void hand_over_cell(struct ut_recorder *recorder, const struct ut_map_slot *slot)
{
    struct ut_spool_cells head = { recorder->track.location, UT_HIGH(slot->key), 1, 0 };
    struct ut_spool_cell cell = { UT_LOW(slot->key) % UT_MAX_DEFINITIONS, .count = slot->number };
    char body[sizeof head + sizeof cell];

    memcpy(body, &head, sizeof head);
    memcpy(body + sizeof head, &cell, sizeof cell);
    ut_builder_add_block(recorder->builder, UT_BLOCK_CELLS, body, sizeof body);
}

static void hand_over(struct ut_recorder *recorder)
{
    struct ut_spool_header *header = &recorder->builder->header;

    while (recorder->current != 0)
        leave_innermost(recorder);
    release_held(recorder);
    end_visit(&recorder->nodes.items[0], recorder->now);
    if (recorder->has_begun) {
        header->start_ticks = UT_MIN(header->start_ticks, recorder->nodes.items[0].entered);
        header->end_ticks = UT_MAX(header->end_ticks, recorder->now);
    }
    ut_builder_add_nodes(recorder->builder, recorder->track.location, &recorder->nodes.items[0],
                         recorder->nodes.count);
    UT_FOR_EACH(counter, recorder->counters)
        ut_builder_add_block(recorder->builder, UT_BLOCK_COUNTER, counter, sizeof *counter);
    for (size_t i = 0; i < recorder->numbers.capacity; i++) {
        if (UT_LOW(recorder->numbers.slots[i].key) / UT_MAX_DEFINITIONS == CELL)
            hand_over_cell(recorder, &recorder->numbers.slots[i]);
    }
}

void ut_recorder_finish(struct ut_recorder *recorder)
{
    if (!has_failed(recorder))
        hand_over(recorder);
    ut_builder_end_track(recorder->builder, &recorder->track);
    UT_VECTOR_FREE(&recorder->nodes);
    UT_VECTOR_FREE(&recorder->counters);
    ut_map_free(&recorder->numbers);
}
