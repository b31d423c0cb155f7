#include "thread_meter.h"

#include "base/descriptors.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "core/cells.h"
#include "core/warn.h"
#include "events.h"
#include "shared_meter.h"

#include <errno.h>
#include <pthread.h>

struct ut_meter {
    struct ut_lock lock; /* against a reader on another thread */
    struct ut_papi_counters counters;
    uint64_t started_at[UT_MAX_EVENTS]; /* PAPI's values when the meter last started */
    uint64_t unsettled[UT_MAX_EVENTS];
    uint64_t totals[UT_MAX_EVENTS], logged[UT_MAX_EVENTS];
    uint64_t of_ended[UT_MAX_EVENTS]; /* PAPI's last values on earlier threads of the location */
    struct ut_map cells;              /* node -> struct ut_spool_cell[] */
    struct ut_thread *thread;
    struct ut_meter *next;
    bool has_shared_sums; /* it is the main thread's, and is charged for the host's events too */
};

uint64_t ut_meter_cost_ticks;

static struct ut_wanted_events wanted;
static _Atomic(struct ut_meter *) newest;
static atomic_long descriptors;

bool ut_meter_is_needed(void)
{
    return wanted.count > 0 || ut_shared_meter_has_sums();
}

size_t ut_meter_event_count(void)
{
    return wanted.count;
}

const char *ut_meter_event_name(size_t index)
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
    ut_meter_cost_ticks = READS_IN_A_VISIT * least;
}

void ut_meter_configure(void)
{
    ut_events_choose(&wanted, ut_settings.metrics);
    if (wanted.count > 0)
        measure_cost();
    ut_shared_meter_configure(wanted.shared, wanted.shared_count);
}

static bool read_own(struct ut_meter *meter, uint64_t values[UT_MAX_EVENTS])
{
    int saved_errno = errno, cancel_state;

    if (wanted.count == 0)
        return true;
    /* PAPI reads a descriptor, and a thread could be cancelled there. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ut_lock_take(&meter->lock);

    bool has_read =
        ut_thread_trusts_descriptors(meter->thread) && ut_papi_read(&meter->counters, values);

    ut_lock_drop(&meter->lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    if (!has_read) {
        meter->thread->detour &= ~UT_DETOUR_METERED;
        ut_warn("PAPI stopped counting on some threads%s, so their counts are too low",
                ut_descriptors_are_intact() ? "" : " when the program closed its descriptors");
    }
    return has_read;
}

static bool read_any(const struct ut_meter *meter, uint64_t values[UT_MAX_EVENTS])
{
    if (wanted.count == 0)
        return true;
    return (meter->thread == ut_self.thread || meter->counters.others_may_read) &&
           ut_descriptors_are_intact() && ut_papi_read(&meter->counters, values);
}

static void take_counts(struct ut_meter *meter, const uint64_t values[UT_MAX_EVENTS])
{
    for (size_t i = 0; i < wanted.count; i++)
        meter->unsettled[i] += values[i] - UT_MIN(meter->started_at[i], values[i]);
}

void ut_meter_stop_now(struct ut_thread *thread)
{
    uint64_t values[UT_MAX_EVENTS];

    thread->meter_is_stopped = true;
    if (read_own(thread->meter, values))
        take_counts(thread->meter, values);
}

void ut_meter_restart(struct ut_thread *thread)
{
    if (thread->detour & UT_DETOUR_METERED)
        read_own(thread->meter, thread->meter->started_at);
    thread->meter_is_stopped = false;
}

static struct ut_spool_cell *cells_of(struct ut_meter *meter, const struct ut_spool_node *node)
{
    if (wanted.count == 0)
        return NULL;
    return ut_cells_obtain(&meter->cells, (uintptr_t)node, meter->thread->tree.location->index,
                           node->index, wanted.metrics, wanted.count);
}

static void charge(struct ut_meter *meter, const struct ut_spool_node *node)
{
    struct ut_spool_cell *cells = cells_of(meter, node);

    for (size_t i = 0; cells && i < wanted.count; i++) {
        cells[i].count += meter->unsettled[i];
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

void ut_meter_charge_now(struct ut_thread *thread, const struct ut_spool_node *node)
{
    ut_meter_stop(thread);
    node = node ? node : payer(thread);
    charge(thread->meter, node);
    if (thread->meter->has_shared_sums)
        ut_shared_meter_charge(thread, node, false);
}

static void log_totals(struct ut_meter *meter, bool all)
{
    struct ut_journal *journal = &meter->thread->journal;

    for (size_t i = 0; i < wanted.count; i++) {
        if (all || meter->logged[i] != meter->totals[i])
            ut_journal_append(journal, UT_EVENT_READING, wanted.metrics[i], journal->last,
                              &meter->totals[i], 1);
        meter->logged[i] = meter->totals[i];
    }
}

void ut_meter_log_now(struct ut_thread *thread)
{
    ut_meter_stop(thread);
    log_totals(thread->meter, false);
    if (thread->meter->has_shared_sums)
        ut_shared_meter_log(thread);
}

static struct ut_meter *add_meter(struct ut_thread *thread)
{
    struct ut_meter *meter = ut_arena_alloc(sizeof *meter);

    if (meter) {
        meter->thread = thread;
        do
            meter->next = newest;
        while (!atomic_compare_exchange_weak(&newest, &(struct ut_meter *){ meter->next }, meter));
    }
    return meter;
}

static const char *start(struct ut_meter *meter)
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

void ut_meter_attach(struct ut_thread *thread)
{
    bool has_shared_sums =
        thread->tree.location->kind == UT_LOCATION_MAIN && ut_shared_meter_has_sums();

    if ((wanted.count == 0 && !has_shared_sums) ||
        (!thread->meter && !(thread->meter = add_meter(thread))))
        return;
    thread->meter->has_shared_sums = has_shared_sums;

    const char *problem = start(thread->meter);

    if (problem) {
        ut_warn("PAPI events are not counted on some threads: %s", problem);
        return;
    }
    cells_of(thread->meter, thread->tree.root); /* shows that the location has counted */
    log_totals(thread->meter, true);
    thread->detour |= UT_DETOUR_METERED;
    thread->meter_is_stopped = true;
    ut_meter_restart(thread);
}

