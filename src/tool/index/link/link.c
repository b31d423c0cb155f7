#include "tool/index/link/link.h"

#include "tool/index/progress.h"

enum { ALL_BUFFERS_BYTES = 8 << 20, LARGEST_BUFFER_BYTES = 64 << 10, SMALLEST_BUFFER_BYTES = 2048 };
enum { TURNS_BETWEEN_NEWS = 1 << 16, MOST_EARLY_STEPS = 64 };

/* The readers of the graph remember few steps of each location, so none may get far ahead. With
 * fewer locations, the order of time is quick enough. */
enum { MOST_EARLY_ENDS = 4, FEWEST_FOR_EARLY_ENDS = 8, PREFETCH_PLACES = 4 };

/* A key is a time and a phase. Arrivals come first, so that an end sees all of its own time. */
enum phase { ARRIVING, ENDING, ENDING_LAST, GIVING_UP, PHASES };

#define AFTER_ALL_ELSE (UINT64_C(1) << 62)

/* A thread may reach the next round of a barrier before another has left this one. */
struct barrier {
    uint32_t first_slot; /* plus 1; of two */
    uint64_t rounds[2];  /* plus 1 */
};

static uint64_t key_at(uint64_t ns, enum phase phase)
{
    return ns * PHASES + phase;
}

void ut_link_wake(struct ut_link *link, uint32_t location)
{
    if (link->locations[location].is_held_back)
        ut_turns_set(&link->turns, location, key_at(link->locations[location].step.left, ENDING));
    link->locations[location].is_held_back = false;
}

/* Gives the location's next key. */
UT_INLINE uint64_t read_step(struct ut_link_location *location)
{
    location->is_in_step = location->is_held_back = false;
    location->left_before = location->step.left;
    location->items.count = 0;
    while (ut_column_has(&location->column, UT_MOST_ITEM_BYTES)) {
        if (*location->column.at == UT_ITEM_END) {
            ut_step_take(&location->column, &location->step, location->left_before);
            return key_at(location->step.entered, ARRIVING);
        }
        ut_item_take(&location->column, UT_NEXT(&location->items));
    }
    return UT_NO_TURN;
}

/* The barrier's slots are `first_slot` and the next. Gives which is the round's, or 2. */
static unsigned find_round(struct ut_link *link, const struct ut_link_location *location,
                           struct barrier **found)
{
    struct barrier *barrier = *found = ut_map_object(
        &link->barriers, UT_PAIR(location->owner + 1, location->step.group), sizeof *barrier);
    unsigned which = 0;

    if (barrier->first_slot == 0) {
        barrier->first_slot = link->facts.slot_count + 1;
        link->facts.slot_count += 2;
    }
    while (which < 2 && barrier->rounds[which] != location->step.round + 1)
        which++;
    return which;
}

static void reach_barrier(struct ut_link *link, const struct ut_link_location *location)
{
    struct barrier *barrier;
    unsigned which = find_round(link, location, &barrier);
    bool adds = which < 2;

    if (!adds) {
        which = barrier->rounds[1] < barrier->rounds[0];
        barrier->rounds[which] = location->step.round + 1;
    }
    *UT_NEXT(&link->uses) = UT_SLOT_USE(barrier->first_slot - 1 + which, adds);
}

static void leave_barrier(struct ut_link *link, const struct ut_link_location *location)
{
    const struct ut_step *step = &location->step;
    struct barrier *barrier;
    unsigned which = find_round(link, location, &barrier);

    if (which < 2)
        *UT_NEXT(&link->needs.slots) = barrier->first_slot - 1 + which;
    link->needs.is_in_slot = which < 2;
    link->needs.group = (uint32_t)link->index->trace.comms.count + barrier->first_slot;
    link->needs.met_ns = step->flags & UT_STEP_AWAITS ? step->awaited.ns : step->entered;
}

static void set_paused(struct ut_link *link, const struct ut_link_location *location,
                       bool is_paused)
{
    struct ut_link_process *process = &link->processes[location->owner];

    if (process->is_paused && !is_paused)
        process->resumed_ns = location->step.entered;
    process->is_paused = is_paused;
}

