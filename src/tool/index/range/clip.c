/* Copies the steps of a graph that lie in a range. They were paired in the whole trace, so a step
 * that straddles an edge keeps its partners, and only its times are cut. */
#include "tool/index/range/range.h"
#include "tool/index/range/walk.h"

struct state {
    uint64_t entered; /* the newest step's true time */
    uint64_t left;    /* the end of the last step that was copied, or the location's first time */
    uint64_t stepped_ns; /* the end of its column of steps */
    uint32_t path;
    bool is_in_step;
    bool is_copied; /* the newest step's arrival */
    bool has_begun; /* so that the work of its next step lies in the range from its start */
    bool has_ended;
};

struct clipping {
    struct ut_index *index;
    struct ut_time_range range, events;
    struct ut_graph_writer writer;
    struct state *states;
    struct ut_column_writer *steps; /* by location */
    struct UT_VECTOR(struct ut_piece) pieces;
};

struct pieces {
    struct ut_walk walk;
    struct ut_map ns; /* by key plus 1 */
};

static void add_piece(struct ut_walk *walk, struct ut_time_range time, uint64_t state)
{
    uint32_t key = state == UT_ABSENT_WITHOUT_CORE ? UT_NO_CORE_KEY
                   : state == UT_ABSENT_STALLED
                       ? UT_STALL_KEY
                       : UT_PIECE_KEY(walk->top->path, walk->top->role == UT_TRACE_SAMPLED);

    if (state != UT_ABSENT_UNRECORDED)
        ut_map_slot(&((struct pieces *)walk)->ns, key + UINT64_C(1))->number +=
            ut_range_length(time);
}

/* The steps of a range are not linked again, so they need only their start and their work. */
static void put_step(struct clipping *clipping, uint32_t location,
                     const struct ut_graph_arrival *arrival)
{
    struct ut_step step = { arrival->ns, arrival->ns, arrival->path, .flags = UT_STEP_UNCOUNTED };

    clipping->pieces.count = 0;
    for (const char *at = arrival->work.data;
         arrival->work.size > 0 && at < arrival->work.data + arrival->work.size;) {
        uint32_t key = (uint32_t)ut_take_count(&at);

        *UT_NEXT(&clipping->pieces) = (struct ut_piece){ key, ut_take_difference(&at) };
    }
    ut_step_put(&clipping->steps[location], &step, clipping->pieces.items, clipping->pieces.count,
                clipping->states[location].stepped_ns);
    clipping->states[location].stepped_ns = arrival->ns;
}

static void put_arrival(struct clipping *clipping, uint32_t location,
                        const struct ut_graph_arrival *arrival)
{
    struct ut_graph_writer *writer = &clipping->writer;
    size_t uses = (size_t)(arrival->uses.end - arrival->uses.at);

    writer->now = arrival->ns;

    char *at = ut_graph_begin_record(
        writer, (size_t)3 * UT_MOST_FIELD_BYTES + arrival->work.size + uses, location, false);

    at = ut_put_amount(ut_put_count(at, arrival->path), arrival->ns - writer->base_ns);
    at = ut_put_count(at, arrival->work.size);
    if (arrival->work.size > 0)
        at = mempcpy(at, arrival->work.data, arrival->work.size);
    ut_graph_end_record(writer, uses > 0 ? mempcpy(at, arrival->uses.at, uses) : at);
    put_step(clipping, location, arrival);
    clipping->states[location].has_begun = true;
}

/* A step has only the sum of the work before it, so the timeline tells which of that is inside. */
static void put_arrival_at_edge(struct clipping *clipping, uint32_t location,
                                struct ut_graph_arrival arrival)
{
    struct pieces pieces = { .walk = { clipping->index->whole,
                                       location,
                                       { clipping->states[location].left, arrival.ns },
                                       .spend = add_piece } };

    if (arrival.work.size > 0)
        ut_walk_run(&pieces.walk);

    char *work = UT_NEW(char, pieces.ns.count *UT_MOST_PIECE_BYTES), *at = work;

