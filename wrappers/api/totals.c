/* What the calling thread has recorded so far: reading and changing it. */
#include "core/counters.h"
#include "core/definitions.h"
#include "core/polls.h"
#include "core/source.h"
#include "papi/shared_meter.h"
#include "papi/thread_meter.h"
#include "paths.h"

_Static_assert(UNITRACE_MAX_EVENTS == UT_MAX_EVENTS, "the API has room for all events");

struct question {
    const struct ut_spool_node *node;
    uint32_t region;
    uint64_t now;
    uint64_t inclusive, own, of_children; /* ticks */
};

static bool is_asked(const struct question *question, const struct ut_spool_node *node)
{
    return node && (question->node ? node == question->node : node->region == question->region);
}

static bool lies_in_asked(const struct question *question, const struct ut_spool_node *node)
{
    while (node && !is_asked(question, node))
        node = node->parent_address;
    return node != NULL;
}

/* A program that times itself expects its output to be part of its own time, unless the user has
 * asked for file I/O by name. */
static bool is_part_of_caller(const struct ut_spool_node *node)
{
    return !ut_settings.wrap_was_given && ut_paradigm_of(node->region) == UT_PARADIGM_IO;
}

static void add_node(struct question *question, const struct ut_thread *thread,
                     const struct ut_spool_node *node, unitrace_totals *totals)
{
    uint64_t ticks = (uint64_t)node->ticks + (ut_node_is_open(node) ? question->now : 0);
    const struct ut_spool_cell *cells = ut_thread_meter_cells(thread, node);
    bool is_child = is_asked(question, node->parent_address);
    bool is_own = is_asked(question, node) || (is_child && is_part_of_caller(node));

    if (is_asked(question, node)) {
        totals->visits += node->visits;
        question->own += ticks;
        question->inclusive += lies_in_asked(question, node->parent_address) ? 0 : ticks;
    }
    if (is_child && !is_part_of_caller(node)) {
        totals->child_visits += node->visits;
        question->of_children += ticks;
    }
    if (totals->event_count == 0 || !lies_in_asked(question, node))
        return;

    struct ut_shared_count shared[UT_MAX_EVENTS] = { 0 };
    size_t own = ut_thread_meter_event_count();

    if (totals->event_count > own)
        ut_shared_meter_counts(node, shared);
    for (size_t i = 0; i < totals->event_count; i++) {
        uint64_t count = i >= own ? shared[i - own].count : cells ? cells[i].count : 0;

        totals->events[i].inclusive += count;
        totals->events[i].exclusive += is_own ? count : 0;
    }
}

static void name_events(const struct ut_thread *thread, unitrace_totals *totals)
{
    struct ut_shared_count shared[UT_MAX_EVENTS];
    bool is_main = thread->tree.location->kind == UT_LOCATION_MAIN;
    size_t shared_count = is_main ? ut_shared_meter_counts(thread->tree.root, shared) : 0;

    totals->event_count = 0;
    if (!(thread->slow_path_flags & UT_THREAD_METERED))
        return;
    for (size_t i = 0; i < ut_thread_meter_event_count(); i++)
        totals->events[totals->event_count++].name = ut_thread_meter_event_name(i);
    for (size_t i = 0; i < shared_count; i++)
        totals->events[totals->event_count++].name = shared[i].name;
}

static void sum_up(struct ut_thread *thread, struct question question, unitrace_totals *totals)
{
    ut_meter_charge(thread, NULL);
    name_events(thread, totals);
    question.now = UT_MAX(ut_clock_now(), thread->last);
    for (size_t i = 0; i <= thread->tree.slot_mask; i++) {
        if (thread->tree.slots[i])
            add_node(&question, thread, thread->tree.slots[i], totals);
    }

    uint64_t per_second = ut_clock_ticks_in(1000000000);
    uint64_t exclusive = question.own - UT_MIN(question.own, question.of_children);

    totals->inclusive_ns = ut_clock_scale(question.inclusive, 1000000000, per_second);
    totals->exclusive_ns = ut_clock_scale(exclusive, 1000000000, per_second);
}

