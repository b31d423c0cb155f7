#include "thread_meter.h"

#include "base/descriptors.h"
#include "core/blocks.h"
#include "core/source.h"
#include "core/steps.h"
#include "core/warn.h"
#include "events.h"
#include "shared_meter.h"

#include <errno.h>
#include <pthread.h>

struct meter {
    struct ut_lock lock; /* against a reader on another thread */
    struct ut_papi_counters counters;
    uint64_t started_at[UT_MAX_EVENTS]; /* PAPI's values when the meter last started */
    uint64_t unsettled[UT_MAX_EVENTS];
    uint64_t totals[UT_MAX_EVENTS], logged[UT_MAX_EVENTS];
    uint64_t of_ended[UT_MAX_EVENTS]; /* PAPI's last values on earlier threads of the location */
    struct ut_map cells;              /* node -> struct ut_spool_cells */
    uint64_t descriptors_checked;     /* ticks */
    struct ut_thread *thread;         /* NULL until it is on the list */
    struct meter *next;
    bool has_shared_sums; /* it is the main thread's, and is charged for the host's events too */
};

extern struct ut_source ut_papi_source;

static struct ut_wanted_events wanted;
static _Atomic(struct meter *) newest;
static atomic_long descriptors;
static uint64_t descriptor_check_ticks;

static struct meter *meter_of(const struct ut_thread *thread)
{
    return ut_source_state(&ut_papi_source, thread);
}

size_t ut_thread_meter_event_count(void)
{
    return wanted.count;
}

const char *ut_thread_meter_event_name(size_t index)
{
    return wanted.events[index].name;
}

static void measure_cost(void)
{
    enum { TRIES = 16, READS_IN_A_VISIT = 3 };
    struct ut_papi_counters counters;
    uint64_t values[UT_MAX_EVENTS], least = UINT64_MAX;

    if (ut_papi_start(&counters, wanted.events, wanted.count, true))
        return;
    for (int i = 0; i < TRIES; i++) {
        uint64_t before = ut_clock_now();

        ut_papi_read(&counters, values);
        least = UT_MIN(least, ut_clock_now() - before);
    }
    ut_papi_stop(&counters);
    ut_meter.cost_ticks = READS_IN_A_VISIT * least;
}

/* Whether PAPI still has its descriptors. It seldom makes a system call. */
static bool trusts_descriptors(struct meter *meter)
{
    uint64_t now = ut_clock_now();

    if (now - meter->descriptors_checked < descriptor_check_ticks)
        return true;
    meter->descriptors_checked = ut_descriptors_are_intact() ? now : 0;
    return meter->descriptors_checked != 0;
}

