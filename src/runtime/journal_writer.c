#include "runtime/journal_writer.h"

#include "base/descriptors.h"
#include "base/lock.h"
#include "core/process.h"
#include "runtime/bare_thread.h"
#include "spool/queue.h"
#include "spool/writer.h"

#include <linux/futex.h>

static struct {
    struct ut_lock starting;
    atomic_bool stops, was_started;
} writer;

/* The program may close and reuse a shared descriptor between our check of it and our write. */
UT_UNSANITIZED static int run(UT_UNUSED void *unused)
{
    ut_bare_thread_begin("unitrace-write");
    ut_descriptors_go_private();
    if (ut_descriptors_are_private)
        ut_queue_serve(&writer.stops);
    ut_spool_close_private_descriptors();
    return 0;
}

void ut_journal_writer_allow(void)
{
    ut_lock_drop(&writer.starting);
    writer.stops = writer.was_started = false;
}

void ut_journal_writer_start_if_due(void)
{
    if (writer.was_started || !ut_queue_is_expecting())
        return;
    ut_lock_take(&writer.starting);
    writer.was_started = true;
    if (!writer.stops)
        ut_bare_thread_start(run, &ut_writer_thread);
    ut_lock_drop(&writer.starting);
}

/* The kernel wakes only one of those who wait for a thread's end. */
void ut_journal_writer_stop(void)
{
    ut_lock_take(&writer.starting);
    writer.stops = true;
    ut_lock_drop(&writer.starting);
    if (!ut_writer_thread)
        return;
    ut_queue_wake();
    for (pid_t thread; (thread = ut_writer_thread);)
        UT_SYSCALL(SYS_futex, &ut_writer_thread, FUTEX_WAIT, thread, NULL);
    UT_SYSCALL(SYS_futex, &ut_writer_thread, FUTEX_WAKE, INT_MAX);
}
