#include "timeseries.h"

#include "base/amounts.h"
#include "base/descriptors.h"
#include "base/memory.h"
#include "core/definitions.h"
#include "core/locations.h"
#include "loops.h"
#include "sampling/off_core.h"
#include "sampling/recent.h"
#include "spool/writer.h"

/* The time between two readings grows with the age of the process. */
enum { SHORTEST_PERIOD_NS = 20000000, LONGEST_PERIOD_NS = 200000000, PERIODS_OF_AGE = 400 };

/* Reading costs about this much, and may take one part in WORK_SHARE of a core. */
enum { NODE_COST_NS = 10, GROWN_NODE_COST_NS = 40, THREAD_COST_NS = 3000, WORK_SHARE = 200 };

/* A time series' blocks grow in these steps, since most threads and processes are short. */
enum { FIRST_ROOM = 2304, ROOM_FACTOR = 8 };

enum { BINS_BETWEEN_JOINS = 48, MOST_GATHERED = 512 };

static const struct shape {
    uint32_t parts, most_entries;
    size_t room;
} main_shape = { 64, UT_MOST_BIN_ENTRIES, (size_t)FIRST_ROOM *ROOM_FACTOR *ROOM_FACTOR },
  other_shape = { 24, 12, (size_t)FIRST_ROOM *ROOM_FACTOR };

static struct {
    struct ut_lock lock; /* the spool's lock is taken under it */
    bool is_stopped;
    uint64_t start_ns, due_ns, period_ns;
    uint64_t cost_ns;          /* of the reading that is under way */
    uint64_t cpu_ns, ready_ns; /* the main thread's, at the last reading */
    struct ut_bin_entry of_nodes[MOST_GATHERED], recent[UT_MOST_RECENT];
    struct ut_bin_entry entries[MOST_GATHERED + UT_MOST_RECENT];
} timeseries;

static struct ut_thread_timeseries *timeseries_of(const struct ut_thread *thread)
{
    return ut_source_state(&ut_monitor_source, thread);
}

static bool is_main(const struct ut_thread *thread)
{
    return thread->tree.location->kind == UT_LOCATION_MAIN;
}

static void list_new_nodes(const struct ut_thread *thread, struct ut_thread_timeseries *own)
{
    uint32_t count = atomic_load_explicit(&thread->tree.location->nodes, memory_order_acquire);

    while (own->count < count) {
        struct ut_read_node *nodes =
            ut_pages_make_room(own->nodes, &own->capacity, own->count, sizeof *nodes);

        if (!nodes)
            return;

        const struct ut_spool_node *node = ut_calltree_next(
            &thread->tree, &own->node_block, own->count > 0 ? nodes[own->count - 1].node : NULL);

        own->nodes = nodes;
        nodes[own->count++] = (struct ut_read_node){ node, .kind = ut_entry_kind_of(node) };
    }
}

/* An OpenMP worker leaves its last team only when it gets the next one. */
static uint64_t inclusive_ticks(const struct ut_spool_node *node, uint64_t dismissed, uint64_t now)
{
    int64_t ticks = atomic_load_explicit(&node->ticks, memory_order_acquire);
    uint64_t entered = node->entered;

    if (ticks >= 0)
        return (uint64_t)ticks + ut_node_counted_for(node, now);
    if (node->index > 0 && dismissed != 0 && entered <= dismissed)
        now = dismissed;
    return ut_positive(ticks + (int64_t)now);
}

/* The thread goes on meanwhile. A total that comes out too high is made up for by later ones. */
static struct ut_bin_entry read_node(struct ut_thread_timeseries *own, struct ut_read_node *read,
                                     uint64_t dismissed, uint64_t now)
{
    const struct ut_spool_node *node = read->node;
    uint64_t own_ticks = ut_minus(inclusive_ticks(node, dismissed, now), read->children_ticks);
    uint64_t ticks = ut_minus(own_ticks, read->own_ticks);
    uint64_t visits = ut_minus(node->visits, read->visits);

    if (node->index > 0)
        own->nodes[node->parent].children_ticks += own_ticks + read->children_ticks;
    read->children_ticks = 0;
    read->own_ticks += ticks;
    read->visits += visits;
    return (struct ut_bin_entry){ node->index, read->kind, .visits = ut_pack(visits),
                                  .time = ut_pack(ticks) };
}