UT_INLINE void put_arrival(struct ut_graph_writer *writer, const struct ut_link *link,
                           const struct ut_link_location *location)
{
    const struct ut_step *step = &location->step;

    writer->now = step->entered;

    char *at = ut_graph_begin_record(writer,
                                     (4 + link->uses.count) * UT_MOST_FIELD_BYTES + step->work.size,
                                     location->index, false);

    at = ut_put_amount(ut_put_count(at, step->path), step->entered - writer->base_ns);
    at = ut_put_count(at, step->work.size);
    for (size_t i = 0; i < step->work.size; i += UT_NUMBER_BYTES)
        memcpy(at + i, step->work.data + i, UT_NUMBER_BYTES);
    at += step->work.size;
    for (size_t i = 0; i < link->uses.count; i++)
        at = ut_put_count(at, link->uses.items[i]);
    ut_span_widen(&writer->span, location->left_before, step->left);
    ut_graph_end_record(writer, at);
}

UT_INLINE void arrive(struct ut_link *link, struct ut_link_location *location)
{
    location->is_in_step = true;
    location->arrived_ns = location->step.entered;
    location->holds.count = link->uses.count = location->settled = 0;
    for (size_t i = 0; i < location->items.count; i++) {
        const struct ut_item *item = &location->items.items[i];

        if (item->type == UT_ITEM_COLLECTIVE_START || item->type == UT_ITEM_COLLECTIVE_END)
            ut_collectives_take(link, location, item);
        else if (item->type <= UT_ITEM_EPOCH_TAKE)
            ut_messages_take(link, location, item);
        else if (item->type <= UT_ITEM_WINDOW_UNLOCK)
            ut_window_locks_take(link, location, item);
        else
            set_paused(link, location, item->type == UT_ITEM_PAUSE);
    }
    if (UT_UNLIKELY(location->step.flags & UT_STEP_IN_GROUP))
        reach_barrier(link, location);
}

/* Gives the key until which the step's end is to be held back; any earlier key if it is not. */
UT_INLINE uint64_t check(struct ut_link *link, const struct ut_link_location *location)
{
    const struct ut_step *step = &location->step;
    uint64_t until = 0;

    for (size_t i = 0; i < location->holds.count; i++) {
        const struct ut_hold *hold = &location->holds.items[i];
        uint64_t own = hold->type == UT_HOLD_COLLECTIVE ? ut_collectives_check(link, location, hold)
                       : hold->type <= UT_HOLD_EPOCH    ? ut_messages_check(link, location, hold)
                                                        : 0;

        until = UT_MAX(until, own);
    }
    if (UT_UNLIKELY(step->flags & UT_STEP_AWAITS) && step->awaited.location != UT_NONE &&
        link->locations[step->awaited.location].arrived_ns < step->awaited.ns)
        until = UT_MAX(until, UT_WITHIN_ITS_TIME);
    return until == UT_NOT_AT_ALL        ? 0
           : until == UT_WITHIN_ITS_TIME ? key_at(step->left, ENDING_LAST)
           : until == UT_NO_LIMIT        ? AFTER_ALL_ELSE + step->left
                                         : key_at(step->left + until - UT_FOR_SOME_NS, GIVING_UP);
}

UT_INLINE void depart(struct ut_link *link, const struct ut_link_location *location)
{
    const struct ut_step *step = &location->step;
    struct ut_dependencies *needs = &link->needs;
    bool has_messages = false;

    needs->awaited.ns = needs->until = 0;
    needs->slots.count = needs->others.count = 0;
    needs->group = UT_NONE;
    if (UT_UNLIKELY(step->flags & UT_STEP_AWAITS)) {
        needs->kind = step->kind;
        needs->awaited = step->awaited;
        needs->until = step->awaited.ns;
        needs->since = step->since;
        needs->is_in_slot = false;
    }
    if (UT_UNLIKELY(step->flags & UT_STEP_IN_GROUP))
        leave_barrier(link, location);
    for (size_t i = 0; i < location->holds.count; i++) {
        const struct ut_hold *hold = &location->holds.items[i];

        if (hold->type == UT_HOLD_COLLECTIVE)
            ut_collectives_depart(link, location, hold);
        else if (hold->type == UT_HOLD_WINDOW_LOCK)
            ut_window_locks_depart(link, location, hold);
        else
            has_messages = true;
    }
    if (has_messages)
        ut_messages_depart(link, location);
}

