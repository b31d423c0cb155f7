#include "runtime/process.h"

#include "base/descriptors.h"
#include "base/guest.h"
#include "base/lock.h"
#include "base/stack.h"
#include "code/linkage.h"
#include "code/objects.h"
#include "compiler/functions.h"
#include "core/filtering.h"
#include "core/locations.h"
#include "core/nesting.h"
#include "core/polls.h"
#include "core/stacks.h"
#include "core/warn.h"
#include "monitor/monitor.h"
#include "papi/shared_meter.h"
#include "papi/thread_meter.h"
#include "results/unify/tree.h"
#include "run/launcher.h"
#include "runtime/calibration.h"
#include "runtime/identity.h"
#include "runtime/job.h"
#include "runtime/own_spool.h"
#include "runtime/startup.h"
#include "runtime/watchdog.h"
#include "sampling/samples.h"
#include "spool/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#pragma weak unitrace_default_setting

atomic_uchar ut_gate = UT_GATE_IDLE;
atomic_bool ut_api_was_used;
struct ut_settings ut_settings;

static struct {
    struct ut_lock starting;
    atomic_bool prepared, constructed;
    bool has_spool, in_mpi_job, clock_refused, bypassed, exits_in_allocator;
    struct ut_linkage linkage;
    pid_t pid;
    uint64_t start_ticks;
    int64_t exit_status;
    atomic_int exit_hooks_run;
} process = { .exit_status = UT_NO_EXIT_STATUS };

/* What starting calls, such as the program's malloc, must not try to start again. */
static UT_THREAD_LOCAL bool is_starting;

/* Does all that must happen in the program's first directory and environment. */
static void prepare(void)
{
    process.pid = getpid();
    ut_say_remember_stderr();
    process.linkage = ut_linkage_inspect();
    ut_speaks_for_job = ut_launcher_rank() == 0;
    ut_settings_read(&ut_settings, unitrace_default_setting, NULL);
    if (process.linkage.standing == UT_UNWANTED) {
        ut_settings.mode = UT_MODE_OFF;
        ut_gate = UT_GATE_CLOSED;
    }
    process.clock_refused = !ut_clock_choose(ut_settings.clock);
    process.start_ticks = ut_clock_now();
    ut_footing_prepare();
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
    process.bypassed = ut_linkage_warn_if_bypassed(&process.linkage);
    ut_linkage_warn_if_others_bypassed(ut_settings.wrap);
}

/* A process that is switched off gets a spool in memory, with which it can take part in a job. */
static bool open_spool(void)
{
    if (!ut_footing_open_spool())
        return false;
    ut_spool_header->ticks_are_counter = ut_clock_is_counter;
    ut_spool_header->start_ticks = process.start_ticks;
    ut_identity_record();
    ut_objects_record();
    ut_clock_note(ut_clock_first_reading);
    ut_clock_note(ut_clock_read_all());
    ut_poll_gap_ticks = ut_clock_ticks_in(UT_POLL_GAP_NS);
    return ut_locations_start(program_invocation_short_name, process.start_ticks);
}

/* Threads and locks of the libraries that this loads are not the program's. */
static void start_measuring(bool awaits_job)
{
    bool muted = ut_self.muted;

    ut_self.muted = true;
    ut_descriptor_check_ticks = ut_clock_ticks_in(UT_DESCRIPTOR_CHECK_NS);
    ut_monitor_note_resources();
    ut_filtering_configure(awaits_job);
    ut_stacks_configure();
    ut_samples_configure();
    ut_meter_configure();
    ut_functions_configure();
    ut_calibrate();
    ut_monitor_start();
    ut_watchdog_start();
    ut_self.muted = muted;
}

static void start(void)
{
    process.has_spool = open_spool();
    if (!process.has_spool) {
        ut_spool_remove_files();
        ut_say("warning: there is not enough memory to record this process");
    } else {
        warn_of_setup();
    }
    if (!process.has_spool || ut_settings.mode == UT_MODE_OFF) {
        ut_gate = UT_GATE_CLOSED;
        return;
    }
    /* A process that may yet call MPI_Init cannot know its directory. */
    bool awaits_job = process.linkage.uses_mpi || ut_launcher_may_have_others();

    if (!awaits_job)
        ut_job_join(NULL, true);
    start_measuring(awaits_job);
    ut_gate = 0;
}

