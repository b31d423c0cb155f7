#include "core/pause.h"
#include "core/polls.h"

#include "base/memory.h"

#include "spool/writer.h"

static _Atomic uint64_t switched_at;

bool ut_pause_switch(bool paused)
{
    if (!ut_process_records(UT_TRIGGER_PROGRAM) || paused == !!(ut_process_gate() & UT_GATE_PAUSED))
        return false;
    switched_at = ut_clock_now();
    if (paused)
        ut_spool_note_gap(UT_GAP_PAUSED);
    ut_gate_change(UT_GATE_PAUSED, paused ? UT_GATE_PAUSED : 0);
    return true;
}

void ut_pause_log(struct ut_thread *thread)
{
    thread->pause_is_lifted = false;
    ut_meter_stop(thread);
    ut_journal_append(&thread->journal, UT_EVENT_PAUSE, 0, thread->last, NULL, 0);
}

void ut_pause_end(struct ut_thread *thread, uint64_t ticks)
{
    bool is_shown = ut_thread_is_paused(thread) && !thread->pause_is_lifted;

    thread->slow_path_flags &= ~UT_THREAD_PAUSED;
    thread->pause_is_lifted = false;
    if (is_shown)
        ut_thread_log(thread, UT_EVENT_RESUME, 0, ticks, NULL, 0);
}

void ut_pause_catch_up(struct ut_thread *thread)
{
    uint64_t ticks = switched_at;

    ut_polls_end(thread);
    ut_thread_stamp(thread, ticks);
    if (!ut_thread_is_paused(thread)) {
        thread->slow_path_flags |= UT_THREAD_PAUSED;
        ut_pause_log(thread);
        return;
    }
    ut_pause_end(thread, ticks);
    for (size_t i = 0; i < thread->skipped_count; i++) {
        struct ut_spool_node *child = ut_thread_child(thread, thread->skipped[i]);

        if (child)
            ut_thread_enter(thread, child, ticks);
    }
    thread->skipped_count = 0;
}

void ut_pause_skip(struct ut_thread *thread, uint32_t region)
{
    uint32_t *skipped = ut_pages_make_room(thread->skipped, &thread->skipped_capacity,
                                           thread->skipped_count, sizeof *skipped);

    if (skipped)
        (thread->skipped = skipped)[thread->skipped_count++] = region;
    else
        ut_thread_give_up(thread);
}
