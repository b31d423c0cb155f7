#include "runtime/lifecycle.h"

#include "base/stack.h"
#include "code/allocators.h"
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
#include "run/ancestors.h"
#include "run/launcher.h"
#include "runtime/calibration.h"
#include "runtime/descendant.h"
#include "runtime/family.h"
#include "runtime/family_gaps.h"
#include "runtime/forks.h"
#include "runtime/job.h"
#include "runtime/journal_writer.h"
#include "runtime/late_profile.h"
#include "runtime/own_spool.h"
#include "runtime/record_policy.h"
#include "runtime/roll_call.h"
#include "runtime/sources.h"
#include "runtime/startup.h"
#include "runtime/watchdog.h"
#include "spool/queue.h"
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
    bool has_sought_family;
    bool can_resume, has_resumed; /* after MPI_Finalize */
    unsigned gate_at_finish;
    enum ut_record_policy policy;
    uint64_t start_ticks;
    int64_t exit_status;
    atomic_int exit_hooks_run;
} process = { .exit_status = UT_NO_EXIT_STATUS };

/* What starting calls, such as the program's malloc, must not try to start again. */
static UT_THREAD_LOCAL bool is_starting;

/* Any process may be one of thousands of tools in a script, so it looks only when it matters. */
static void seek_family(void)
{
    if (!process.has_sought_family && ut_settings.mode != UT_MODE_OFF)
        ut_family_find();
    process.has_sought_family = true;
    ut_speaks_for_job &= !ut_process_is_descendant;
}

/* A process that is sure to be recorded needs its family before it starts any other. */
static void prepare_family(void)
{
    if (ut_settings.mode == UT_MODE_OFF)
        return;
    if (process.policy > UT_RECORD_FROM_FIRST_EVENT &&
        ut_record_policy_is_program(process.policy)) {
        seek_family();
        if (ut_process_is_descendant || ut_is_child_of_launcher())
            process.policy = UT_RECORD_FROM_FIRST_EVENT;
    }
    if (process.policy <= UT_RECORD_FROM_FIRST_EVENT) {
        seek_family();
        ut_family_create();
    }
}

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
        ut_gate_set(UT_GATE_CLOSED);
    }
    process.clock_refused = !ut_clock_choose(ut_settings.clock);
    process.start_ticks = ut_clock_now();
    ut_startup_prepare();
    ut_locations_prepare();
    prepare_family();
    ut_family_gaps_prepare();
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
    if (!ut_startup_open_spool(process.start_ticks))
        return false;
    ut_startup_record_command_line();
    ut_objects_record(define_object);
    ut_polls_configure();
    ut_stall_ticks = ut_clock_ticks_in(UT_SHOWN_STALL_NS);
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
    ut_watchdog_start();
}

static void start(void)
{
    ut_descendant_renew_startup();
    seek_family();
    if (ut_settings.mode != UT_MODE_OFF)
        ut_family_create();
    ut_has_spool = open_spool();
    if (!ut_has_spool) {
        ut_spool_remove_files();
        ut_say("warning: there is not enough memory to record this process");
    } else {
        warn_of_setup();
    }
    if (!ut_has_spool || ut_settings.mode == UT_MODE_OFF) {
        ut_gate_set(UT_GATE_CLOSED);
        return;
    }
    /* A process that may yet call MPI_Init cannot know its directory. */
    bool awaits_job =
        process.uses_mpi || (ut_launcher_may_have_others() && !ut_process_is_descendant);

    if (!awaits_job && !ut_process_is_descendant)
        ut_job_join(NULL, true);
    start_measuring(awaits_job);
    ut_descendant_begin();
    ut_gate_set(0);
    ut_calibrate();
}

/* Its thread is attached while signals are still held back, so that no handler does it again. */
static void start_forked(void)
{
    if (!ut_descendant_start_forked()) {
        ut_gate_set(UT_GATE_CLOSED);
        return;
    }
    ut_descendant_begin();
    ut_gate_change(UT_GATE_FORKED, 0);
    if (ut_sys_gettid() == ut_process_id && ut_locations_can_adopt_under_lock())
        ut_locations_adopt();
}

/* A child that makes no event costs only this. One whose parent had not started yet starts as a new
 * program would. */
void ut_process_follow_fork(void)
{
    int saved_errno = errno;
    unsigned gate = ut_gate;
    pid_t parent = ut_process_id;

    if (process.starting.taken || gate & UT_GATE_CLOSED || (!(gate & UT_GATE_IDLE) && !ut_family))
        ut_gate_set(UT_GATE_CLOSED);
    else if (!(gate & UT_GATE_IDLE))
        ut_gate_set(UT_GATE_FORKED | (gate & UT_GATE_PAUSED));
    ut_lock_drop(&process.starting);
    ut_process_id = ut_sys_getpid();
    ut_family_fork_child(parent);
    ut_speaks_for_job &= !ut_process_is_descendant;
    process.in_mpi_job = process.can_resume = process.has_resumed = false;
    process.policy = process.policy == UT_RECORD_FROM_FIRST_EVENT && gate & UT_GATE_IDLE
                         ? UT_RECORD_IF_PARALLEL
                         : process.policy;
    if (gate & UT_GATE_IDLE && process.prepared)
        process.start_ticks = ut_clock_now();
    ut_descendant_follow_fork();
    ut_job_fork_child();
    ut_own_spool_fork_child();
    ut_fork_mark_renew();
    errno = saved_errno;
}

