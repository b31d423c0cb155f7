/* When recording starts and ends in a process. */
#include "base/stack.h"
#include "code/linkage.h"
#include "core/activations.h"
#include "core/definitions.h"
#include "core/filter.h"
#include "core/locations.h"
#include "core/nesting.h"
#include "core/polls.h"
#include "core/stacks.h"
#include "core/warn.h"
#include "monitor/monitor.h"
#include "mpi/source.h"
#include "results/unify/tree.h"
#include "run/launcher.h"
#include "runtime/calibration.h"
#include "runtime/forks.h"
#include "runtime/job.h"
#include "runtime/own_spool.h"
#include "runtime/record_policy.h"
#include "runtime/roll_call.h"
#include "runtime/sources.h"
#include "runtime/startup.h"
#include "runtime/watchdog.h"
#include "spool/writer.h"
#include "unitrace_tools.h"

#include <errno.h>

#include <stdlib.h>
#include <unistd.h>

#pragma weak unitrace_default_setting

static struct {
    struct ut_lock starting;
    atomic_bool prepared, constructed;
    bool uses_mpi, in_mpi_job, clock_refused, exits_in_allocator;
    enum ut_record_policy policy;
    uint64_t start_ticks;
    int64_t exit_status;
    atomic_int exit_hooks_run;
} process = { .exit_status = UT_NO_EXIT_STATUS };

/* What starting calls, such as the program's malloc, must not try to start again. */
static UT_THREAD_LOCAL bool is_starting;

/* Does all that must happen in the program's first directory and environment. */
static void prepare(void)
{
    ut_process_id = getpid();
    ut_say_remember_stderr();
    process.uses_mpi = ut_mpi_is_used();
    process.policy = ut_record_policy_choose(process.uses_mpi);
    ut_speaks_for_job = ut_launch()->rank == 0;
    ut_settings_read(&ut_settings, unitrace_default_setting, NULL);
    if (process.policy == UT_RECORD_NEVER) {
        ut_settings.mode = UT_MODE_OFF;
        ut_gate = UT_GATE_CLOSED;
    }
    process.clock_refused = !ut_clock_choose(ut_settings.clock);
    process.start_ticks = ut_clock_now();
    ut_startup_prepare();
    ut_locations_prepare();
    process.prepared = true;
}

static void warn_of_setting(const char *problem)
{
    ut_warn("%s; it is ignored", problem);
}

/* The settings are read again, now that there is a spool to keep their warnings in. */
static void warn_of_setup(void)
{
    static struct ut_settings reread;

    ut_settings_read(&reread, unitrace_default_setting, warn_of_setting);
    if (ut_settings.mode == UT_MODE_OFF)
        return;
    if (process.clock_refused)
        ut_warn("UNITRACE_CLOCK=tsc: this machine has no reliable time stamp counter, so the "
                "monotonic clock is used");
}

static uint32_t define_object(const void *bytes, size_t size)
{
    return ut_id_of(ut_define((struct ut_definition_key){ .kind = UT_KIND_OBJECT }, bytes, size));
}

/* A process that is switched off gets a spool in memory, with which it can take part in a job. */
static bool open_spool(void)
{
    if (!ut_startup_open_spool())
        return false;
    ut_spool_header->ticks_are_counter = ut_clock_is_counter;
    ut_spool_header->start_ticks = process.start_ticks;
    ut_startup_record_identity();
    ut_objects_record(define_object);
    ut_clock_note(ut_clock_first_reading);
    ut_clock_note(ut_clock_read_all());
    ut_poll_gap_ticks = ut_clock_ticks_in(UT_POLL_GAP_NS);
    return ut_locations_start(program_invocation_short_name, process.start_ticks);
}

static void start_measuring(bool awaits_job)
{
    ut_monitor_note_resources();
    ut_filter_configure();
    ut_stacks_configure();
    UT_EACH_SOURCE(source, start)
        source->start(awaits_job);
    ut_activations_configure();
    ut_calibrate();
    ut_watchdog_start();
}

