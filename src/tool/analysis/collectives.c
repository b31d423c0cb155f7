/* Groups the ranks' calls of collectives into instances, by counting them on each communicator.
 * A rank has waited for the last one that came before it could leave. */
#include "tool/analysis/pass.h"

enum { SKEW_NS = 1000000 };   /* how far the clocks of two hosts may disagree */
enum { MOST_OPEN = 1 << 18 }; /* bounds the memory for archives that lack a rank's end */

/* A communicator's blocking collectives, or its others. */
struct series {
    uint64_t key;
    uint64_t oldest, end; /* the numbers of the open instances */
    uint32_t members;     /* that have events */
};

struct instance {
    struct series *series;
    uint32_t operation, root, arrived, holders;
    enum ut_trace_operation kind;
    bool has_root, is_open;
    bool holds_all; /* nobody may leave early; MPI allows that if nothing is moved */
    struct ut_arrival last;
    uint64_t ideal_ns; /* when those that are needed would have come on an ideal network */
    /* Those that ended before one that they must wait for came. */
    struct UT_VECTOR(struct ut_blocking_call *) early;
    /* MPI may move a non-blocking one on only once all are back in a call. */
    struct ut_arrival last_back;
    struct UT_VECTOR(struct ut_blocking_call *) completers;
};

static enum ut_wait_state state_of(const struct instance *instance)
{
    return instance->kind == UT_TRACE_BARRIER_OF_RANKS ? UT_AT_BARRIER : UT_AT_COLLECTIVE;
}

static void offer_last(struct ut_pass *pass, const struct instance *instance,
                       struct ut_blocking_call *call)
{
    ut_blocking_offer(pass, call, state_of(instance), instance->last, SKEW_NS);
}

static void release_early(struct ut_pass *pass, struct instance *instance, bool have_waited)
{
    bool is_impossible = false;

    UT_FOR_EACH(call, instance->early) {
        is_impossible |= instance->last.ns - UT_MIN(instance->last.ns, SKEW_NS) > (*call)->left;
        if (have_waited)
            offer_last(pass, instance, *call);
        ut_blocking_drop(*call);
    }
    instance->early.count = 0;
    if (is_impossible && have_waited && instance->holds_all) {
        pass->trace->faults[UT_FAULT_SKEWED]++;
        pass->analysis->is_paired = false;
    }
}

static void drop(struct ut_pass *pass, struct instance *instance)
{
    if (!instance || --instance->holders > 0)
        return;
    UT_FOR_EACH(call, instance->completers) {
        ut_blocking_offer(pass, *call, state_of(instance), instance->last_back, 0);
        ut_blocking_drop(*call);
    }
    UT_VECTOR_FREE(&instance->completers);
    UT_VECTOR_FREE(&instance->early);
    free(instance);
}

static void close_oldest(struct ut_pass *pass, struct series *series, bool is_whole)
{
    struct ut_map_slot *slot =
        ut_map_find(&pass->instances, ut_key_of(series->key, series->oldest++));
    struct instance *instance = slot->pointer;

    ut_map_remove(&pass->instances, slot);
    release_early(pass, instance, is_whole);
    pass->analysis->is_paired &= is_whole;
    pass->trace->faults[UT_FAULT_COLLECTIVE] += !is_whole && !pass->trace->lacks_messages;
    instance->is_open = false;
    drop(pass, instance);
}

/* The ranks' counts are out of step. Whoever comes next starts a new instance. */
static void start_afresh(struct ut_pass *pass, struct series *series)
{
    while (series->oldest < series->end)
        close_oldest(pass, series, false);
}

static uint32_t count_members(const struct ut_pass *pass, const struct ut_trace_group *group)
{
    uint32_t count = 0;

    for (uint32_t i = 0; group && i < group->size; i++)
        count += group->ranks[i] != UT_NONE && pass->processes[group->ranks[i]].has_events;
    return count;
}

static struct series *series_of(struct ut_pass *pass, const struct ut_trace_event *event)
{
    struct ut_map_slot *slot =
        ut_map_slot(&pass->series, UT_PAIR(event->has_request + 1, event->id));

    if (!slot->pointer) {
        const struct ut_trace_comm *comm = &pass->trace->comms.items[event->id];
        struct series *series = slot->pointer = UT_NEW(struct series, 0);

        series->key = slot->key;
        series->members = count_members(pass, comm->group) + count_members(pass, comm->other);
    }
    return slot->pointer;
}

static bool agrees(const struct instance *instance, const struct ut_trace_event *event)
{
    return instance->operation == event->tag &&
           (instance->root == event->peer || instance->root == UT_NONE || event->peer == UT_NONE);
}