/* Returns false if the event is part of a wrapped call that the parent has begun. */
static bool follow_bare_fork(void)
{
    static _Atomic pid_t followed;
    pid_t pid = ut_sys_getpid();
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (atomic_exchange(&followed, pid) != pid)
        ut_process_follow_fork();
    while (ut_is_forked_child())
        ut_sys_sched_yield();
    ut_guest_end(&guest);
    return !ut_self.wrapper;
}

/* The locks that fork handlers take show nothing about the child. */
static void start_forked_if_safe(void)
{
    struct ut_guest guest;

    if (ut_forks_run_handlers() || is_starting || !ut_locations_can_start_in_child() ||
        ut_sys_getpid() != ut_process_id)
        return;
    ut_guest_begin(&guest);
    is_starting = true;
    ut_lock_take(&process.starting);
    if (ut_gate & UT_GATE_FORKED)
        start_forked();
    ut_lock_drop(&process.starting);
    is_starting = false;
    ut_guest_end(&guest);
}

/* Nothing could start a child that only computes, so a rate of samples that the user has set does.
 * The price is a spool for each fork that ends in an exec. */
void ut_process_end_fork(void)
{
    if (ut_gate & UT_GATE_FORKED && ut_settings.sample_ns && ut_settings.may_signal &&
        ut_record_policy_is_program(process.policy))
        start_forked_if_safe();
}

/* A forked child, a shell or a tool such as numactl often does a little I/O and then calls exec,
 * which would leave a spool or an unfinished run behind. */
static bool starts_with_file(void)
{
    if (ut_gate & UT_GATE_FORKED)
        return ut_descendant_has_worked();
    if (!(ut_gate & UT_GATE_IDLE) || !process.constructed || is_starting ||
        process.policy != UT_RECORD_FROM_FIRST_EVENT)
        return false;
    /* Unlike a lock, I/O is allowed after vfork, and in a handler that has a small stack or has
     * interrupted malloc. */
    return (ut_record_policy_is_program(process.policy) || ut_descendant_has_worked()) &&
           ut_sys_getpid() == ut_process_id && !ut_stack_is_for_signals() &&
           !ut_is_inside_allocator();
}

static void start_if_wanted(enum ut_trigger trigger)
{
    struct ut_guest guest;
    bool is_for_file = trigger == UT_TRIGGER_FILE;

    if (ut_is_forked_child() && !follow_bare_fork())
        return;
    if (is_for_file && !starts_with_file())
        return;
    trigger = is_for_file ? UT_TRIGGER_LIBC : trigger;
    if (ut_gate & UT_GATE_FORKED)
        start_forked_if_safe();
    if (!(ut_gate & UT_GATE_IDLE))
        return;
    /* A sanitizer starts a thread before the C library has its environment and its clocks. */
    if (!process.constructed && !environ)
        return;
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
        (trigger != UT_TRIGGER_PROGRAM || !ut_is_inside_allocator()))
        ut_stack_run_with_room(start);
    if (is_for_file && !ut_gate && !ut_record_policy_is_program(process.policy))
        ut_note("the I/O of a system tool's first 10ms of CPU time is left out, unless "
                "UNITRACE_WRAP names io");
    ut_lock_drop(&process.starting);
    is_starting = false;
    ut_guest_end(&guest);
}

/* A parent that ends without handlers, as in daemon(), would leave its children without a run.
 * This fork has not yet taken the allocator's locks, but a call that it has interrupted may have.
 */
void ut_process_prepare_fork(void)
{
    if (process.policy == UT_RECORD_FROM_FIRST_EVENT && !ut_process_is_descendant &&
        ut_gate & UT_GATE_IDLE && ut_allocators_on_stack() <= 1)
        start_if_wanted(UT_TRIGGER_LIBC);
}