/* Leaves their entries in `of_nodes`, and gives the number. */
static size_t read_nodes(const struct ut_thread *thread, struct ut_thread_timeseries *own,
                         uint64_t now)
{
    uint64_t dismissed = thread->tree.location->dismissed;
    struct ut_bin_entry *entries = timeseries.of_nodes;
    size_t count = 0;

    own->is_in_call = false;
    for (size_t i = own->count; i-- > 0;) {
        struct ut_bin_entry entry = read_node(own, &own->nodes[i], dismissed, now);

        own->is_in_call |= entry.kind > UT_ENTRY_OF_PROGRAM && ut_node_is_open(own->nodes[i].node);
        if (entry.visits > 0 && i > 0 && !own->nodes[i].has_loop && is_main(thread))
            ut_loops_offer(own, &own->nodes[i], now);
        if (entry.visits == 0 && entry.time == 0)
            continue;
        entries[count++] = entry;
        timeseries.cost_ns += GROWN_NODE_COST_NS;
        if (count == MOST_GATHERED)
            count = ut_entries_pool(entries, count, MOST_GATHERED / 4, now + i);
    }
    for (size_t i = 0; i < count / 2; i++) {
        struct ut_bin_entry entry = entries[i];

        entries[i] = entries[count - 1 - i];
        entries[count - 1 - i] = entry;
    }
    return count;
}

static uint64_t growth_of(uint64_t *last, uint64_t now)
{
    uint64_t grown = ut_minus(now, *last);

    *last += grown;
    return grown;
}

/* The kernel's number for the clock of a thread, as pthread_getcpuclockid gives it. */
static uint64_t read_cpu_ns(void)
{
    enum { OF_THREAD_BY_SCHEDULER = 6 };
    clockid_t clock = (clockid_t)(~(unsigned)ut_process_id << 3 | OF_THREAD_BY_SCHEDULER);
    struct timespec time = { 0 };

    UT_SYSCALL(SYS_clock_gettime, clock, &time);
    return growth_of(&timeseries.cpu_ns, (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec));
}

/* Without sampling, nothing else tells a slow iteration from one that had no core. */
static void add_time_without_core(struct ut_bin_entry *entries, size_t count)
{
    struct ut_scheduler_reading reading;
    uint64_t ticks = 0;

    if (ut_sampling_is_on || !ut_descriptors_are_private ||
        !ut_scheduler_read(ut_process_id, &reading, NULL))
        return;

    uint64_t ns = growth_of(&timeseries.ready_ns, reading.ready_ns);

    for (size_t i = 0; i < count; i++)
        ticks += ut_unpack(entries[i].time);
    for (size_t i = 0; i < count; i++)
        entries[i].no_core_ns = ut_pack(ut_scaled(ns, ut_unpack(entries[i].time), ticks));
}

static bool add_room(const struct ut_thread *thread, struct ut_timeseries_room *room, size_t size)
{
    struct ut_spool_timeseries *block = ut_spool_reserve(UT_BLOCK_TIMESERIES, sizeof *block + size);

    if (!block)
        return false;
    block->location = thread->tree.location->index;
    ut_spool_commit();
    *room = (struct ut_timeseries_room){ block, size };
    return true;
}

/* Joins the bins into the spare block, which must have room for `size` bytes. */
static bool join_into(const struct ut_thread *thread, struct ut_thread_timeseries *own,
                      const struct shape *shape, size_t size)
{
    struct ut_timeseries_room old = own->current;
    struct ut_bins bins = { old.block ? (const char *)old.block->bins : NULL,
                            old.block ? old.block->used : 0 };
    struct ut_kept_stretches kept = { 0 };
    struct ut_bin_limits limits = { shape->parts, shape->most_entries,
                                    shape->room - shape->room / 4, &kept };

    if (own->spare.size < size && !add_room(thread, &own->spare, size))
        return false;
    ut_loops_keep_stretches(&kept);
    own->current = own->spare;
    own->spare = old;
    own->current.block->used = ut_bins_join(own->current.block->bins, bins, limits);
    own->current.block->generation = old.block ? old.block->generation + 1 : 1;
    own->new_bins = 0;
    return true;
}

static bool has_room(const struct ut_thread_timeseries *own, size_t needed)
{
    return own->current.block && own->current.block->used + needed <= own->current.size;
}

/* Joining leaves a quarter of the largest block free. A smaller one grows if it does not. */
static bool make_room(const struct ut_thread *thread, struct ut_thread_timeseries *own,
                      const struct shape *shape, size_t needed)
{
    size_t size = UT_MAX(own->current.size, FIRST_ROOM);

    if (has_room(own, needed) && ++own->new_bins < BINS_BETWEEN_JOINS)
        return true;
    if (join_into(thread, own, shape, size) && size < shape->room &&
        !has_room(own, UT_MAX(needed, size / 4)))
        join_into(thread, own, shape, size * ROOM_FACTOR);
    return has_room(own, needed);
}

static void append(const struct ut_thread *thread, struct ut_thread_timeseries *own,
                   struct ut_bin *head)
{
    const struct shape *shape = is_main(thread) ? &main_shape : &other_shape;

    head->count =
        (uint32_t)ut_entries_pool(timeseries.entries, head->count, shape->most_entries, head->to);

    size_t size = ut_bin_size(head->count);

    if (!make_room(thread, own, shape, size))
        return;

    struct ut_spool_timeseries *block = own->current.block;
    struct ut_bin *bin = (void *)((char *)block->bins + block->used);

    *bin = *head;
    memcpy(bin->entries, timeseries.entries, head->count * sizeof *bin->entries);
    block->used += size;
}