    UT_EACH_SLOT(slot, pieces.ns)
        at = ut_put_amount(ut_put_count(at, slot->key - 1), slot->number);
    arrival.work = (struct ut_encoded_work){ work, (size_t)(at - work) };
    put_arrival(clipping, location, &arrival);
    ut_map_free(&pieces.ns);
    free(work);
}

/* Those of `others` that lie outside the range are left out. `entered` is the step's true time. */
static char *put_others(const struct clipping *clipping, char *at,
                        const struct ut_graph_departure *departure, uint64_t entered)
{
    char *start = at;
    uint64_t count = 0;

    at = ut_put_count_as(at, 0, true);
    for (const char *others = departure->others.at; others != departure->others.end;) {
        uint64_t location = ut_take_count(&others), ns = entered + ut_take_amount(&others);

        if (ut_range_has(clipping->events, ns)) {
            at = ut_put_amount(ut_put_count(at, location), ns - departure->entered);
            count++;
        }
    }
    ut_put_count_as(start, count, true);
    return at;
}

static void put_departure(struct clipping *clipping, uint32_t location,
                          const struct ut_graph_departure *departure)
{
    struct ut_graph_writer *writer = &clipping->writer;
    size_t slots = (size_t)(departure->slots.end - departure->slots.at);
    size_t others = (size_t)(departure->others.end - departure->others.at);
    uint16_t flags =
        (uint16_t)departure->flags | (departure->flags & UT_STEP_AWAITS ? UT_AWAITS_OTHER_TIME : 0);
    char *start = ut_graph_begin_record(
        writer, (size_t)32 * UT_MOST_FIELD_BYTES + slots + 3 * others, location, true);
    char *at = ut_put_amount(mempcpy(start, &flags, sizeof flags), departure->ns);

    if (flags & UT_STEP_AWAITS) {
        at = ut_put_amount(ut_put_reference(at, departure->awaited), departure->waited_ns);
        at = ut_put_amount(at, departure->entered - writer->base_ns);
        at = ut_put_amount(at, (uint64_t)departure->awaited_after_ns);
        at = departure->kind == UT_AT_LOCK ? ut_put_amount(at, departure->since) : at;
    }
    if (flags & UT_STEP_IN_GROUP)
        at = ut_put_amount(ut_put_count(at, departure->group), (uint64_t)departure->met_after_ns);
    if (flags & UT_HAS_OTHERS)
        at = put_others(clipping, at, departure, clipping->states[location].entered);
    if (flags & UT_STEP_HAS_POLLS)
        at = ut_poll_times_put(ut_put_count(at, departure->poll_path), &departure->polls);
    if (flags & UT_STEP_HAS_NO_CORE) {
        at = ut_put_amount(ut_put_amount(at, departure->waiting_no_core_ns),
                           departure->later_no_core_ns);
        at = ut_put_amount(ut_put_amount(at, departure->waiting_stalled_ns),
                           departure->later_stalled_ns);
    }
    ut_graph_end_record(writer, slots > 0 ? mempcpy(at, departure->slots.at, slots) : at);
}

/* A step that takes no time ends the location with the range. */
static void put_end(struct clipping *clipping, uint32_t location, uint32_t path,
                    struct ut_encoded_work work)
{
    put_arrival_at_edge(clipping, location,
                        (struct ut_graph_arrival){ clipping->range.to_ns, path, .work = work });
    put_departure(clipping, location, &(struct ut_graph_departure){ .flags = UT_STEP_UNCOUNTED });
    clipping->states[location].has_ended = true;
}

/* Only its departure tells whether a step from before the range reaches into it. */
static void arrive(struct clipping *clipping, uint32_t location,
                   const struct ut_graph_arrival *arrival)
{
    struct state *state = &clipping->states[location];

    state->entered = arrival->ns;
    state->path = arrival->path;
    state->is_in_step = true;
    state->is_copied = ut_range_has(clipping->events, arrival->ns);
    if (arrival->ns >= clipping->events.to_ns)
        put_end(clipping, location, arrival->path, arrival->work);
    else if (state->is_copied && state->has_begun)
        put_arrival(clipping, location, arrival);
    else if (state->is_copied)
        put_arrival_at_edge(clipping, location, *arrival);
}

