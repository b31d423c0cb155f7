#include "runtime/own_spool.h"

#include "base/guest.h"
#include "base/lock.h"
#include "base/stack.h"
#include "core/clock.h"
#include "core/process.h"
#include "core/warn.h"
#include "monitor/monitor.h"
#include "results/finalize/snapshot.h"
#include "runtime/job.h"
#include "spool/writer.h"
#include "symbols/symbols.h"

#include <stdio.h>
#include <stdlib.h>

/* The reader keeps no pointer to the list of extents. */
const char *ut_own_spool_read(struct ut_spool_reader *spool)
{
    size_t extent_count;
    int journal_fd;
    struct ut_spool_extent *extents = ut_spool_extents(&extent_count, &journal_fd);
    const char *problem = ut_spool_read_extents(spool, extents, extent_count, journal_fd);

    free(extents);
    return problem;
}

static struct {
    struct ut_lock lock;
    bool was_interrupted;
    const char *label, *problem;
    char own_label[200]; /* a descendant has the rank of its family */
} snapshot;

static void write_snapshot(void)
{
    struct ut_spool_reader spool;
    struct ut_guest guest;
    char directory[PATH_MAX];

    ut_guest_begin(&guest);
    snapshot.problem = ut_job_find_directory(directory);
    ut_clock_note(ut_clock_read_all());
    ut_guest_end(&guest);
    if (snapshot.problem)
        return;
    snapshot.problem = ut_own_spool_read(&spool);
    if (!snapshot.problem)
        snapshot.problem = ut_snapshot_write(&spool, ut_clock_now(), directory, snapshot.label);
    ut_spool_reader_close(&spool);
}

void ut_own_spool_fork_child(void)
{
    bool is_free = ut_symbols_try_lock();

    if (is_free)
        ut_symbols_unlock();
    snapshot.was_interrupted = snapshot.lock.taken || !is_free;
}

bool ut_own_spool_snapshot(const char *label)
{
    /* The library that reads symbols is as the other thread has left it at the fork. */
    if (snapshot.was_interrupted) {
        ut_warn("a snapshot was not written: another thread was reading symbols when this process "
                "was forked");
        return false;
    }
    ut_monitor_note_resources();
    ut_lock_take(&snapshot.lock);
    snapshot.label = label;
    if (ut_process_is_descendant) {
        snprintf(snapshot.own_label, sizeof snapshot.own_label, "%.160s.pid%d", label,
                 (int)ut_process_id);
        snapshot.label = snapshot.own_label;
    }
    ut_stack_run_with_room(write_snapshot);

    const char *problem = snapshot.problem;

    ut_lock_drop(&snapshot.lock);
    if (problem)
        ut_warn("a snapshot was not written: %s", problem);
    return !problem;
}
