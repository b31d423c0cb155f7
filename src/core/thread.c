#include "core/thread.h"

#include "spool/writer.h"

UT_THREAD_LOCAL struct ut_self ut_self;
const _Atomic uint64_t ut_no_news;

void ut_thread_give_up(struct ut_thread *thread)
{
    thread->slow_path_flags |= UT_THREAD_ENDED;
    ut_spool_note_gap(UT_GAP_NO_MEMORY | UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS);
}
