/* The functions of unitrace.h. */
#include "unitrace.h"

#include "base/say.h"
#include "core/activations.h"
#include "core/counters.h"
#include "core/event.h"
#include "core/nesting.h"
#include "core/pause.h"
#include "core/texts.h"
#include "core/throttle.h"
#include "core/warn.h"
#include "handles.h"
#include "intervals.h"
#include "spool/writer.h"
#include "totals.h"

#include <string.h>

static const char null_name[] = "(null)";

static const char *checked(const char *name)
{
    if (UT_LIKELY(name))
        return name;
    ut_warn("a null pointer was given as a name; it is shown as '%s'", null_name);
    return null_name;
}

/* Every use of the API passes through a definition first. */
static bool may_define(void)
{
    if (UT_UNLIKELY(!ut_process_records(UT_TRIGGER_PROGRAM)))
        return false;
    if (UT_UNLIKELY(!atomic_load_explicit(&ut_api_was_used, memory_order_relaxed)))
        ut_api_was_used = true;
    return true;
}

static uint32_t define_region(const char *name, const char *file, int line)
{
    if (UT_LIKELY(may_define()))
        return ut_define_region(checked(name), file, (uint32_t)UT_MAX(line, 0), UT_USER_REGION);
    return 0;
}

UT_INLINE struct ut_known_name *slot_for(struct ut_thread *thread, const char *name)
{
    return &thread->known_names[(uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >>
                                (64 - UT_KNOWN_NAME_BITS)];
}

/* 0 unless the thread has met this name at this address. */
UT_INLINE uint32_t recall(struct ut_thread *thread, const char *name)
{
    const struct ut_known_name *known = slot_for(thread, name);

    return name && known->stored && strcmp(known->stored, name) == 0 ? known->region : 0;
}

static void remember(const char *name, uint32_t region)
{
    struct ut_thread *thread = ut_event_begin_quickly();

    if (thread) {
        *slot_for(thread, name) =
            (struct ut_known_name){ ut_definition_of(region, UT_KIND_REGION)->stored->bytes,
                                    region };
        ut_event_end_quickly(thread);
    }
}

/* These two end the event, and return false if it needs the slow path. */
UT_INLINE bool enter_quickly(struct ut_thread *thread, uint32_t region)
{
    struct ut_spool_node *child = ut_calltree_find(&thread->tree, region);

    if (UT_LIKELY(child))
        ut_thread_step_in(thread, child, ut_clock_now());
    ut_event_end_quickly(thread);
    return child != NULL;
}

UT_INLINE bool leave_quickly(struct ut_thread *thread, uint32_t region)
{
    struct ut_spool_node *node = thread->tree.current;
    bool nests = node->parent_address && node->region == region;

    if (UT_LIKELY(nests && ut_node_is_open(node)))
        ut_thread_step_out(thread, ut_clock_now());
    else if ((nests = nests && ut_throttle_was_brief(thread, node)))
        ut_throttle_step_out(thread, node);
    ut_event_end_quickly(thread);
    return nests;
}

static void warn_of_late_region(const char *name)
{
    static atomic_bool warned;

    if (ut_process_gate() & UT_GATE_FINISHED && ut_speaks_for_job && !warned &&
        !atomic_exchange(&warned, true))
        ut_say("warning: regions begun after %s are not recorded%s%.100s%s",
               ut_spool_header->uses_mpi ? "MPI_Finalize" : "the results were written",
               name ? ", such as '" : "", name ? name : "", name ? "'" : "");
}

static UT_NOINLINE void enter_slowly(uint32_t region)
{
    struct ut_thread *thread = ut_event_begin_slowly(UT_TRIGGER_PROGRAM);

    if (!thread) {
        const struct ut_definition *definition = ut_definition_of(region, UT_KIND_REGION);

        warn_of_late_region(definition ? definition->stored->bytes : NULL);
        return;
    }
    if (ut_nesting_accepts(region, "unitrace_enter")) {
        ut_activations_catch_up(thread, __builtin_frame_address(0));
        ut_nesting_enter(thread, region);
    }
    ut_event_end(thread);
}

static UT_NOINLINE void leave_slowly(uint32_t region, const char *name)
{
    struct ut_thread *thread = ut_event_begin_slowly(UT_TRIGGER_PROGRAM);

    if (!thread)
        return;
    if (name || ut_nesting_accepts(region, "unitrace_leave"))
        ut_nesting_leave(thread, region, name);
    ut_event_end(thread);
}

/* A first visit, and one during a pause, is like that of any region. */
static UT_NOINLINE void enter_throttled(uint32_t handle)
{
    struct ut_thread *thread = ut_event_begin_despite(UT_THREAD_METERED | UT_THREAD_POLLING);
    struct ut_spool_node *child =
        thread ? ut_calltree_find(&thread->tree, ut_handle_region(handle)) : NULL;

    if (UT_LIKELY(child && ut_throttle_only_counts(thread, child)))
        ut_throttle_count(thread, child);
    else if (child)
        ut_throttle_enter(thread, child, ut_handle_tiny_ns(handle));
    if (thread)
        ut_event_end(thread);
    if (!child)
        enter_slowly(ut_handle_region(handle));
}

unitrace_region unitrace_region_define(const char *name, const char *file, int line)
{
    return define_region(name, file, line);
}

void unitrace_enter(unitrace_region region)
{
    if (ut_process_is_off())
        return;
    if (UT_UNLIKELY(ut_handle_is_throttled(region))) {
        enter_throttled(region);
        return;
    }

    struct ut_thread *thread = ut_event_begin_quickly();

    if (UT_UNLIKELY(!thread || !enter_quickly(thread, region)))
        enter_slowly(region);
}

void unitrace_leave(unitrace_region region)
{
    if (ut_process_is_off())
        return;

    struct ut_thread *thread = ut_event_begin_quickly();

    region = ut_handle_region(region);
    if (UT_UNLIKELY(!thread || !leave_quickly(thread, region)))
        leave_slowly(region, NULL);
}

void unitrace_begin(const char *name)
{
    if (ut_process_is_off())
        return;

    struct ut_thread *thread = ut_event_begin_quickly();

    if (UT_LIKELY(thread && enter_quickly(thread, recall(thread, name))))
        return;

    uint32_t region = define_region(name, NULL, 0);

    if (UT_LIKELY(region)) {
        remember(name, region);
        enter_slowly(region);
    } else {
        warn_of_late_region(name);
    }
}

void unitrace_end(const char *name)
{
    if (ut_process_is_off())
        return;

    struct ut_thread *thread = ut_event_begin_quickly();

    if (UT_UNLIKELY(!thread || !leave_quickly(thread, recall(thread, name))) && may_define())
        leave_slowly(0, checked(name));
}

unitrace_counter unitrace_counter_define(const char *name, const char *unit)
{
    struct ut_definition_key key = { .kind = UT_KIND_COUNTER };

    return may_define() ? ut_id_of(ut_define_text(key, checked(name), unit)) : 0;
}

void unitrace_counter_record(unitrace_counter counter, double value)
{
    ut_counter_record(NULL, counter, value);
}

/* The calling thread follows at once. */
static void switch_pause(bool paused)
{
    struct ut_thread *thread = ut_pause_switch(paused) ? ut_event_begin(UT_TRIGGER_PROGRAM) : NULL;

    if (thread)
        ut_event_end(thread);
}

void unitrace_pause(void)
{
    switch_pause(true);
}

void unitrace_resume(void)
{
    switch_pause(false);
}

void unitrace_metadata(const char *key, const char *value)
{
    struct ut_definition_key kind = { .kind = UT_KIND_METADATA };

    if (may_define())
        ut_definition_set_value(ut_define_text(kind, checked(key), NULL), value ? value : "");
}

unitrace_interval unitrace_interval_begin(unitrace_region region)
{
    return ut_interval_begin(region);
}

void unitrace_interval_end(unitrace_interval interval)
{
    ut_interval_end(interval);
}

void unitrace_phase_switch(unitrace_region region)
{
    ut_phase_switch(region);
}

unitrace_path unitrace_path_current(void)
{
    return may_define() ? ut_path_current() : 0;
}

unitrace_path unitrace_path_parent(unitrace_path path)
{
    struct ut_live_path found = ut_path_of(path);

    return found.node
               ? ut_path_handle((struct ut_live_path){ found.thread, found.node->parent_address })
               : 0;
}

const char *unitrace_path_name(unitrace_path path)
{
    const struct ut_spool_node *node = ut_path_of(path).node;

    return node ? ut_definition_of(node->region, UT_KIND_REGION)->stored->bytes : NULL;
}

unitrace_metric unitrace_metric_define(const char *name, const char *unit)
{
    return may_define() ? ut_metric_define(checked(name), unit) : 0;
}

void unitrace_metric_add(unitrace_metric metric, double value)
{
    ut_metric_add(NULL, metric, value);
}

void unitrace_metric_add_to(unitrace_path path, unitrace_metric metric, double value)
{
    ut_metric_add(&path, metric, value);
}

static int read_totals(struct ut_live_path path, uint32_t region, unitrace_totals *totals)
{
    if (!totals)
        return 0;
    memset(totals, 0, sizeof *totals);
    return ut_totals_read(path, region, totals);
}

int unitrace_region_totals(unitrace_region region, unitrace_totals *totals)
{
    return read_totals((struct ut_live_path){ 0 }, region, totals);
}

int unitrace_path_totals(unitrace_path path, unitrace_totals *totals)
{
    return read_totals(ut_path_of(path), 0, totals);
}

int unitrace_snapshot(const char *label)
{
    struct ut_thread *thread = may_define() ? ut_event_begin(UT_TRIGGER_PROGRAM) : NULL;
    struct ut_guest guest;

    if (!thread)
        return 0;
    ut_meter_charge(thread, NULL);
    ut_guest_begin_long(&guest);

    bool is_written = ut_lifecycle.snapshot(label && *label ? label : "snapshot");

    ut_guest_end(&guest);
    ut_event_end(thread);
    return is_written;
}

const char *unitrace_version(void)
{
    return UT_VERSION;
}
