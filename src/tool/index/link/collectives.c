/* Groups the ranks' calls of collectives into instances, by counting them on each communicator.
 * A rank has waited for the last one that came before it could leave. */
#include "tool/index/link/link.h"

enum { MOST_OPEN = 1 << 18 }; /* bounds the memory for archives that lack a rank's end */

/* The clocks disagree notably if collectives end too early for one part in this many of all time.
 */
enum { NOTABLE_SKEW_PART = 100 };

/* A communicator's blocking collectives, or its others. */
struct series {
    uint64_t key;
    uint64_t oldest, end; /* the numbers of the open instances */
    uint32_t members;     /* that have events */
    bool has_all;         /* they have made as many calls */
    struct instance *newest;
};

struct instance {
    union {
        struct series *series;
        struct instance *next_free;
    };
    uint32_t tag, root, arrived, holders;
    uint32_t slot; /* that has the arrivals which others need */
    bool has_root, is_open, has_slot, is_skewed;
    bool has_lost_member; /* one has left before all had come */
    struct ut_arrival last;
    /* MPI may move a non-blocking one on only once all are back in a call. */
    struct ut_arrival last_back;
    struct ut_ids waiters; /* the locations that are held back for it */
    struct ut_ids blocked; /* the locations that are in a blocking call of it */
};

static void drop(struct ut_link *link, struct instance *instance)
{
    if (instance && --instance->holders == 0) {
        instance->next_free = link->free_instances;
        link->free_instances = instance;
    }
}

static struct instance *new_instance(struct ut_link *link, struct series *series, uint32_t tag)
{
    struct instance *instance = link->free_instances;

    if (instance)
        link->free_instances = instance->next_free;
    else
        (instance = UT_NEW(struct instance, 0))->slot = link->facts.slot_count++;
    *instance = (struct instance){ .series = series,
                                   .tag = tag,
                                   .root = UT_NONE,
                                   .holders = 1,
                                   .slot = instance->slot,
                                   .is_open = true,
                                   .waiters = instance->waiters,
                                   .blocked = instance->blocked };
    instance->waiters.count = instance->blocked.count = 0;
    return instance;
}

static void wake_waiters(struct ut_link *link, struct instance *instance)
{
    while (instance->waiters.count > 0)
        ut_link_wake(link, instance->waiters.items[--instance->waiters.count]);
}

static void close_oldest(struct ut_link *link, struct series *series, bool is_whole)
{
    struct ut_map_slot *slot =
        ut_map_find(&link->instances, ut_key_of(series->key, series->oldest++));
    struct instance *instance = slot->pointer;

    ut_map_remove(&link->instances, slot);
    wake_waiters(link, instance);
    UT_FOR_EACH(location, instance->blocked)
        ut_link_notify(link, *location);
    if (!is_whole)
        ut_link_note_unpaired(link, instance->last.ns, instance->last.ns + 1);
    link->facts.faults[UT_FAULT_COLLECTIVE] += !is_whole && !link->index->trace.lacks_messages;
    instance->is_open = false;
    drop(link, instance);
}

/* The ranks' counts are out of step. Whoever comes next starts a new instance. */
static void start_afresh(struct ut_link *link, struct series *series)
{
    while (series->oldest < series->end)
        close_oldest(link, series, false);
}

static uint32_t count_members(const struct ut_link *link, const struct ut_trace_group *group)
{
    uint32_t count = 0;

    for (uint32_t i = 0; group && i < group->size; i++)
        count += group->ranks[i] != UT_NONE && link->processes[group->ranks[i]].has_events;
    return count;
}

static struct series *series_of(struct ut_link *link, const struct ut_item_address *address)
{
    struct ut_map_slot *slot =
        ut_map_slot(&link->series, UT_PAIR(address->has_request ? 2 : 1, address->comm));

    if (!slot->pointer) {
        const struct ut_trace_comm *comm = &link->index->trace.comms.items[address->comm];
        struct series *series = slot->pointer = UT_NEW(struct series, 0);

        series->key = slot->key;
        series->members = count_members(link, comm->group) + count_members(link, comm->other);
        series->has_all =
            UT_BALANCE_OF(link->index->contents.facts,
                          ut_channel_of_collectives(address->comm, address->has_request)) == 0;
    }
    return slot->pointer;
}