static void start(void)
{
    ut_has_spool = open_spool();
    if (!ut_has_spool) {
        ut_spool_remove_files();
        ut_say("warning: there is not enough memory to record this process");
    } else {
        warn_of_setup();
    }
    if (!ut_has_spool || ut_settings.mode == UT_MODE_OFF) {
        ut_gate = UT_GATE_CLOSED;
        return;
    }
    /* A process that may yet call MPI_Init cannot know its directory. */
    bool awaits_job = process.uses_mpi || ut_launcher_may_have_others();

    if (!awaits_job)
        ut_job_join(NULL, true);
    start_measuring(awaits_job);
    ut_gate = 0;
}

static void start_if_wanted(enum ut_trigger trigger)
{
    struct ut_guest guest;

    /* A lock may be taken under the allocator's lock, so it never waits for another starter. */
    if (is_starting ||
        (trigger == UT_TRIGGER_LIBC && (!process.constructed || process.starting.taken ||
                                        process.policy != UT_RECORD_FROM_FIRST_EVENT)))
        return;
    ut_guest_begin(&guest);
    is_starting = true;
    ut_lock_take(&process.starting);
    if (!process.prepared)
        prepare();
    /* Starting calls malloc, so a signal handler that has interrupted it loses its events. */
    if (ut_gate & UT_GATE_IDLE &&
        (trigger != UT_TRIGGER_THREAD || process.policy != UT_RECORD_IF_MPI_OR_API) &&
        (trigger != UT_TRIGGER_PROGRAM || !ut_stack_is_inside_allocator()))
        ut_stack_run_with_room(start);
    ut_lock_drop(&process.starting);
    is_starting = false;
    ut_guest_end(&guest);
}

static void abandon(void)
{
    ut_gate = UT_GATE_CLOSED;
    ut_has_spool = false;
    UT_EACH_SOURCE(source, stop)
        source->stop(false);
    ut_job_discard();
}

static void announce(void)
{
    ut_process_records(UT_TRIGGER_PROGRAM);
    ut_roll_call_begin();
}

static struct {
    const struct ut_transport *transport;
    bool anyone_records;
} joining;

static void join_on_own_stack(void)
{
    const struct ut_transport *transport = joining.transport;
    bool is_apart = !transport->send;

    process.in_mpi_job = true;
    if (ut_has_spool) {
        ut_spool_header->uses_mpi = 1;
        if (!(ut_settings.wrap & UT_WRAP_MPI))
            ut_spool_note_gap(UT_GAP_MESSAGES);
        ut_monitor_note_resources();
        ut_clock_note(ut_clock_read_all());
    }
    joining.anyone_records = is_apart
                                 ? ut_job_join_apart(transport->rank, transport->size, ut_has_spool)
                                 : ut_job_join(transport, ut_has_spool);
    if (joining.anyone_records) {
        UT_EACH_SOURCE(source, join_job)
            source->join_job(transport, ut_has_spool);
        ut_watchdog_start();
    } else {
        abandon();
    }
}

static bool join_job(const struct ut_transport *transport)
{
    struct ut_own_work work;

    ut_process_records(UT_TRIGGER_PROGRAM);
    ut_own_work_begin_long(&work);
    joining.transport = transport;
    ut_stack_run_with_room(join_on_own_stack);
    ut_own_work_end(&work);
    return joining.anyone_records;
}

static void stop_recording(void)
{
    ut_gate = UT_GATE_CLOSED | (ut_gate & UT_GATE_CLOSED ? 0 : UT_GATE_FINISHED);
    ut_locations_wait_until_idle();
    UT_EACH_SOURCE(source, stop)
        source->stop(true);
    ut_monitor_note_resources();
    ut_spool_header->exit_status = process.exit_status;
    ut_spool_header->end_ticks = ut_clock_now();
    ut_clock_note(ut_clock_read_all());
}

