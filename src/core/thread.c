#include "core/thread.h"

#include "core/locations.h"
#include "core/pause.h"
#include "spool/writer.h"

UT_THREAD_LOCAL struct ut_self ut_self;

struct ut_thread *ut_thread_open_slowly(enum ut_source source)
{
    if (!ut_process_records(source))
        return NULL;

    struct ut_thread *thread = ut_self.thread ? ut_self.thread : ut_locations_adopt();

    if (thread->detour & UT_DETOUR_ENDED)
        return NULL;
    if (atomic_load_explicit(&thread->busy, memory_order_relaxed)) {
        ut_spool_note_gap(UT_GAP_INTERRUPTED);
        return NULL;
    }
    atomic_store_explicit(&thread->busy, 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (!(thread->detour & UT_DETOUR_PAUSED) != !(ut_process_gate() & UT_GATE_PAUSED))
        ut_pause_catch_up(thread);
    return thread;
}

void ut_thread_give_up(struct ut_thread *thread)
{
    thread->detour |= UT_DETOUR_ENDED;
    ut_spool_note_gap(UT_GAP_NO_MEMORY | UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS);
}
