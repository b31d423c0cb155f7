/* The parts of the API that concern a whole thread or process. */
#include "common.h"
#include "core/locations.h"
#include "core/pause.h"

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

uint64_t unitrace_now_ns(void)
{
    return ut_clock_monotonic_ns();
}

void unitrace_warn(const char *text)
{
    if (text && (ut_process_records(UT_TRIGGER_PROGRAM) || ut_gate & UT_GATE_FINISHED))
        ut_warn("%s", text);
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

    if (ut_may_define())
        ut_definition_set_value(ut_define_text(kind, ut_checked_name(key), NULL),
                                value ? value : "");
}

int unitrace_snapshot(const char *label)
{
    struct ut_thread *thread = ut_may_define() ? ut_event_begin(UT_TRIGGER_PROGRAM) : NULL;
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
