#include "monitor.h"

#include "base/files.h"
#include "base/floats.h"
#include "base/guest.h"
#include "core/series.h"
#include "core/source.h"
#include "core/warn.h"
#include "metrics/usage.h"
#include "papi/shared_meter.h"
#include "papi/thread_meter.h"
#include "run/launcher.h"
#include "spool/writer.h"
#include "timeseries.h"
#include "unitrace_tools.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RESIDENT, PEAK, NODE_FREE, CPU_TIME, FIRST_RATE };
enum { ABSENT, RUNNING, STOPPING, ENDED };

/* A program whose last thread has ended must not be kept alive by ours for longer than this. */
enum { LONGEST_SLEEP_NS = 200000000 };

/* For the events of a host, unless the user has chosen a period. */
enum { SHARED_EVENTS_PERIOD_NS = 100000000 };

/* One that is late does not delay the next. A period of 0 never falls due. */
struct schedule {
    uint64_t period_ns, due_ns;
};

static struct {
    _Atomic uint32_t state;
    struct ut_series series[FIRST_RATE + UT_MAX_EVENTS];
    atomic_bool has_shared_events;
    struct ut_lock listening; /* held while the listener is called or changed */
    unitrace_listener *listener;
    void *context;
    struct schedule samples, calls;
    _Atomic(uint64_t (*)(void)) task;
    _Atomic uint32_t news; /* what the thread sleeps on */
    pid_t pid;
    _Atomic pid_t thread; /* 0 until it has begun */
    int status_fd;
    uint64_t counts[UT_MAX_EVENTS], counted_at_ns;
} monitor = { .status_fd = -1 };

static void define_all_series(void)
{
    char name[300];

    monitor.series[RESIDENT] = ut_series_define("resident memory", "bytes", UT_SCOPE_PROCESS, 0);
    monitor.series[PEAK] = ut_series_define("peak memory", "bytes", UT_SCOPE_PROCESS, 0);
    monitor.series[NODE_FREE] =
        ut_series_define("free memory of the node", "bytes", UT_SCOPE_HOST, 0);
    monitor.series[CPU_TIME] = ut_series_define("CPU time", "s", UT_SCOPE_PROCESS, 0);
    for (size_t i = 0; i < ut_thread_meter_event_count(); i++) {
        snprintf(name, sizeof name, "%s rate", ut_thread_meter_event_name(i));
        monitor.series[FIRST_RATE + i] = ut_series_define(name, "1/s", UT_SCOPE_PROCESS, 0);
    }
}

static void record(size_t index, double value, uint64_t ticks)
{
    ut_series_record(&monitor.series[index], ut_bits_of(value), ticks);
}

static void record_rates(uint64_t ticks)
{
    uint64_t counts[UT_MAX_EVENTS], now_ns = ut_clock_monotonic_ns();

    if (!ut_thread_meter_read_process(counts))
        return;
    for (size_t i = 0; i < ut_thread_meter_event_count(); i++) {
        if (monitor.counted_at_ns && now_ns > monitor.counted_at_ns &&
            counts[i] >= monitor.counts[i])
            record(FIRST_RATE + i,
                   (double)(counts[i] - monitor.counts[i]) * 1e9 /
                       (double)(now_ns - monitor.counted_at_ns),
                   ticks);
        monitor.counts[i] = counts[i];
    }
    monitor.counted_at_ns = now_ns;
}

static void sample(const struct ut_usage *usage)
{
    uint64_t ticks = ut_clock_now();

    ut_shared_meter_sample(ticks, ut_settings.monitor_ns != 0);
    if (!ut_settings.monitor_ns)
        return;
    if (usage->peak_bytes > 0) {
        record(RESIDENT, (double)usage->resident_bytes, ticks);
        record(PEAK, (double)usage->peak_bytes, ticks);
    }
    record(NODE_FREE, (double)usage->node_free_bytes, ticks);
    record(CPU_TIME, (double)usage->cpu_ns / 1e9, ticks);
    record_rates(ticks);
}

static void describe(const struct ut_usage *found, unitrace_usage *usage)
{
    uint64_t counts[UT_MAX_EVENTS];
    bool is_closed = ut_process_gate() & UT_GATE_CLOSED;

    *usage = (unitrace_usage){ ut_clock_monotonic_ns(),
                               found->cpu_ns,
                               found->resident_bytes,
                               found->peak_bytes,
                               found->virtual_bytes,
                               found->peak_virtual_bytes,
                               .node_free_bytes = found->node_free_bytes };
    usage->event_count = !is_closed && ut_thread_meter_read_process(counts)
                             ? (uint32_t)ut_thread_meter_event_count()
                             : 0;
    for (size_t i = 0; i < usage->event_count; i++)
        usage->events[i] =
            (struct unitrace_event_usage){ ut_thread_meter_event_name(i), counts[i] };

    struct ut_shared_count shared[UT_MAX_EVENTS];

    for (size_t i = 0, count = is_closed ? 0 : ut_shared_meter_counts(NULL, shared); i < count; i++)
        usage->events[usage->event_count++] =
            (struct unitrace_event_usage){ shared[i].name, shared[i].count };
}