static bool agrees(const struct instance *instance, const struct ut_item_address *address)
{
    return instance->tag >> 1 == address->tag >> 1 &&
           (instance->root == address->peer || instance->root == UT_NONE ||
            address->peer == UT_NONE);
}

/* The count of a rank's calls in a series. It keeps the newest one itself, and the map the others.
 */
static uint64_t *calls_of(struct ut_link *link, const struct ut_item_address *address,
                          uint32_t rank)
{
    struct ut_link_process *process = &link->processes[rank];
    uint64_t key = UT_PAIR(2 * address->comm + (address->has_request ? 2 : 1), rank);

    if (UT_UNLIKELY(process->series != key)) {
        if (process->series != 0)
            ut_map_slot(&link->counts, process->series)->number = process->calls;
        process->series = key;
        process->calls = ut_map_slot(&link->counts, key)->number;
    }
    return &process->calls;
}

static struct instance *next_instance(struct ut_link *link, struct series *series, uint32_t rank,
                                      const struct ut_item_address *address)
{
    uint64_t *turn = calls_of(link, address, rank);

    if (series->end - series->oldest > MOST_OPEN)
        close_oldest(link, series, false);
    *turn = UT_MAX(*turn, series->oldest);
    if (*turn < series->end) {
        struct instance *open =
            *turn + 1 == series->end
                ? series->newest
                : ut_map_find(&link->instances, ut_key_of(series->key, *turn))->pointer;

        ++*turn;
        if (agrees(open, address))
            return open;
        start_afresh(link, series);
    }
    series->newest = new_instance(link, series, address->tag);
    ut_map_slot(&link->instances, ut_key_of(series->key, series->end++))->pointer = series->newest;
    *turn = series->end;
    return series->newest;
}

/* Returns the instance with a reference for the caller, or NULL if the rank has no partner. */
static struct instance *arrive(struct ut_link *link, const struct ut_link_location *location,
                               const struct ut_item_address *address)
{
    struct series *series = series_of(link, address);

    if (series->members < 2)
        return NULL;

    struct instance *instance = next_instance(link, series, location->rank, address);
    bool is_root = address->peer == location->rank;

    instance->holders++;
    if (link->ends_early && !address->has_request)
        *UT_NEXT(&instance->blocked) = location->index;
    if (location->step.entered > instance->last.ns ||
        (location->step.entered == instance->last.ns && location->index >= instance->last.location))
        instance->last = ut_arrival_of(location);
    if (ut_collective_kind(instance->tag) != UT_TRACE_FROM_ROOT || is_root) {
        *UT_NEXT(&link->uses) = UT_SLOT_USE(instance->slot, instance->has_slot);
        instance->has_slot = true;
    }
    if (address->peer != UT_NONE)
        instance->root = address->peer;
    if (is_root) {
        instance->has_root = true;
        wake_waiters(link, instance);
    }
    if (++instance->arrived == series->members) {
        while (instance->is_open)
            close_oldest(link, series, true);
    }
    return instance;
}

void ut_collectives_take(struct ut_link *link, struct ut_link_location *location,
                         const struct ut_item *item)
{
    const struct ut_item_address *address = &item->address;
    struct instance *instance = NULL;

    if (address->comm == UT_NONE)
        return;
    if (address->has_request) {
        struct ut_map_slot *slot =
            ut_map_slot(&link->started, ut_key_of(address->request, location->owner));

        if (item->type == UT_ITEM_COLLECTIVE_START) {
            drop(link, slot->pointer);
            slot->pointer = arrive(link, location, address);
            return;
        }
        instance = slot->pointer;
        ut_map_remove(&link->started, slot);
    }
    if (!instance && !(instance = arrive(link, location, address)))
        return;
    if (address->has_request && location->step.entered > instance->last_back.ns)
        instance->last_back = ut_arrival_of(location);
    ut_link_hold(location, UT_HOLD_COLLECTIVE, item, instance);
}

static bool needs_others(const struct instance *instance, uint32_t rank)
{
    switch (ut_collective_kind(instance->tag)) {
    case UT_TRACE_FROM_ROOT:
        return instance->root != rank && instance->root != UT_NONE;
    case UT_TRACE_TO_ROOT:
        return instance->root == rank;
    case UT_TRACE_LOOSE:
        return !instance->is_open && !instance->has_lost_member;
    default:
        return true;
    }
}