static struct instance *next_instance(struct ut_pass *pass, struct series *series, uint32_t rank,
                                      const struct ut_trace_event *event)
{
    uint64_t *turn = &ut_map_slot(&pass->turns, ut_key_of(series->key, rank))->number;

    if (series->end - series->oldest > MOST_OPEN)
        close_oldest(pass, series, false);
    *turn = UT_MAX(*turn, series->oldest);
    if (*turn < series->end) {
        struct instance *open =
            ut_map_find(&pass->instances, ut_key_of(series->key, (*turn)++))->pointer;

        if (agrees(open, event))
            return open;
        start_afresh(pass, series);
    }

    struct instance *fresh = ut_must(malloc(sizeof *fresh));

    *fresh = (struct instance){ series,       event->tag,       UT_NONE,
                                .holders = 1, event->operation, .is_open = true };
    ut_map_slot(&pass->instances, ut_key_of(series->key, series->end++))->pointer = fresh;
    *turn = series->end;
    return fresh;
}

/* Returns the instance with a reference for the caller, or NULL if the rank has no partner. */
static struct instance *arrive(struct ut_pass *pass, struct ut_pass_location *location,
                               const struct ut_trace_event *event)
{
    struct series *series = series_of(pass, event);
    struct ut_arrival arrival = ut_arrival_of(pass, location);

    if (series->members < 2)
        return NULL;

    struct instance *instance = next_instance(pass, series, location->rank, event);

    instance->holders++;
    instance->holds_all =
        event->operation == UT_TRACE_BARRIER_OF_RANKS ||
        (event->operation == UT_TRACE_ALL_TO_ALL && event->received > 0 && event->sent > 0);
    if (arrival.ns >= instance->last.ns)
        instance->last = arrival;
    if (instance->kind != UT_TRACE_FROM_ROOT || event->peer == location->rank)
        instance->ideal_ns = UT_MAX(instance->ideal_ns, ut_ideal_ns(arrival));
    if (event->peer != UT_NONE)
        instance->root = event->peer;
    if (event->peer == location->rank) {
        instance->has_root = true;
        if (instance->kind == UT_TRACE_FROM_ROOT)
            release_early(pass, instance, true);
    }
    if (++instance->arrived == series->members) {
        while (instance->is_open)
            close_oldest(pass, series, true);
    }
    return instance;
}

static bool needs_others(const struct instance *instance, uint32_t rank)
{
    return instance->kind != UT_TRACE_LOOSE &&
           (instance->kind != UT_TRACE_TO_ROOT || instance->root == rank);
}

static bool lacks_partner(const struct instance *instance, uint32_t rank)
{
    return instance->is_open && needs_others(instance, rank) &&
           (instance->kind != UT_TRACE_FROM_ROOT || !instance->has_root);
}

static void depart(struct ut_pass *pass, struct ut_pass_location *location,
                   struct instance *instance, bool has_request)
{
    struct ut_blocking_call *call = ut_blocking_call_of(pass, location);
    bool is_early = lacks_partner(instance, location->rank);

    if (is_early && pass->analysis->has_pauses) {
        start_afresh(pass, instance->series);
        return;
    }
    if (is_early && call)
        *UT_APPEND(&instance->early) = ut_blocking_hold(call);
    offer_last(pass, instance, call);
    if (needs_others(instance, location->rank))
        ut_ideal_depend(pass, location, instance->ideal_ns);
    if (has_request && call) {
        *UT_APPEND(&instance->completers) = ut_blocking_hold(call);
        if (location->top->entered > instance->last_back.ns)
            instance->last_back = ut_arrival_of(pass, location);
    }
    if (location->top->role == UT_TRACE_INIT && instance->last.ns > location->top->entered)
        ut_critical_path_follow(pass, location, instance->last);
}

void ut_collectives_take(struct ut_pass *pass, struct ut_pass_location *location,
                         const struct ut_trace_event *event)
{
    struct ut_map *requests = &ut_process_of(pass, location)->collectives;
    struct ut_map_slot *slot =
        event->has_request ? ut_map_slot(requests, ut_key_of(event->request, 0)) : NULL;
    void **begun = slot ? &slot->pointer : &location->collective;
    struct instance *instance = *begun;

    *begun = NULL;
    if (event->is_known)
        *begun = arrive(pass, location, event);
    else if (slot)
        ut_map_remove(requests, slot);
    if (event->type == UT_TRACE_COLLECTIVE_END &&
        (instance || (instance = arrive(pass, location, event))))
        depart(pass, location, instance, event->has_request);
    drop(pass, instance);
}

void ut_collectives_end(struct ut_pass *pass)
{
    for (uint32_t i = 0; i < pass->location_count; i++)
        drop(pass, pass->locations[i].collective);
    for (uint32_t i = 0; i < ut_trace_process_count(pass->trace); i++) {
        UT_EACH_SLOT(request, pass->processes[i].collectives)
            drop(pass, request->pointer);
        ut_map_free(&pass->processes[i].collectives);
    }
    UT_EACH_SLOT(slot, pass->series) {
        start_afresh(pass, slot->pointer);
        free(slot->pointer);
    }
    ut_map_free(&pass->series);
    ut_map_free(&pass->turns);
    ut_map_free(&pass->instances);
}