void ut_process_start(enum ut_source source)
{
    struct ut_guest guest;

    /* A lock may be taken under the allocator's lock, so it never waits for another starter. */
    if (is_starting ||
        (source == UT_SOURCE_ANYONE &&
         (!process.constructed || process.starting.taken || process.linkage.standing != UT_NAMED)))
        return;
    ut_guest_begin(&guest);
    is_starting = true;
    ut_lock_take(&process.starting);
    if (!process.prepared)
        prepare();
    /* Starting calls malloc, so a signal handler that has interrupted it loses its events. */
    if (ut_gate & UT_GATE_IDLE &&
        (source != UT_SOURCE_THREAD || process.linkage.standing != UT_TOOL) &&
        (source != UT_SOURCE_PROGRAM || !ut_stack_is_inside_allocator()))
        ut_stack_run_with_room(start);
    ut_lock_drop(&process.starting);
    is_starting = false;
    ut_guest_end(&guest);
}

bool ut_process_is_forked_child(void)
{
    return ut_sys_getpid() != process.pid && ut_settings.mode != UT_MODE_OFF;
}

void ut_process_abandon(void)
{
    ut_gate = UT_GATE_CLOSED;
    process.has_spool = false;
    ut_samples_stop();
    ut_monitor_stop();
    ut_job_discard();
}

void ut_process_announce(void)
{
    ut_process_records(UT_SOURCE_PROGRAM);
    ut_job_answer_roll_call();
}

bool ut_process_finds_all_ranks(uint32_t rank, uint32_t size)
{
    return ut_job_has_all_ranks(rank, size);
}

static struct {
    const struct ut_transport *transport;
    bool anyone_records;
} joining;

static void join_job(void)
{
    const struct ut_transport *transport = joining.transport;
    bool is_apart = !transport->send;

    process.in_mpi_job = true;
    if (process.has_spool) {
        ut_spool_header->uses_mpi = 1;
        if (!(ut_settings.wrap & UT_WRAP_MPI))
            ut_spool_note_gap(UT_GAP_MESSAGES);
        ut_monitor_note_resources();
        ut_clock_note(ut_clock_read_all());
    }
    joining.anyone_records =
        is_apart ? ut_job_join_apart(transport->rank, transport->size, process.has_spool)
                 : ut_job_join(transport, process.has_spool);
    if (joining.anyone_records) {
        ut_filtering_join(is_apart ? &(struct ut_transport){ .size = 1 } : transport,
                          process.has_spool);
        if (!is_apart)
            ut_shared_meter_elect(transport);
        ut_watchdog_start();
    } else {
        ut_process_abandon();
    }
}

bool ut_process_join_job(const struct ut_transport *transport)
{
    struct ut_guest guest;

    ut_process_records(UT_SOURCE_PROGRAM);

    struct ut_thread *metered = ut_meter_exempt();

    ut_guest_begin_long(&guest);
    joining.transport = transport;
    ut_stack_run_with_room(join_job);
    ut_guest_end(&guest);
    ut_meter_end_exemption(metered);
    return joining.anyone_records;
}

static void stop_recording(void)
{
    ut_gate = UT_GATE_CLOSED | (ut_gate & UT_GATE_CLOSED ? 0 : UT_GATE_FINISHED);
    ut_samples_stop();
    ut_locations_wait_until_idle();
    ut_meter_settle_all();
    ut_monitor_stop();
    ut_monitor_note_resources();
    ut_spool_header->exit_status = process.exit_status;
    ut_spool_header->end_ticks = ut_clock_now();
    ut_clock_note(ut_clock_read_all());
}