/* The part of `ns`, which is spread over a time, that lies in the range. */
static uint64_t part_of(const struct clipping *clipping, uint64_t ns, uint64_t from_ns,
                        uint64_t length_ns)
{
    return ut_share_of(ns, ut_range_overlap(clipping->range, from_ns, from_ns + length_ns),
                       length_ns);
}

static void clip_parts(const struct clipping *clipping, struct ut_graph_departure *departure,
                       uint64_t entered)
{
    struct ut_poll_times *polls = &departure->polls;
    uint64_t *const parts[] = { &polls->between_ns,         &polls->deferred_ns,
                                &polls->asleep_ns,          &polls->no_core_inside_ns,
                                &polls->no_core_between_ns, &polls->stalled_inside_ns,
                                &polls->stalled_between_ns, &polls->ns };
    uint64_t waited_ns = departure->waited_ns;

    for (size_t i = 0; departure->flags & UT_STEP_HAS_POLLS && i < UT_COUNT_OF(parts); i++)
        *parts[i] = part_of(clipping, *parts[i], entered, polls->ns);
    departure->waiting_no_core_ns =
        part_of(clipping, departure->waiting_no_core_ns, entered, waited_ns);
    departure->later_no_core_ns = part_of(clipping, departure->later_no_core_ns,
                                          entered + waited_ns, departure->ns - waited_ns);
    departure->waiting_stalled_ns =
        part_of(clipping, departure->waiting_stalled_ns, entered, waited_ns);
    departure->later_stalled_ns = part_of(clipping, departure->later_stalled_ns,
                                          entered + waited_ns, departure->ns - waited_ns);
    departure->waited_ns = ut_range_overlap(clipping->range, entered, entered + waited_ns);
    departure->ns = ut_range_overlap(clipping->range, entered, entered + departure->ns);
}

/* A partner that comes after the range is awaited at the end of it, where it has a last step. A
 * wait counts as one in the range in which it begins. */
static void clip_awaited(const struct clipping *clipping, struct ut_graph_departure *departure,
                         uint64_t entered)
{
    uint64_t ns = entered + (uint64_t)departure->awaited_after_ns;

    departure->awaited_after_ns =
        (int64_t)(ut_range_clamp(clipping->range, ns) - departure->entered);
    departure->flags |= entered < clipping->range.from_ns ? UT_STEP_GOES_ON : 0;
    if (ns < clipping->range.from_ns && departure->waited_ns == 0) {
        departure->flags &= ~(uint32_t)(UT_STEP_AWAITS | UT_AWAITS_SLOT | UT_AWAITS_OTHER_TIME);
    } else if (ns >= clipping->events.to_ns) {
        departure->flags &= ~(uint32_t)UT_AWAITS_SLOT;
        departure->slots.end = departure->slots.at;
    }
    if (departure->awaited != UT_NONE &&
        !clipping->index->contents.locations.items[departure->awaited].times.has_events)
        departure->awaited = UT_NONE;
}

/* As the scan does for the whole trace. */
static void charge_thread(const struct clipping *clipping, uint32_t location,
                          const struct ut_graph_departure *departure)
{
    struct ut_index_location *locations = clipping->index->contents.locations.items;
    struct ut_location_times *times = &locations[location].times;

    times->thread.thread_waiting_ns += departure->waited_ns;
    times->thread.thread_waiting_no_core_ns += departure->waiting_no_core_ns;
    if (departure->entered >= times->ended_ns || departure->entered < times->began_ns)
        return;
    times->thread_waiting_ns += departure->waited_ns;
    times->no_core_outside_ns -= (int64_t)departure->waiting_no_core_ns;
    if (times->thread.kind == UT_LOCATION_MAIN && times->thread.process == 0 &&
        departure->awaited != UT_NONE)
        locations[departure->awaited].times.held_up_main_ns += departure->waited_ns;
}