/* Of one of the thread's paths or, if that has no node, of all its paths that end in the region. */
static bool read_totals(unitrace_path handle, uint32_t region, unitrace_totals *totals)
{
    if (!totals)
        return false;
    memset(totals, 0, sizeof *totals);

    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);
    struct ut_live_path path =
        thread ? ut_path_in_event(thread, handle) : (struct ut_live_path){ 0 };
    bool is_own = thread && (path.node ? path.thread == thread : region != 0);

    if (is_own)
        sum_up(thread, (struct question){ .node = path.node, .region = region }, totals);
    if (thread)
        ut_event_end(thread);
    return is_own;
}

int unitrace_region_totals(unitrace_region region, unitrace_totals *totals)
{
    return read_totals(0, region, totals);
}

int unitrace_path_totals(unitrace_path path, unitrace_totals *totals)
{
    return read_totals(path, 0, totals);
}

static uint64_t changed(uint64_t value, int64_t change)
{
    return change < 0 ? value - UT_MIN(value, -(uint64_t)change) : value + (uint64_t)change;
}

/* The sign of a node's ticks says whether it is open, and must stay. */
static void add_time(struct ut_spool_node *node, int64_t nanoseconds)
{
    uint64_t size =
        ut_clock_ticks_in(nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds);
    int64_t start = ut_node_is_open(node) ? (int64_t)node->entered : 0;
    int64_t most = start ? start - 1 : INT64_MAX / 4;
    int64_t change = (int64_t)UT_MIN(size, (uint64_t)most);
    uint64_t finished =
        changed((uint64_t)(node->ticks + start), nanoseconds < 0 ? -change : change);

    node->ticks = (int64_t)UT_MIN(finished, (uint64_t)most) - start;
}

void unitrace_path_add(unitrace_path handle, int64_t visits, int64_t nanoseconds)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (!thread)
        return;

    struct ut_live_path path = ut_path_in_event(thread, handle);

    if (path.thread == thread && path.node) {
        path.node->visits = changed(path.node->visits, visits);
        if (nanoseconds != 0)
            add_time(path.node, nanoseconds);
    }
    ut_event_end(thread);
}

static void reset_nodes(struct ut_thread *thread)
{
    uint64_t now = ut_thread_stamp(thread, ut_clock_now());

    for (size_t i = 0; i <= thread->tree.slot_mask; i++) {
        struct ut_spool_node *node = thread->tree.slots[i];
        struct ut_spool_cell *cells = node ? ut_thread_meter_cells(thread, node) : NULL;

        for (size_t event = 0; cells && event < ut_thread_meter_event_count(); event++)
            cells[event].count = 0;
        if (node && thread->tree.location->kind == UT_LOCATION_MAIN)
            ut_shared_meter_reset(node);
        if (node) {
            node->ticks = ut_node_is_open(node) ? -(int64_t)now : 0;
            node->entered = now | (node->entered & UT_BEING_COUNTED);
            node->visits = node->max = 0;
            node->min = UINT64_MAX;
            node->statistics = (struct ut_statistics){ 0 };
        }
    }
    for (struct ut_spool_node *node = thread->tree.current; node; node = node->parent_address)
        node->visits = 1;
}

static void reset_files(struct ut_thread *thread)
{
    UT_EACH_SLOT(slot, thread->transfers) {
        struct ut_spool_transfers *block = slot->pointer;

        if (block) {
            block->ticks = 0;
            block->counts = (struct ut_file_counts){ 0 };
        }
    }
}

void unitrace_reset(void)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (!thread)
        return;
    ut_meter_charge(thread, NULL);
    ut_polls_reset(thread);
    reset_nodes(thread);
    reset_files(thread);
    ut_counters_reset(thread);
    ut_metrics_reset(thread);
    UT_EACH_SOURCE(source, reset)
        source->reset(thread);
    ut_note("the program has reset the profile of some threads, which therefore lacks the start of "
            "their trace");
    ut_event_end(thread);
}