static void abandon(void)
{
    ut_gate_set(UT_GATE_CLOSED);
    ut_has_spool = false;
    UT_EACH_SOURCE(source, stop)
        source->stop(false);
    ut_journal_writer_stop();
    ut_job_discard();
    ut_family_dissolve();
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

    if (ut_job_stays_with_family(transport)) {
        joining.anyone_records = false;
        return;
    }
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

static void close_gate(void)
{
    ut_gate_set(UT_GATE_CLOSED | (ut_gate & UT_GATE_CLOSED ? 0 : UT_GATE_FINISHED));
    ut_locations_wait_until_idle();
}

/* The end comes last, since another process takes it to mean that the spool is complete. */
static void note_end(uint64_t now)
{
    ut_monitor_note_resources();
    ut_spool_header->exit_status = process.exit_status;
    ut_clock_note(ut_clock_read_all());
    ut_spool_header->end_ticks = now;
}

static void stop_recording(void)
{
    close_gate();
    UT_EACH_SOURCE(source, stop)
        source->stop(true);

    uint64_t end = ut_clock_now(); /* the last writes are not the program's time */

    ut_journal_writer_stop();
    ut_queue_write_all();
    note_end(end);
}

static void finish(void)
{
    struct ut_guest guest;

    if (!ut_has_spool || ut_process_is_descendant || process.has_resumed)
        return;
    ut_guest_begin_long(&guest);
    ut_calibrate();
    process.gate_at_finish = ut_gate;
    process.can_resume = !(ut_gate & UT_GATE_CLOSED) && process.exit_hooks_run < 2;
    stop_recording();
    ut_spool_header->gaps &= ~(uint32_t)UT_GAP_UNFINISHED;
    ut_has_spool = false;
    ut_stack_run_with_room(ut_job_finish);
    ut_guest_end(&guest);
}

static void finish_if_last(void)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    ut_stack_run_with_room(ut_job_finish_if_last);
    ut_guest_end(&guest);
}

static void resume(void)
{
    struct ut_guest guest;

    finish_if_last();
    if (!process.can_resume)
        return;
    ut_guest_begin(&guest);
    process.can_resume = process.in_mpi_job = false;
    process.has_resumed = ut_has_spool = true;
    ut_late_profile_begin();
    ut_gate_set(process.gate_at_finish);
    UT_EACH_SOURCE(source, resume)
        source->resume();
    ut_guest_end(&guest);
}

/* The program that a launcher has started may be only a wrapper around the real rank. */
static bool has_only_started_rank(void)
{
    return ut_family && ut_family->has_new_rank && ut_family->started == 0 && !ut_api_was_used;
}

static bool starts_at_exit(void)
{
    if (ut_gate & UT_GATE_FORKED ||
        (ut_gate & UT_GATE_IDLE && process.policy == UT_RECORD_IF_PARALLEL &&
         ut_process_is_descendant))
        return ut_descendant_has_worked();
    return process.policy == UT_RECORD_FROM_FIRST_EVENT;
}

static void finish_at_exit(void)
{
    ut_process_records(UT_TRIGGER_PROGRAM);
    if (!ut_has_spool || ut_gate & (UT_GATE_UNSTARTED | UT_GATE_CLOSED))
        return;
    if (ut_process_is_descendant || process.has_resumed) {
        stop_recording();
        ut_has_spool = false;
        if (ut_process_is_descendant)
            ut_descendant_end();
        else if (!process.exits_in_allocator)
            ut_late_profile_write();
        return;
    }

    /* A late destructor may still call MPI_Finalize, in which the other ranks wait for this one. */
    if (process.in_mpi_job || process.exits_in_allocator) {
        ut_spool_note_gap(UT_GAP_UNFINISHED);
        stop_recording();
        ut_job_end_early(process.in_mpi_job ? "without MPI_Finalize"
                                            : "in a signal handler that had interrupted malloc",
                         !process.exits_in_allocator);
        return;
    }
    /* With an MPI that has no wrappers, all that it holds is MPI's own threads and locks. */
    if ((ut_mpi_warn_if_it_ran() && !ut_api_was_used) || has_only_started_rank()) {
        abandon();
        return;
    }
    ut_nesting_note_open_regions();
    if (!ut_job_has_joined())
        ut_job_join_at_exit();
    finish();
    finish_if_last();
}

static void end_process(void)
{
    struct ut_own_work work;

    if (getpid() != ut_process_id || (ut_gate & UT_GATE_CLOSED) ||
        (ut_gate & UT_GATE_UNSTARTED && !starts_at_exit()))
        return;
    if (ut_gate & UT_GATE_FORKED)
        start_forked_if_safe();
    ut_own_work_begin_long(&work);
    process.exits_in_allocator = ut_is_inside_allocator();
    if (!process.exits_in_allocator || ut_has_spool)
        ut_stack_run_with_room(finish_at_exit);
    ut_own_work_end(&work);
}

/* It may be called anywhere, so the sources are not stopped. */
void ut_process_end_without_handlers(int status)
{
    struct ut_guest guest;

    if (!ut_process_is_descendant || ut_sys_getpid() != ut_process_id || ut_guest_is_open())
        return;
    if (ut_gate & UT_GATE_FORKED && ut_descendant_has_worked())
        start_forked_if_safe();
    if (!ut_has_spool || ut_gate & (UT_GATE_UNSTARTED | UT_GATE_CLOSED))
        return;
    ut_guest_begin(&guest);
    process.exit_status = status & 0xff;
    close_gate();
    note_end(ut_clock_now());
    ut_descendant_end();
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
        is_needed |= source->starts_early(!ut_record_policy_is_program(process.policy));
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
    .resume = resume,
    .begin_spawn = ut_family_begin_spawn,
    .end_spawn = ut_family_end_spawn,
    .snapshot = ut_own_spool_snapshot,
};