static void depart(struct clipping *clipping, uint32_t location,
                   struct ut_graph_departure departure)
{
    struct state *state = &clipping->states[location];
    uint64_t entered = state->entered, left = entered + departure.ns;

    state->is_in_step = false;
    if (!state->is_copied && left <= clipping->range.from_ns)
        return;
    departure.entered = ut_range_clamp(clipping->range, entered);
    if (!state->is_copied)
        put_arrival(clipping, location,
                    &(struct ut_graph_arrival){ departure.entered, .path = state->path });
    clip_parts(clipping, &departure, entered);
    if (departure.flags & UT_STEP_AWAITS)
        clip_awaited(clipping, &departure, entered);
    departure.met_after_ns =
        (int64_t)(ut_range_clamp(clipping->range, entered + (uint64_t)departure.met_after_ns) -
                  departure.entered);
    if ((departure.flags & (UT_STEP_OF_THREADS | UT_STEP_UNCOUNTED)) == UT_STEP_OF_THREADS &&
        departure.waited_ns > 0)
        charge_thread(clipping, location, &departure);
    put_departure(clipping, location, &departure);
    state->left = departure.entered + departure.ns;
    if (left >= clipping->events.to_ns)
        put_end(clipping, location, state->path, (struct ut_encoded_work){ 0 });
}

static void clip_block(struct clipping *clipping, const struct ut_graph_reader *reader)
{
    struct ut_graph_arrival arrival;
    struct ut_graph_departure departure = { 0 };

    for (const char *at = reader->at; at < reader->end;) {
        struct ut_graph_record record = ut_graph_record_at(at, reader->base_ns);
        const struct state *state = &clipping->states[record.location];

        at = record.end;
        if (state->has_ended)
            continue;
        if (!record.is_departure) {
            ut_graph_take_arrival(record, &arrival);
            arrive(clipping, record.location, &arrival);
        } else if (state->is_in_step) {
            ut_graph_take_departure(record, &departure);
            depart(clipping, record.location, departure);
        }
    }
}

/* What is unpaired elsewhere in the trace says nothing about the range. */
static void copy_facts(struct ut_graph_facts *facts, const struct ut_graph_facts *whole,
                       struct ut_time_range range)
{
    facts->slot_count = whole->slot_count;
    facts->unpaired = whole->unpaired;
    facts->is_paired = ut_range_overlap(range, whole->unpaired.from_ns, whole->unpaired.to_ns) == 0;
    if (!facts->is_paired)
        memcpy(facts->faults, whole->faults, sizeof facts->faults);
    facts->faults[UT_FAULT_EARLY] = whole->faults[UT_FAULT_EARLY];
}

void ut_graph_clip(struct ut_graph *graph, struct ut_index *index, struct ut_column_writer *steps,
                   struct ut_graph *whole, struct ut_time_range range)
{
    struct clipping clipping = { index,
                                 range,
                                 ut_range_of_events(index->whole, range),
                                 { .graph = graph },
                                 UT_NEW(struct state, index->contents.locations.count),
                                 .steps = steps };
    struct ut_graph_reader reader = { .graph = whole };

    ut_graph_next_block(&clipping.writer, 1);
    UT_FOR_EACH(location, index->contents.locations) {
        clipping.states[location->index] = (struct state){
            .left = location->times.thread.first_ns,
            .has_begun =
                index->whole->contents.locations.items[location->index].times.thread.first_ns >=
                range.from_ns,
            .has_ended = !location->times.has_events
        };
    }
    for (size_t i = 0; i < whole->blocks.count; i++) {
        struct ut_time_range span = whole->blocks.items[i].span;

        if (span.from_ns <= range.to_ns && span.to_ns >= range.from_ns &&
            ut_graph_read_block(&reader, i))
            clip_block(&clipping, &reader);
    }
    copy_facts(&graph->facts, &whole->facts, clipping.events);
    ut_graph_finish(&clipping.writer);
    ut_bytes_free(&reader.buffer);
    free(clipping.states);
    UT_VECTOR_FREE(&clipping.pieces);
}