UT_INLINE void put_departure(struct ut_graph_writer *writer, const struct ut_link *link,
                             const struct ut_link_location *location)
{
    const struct ut_step *step = &location->step;
    const struct ut_dependencies *needs = &link->needs;
    uint64_t until = UT_MIN(UT_MIN(needs->until, step->left), link->index->contents.facts.cut_ns);
    uint16_t flags = (step->flags & ~(UT_STEP_AWAITS | UT_STEP_IN_GROUP)) |
                     (needs->others.count > 0 ? UT_HAS_OTHERS : 0) |
                     (needs->group != UT_NONE ? UT_STEP_IN_GROUP : 0);
    char *start = ut_graph_begin_record(
        writer, (32 + needs->slots.count + 2 * needs->others.count) * UT_MOST_FIELD_BYTES,
        location->index, true);
    char *at = ut_put_amount(start + UT_DEPARTURE_FLAG_BYTES, step->left - step->entered);

    until = UT_MAX(until, step->entered);
    if (needs->awaited.ns > 0) {
        flags |= UT_STEP_AWAITS | (needs->is_in_slot ? UT_AWAITS_SLOT : 0) |
                 needs->kind << UT_KIND_SHIFT;
        at = ut_put_amount(ut_put_reference(at, needs->awaited.location), until - step->entered);
        at = ut_put_amount(at, step->entered - writer->base_ns);
        if (UT_UNLIKELY(needs->awaited.ns != until)) {
            flags |= UT_AWAITS_OTHER_TIME;
            at = ut_put_amount(at, needs->awaited.ns - step->entered);
        }
        at = UT_UNLIKELY(needs->kind == UT_AT_LOCK) ? ut_put_amount(at, needs->since) : at;
    }
    if (flags & UT_STEP_IN_GROUP)
        at = ut_put_amount(ut_put_count(at, needs->group), needs->met_ns - step->entered);
    if (UT_UNLIKELY(flags & UT_HAS_OTHERS)) {
        at = ut_put_count(at, needs->others.count);
        UT_FOR_EACH(other, needs->others)
            at = ut_put_amount(ut_put_count(at, other->location), other->ns - step->entered);
    }
    if (UT_UNLIKELY(flags & UT_STEP_HAS_POLLS))
        at = ut_poll_times_put(ut_put_count(at, step->poll_path), &step->polls);
    if (UT_UNLIKELY(flags & UT_STEP_HAS_NO_CORE)) {
        at = ut_put_amount(at, ut_no_core_within(&step->no_core, step->entered, until));
        at = ut_put_amount(at, ut_no_core_within(&step->no_core, until, step->left));
        at = ut_put_amount(at, ut_stalled_within(&step->no_core, step->entered, until));
        at = ut_put_amount(at, ut_stalled_within(&step->no_core, until, step->left));
    }
    for (size_t i = 0; i < needs->slots.count; i++)
        at = ut_put_count(at, needs->slots.items[i]);
    memcpy(start, &flags, sizeof flags);
    ut_span_widen(&writer->span, location->left_before, step->left);
    ut_graph_end_record(writer, at);
}

/* Where the trace has all partners, the times alone decide who has waited. A process with one
 * thread may then make such an arrival before its time, which saves a turn. */
UT_INLINE bool may_arrive_early(const struct ut_link_location *location)
{
    for (size_t i = 0; i < location->items.count; i++) {
        const struct ut_item *item = &location->items.items[i];

        if (item->type > UT_ITEM_CANCEL &&
            (item->type != UT_ITEM_COLLECTIVE_END || item->address.has_request ||
             !ut_collective_holds_all(item->address.tag)))
            return false;
    }
    return location->is_independent;
}