static void finish(void)
{
    struct ut_guest guest;

    if (!ut_has_spool)
        return;
    ut_guest_begin_long(&guest);
    stop_recording();
    ut_spool_header->gaps &= ~(uint32_t)UT_GAP_UNFINISHED;
    ut_has_spool = false;
    ut_stack_run_with_room(ut_job_finish);
    ut_guest_end(&guest);
}

static void finish_at_exit(void)
{
    if (process.policy == UT_RECORD_FROM_FIRST_EVENT)
        ut_process_records(UT_TRIGGER_PROGRAM);
    if (!ut_has_spool || ut_gate & UT_GATE_CLOSED)
        return;

    /* A late destructor may still call MPI_Finalize, in which the other ranks wait for this one. */
    if (process.in_mpi_job || process.exits_in_allocator) {
        ut_spool_note_gap(UT_GAP_UNFINISHED);
        stop_recording();
        ut_job_end_early(process.in_mpi_job ? "without MPI_Finalize"
                                            : "in a signal handler that had interrupted malloc",
                         !process.exits_in_allocator);
        return;
    }
    if (ut_mpi_warn_if_it_ran() && !ut_api_was_used) {
        /* All that it holds is MPI's own threads and locks. */
        abandon();
        return;
    }
    ut_nesting_note_open_regions();
    if (!ut_job_has_joined())
        ut_job_join(NULL, true);
    finish();
}

static void end_process(void)
{
    struct ut_own_work work;

    if (getpid() != ut_process_id || (ut_gate & UT_GATE_CLOSED) ||
        (ut_gate & UT_GATE_IDLE && process.policy != UT_RECORD_FROM_FIRST_EVENT))
        return;
    ut_own_work_begin_long(&work);
    process.exits_in_allocator = ut_stack_is_inside_allocator();
    if (!process.exits_in_allocator || ut_has_spool)
        ut_stack_run_with_room(finish_at_exit);
    ut_own_work_end(&work);
}

/* The program's destructors may still record. Which of our two hooks comes after them depends on
 * how we were linked, so the second one to run finishes. */
static void run_exit_hook(void)
{
    if (++process.exit_hooks_run == 2)
        end_process();
}

static void on_program_exit(int status, void *unused)
{
    (void)unused;
    process.exit_status = status & 0xff;
    run_exit_hook();
}

__attribute__((destructor(101))) static void destruct(void)
{
    ut_mute(true); /* the libraries that we brought along end after us */
    run_exit_hook();
}

static bool needs_early_start(void)
{
    bool is_needed = !ut_locations_can_adopt_under_lock();

    UT_EACH_SOURCE(source, starts_early)
        is_needed |= source->starts_early();
    return is_needed;
}

__attribute__((constructor(101))) static void construct(void)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    is_starting = true;
    ut_lock_take(&process.starting);
    if (!process.prepared)
        prepare();
    ut_lock_drop(&process.starting);
    ut_forks_watch();
    on_exit(on_program_exit, NULL);
    at_quick_exit(end_process);
    is_starting = false;
    process.constructed = true;
    ut_guest_end(&guest);
    /* Starting calls malloc, so it cannot happen at a lock that an allocator takes. The C library's
     * own takes none that we see. */
    if (process.policy == UT_RECORD_FROM_START ||
        (process.policy == UT_RECORD_FROM_FIRST_EVENT &&
         (needs_early_start() || !ut_linkage_comes_from_libc("malloc"))))
        start_if_wanted(UT_TRIGGER_PROGRAM);
    if (!(ut_gate & (UT_GATE_IDLE | UT_GATE_CLOSED)) && !ut_self.thread && needs_early_start())
        ut_locations_adopt();
    errno = 0; /* as C promises to main; the libraries that we brought along may have set it */
}

const struct ut_lifecycle ut_lifecycle = {
    .sources = ut_sources,
    .start = start_if_wanted,
    .announce = announce,
    .finds_all_ranks = ut_roll_call_finds_all,
    .join_job = join_job,
    .finish = finish,
    .abandon = abandon,
    .snapshot = ut_own_spool_snapshot,
};