static void wait_for_news(uint32_t seen, uint64_t nanoseconds)
{
    struct timespec limit = { .tv_nsec = (long)UT_MIN(nanoseconds, LONGEST_SLEEP_NS) };

    syscall(SYS_futex, &monitor.news, FUTEX_WAIT_PRIVATE, seen, &limit, NULL, 0);
}

static void announce(void)
{
    monitor.news++;
    syscall(SYS_futex, &monitor.news, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static bool falls_due(struct schedule *schedule, uint64_t now)
{
    if (schedule->period_ns == 0 || now < schedule->due_ns)
        return false;
    schedule->due_ns += ((now - schedule->due_ns) / schedule->period_ns + 1) * schedule->period_ns;
    return true;
}

static uint64_t time_until(const struct schedule *schedule, uint64_t now)
{
    return schedule->period_ns ? schedule->due_ns - UT_MIN(schedule->due_ns, now) : UINT64_MAX;
}

/* Returns how long there is until the next call. */
static uint64_t serve_listener(const struct ut_usage *found, uint64_t now)
{
    unitrace_usage usage;

    ut_lock_take(&monitor.listening);
    if (falls_due(&monitor.calls, now)) {
        describe(found, &usage);
        monitor.listener(&usage, monitor.context);
    }

    uint64_t left = time_until(&monitor.calls, ut_clock_monotonic_ns());

    ut_lock_drop(&monitor.listening);
    return left;
}

static void *watch(void *unused)
{
    struct ut_usage usage;
    bool is_last = false;

    monitor.thread = ut_sys_gettid();
    ut_mute(true);
    ut_floats_begin();
    for (bool goes_on = true; goes_on;) {
        uint32_t seen = monitor.news;
        uint64_t now = ut_clock_monotonic_ns();
        unsigned ours = ut_count_bare_threads();

        goes_on = monitor.state == RUNNING;
        ut_usage_read(&usage, &monitor.status_fd);
        is_last = usage.live_threads == 1 + ours && ours == ut_count_bare_threads();
        if (!ut_settings.monitor_ns && !monitor.samples.period_ns && monitor.has_shared_events)
            monitor.samples = (struct schedule){ SHARED_EVENTS_PERIOD_NS, now };
        if (falls_due(&monitor.samples, now) || (monitor.samples.period_ns && !goes_on))
            sample(&usage);
        goes_on &= !is_last;
        if (goes_on) {
            uint64_t until_task = monitor.task ? monitor.task() : UINT64_MAX;
            uint64_t until_call = serve_listener(&usage, now);
            uint64_t until_sample = time_until(&monitor.samples, ut_clock_monotonic_ns());

            wait_for_news(seen, UT_MIN(UT_MIN(until_call, until_sample), until_task));
        }
    }
    monitor.state = ENDED;
    announce();
    /* The last thread runs the program's exit handlers, which must get their signals. */
    if (is_last)
        pthread_sigmask(SIG_SETMASK, &(sigset_t){ 0 }, NULL);
    return unused;
}

/* The thread inherits the signal mask of the caller's bracket. Returns an errno. */
static int start_thread(void)
{
    pthread_t handle;

    if (!atomic_compare_exchange_strong(&monitor.state, &(uint32_t){ ABSENT }, RUNNING))
        return monitor.state == RUNNING && monitor.pid == getpid() ? 0 : ESRCH;
    monitor.pid = getpid();
    monitor.thread = 0;

    int error = pthread_create(&handle, NULL, watch, NULL);

    if (error == 0)
        pthread_detach(handle);
    else
        monitor.state = ABSENT;
    return error;
}

/* PAPI's events of the host and the process need the thread even if no setting asks for it. */
static void sample_shared_events(void)
{
    struct ut_guest guest;

    if (!ut_shared_meter_is_counting() || atomic_exchange(&monitor.has_shared_events, true) ||
        ut_settings.monitor_ns)
        return;
    ut_guest_begin(&guest);

    int error = start_thread();

    if (error != 0)
        ut_warn("PAPI's sensors are not read, since the monitor's thread cannot start (%s)",
                ut_error_text(error));
    announce();
    ut_guest_end(&guest);
}

static bool is_wanted(void)
{
    return ut_settings.monitor_ns;
}

static void start(UT_UNUSED bool awaits_job)
{
    sample_shared_events();
    if (!is_wanted())
        return;
    define_all_series();
    monitor.samples = (struct schedule){ ut_settings.monitor_ns, ut_clock_monotonic_ns() };

    int error = start_thread();

    if (error != 0)
        ut_warn("UNITRACE_MONITOR is ignored, since its thread cannot start (%s)",
                ut_error_text(error));
}

/* The process may have been elected to count its host's events. */
static void join_job(UT_UNUSED const struct ut_transport *transport, UT_UNUSED bool has_spool)
{
    sample_shared_events();
}

int ut_monitor_set_task(uint64_t (*task)(void))
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    monitor.task = task;

    int error = start_thread();

    announce();
    ut_guest_end(&guest);
    return error;
}

int unitrace_monitor_listen(uint64_t period_ns, unitrace_listener *listener, void *context)
{
    enum { SHORTEST_NS = 1000000 };
    struct ut_guest guest;

    ut_process_records(UT_TRIGGER_PROGRAM);
    ut_guest_begin(&guest);

    bool runs = listener ? start_thread() == 0 : monitor.pid == getpid();

    if (runs) {
        period_ns = listener ? UT_MIN(UT_MAX(period_ns, SHORTEST_NS), INT64_MAX) : 0;
        ut_lock_take(&monitor.listening);
        monitor.listener = listener;
        monitor.context = context;
        monitor.calls = (struct schedule){ period_ns, ut_clock_monotonic_ns() + period_ns };
        ut_lock_drop(&monitor.listening);
        announce();
    }
    ut_guest_end(&guest);
    return runs || !listener;
}

/* The wait has a limit, since the thread may need a lock that a signal has interrupted. */
static void stop_thread(void)
{
    enum { WAITS = 5 };

    if (!atomic_compare_exchange_strong(&monitor.state, &(uint32_t){ RUNNING }, STOPPING))
        return;
    announce();
    for (uint32_t i = 0, seen = monitor.news; i < WAITS && monitor.state == STOPPING; i++)
        wait_for_news(seen, LONGEST_SLEEP_NS);
}

/* The thread does not exist in a forked child, and takes no samples if it is started there. */
static void forget_thread(void)
{
    monitor.state = ABSENT;
    monitor.has_shared_events = false;
    monitor.listener = NULL;
    monitor.task = NULL;
    monitor.samples = monitor.calls = (struct schedule){ 0 };
    monitor.status_fd = -1;
    ut_lock_drop(&monitor.listening);
}

static void stop(bool keeps_results)
{
    stop_thread();
    ut_timeseries_stop(keeps_results);
}

static void fork_child(void)
{
    forget_thread();
    ut_timeseries_fork_child();
}

static bool starts_early(UT_UNUSED bool is_system_tool)
{
    return is_wanted();
}

struct ut_source ut_monitor_source = {
    .state_size = sizeof(struct ut_thread_timeseries),
    .starts_early = starts_early,
    .start = start,
    .join_job = join_job,
    .stop = stop,
    .reset = ut_timeseries_reset,
    .tick = ut_timeseries_tick,
    .resume = ut_timeseries_resume,
    .fork_child = fork_child,
};

bool ut_monitor_has_thread(void)
{
    return monitor.state == RUNNING;
}

pid_t ut_monitor_pause(void)
{
    if (monitor.pid != getpid() || monitor.state != RUNNING)
        return 0;
    while (!monitor.thread)
        ut_sys_sched_yield();
    stop_thread();
    return monitor.thread;
}

bool ut_monitor_resume(void)
{
    return atomic_compare_exchange_strong(&monitor.state, &(uint32_t){ ENDED }, ABSENT) &&
           start_thread() == 0;
}

void unitrace_usage_read(unitrace_usage *usage)
{
    struct ut_usage found;
    struct ut_guest guest;

    if (!usage)
        return;

    ut_guest_begin(&guest);
    ut_usage_read(&found, NULL);
    describe(&found, usage);
    ut_guest_end(&guest);
}

void ut_monitor_note_resources(void)
{
    struct ut_usage usage;
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_usage_read(&usage, NULL);

    bool has_one_core = ut_affinity_is_one_core(usage.affinity);
    struct ut_spool_resources *resources =
        ut_spool_reserve(UT_BLOCK_RESOURCES, sizeof *resources + strlen(usage.affinity) + 1);

    if (resources) {
        *resources =
            (struct ut_spool_resources){ usage.peak_bytes, has_one_core,
                                         (uint16_t)UT_MAX(sysconf(_SC_NPROCESSORS_ONLN), 0),
                                         (uint16_t)ut_launch()->kind };
        memcpy(resources->affinity, usage.affinity, strlen(usage.affinity));
        ut_spool_commit();
    }
    ut_guest_end(&guest);
}