void ut_meter_detach(struct ut_thread *thread)
{
    struct ut_meter *meter = thread->meter;
    uint64_t values[UT_MAX_EVENTS] = { 0 };

    if (!meter || !ut_papi_is_counting(&meter->counters))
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
    thread->detour &= ~UT_DETOUR_METERED;
    thread->meter_is_stopped = false;
}

void ut_meter_settle_all(void)
{
    uint64_t values[UT_MAX_EVENTS];

    for (struct ut_meter *meter = newest; meter; meter = meter->next) {
        struct ut_thread *thread = meter->thread;

        if (meter->has_shared_sums && !thread->busy)
            ut_shared_meter_charge(thread, payer(thread), true);
        if (!(thread->detour & UT_DETOUR_METERED) || thread->busy)
            continue;
        ut_lock_take(&meter->lock);
        if (read_any(meter, values))
            take_counts(meter, thread->meter_is_stopped ? meter->started_at : values);
        else
            ut_note("PAPI's counts of some threads stop at their last event, since they could not "
                    "be read at the end");
        ut_lock_drop(&meter->lock);
        charge(meter, payer(thread));
        thread->detour &= ~UT_DETOUR_METERED;
    }
}

bool ut_meter_read_process(uint64_t totals[UT_MAX_EVENTS])
{
    bool is_whole = newest != NULL;

    memset(totals, 0, UT_MAX_EVENTS * sizeof *totals);
    for (struct ut_meter *meter = newest; meter; meter = meter->next) {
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

struct ut_spool_cell *ut_meter_cells(const struct ut_thread *thread,
                                     const struct ut_spool_node *node)
{
    const struct ut_map_slot *slot =
        thread->meter ? ut_map_find(&thread->meter->cells, (uintptr_t)node) : NULL;

    return slot ? slot->pointer : NULL;
}

void ut_meter_repair(struct ut_thread *thread)
{
    if (thread->meter)
        ut_lock_drop(&thread->meter->lock);
}

/* Being busy keeps a signal handler from using the meter in the middle of a read. */
static void while_busy(struct ut_thread *thread, void (*step)(struct ut_thread *thread))
{
    if (thread->busy) {
        step(thread);
    } else if (ut_thread_claim(thread)) {
        step(thread);
        ut_thread_close_quickly(thread);
    }
}

struct ut_thread *ut_meter_exempt(void)
{
    struct ut_thread *thread = ut_self.thread;

    if (!thread || !(thread->detour & UT_DETOUR_METERED) || thread->meter_is_stopped ||
        ut_process_gate() & UT_GATE_CLOSED)
        return NULL;
    while_busy(thread, ut_meter_stop_now);
    return thread;
}

void ut_meter_end_exemption(struct ut_thread *thread)
{
    if (thread && thread->meter_is_stopped)
        while_busy(thread, ut_meter_restart);
}
