#include "paths.h"

#include "base/floats.h"
#include "base/trie.h"
#include "core/activations.h"
#include "core/blocks.h"
#include "core/inheritance.h"
#include "core/nesting.h"
#include "core/source.h"
#include "papi/thread_meter.h"

#include <stdio.h>
#include <string.h>

enum { MOST_METRICS = 64 };

_Static_assert(MOST_METRICS < sizeof(struct ut_spool_node),
               "a node's address plus a metric's number is a key");

struct by_node {
    struct ut_trie_entry entry;
    _Atomic uint32_t handle;
};

struct by_handle {
    struct ut_trie_entry entry;
    struct ut_live_path path;
};

/* Its state maps a node's address plus a metric's number to struct ut_spool_cells. */
struct ut_source ut_api_source = { .state_size = sizeof(struct ut_map),
                                   .fork_child = ut_intervals_fork_child };

static struct ut_trie nodes, handles;
static _Atomic uint32_t handle_count, metric_count;

static uint32_t handle_of(struct ut_live_path path)
{
    struct by_node *known =
        path.node ? ut_trie_obtain(&nodes, (uintptr_t)path.node, sizeof *known) : NULL;

    if (known && known->handle == 0) {
        uint32_t handle = ++handle_count;
        struct by_handle *fresh = ut_trie_obtain(&handles, handle, sizeof *fresh);

        if (fresh) {
            fresh->path = path;
            atomic_compare_exchange_strong(&known->handle, &(uint32_t){ 0 }, handle);
        }
    }
    return known ? known->handle : 0;
}

struct ut_live_path ut_path_of(uint32_t handle)
{
    const struct by_handle *known = ut_trie_find(&handles, handle);

    return known ? known->path : (struct ut_live_path){ 0 };
}

struct ut_live_path ut_path_in_event(struct ut_thread *thread, uint32_t handle)
{
    struct ut_live_path path = ut_path_of(handle);

    if (UT_LIKELY(!path.thread || path.thread->process_id == ut_process_id))
        return path;
    return (struct ut_live_path){ thread, ut_thread_same_path(thread, path.node) };
}

unitrace_path unitrace_path_current(void)
{
    struct ut_thread *thread = ut_may_define() ? ut_event_begin(UT_TRIGGER_PROGRAM) : NULL;

    if (!thread)
        return 0;
    ut_activations_catch_up(thread, __builtin_frame_address(0));
    if (!ut_trie_find(&nodes, (uintptr_t)thread->tree.current))
        ut_meter_stop(thread);

    uint32_t handle = handle_of((struct ut_live_path){ thread, thread->tree.current });

    ut_event_end(thread);
    return handle;
}

unitrace_path unitrace_path_parent(unitrace_path path)
{
    struct ut_live_path found = ut_path_of(path);

    return found.node ? handle_of((struct ut_live_path){ found.thread, found.node->parent_address })
                      : 0;
}

const char *unitrace_path_name(unitrace_path path)
{
    const struct ut_spool_node *node = ut_path_of(path).node;

    return node ? ut_definition_of(node->region, UT_KIND_REGION)->stored->bytes : NULL;
}

unitrace_region unitrace_path_region(unitrace_path path)
{
    const struct ut_spool_node *node = ut_path_of(path).node;

    return node ? node->region : 0;
}

unitrace_path unitrace_path_child(unitrace_path path, unitrace_region region)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);
    struct ut_live_path child = { thread, NULL };

    if (!thread)
        return 0;

    struct ut_live_path parent = ut_path_in_event(thread, path);

    if (parent.thread == thread && parent.node && ut_nesting_accepts(region, "unitrace_path_child"))
        child.node = ut_thread_child_of(thread, parent.node, region);

    uint32_t handle = handle_of(child);

    ut_event_end(thread);
    return handle;
}

/* A metric's `uses` is its number, from 1. */
unitrace_metric unitrace_metric_define(const char *name, const char *unit)
{
    struct ut_definition_key key = { .kind = UT_KIND_METRIC, .metric.type = UT_METRIC_USER };
    char apart[UT_MESSAGE_SIZE];

    if (!ut_may_define())
        return 0;
    name = ut_checked_name(name);
    /* One name must not stand for two columns. */
    for (size_t i = 0; i < ut_thread_meter_event_count(); i++) {
        if (strcmp(name, ut_thread_meter_event_name(i)) == 0) {
            snprintf(apart, sizeof apart, "%s (the program's)", ut_thread_meter_event_name(i));
            name = apart;
        }
    }

    struct ut_definition *metric = ut_define_text(key, name, NULL);

    if (metric && metric->uses == 0) {
        uint32_t number = ++metric_count;

        atomic_compare_exchange_strong(&metric->uses, &(unsigned){ 0 }, number);
        ut_definition_set_value(metric, unit ? unit : "");
    }
    if (metric && metric->uses > MOST_METRICS)
        ut_warn("the program defines more than %d metrics; the others are dropped", MOST_METRICS);
    return ut_id_of(metric);
}

static void add(struct ut_thread *thread, struct ut_live_path path, uint32_t id, double value)
{
    struct ut_definition *metric = ut_definition_of(id, UT_KIND_METRIC);

    if (!metric || metric->uses == 0 || !path.node) {
        ut_warn("a metric was added with a handle that did not come from unitrace_metric_define or "
                "unitrace_path_current; it was ignored");
        return;
    }
    if (metric->uses > MOST_METRICS)
        return;
    if (!ut_is_finite(value)) {
        if (!atomic_exchange(&metric->warned, true))
            ut_warn("metric '%.100s' got a value that is not finite; it was ignored",
                    metric->stored->bytes);
        return;
    }

    volatile struct ut_spool_cells *block = ut_cells_obtain(
        ut_source_state(&ut_api_source, thread), (uintptr_t)path.node + metric->uses,
        path.thread->tree.location->index, path.node->index, &id, 1);
    unsigned control = ut_floats_begin();

    if (block)
        block->cells[0].sum += value;
    ut_floats_end(control);
}

/* To the calling thread's current path if `path` is NULL. */
static void add_to(const uint32_t *path, uint32_t metric, double value)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (!thread)
        return;
    ut_activations_catch_up(thread, __builtin_frame_address(0));
    if (!ut_thread_is_paused(thread))
        add(thread,
            path ? ut_path_in_event(thread, *path)
                 : (struct ut_live_path){ thread, thread->tree.current },
            metric, value);
    ut_event_end(thread);
}

void unitrace_metric_add(unitrace_metric metric, double value)
{
    add_to(NULL, metric, value);
}

void unitrace_metric_add_to(unitrace_path path, unitrace_metric metric, double value)
{
    add_to(&path, metric, value);
}

void ut_metrics_reset(struct ut_thread *thread)
{
    const struct ut_map *blocks = ut_source_state(&ut_api_source, thread);

    UT_EACH_SLOT(slot, *blocks)
        ((struct ut_spool_cells *)slot->pointer)->cells[0].count = 0;
}