static bool read_own(struct meter *meter, uint64_t values[UT_MAX_EVENTS])
{
    int saved_errno = errno, cancel_state;

    if (wanted.count == 0)
        return true;
    /* PAPI reads a descriptor, and a thread could be cancelled there. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ut_lock_take(&meter->lock);

    bool has_read = trusts_descriptors(meter) && ut_papi_read(&meter->counters, values);

    ut_lock_drop(&meter->lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    if (!has_read) {
        meter->thread->slow_path_flags &= ~UT_THREAD_METERED;
        ut_warn("PAPI stopped counting on some threads%s, so their counts are too low",
                ut_descriptors_are_intact() ? "" : " when the program closed its descriptors");
    }
    return has_read;
}

static bool read_any(const struct meter *meter, uint64_t values[UT_MAX_EVENTS])
{
    if (wanted.count == 0)
        return true;
    return (meter->thread == ut_self.thread || meter->counters.others_may_read) &&
           ut_descriptors_are_intact() && ut_papi_read(&meter->counters, values);
}

static void take_counts(struct meter *meter, const uint64_t values[UT_MAX_EVENTS])
{
    for (size_t i = 0; i < wanted.count; i++)
        meter->unsettled[i] += values[i] - UT_MIN(meter->started_at[i], values[i]);
}

static void stop(struct ut_thread *thread)
{
    uint64_t values[UT_MAX_EVENTS];

    thread->meter_is_stopped = true;
    if (read_own(meter_of(thread), values))
        take_counts(meter_of(thread), values);
}

static void restart(struct ut_thread *thread)
{
    if (thread->slow_path_flags & UT_THREAD_METERED)
        read_own(meter_of(thread), meter_of(thread)->started_at);
    thread->meter_is_stopped = false;
}

static struct ut_spool_cells *cells_of(struct meter *meter, const struct ut_spool_node *node)
{
    if (wanted.count == 0)
        return NULL;
    return ut_cells_obtain(&meter->cells, (uintptr_t)node, meter->thread->tree.location->index,
                           node->index, wanted.metrics, wanted.count);
}

static void charge_node(struct meter *meter, const struct ut_spool_node *node)
{
    struct ut_spool_cells *block = cells_of(meter, node);

    for (size_t i = 0; block && i < wanted.count; i++) {
        block->cells[i].count += meter->unsettled[i];
        meter->totals[i] += meter->unsettled[i];
        meter->unsettled[i] = 0;
    }
}

/* A throttled function's counts stay with its caller, like its time. */
static const struct ut_spool_node *payer(const struct ut_thread *thread)
{
    const struct ut_spool_node *node = thread->tree.current;

    while (!ut_node_is_open(node) && node->parent_address)
        node = node->parent_address;
    return node;
}

static void charge(struct ut_thread *thread, const struct ut_spool_node *node)
{
    ut_meter_stop(thread);
    node = node ? node : payer(thread);
    charge_node(meter_of(thread), node);
    if (meter_of(thread)->has_shared_sums)
        ut_shared_meter_charge(thread, node, false);
}

static void log_totals(struct meter *meter, bool all)
{
    struct ut_journal *journal = &meter->thread->journal;

    for (size_t i = 0; i < wanted.count; i++) {
        if (all || meter->logged[i] != meter->totals[i])
            ut_journal_append(journal, UT_EVENT_READING, wanted.metrics[i], journal->last,
                              &meter->totals[i], 1);
        meter->logged[i] = meter->totals[i];
    }
}

static void log_readings(struct ut_thread *thread)
{
    ut_meter_stop(thread);
    log_totals(meter_of(thread), false);
    if (meter_of(thread)->has_shared_sums)
        ut_shared_meter_log(thread);
}

static const char *start_counting(struct meter *meter)
{
    /* The main thread mostly ends the run itself, and keeps the quickest way to read. */
    bool for_others = ut_settings.monitor_ns || ut_sys_gettid() != ut_sys_getpid();
    const char *problem = "their events would take more than half of the process's descriptors";

    if (wanted.count == 0)
        return NULL;
    if (!ut_descriptors_are_intact())
        return "the program has closed PAPI's descriptors";
    if (atomic_fetch_add(&descriptors, (long)wanted.count) + (long)wanted.count <=
        ut_descriptor_limit() / 2) {
        ut_lock_take(&meter->lock);
        problem = ut_papi_start(&meter->counters, wanted.events, wanted.count, for_others);
        ut_lock_drop(&meter->lock);
        if (problem)
            ut_papi_end_thread();
    }
    if (problem)
        descriptors -= (long)wanted.count;
    return problem;
}

static void attach(struct ut_thread *thread)
{
    bool has_shared_sums =
        thread->tree.location->kind == UT_LOCATION_MAIN && ut_shared_meter_has_sums();

    struct meter *meter = meter_of(thread);

    if (wanted.count == 0 && !has_shared_sums)
        return;
    if (!meter->thread) {
        meter->thread = thread;
        do
            meter->next = newest;
        while (!atomic_compare_exchange_weak(&newest, &(struct meter *){ meter->next }, meter));
    }
    meter->has_shared_sums = has_shared_sums;

    const char *problem = start_counting(meter);

    if (problem) {
        ut_warn("PAPI events are not counted on some threads: %s", problem);
        return;
    }
    cells_of(meter, thread->tree.root); /* shows that the location has counted */
    log_totals(meter, true);
    thread->slow_path_flags |= UT_THREAD_METERED;
    thread->meter_is_stopped = true;
    restart(thread);
}

static void detach(struct ut_thread *thread)
{
    struct meter *meter = meter_of(thread);
    uint64_t values[UT_MAX_EVENTS] = { 0 };

    if (!ut_papi_is_counting(&meter->counters))
        return;
    ut_meter_charge(thread, NULL);
    ut_lock_take(&meter->lock);
    if (ut_descriptors_are_intact()) {
        ut_papi_read(&meter->counters, values);
        ut_papi_stop(&meter->counters);
        ut_papi_end_thread();
    }
    for (size_t i = 0; i < wanted.count; i++)
        meter->of_ended[i] += values[i];
    meter->counters.set_count = meter->counters.kernel.count = 0;
    ut_lock_drop(&meter->lock);
    descriptors -= (long)wanted.count;
    thread->slow_path_flags &= ~UT_THREAD_METERED;
    thread->meter_is_stopped = false;
}

/* Gives each thread what it has counted since its last event. */
static void settle_all(bool keeps_results)
{
    uint64_t values[UT_MAX_EVENTS];

    for (struct meter *meter = newest; keeps_results && meter; meter = meter->next) {
        struct ut_thread *thread = meter->thread;

        if (meter->has_shared_sums && !thread->busy)
            ut_shared_meter_charge(thread, payer(thread), true);
        if (!(thread->slow_path_flags & UT_THREAD_METERED) || thread->busy)
            continue;
        ut_lock_take(&meter->lock);
        if (read_any(meter, values))
            take_counts(meter, thread->meter_is_stopped ? meter->started_at : values);
        else
            ut_note("PAPI's counts of some threads stop at their last event, since they could not "
                    "be read at the end");
        ut_lock_drop(&meter->lock);
        charge_node(meter, payer(thread));
        thread->slow_path_flags &= ~UT_THREAD_METERED;
    }
}

bool ut_thread_meter_read_process(uint64_t totals[UT_MAX_EVENTS])
{
    bool is_whole = newest != NULL;

    memset(totals, 0, UT_MAX_EVENTS * sizeof *totals);
    for (struct meter *meter = newest; meter; meter = meter->next) {
        uint64_t values[UT_MAX_EVENTS] = { 0 };

        ut_lock_take(&meter->lock);
        if (ut_papi_is_counting(&meter->counters))
            is_whole &= read_any(meter, values);
        for (size_t i = 0; i < wanted.count; i++)
            totals[i] += meter->of_ended[i] + values[i];
        ut_lock_drop(&meter->lock);
    }
    return is_whole;
}

struct ut_spool_cell *ut_thread_meter_cells(const struct ut_thread *thread,
                                            const struct ut_spool_node *node)
{
    struct ut_spool_cells *block = ut_block_find(&meter_of(thread)->cells, (uintptr_t)node);

    return block ? block->cells : NULL;
}

static void repair(struct ut_thread *thread)
{
    ut_lock_drop(&meter_of(thread)->lock);
}

/* Being busy keeps a signal handler from using the meter in the middle of a read. */
static void while_busy(struct ut_thread *thread, void (*step)(struct ut_thread *thread))
{
    if (thread->busy) {
        step(thread);
    } else if (ut_thread_claim(thread)) {
        step(thread);
        ut_event_end_quickly(thread);
    }
}

static struct ut_thread *exempt(void)
{
    struct ut_thread *thread = ut_self.thread;

    if (!thread || !(thread->slow_path_flags & UT_THREAD_METERED) || thread->meter_is_stopped ||
        ut_process_gate() & UT_GATE_CLOSED)
        return NULL;
    while_busy(thread, stop);
    return thread;
}

static void end_exemption(struct ut_thread *thread)
{
    if (thread->meter_is_stopped)
        while_busy(thread, restart);
}

static bool is_wanted(void)
{
    return ut_settings.metrics[0];
}

static void begin_thread(struct ut_thread *thread)
{
    struct ut_guest guest;

    if (!ut_meter.stop && is_wanted() && ut_process_is_descendant)
        ut_note("PAPI events are not counted in forked children");
    if (!ut_meter.stop)
        return;
    ut_guest_begin(&guest);
    attach(thread);
    ut_guest_end(&guest);
}

static void start(UT_UNUSED bool awaits_job)
{
    if (!is_wanted())
        return;
    ut_papi_events_choose(&wanted, ut_settings.metrics);
    descriptor_check_ticks = ut_clock_ticks_in(UT_DESCRIPTOR_CHECK_NS);
    /* The loader calls malloc to give a thread PAPI's variables. */
    ut_meter = (struct ut_meter){ stop,         restart,       charge,
                                  log_readings, repair,        detach,
                                  exempt,       end_exemption, .allocates = wanted.count > 0 };
    if (wanted.count > 0)
        measure_cost();
    ut_shared_meter_configure(wanted.shared, wanted.shared_count);
}

/* The open counters count the parent, and setting up PAPI anew is not safe after a fork. */
static void forget_counters(void)
{
    if (!ut_meter.stop)
        return;
    ut_meter = (struct ut_meter){ 0 };
    wanted.count = 0;
    newest = NULL;
    ut_shared_meter_forget();
}

static bool starts_early(UT_UNUSED bool is_system_tool)
{
    return is_wanted();
}

struct ut_source ut_papi_source = {
    .state_size = sizeof(struct meter),
    .starts_early = starts_early,
    .start = start,
    .join_job = ut_shared_meter_elect,
    .stop = settle_all,
    .thread_begin = begin_thread,
    .fork_child = forget_counters,
};
