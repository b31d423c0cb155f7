#include "runtime/descendant.h"

#include "core/definitions.h"
#include "core/locations.h"
#include "core/resumption.h"
#include "core/source.h"
#include "runtime/calibration.h"
#include "runtime/family.h"
#include "runtime/heartbeat.h"
#include "runtime/late_profile.h"
#include "runtime/startup.h"
#include "spool/writer.h"

enum { LEAST_WORK_NS = 10000000 };

static struct {
    uint64_t fork_ticks, fork_real_ns;
    uint64_t begun_ticks; /* since when its spool can be read */
} own;

void ut_descendant_follow_fork(void)
{
    own.fork_ticks = ut_clock_now();
    own.fork_real_ns = ut_clock_read_ns(CLOCK_REALTIME);
    ut_has_spool = false;
    ut_spool_disown();
    ut_definitions_fork_child();
    ut_locations_fork_child();
    ut_heartbeat_fork_child();
    UT_EACH_SOURCE(source, fork_child)
        source->fork_child();
}

void ut_descendant_renew_startup(void)
{
    if (own.fork_real_ns)
        ut_startup_renew(own.fork_real_ns);
}

bool ut_descendant_start_forked(void)
{
    ut_spool_forget();
    ut_descendant_renew_startup();
    ut_has_spool = ut_startup_open_spool(own.fork_ticks) && ut_definitions_inherit() &&
                   ut_locations_start_in_child(own.fork_ticks);
    if (!ut_has_spool) {
        ut_spool_remove_files();
        ut_family->has_lost_one = true;
    }
    if (!ut_has_spool || ut_settings.mode == UT_MODE_OFF)
        return false;
    if (ut_gate & UT_GATE_PAUSED)
        ut_spool_note_gap(UT_GAP_PAUSED);
    ut_calibration_inherit();
    ut_heartbeat_start();
    return true;
}

void ut_descendant_begin(void)
{
    own.begun_ticks = ut_clock_now();
}

/* Many helpers end just after their parent, as when they see it close a pipe. */
static bool has_nothing_to_add(void)
{
    const struct ut_family *family = ut_family;

    return family->results.is_written && family->ticks_are_counter == ut_clock_is_counter &&
           own.begun_ticks < family->taken_ticks && ut_threads_last_work() < family->taken_ticks &&
           ut_clock_ticks_since(family->written_ticks) < ut_clock_ticks_in(UT_LEAST_LATE_NS);
}

void ut_descendant_end(void)
{
    if (has_nothing_to_add()) {
        ut_spool_remove_files();
        ut_family_tidy();
    } else {
        ut_spool_move_to_journal();
    }
}

bool ut_descendant_has_worked(void)
{
    return ut_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) >= LEAST_WORK_NS;
}