/* Gives the location's next key. A step that is known to be settled comes with the key 0. */
UT_INLINE uint64_t take_turn(struct ut_link *link, struct ut_graph_writer *writer,
                             struct ut_link_location *location, uint64_t key)
{
    ut_prefetch(location->column.at, (size_t)2 * UT_CACHE_LINE);
    for (int steps = 0;; steps++) {
        if (!location->is_in_step) {
            arrive(link, location);
            if (writer->graph)
                put_arrival(writer, link, location);
            if (location->holds.count > 0 ||
                location->step.flags & (UT_STEP_AWAITS | UT_STEP_IN_GROUP))
                return key_at(location->step.left, ENDING);
        } else if (!location->is_held_back && key != 0) {
            uint64_t until = check(link, location);

            if ((location->is_held_back = until > key))
                return until;
        }
        depart(link, location);
        if (writer->graph)
            put_departure(writer, link, location);
        key = read_step(location);
        if (key == UT_NO_TURN || steps == MOST_EARLY_STEPS || !may_arrive_early(location))
            return key;
    }
}

UT_INLINE bool may_end_early(struct ut_link_location *location)
{
    if (!location->is_in_step || !location->is_independent ||
        location->step.flags & UT_STEP_AWAITS || location->early_ends >= MOST_EARLY_ENDS)
        return false;
    for (; location->settled < location->holds.count; location->settled++) {
        const struct ut_hold *hold = &location->holds.items[location->settled];

        if (hold->type == UT_HOLD_COLLECTIVE
                ? !ut_collectives_are_settled(hold)
                : hold->type > UT_HOLD_RECEIVE || !ut_messages_are_settled(hold))
            return false;
    }
    return true;
}

/* Those that have had to stop may go on once all have caught up with them. */
static void catch_up(struct ut_link *link)
{
    struct ut_turns *turns = &link->turns;

    ut_turns_replay_all(turns);
    UT_FOR_EACH(index, turns->changed) {
        struct ut_link_location *location = &link->locations[*index];

        if (location->early_ends > 0 &&
            key_at(location->left_before, ARRIVING) <= turns->tree[1].key) {
            location->early_ends = 0;
            ut_turns_enqueue(turns, *index);
        }
    }
    turns->changed.count = 0;
}

/* What a location points to can be found only once the location is there. */
UT_INLINE void prefetch(const struct ut_link *link)
{
    const struct ut_link_location *soon =
        &link->locations[ut_turns_peek(&link->turns, PREFETCH_PLACES)];

    ut_prefetch(&link->locations[ut_turns_peek(&link->turns, 2 * PREFETCH_PLACES)],
                offsetof(struct ut_link_location, step.polls));
    ut_prefetch(&link->processes[soon->owner], sizeof *link->processes);
    ut_prefetch(soon->column.at, (size_t)3 * UT_CACHE_LINE);
    ut_prefetch(soon->items.items, (size_t)2 * UT_CACHE_LINE);
    ut_prefetch(soon->holds.items, (size_t)2 * UT_CACHE_LINE);
    soon = &link->locations[ut_turns_peek(&link->turns, PREFETCH_PLACES / 2)];
    if (soon->holds.count > 0)
        ut_prefetch(soon->holds.items->object, (size_t)2 * UT_CACHE_LINE);
}

/* Its key is UT_NO_TURN at the end, and 0 for a step that ends early. */
UT_INLINE struct ut_turn next_turn(struct ut_link *link)
{
    struct ut_turns *turns = &link->turns;

    for (;; catch_up(link)) {
        while (turns->first != turns->end) {
            struct ut_link_location *location = &link->locations[ut_turns_dequeue(turns)];

            prefetch(link);
            if (may_end_early(location)) {
                location->early_ends++;
                return (struct ut_turn){ 0, location->index };
            }
        }
        if (UT_LIKELY(turns->changed.count == 0))
            return turns->tree[1];
    }
}

static bool has_all_partners(const struct ut_index *index)
{
    for (size_t i = 0; i < UT_BALANCES; i++) {
        if (index->contents.facts.balances[i] != 0)
            return false;
    }
    return !index->contents.facts.has_pauses && !index->trace.lacks_messages;
}