void ut_process_finish(void)
{
    struct ut_guest guest;

    if (!process.has_spool)
        return;
    ut_guest_begin_long(&guest);
    stop_recording();
    ut_spool_header->gaps &= ~(uint32_t)UT_GAP_UNFINISHED;
    process.has_spool = false;
    ut_stack_run_with_room(ut_job_finish);
    ut_guest_end(&guest);
}

bool ut_process_snapshot(const char *label)
{
    struct ut_thread *thread = ut_thread_open(UT_SOURCE_PROGRAM);
    struct ut_guest guest;
    bool muted = ut_self.muted;

    if (!thread)
        return false;
    ut_meter_charge(thread, NULL);
    ut_guest_begin_long(&guest);
    ut_self.muted = true;
    ut_monitor_note_resources();

    bool is_written = ut_own_spool_snapshot(label);

    ut_self.muted = muted;
    ut_guest_end(&guest);
    ut_thread_close(thread);
    return is_written;
}

void ut_process_warn_of_late_region(const char *name)
{
    static atomic_bool warned;

    if (ut_speaks_for_job && !warned && !atomic_exchange(&warned, true))
        ut_say("warning: regions begun after %s are not recorded%s%.100s%s",
               process.in_mpi_job ? "MPI_Finalize" : "the results were written",
               name ? ", such as '" : "", name ? name : "", name ? "'" : "");
}

static void finish_at_exit(void)
{
    if (process.linkage.standing == UT_NAMED)
        ut_process_records(UT_SOURCE_PROGRAM);
    if (!process.has_spool || ut_gate & UT_GATE_CLOSED)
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
    if (!process.bypassed)
        process.bypassed = ut_linkage_warn_if_mpi_ran();
    if (process.bypassed && !ut_api_was_used) {
        /* All that it holds is MPI's own threads and locks. */
        ut_process_abandon();
        return;
    }
    ut_nesting_note_open_regions();
    if (!ut_job_has_joined())
        ut_job_join(NULL, true);
    ut_process_finish();
}

static void end_process(void)
{
    struct ut_guest guest;

    if (getpid() != process.pid || (ut_gate & UT_GATE_CLOSED) ||
        (ut_gate & UT_GATE_IDLE && process.linkage.standing != UT_NAMED))
        return;
    ut_guest_begin_long(&guest);
    ut_self.muted = true;
    ut_meter_exempt(); /* for good */
    process.exits_in_allocator = ut_stack_is_inside_allocator();
    if (!process.exits_in_allocator || process.has_spool)
        ut_stack_run_with_room(finish_at_exit);
    ut_guest_end(&guest);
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
    ut_self.muted = true; /* the libraries that we brought along end after us */
    run_exit_hook();
}

/* The child shares the spool's mappings with its parent, so it must not write to them. */
static void after_fork_in_child(void)
{
    ut_gate = UT_GATE_CLOSED;
    process.has_spool = false;
}

/* Counts and samples cannot be had afterwards. And starting calls malloc, so it cannot happen at a
 * lock that an allocator takes; the C library's own takes none that we see. */
static bool can_start_at_first_event(void)
{
    return !ut_settings.metrics[0] && !ut_settings.monitor_ns && !ut_settings.sample_ns &&
           !(ut_settings.wrap & UT_WRAP_IO) && ut_linkage_comes_from_libc("malloc") &&
           ut_locations_can_adopt_under_lock();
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
    pthread_atfork(NULL, NULL, after_fork_in_child);
    on_exit(on_program_exit, NULL);
    at_quick_exit(end_process);
    is_starting = false;
    process.constructed = true;
    ut_guest_end(&guest);
    if (process.linkage.standing == UT_WANTED ||
        (process.linkage.standing == UT_NAMED && !can_start_at_first_event()))
        ut_process_start(UT_SOURCE_PROGRAM);
    if (!(ut_gate & (UT_GATE_IDLE | UT_GATE_CLOSED)) && !ut_self.thread &&
        (ut_meter_is_needed() || ut_settings.sample_ns || !ut_locations_can_adopt_under_lock()))
        ut_locations_adopt();
    errno = 0; /* as C promises to main; the libraries that we brought along may have set it */
}
