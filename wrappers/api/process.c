/* The functions of unitrace_tools.h. */
#include "unitrace_tools.h"

#include "base/say.h"
#include "core/counters.h"
#include "core/event.h"
#include "core/locations.h"
#include "core/nesting.h"
#include "core/texts.h"
#include "core/warn.h"
#include "describe.h"
#include "handles.h"
#include "intervals.h"
#include "monitor/monitor.h"
#include "totals.h"

static void label(uint32_t id, enum ut_kind kind, enum ut_label which, const char *text)
{
    struct ut_definition_key key = { UT_KIND_LABEL, .label = { id, .type = which } };

    if (text && ut_process_records(UT_TRIGGER_PROGRAM) && ut_definition_of(id, kind))
        ut_definition_set_value(ut_define(key, "", 0), text);
}

void unitrace_region_label(unitrace_region region, const char *name, const char *group)
{
    label(region, UT_KIND_REGION, UT_LABEL_NAME, name);
    label(region, UT_KIND_REGION, UT_LABEL_GROUP, group);
}

void unitrace_counter_label(unitrace_counter counter, const char *name)
{
    label(counter, UT_KIND_COUNTER, UT_LABEL_NAME, name);
}

void unitrace_region_count(unitrace_region region)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (UT_UNLIKELY(!thread))
        return;

    struct ut_spool_node *node = ut_calltree_find(&thread->tree, region);

    if (UT_UNLIKELY(!node) && ut_nesting_accepts(region, "unitrace_region_count"))
        node = ut_thread_child(thread, region);
    if (UT_LIKELY(node && !ut_thread_is_paused(thread)))
        ut_node_count(node);
    ut_event_end(thread);
}

unitrace_region unitrace_region_throttled(unitrace_region region, uint64_t tiny_ns)
{
    return ut_definition_of(region, UT_KIND_REGION) ? ut_throttled_handle(region, tiny_ns) : region;
}

int unitrace_region_describe(unitrace_region region, unitrace_place *place)
{
    return place && ut_describe_region(region, place);
}

unitrace_region unitrace_path_region(unitrace_path path)
{
    const struct ut_spool_node *node = ut_path_of(path).node;

    return node ? node->region : 0;
}

unitrace_path unitrace_path_child(unitrace_path path, unitrace_region region)
{
    return ut_path_child(ut_path_of(path), region);
}

void unitrace_path_add(unitrace_path path, int64_t visits, int64_t nanoseconds)
{
    ut_totals_add(ut_path_of(path), visits, nanoseconds);
}

void unitrace_reset(void)
{
    ut_totals_reset();
}

int unitrace_thread_current(void)
{
    if (!ut_process_records(UT_TRIGGER_PROGRAM))
        return -1;

    const struct ut_thread *thread = ut_self.thread ? ut_self.thread : ut_locations_adopt();

    return thread->slow_path_flags & UT_THREAD_ENDED ? -1 : (int)thread->number;
}

int unitrace_task_create(void)
{
    const struct ut_thread *task =
        ut_process_records(UT_TRIGGER_PROGRAM) ? ut_locations_add_task() : NULL;

    return task ? (int)task->number : -1;
}

int unitrace_task_switch(int task)
{
    if (task < 0)
        return ut_locations_switch(NULL);

    struct ut_thread *target =
        unitrace_thread_current() >= 0 ? ut_locations_numbered((uint32_t)task) : NULL;

    return target && ut_locations_switch(target);
}

void unitrace_counter_record_for(int thread, unitrace_counter counter, double value)
{
    const struct ut_thread *owner = ut_locations_numbered((uint32_t)thread);

    if (!owner && ut_process_records(UT_TRIGGER_PROGRAM))
        ut_warn("a reading was for a thread that does not exist; it counts for the caller");
    ut_counter_record(owner, counter, value);
}

void unitrace_counter_readings(unitrace_counter counter, unitrace_readings *readings)
{
    const struct ut_spool_counter *totals = ut_counter_totals(counter);

    if (readings && totals && totals->count > 0)
        *readings = (unitrace_readings){ totals->count, totals->sum, totals->sum_of_squares,
                                         totals->min, totals->max };
    else if (readings)
        *readings = (unitrace_readings){ 0 };
}

uint64_t unitrace_now_ns(void)
{
    return ut_clock_monotonic_ns();
}

void unitrace_interval_add(unitrace_region region, unitrace_region detail, uint64_t begin_ns,
                           uint64_t end_ns)
{
    ut_interval_add(region, detail, begin_ns, end_ns);
}

void unitrace_phase_add(unitrace_region region, uint64_t begin_ns, uint64_t end_ns)
{
    ut_phase_add(region, begin_ns, end_ns);
}

void unitrace_usage_read(unitrace_usage *usage)
{
    if (usage)
        ut_monitor_read(usage);
}

int unitrace_monitor_listen(uint64_t period_ns, unitrace_listener *listener, void *context)
{
    ut_process_records(UT_TRIGGER_PROGRAM);
    return ut_monitor_listen(period_ns, listener, context);
}

void unitrace_warn(const char *text)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    if (text && (ut_process_records(UT_TRIGGER_PROGRAM) || ut_gate & UT_GATE_FINISHED))
        ut_warn("%s", text);
    else if (text && ut_process_is_forked_child())
        ut_say("warning: %s", text);
    ut_guest_end(&guest);
}