static bool lacks_partner(const struct instance *instance, uint32_t rank)
{
    return instance->is_open && needs_others(instance, rank) &&
           (ut_collective_kind(instance->tag) != UT_TRACE_FROM_ROOT || !instance->has_root);
}

bool ut_collectives_are_settled(const struct ut_hold *hold)
{
    return !((const struct instance *)hold->object)->is_open && !hold->address.has_request;
}

/* A collective that moves nothing may end early on any clock. */
uint64_t ut_collectives_check(struct ut_link *link, const struct ut_link_location *location,
                              const struct ut_hold *hold)
{
    struct instance *instance = hold->object;

    if (!instance->is_open)
        return UT_NOT_AT_ALL;
    if (!lacks_partner(instance, location->rank))
        return UT_WITHIN_ITS_TIME;
    *UT_NEXT(&instance->waiters) = location->index;
    return ut_link_patience(link, instance->series->has_all &&
                                      ut_collective_holds_all(hold->address.tag));
}

static void measure_skew(struct ut_link *link, const struct ut_link_location *location,
                         struct instance *instance)
{
    uint64_t ns = instance->last.ns - location->step.left;

    link->clock_error_ns = UT_MAX(link->clock_error_ns, ns);
    if (ns <= 2 * link->index->trace.clock_error_ns)
        return;
    link->skew_ns += ns;
    link->facts.faults[UT_FAULT_SKEWED] += !instance->is_skewed;
    instance->is_skewed = true;
}

void ut_collectives_depart(struct ut_link *link, const struct ut_link_location *location,
                           const struct ut_hold *hold)
{
    struct instance *instance = hold->object;
    enum ut_trace_operation operation = ut_collective_kind(instance->tag);
    enum ut_wait_state kind =
        operation == UT_TRACE_BARRIER_OF_RANKS ? UT_AT_BARRIER : UT_AT_COLLECTIVE;
    bool is_needed = instance->has_slot && needs_others(instance, location->rank);
    bool is_whole = instance->arrived == instance->series->members;

    if (lacks_partner(instance, location->rank) && link->index->contents.facts.has_pauses) {
        start_afresh(link, instance->series);
        drop(link, instance);
        return;
    }
    instance->has_lost_member |= instance->is_open;
    if (is_needed)
        *UT_NEXT(&link->needs.slots) = instance->slot;
    is_needed &= operation != UT_TRACE_FROM_ROOT ||
                 link->locations[instance->last.location].rank == instance->root;
    ut_link_offer(link, location, kind, instance->last,
                  is_needed ? UT_NEEDED_FROM_SLOT : UT_MAY_HAVE_NEEDED);
    if (is_whole && ut_collective_holds_all(hold->address.tag) &&
        instance->last.ns > location->step.left)
        measure_skew(link, location, instance);
    if (hold->address.has_request) {
        ut_link_offer(link, location, kind, instance->last_back, UT_MAY_HAVE_NEEDED);
    } else if (is_whole && !instance->has_lost_member) {
        link->needs.group = hold->address.comm;
        link->needs.met_ns = instance->last.ns;
    }
    drop(link, instance);
}

void ut_collectives_end(struct ut_link *link)
{
    UT_EACH_SLOT(request, link->started)
        drop(link, request->pointer);
    UT_EACH_SLOT(slot, link->series) {
        start_afresh(link, slot->pointer);
        free(slot->pointer);
    }
    ut_map_free(&link->started);
    ut_map_free(&link->series);
    ut_map_free(&link->counts);
    ut_map_free(&link->instances);
    for (struct instance *instance; (instance = link->free_instances); free(instance)) {
        link->free_instances = instance->next_free;
        UT_VECTOR_FREE(&instance->waiters);
        UT_VECTOR_FREE(&instance->blocked);
    }
    if (link->skew_ns / ut_trace_rank_count(&link->index->trace) <=
        ut_index_length_ns(link->index) / NOTABLE_SKEW_PART)
        link->facts.faults[UT_FAULT_SKEWED] = 0;
    if (link->facts.faults[UT_FAULT_SKEWED] > 0)
        ut_link_note_unpaired(link, 0, UINT64_MAX);
}