static void start(struct ut_link *link)
{
    const struct ut_trace *trace = &link->index->trace;
    uint32_t count = (uint32_t)trace->locations.count;
    size_t buffer_bytes =
        UT_MAX(UT_MIN(ALL_BUFFERS_BYTES / count, LARGEST_BUFFER_BYTES), SMALLEST_BUFFER_BYTES);

    bool has_all = has_all_partners(link->index);

    ut_turns_start(&link->turns, count);
    link->ends_early = has_all && count >= FEWEST_FOR_EARLY_ENDS;
    link->locations = UT_NEW(struct ut_link_location, count);
    link->processes = UT_NEW(struct ut_link_process, ut_trace_process_count(trace));
    link->least_waiting_bytes = UT_NEW(uint64_t, trace->regions.count);
    link->clock_error_ns = 2 * trace->clock_error_ns;
    for (uint32_t i = count; i-- > 0;) {
        struct ut_link_location *location = &link->locations[i];

        location->index = i;
        location->paths = ut_index_paths_of(link->index, i);
        location->is_independent = has_all && trace->locations.items[i].thread == 0 &&
                                   (i + 1 == count || trace->locations.items[i + 1].thread == 0);
        location->rank = trace->locations.items[i].rank;
        location->owner = trace->locations.items[i].owner;
        link->processes[location->owner].main = i;
        link->processes[location->owner].has_events |=
            link->index->contents.locations.items[i].times.has_events;
        ut_index_read_column(link->index, i, UT_STEPS_COLUMN, buffer_bytes, &location->column);
        ut_turns_set(&link->turns, i, read_step(location));
    }
}

static void free_link(struct ut_link *link)
{
    for (size_t i = 0; i < link->index->trace.locations.count; i++) {
        ut_column_reader_close(&link->locations[i].column);
        UT_VECTOR_FREE(&link->locations[i].items);
        UT_VECTOR_FREE(&link->locations[i].holds);
        UT_VECTOR_FREE(&link->locations[i].step.no_core);
    }
    ut_map_free_objects(&link->barriers);
    ut_map_free_objects(&link->releases);
    ut_map_free(&link->lockers);
    UT_VECTOR_FREE(&link->uses);
    UT_VECTOR_FREE(&link->needs.slots);
    UT_VECTOR_FREE(&link->needs.others);
    free(link->least_waiting_bytes);
    ut_turns_free(&link->turns);
    free(link->locations);
    free(link->processes);
}

void ut_link_steps(const struct ut_index *index, struct ut_graph *graph,
                   struct ut_listener *listener)
{
    struct ut_link link = { index, listener,
                            .facts = { .is_paired = true, .unpaired = UT_NO_SPAN } };
    struct ut_graph_writer writer = { .graph = graph };
    double length_ns = (double)UT_MAX(ut_index_length_ns(index), 1);

    start(&link);
    for (uint64_t turns = 1;; turns++) {
        struct ut_turn turn = next_turn(&link);

        if (turn.key == UT_NO_TURN)
            break;

        struct ut_link_location *location = &link.locations[turn.location];
        uint64_t key = take_turn(&link, &writer, location, turn.key);

        location->early_ends = turn.key == 0 ? location->early_ends : 0;
        if (turn.key == 0 || link.turns.changed.count > 0)
            ut_turns_set(&link.turns, turn.location, key);
        else
            ut_turns_replay(&link.turns, turn.location, key);
        if (link.ends_early && may_end_early(location))
            ut_turns_enqueue(&link.turns, turn.location);
        if (UT_UNLIKELY(turns % TURNS_BETWEEN_NEWS == 0) && graph)
            ut_progress_show(UT_PROGRESS_OF_SCAN +
                             (1 - UT_PROGRESS_OF_SCAN) * (double)writer.now / length_ns);
    }
    ut_messages_end(&link);
    ut_collectives_end(&link);
    free_link(&link);
    if (graph) {
        link.facts.scan = graph->facts.scan;
        graph->facts = link.facts;
        ut_graph_finish(&writer);
    }
}