/* The profile lacks all that came before, and so does the time series. */
static void start_anew(const struct ut_thread *thread, struct ut_thread_timeseries *own)
{
    if (is_main(thread))
        ut_loops_drop_all();
    if (own->current.block)
        own->current.block->used = 0;
    own->count = 0;
    own->read_ticks = 0;
}

static void read_thread(struct ut_thread *thread, uint64_t now)
{
    struct ut_thread_timeseries *own = timeseries_of(thread);

    if (atomic_exchange(&own->was_reset, false))
        start_anew(thread, own);
    list_new_nodes(thread, own);

    size_t of_nodes = read_nodes(thread, own, now);
    size_t recent = ut_recent_take(ut_sampler_of(thread), timeseries.recent);
    uint64_t start = UT_MAX(thread->tree.root->entered, ut_spool_header->start_ticks);
    const struct ut_spool_location *location = thread->tree.location;
    uint64_t recording_ticks =
        growth_of(&own->recording_ticks, location->writing_ticks + location->unwinding_ticks);
    struct ut_bin head = { UT_MIN(own->read_ticks ? own->read_ticks : start, now), now,
                           .recording_ticks = ut_pack(recording_ticks) };

    if (is_main(thread)) {
        ut_loops_follow(own, now);
        add_time_without_core(timeseries.of_nodes, of_nodes);
        head.cpu_ns = ut_pack(read_cpu_ns());
    }
    head.count = (uint32_t)ut_entries_merge(timeseries.entries, timeseries.of_nodes, of_nodes,
                                            timeseries.recent, recent);
    if (head.count > 0)
        append(thread, own, &head);
    if (head.count > 0 || own->read_ticks)
        own->read_ticks = now;
}

/* Gives what that has cost, by estimate. A measured cost would include the time without a core. */
static uint64_t read_threads(void)
{
    timeseries.cost_ns = 0;
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next) {
        if (!ut_location_kind(thread->tree.location->kind)->has_call_tree)
            continue;

        uint64_t now = ut_clock_now();

        read_thread(thread, UT_MAX(now, timeseries_of(thread)->read_ticks));
        timeseries.cost_ns += THREAD_COST_NS + NODE_COST_NS * timeseries_of(thread)->count;
    }
    return timeseries.cost_ns;
}

/* A reading may come a little early, so that it shares a wake-up with another source. */
uint64_t ut_timeseries_tick(void)
{
    static UT_THREAD_LOCAL bool is_prepared;
    uint64_t now = ut_sampler_clock();

    if (timeseries.start_ns == 0) {
        timeseries.start_ns = now;
        timeseries.due_ns = now + (timeseries.period_ns = SHORTEST_PERIOD_NS);
    }
    if (now + timeseries.period_ns / 2 < timeseries.due_ns)
        return timeseries.due_ns - now;
    if (!is_prepared && !ut_descriptors_are_private)
        ut_descriptors_go_private();
    is_prepared = true;
    ut_lock_take(&timeseries.lock);

    bool is_on = !timeseries.is_stopped && !(ut_process_gate() & ~UT_GATE_PAUSED);
    uint64_t cost_ns = is_on ? read_threads() : 0;

    ut_lock_drop(&timeseries.lock);
    if (ut_descriptors_are_private)
        ut_spool_close_private_descriptors();
    timeseries.period_ns = UT_MIN((now - timeseries.start_ns) / PERIODS_OF_AGE, LONGEST_PERIOD_NS);
    timeseries.period_ns =
        UT_MAX(UT_MAX(timeseries.period_ns, SHORTEST_PERIOD_NS), cost_ns * WORK_SHARE);
    timeseries.due_ns = now + timeseries.period_ns;
    return timeseries.period_ns;
}

void ut_timeseries_stop(bool keeps_results)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_lock_take(&timeseries.lock);
    if (keeps_results && !timeseries.is_stopped && ut_spool_header &&
        ut_spool_header->mode != UT_MODE_OFF)
        read_threads();
    timeseries.is_stopped = true;
    ut_lock_drop(&timeseries.lock);
    ut_guest_end(&guest);
}

/* No bin has the time in which the results were written, and no loop goes on across it. */
void ut_timeseries_resume(void)
{
    uint64_t now = ut_clock_now();

    ut_lock_take(&timeseries.lock);
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        timeseries_of(thread)->read_ticks = timeseries_of(thread)->read_ticks ? now : 0;
    ut_loops_end_all();
    read_cpu_ns();
    timeseries.is_stopped = false;
    ut_lock_drop(&timeseries.lock);
}

void ut_timeseries_reset(struct ut_thread *thread)
{
    timeseries_of(thread)->was_reset = true;
}

void ut_timeseries_fork_child(void)
{
    timeseries.is_stopped = false;
    timeseries.start_ns = timeseries.cpu_ns = timeseries.ready_ns = 0;
    ut_loops_fork_child();
    ut_lock_drop(&timeseries.lock);
}
