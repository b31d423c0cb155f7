/* Sampling as a source of events, and how a thread's news are taken in. */
#include "sampler.h"

#include "core/locations.h"
#include "core/warn.h"
#include "off_core.h"
#include "refusal.h"
#include "samples.h"
#include "signal_shim.h"
#include "signals.h"
#include "spool/writer.h"
#include "watch.h"

enum { RATE_SHIFT = 24 };

atomic_bool ut_sampling_is_on;

static struct {
    _Atomic uint64_t ticks_per_ns; /* in fixed point */
    _Atomic uint64_t rate_due_ns;  /* it is measured again whenever the process is twice as old */
    uint64_t start_ns;
    bool uses_signals;
} sampling;

/* A ring's times know no time namespace, and no library's idea of the time. */
uint64_t ut_sampler_clock(void)
{
    struct timespec time = { 0 };

    UT_SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, &time);
    return (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec -
                      ut_spool_header->identity.monotonic_shift_ns);
}

uint64_t ut_sampler_ticks(const struct ut_sampler *sampler, uint64_t ns)
{
    uint64_t age = ut_clock_scale(sampler->now_ns - UT_MIN(ns, sampler->now_ns),
                                  sampling.ticks_per_ns, 1 << RATE_SHIFT);

    return sampler->now_ticks - UT_MIN(age, sampler->now_ticks);
}

/* The record keeps the time of the one before it, since a throttled call that is under way may yet
 * be entered at its start. */
void ut_sampler_log(struct ut_sampler *sampler, enum ut_event_type type, uint64_t ns,
                    uint64_t value)
{
    struct ut_journal *journal = &sampler->thread->journal;
    uint64_t payload[] = { UT_MAX(ut_sampler_ticks(sampler, ns), sampler->thread->last), value };

    ut_journal_append(journal, type, 0, journal->last, payload, UT_COUNT_OF(payload));
}

/* The ticks are read first, so a time can only come out too early, and stays inside its call. */
static void read_clocks(struct ut_sampler *sampler)
{
    sampler->now_ticks = ut_clock_now();
    sampler->now_ns = ut_sampler_clock();
    if (sampler->now_ns >= sampling.rate_due_ns) {
        sampling.ticks_per_ns = ut_clock_ticks_in(1 << RATE_SHIFT);
        sampling.rate_due_ns = 2 * sampler->now_ns - sampling.start_ns;
    }
}

void ut_sampler_take_news(struct ut_sampler *sampler)
{
    const struct ut_ring *ring = &sampler->ring;
    uint64_t head = ring->header ? atomic_load(ut_ring_head(ring)) : 0;
    struct ut_ring_record record;

    read_clocks(sampler);
    for (uint64_t position = ring->header ? ring->header->data_tail : 0; position < head;) {
        position = ut_ring_read(ring, position, &record);
        if (record.type != UT_RECORD_OTHER)
            ut_off_core_follow(sampler, &record);
        if (record.type == UT_RECORD_SAMPLE)
            ut_samples_add(sampler, &record);
        else if (record.type == UT_RECORD_FAULT)
            ut_samples_add_fault(sampler, &record);
        else if (record.type == UT_RECORD_LOST)
            sampler->samples.awaits_fault = false;
        ut_ring_release(ring, position);
    }
    ut_off_core_settle(sampler, !ut_sampling_is_on);
    sampler->thread->tree.location->sampling_ticks += ut_clock_ticks_since(sampler->now_ticks);
    atomic_store_explicit(&sampler->thread->news_taken, head, memory_order_release);
}

/* The thread is not busy here, so finalize does not wait for it, and may be reading the spool. */
static void catch_up(struct ut_thread *thread)
{
    struct ut_sampler *sampler = ut_sampler_of(thread);
    struct ut_own_work work;

    ut_own_work_begin(&work);
    ut_lock_take(&sampler->lock);
    if (sampler->tid && ut_sampling_is_on && !ut_is_forked_child() &&
        thread->process_id == ut_process_id) {
        ut_sampler_take_news(sampler);
    } else {
        thread->news = &ut_no_news;
        thread->news_taken = 0;
    }
    ut_lock_drop(&sampler->lock);
    ut_own_work_end(&work);
}

static void reset(struct ut_thread *thread)
{
    struct ut_sampler *sampler = ut_sampler_of(thread);

    ut_lock_take(&sampler->lock);
    UT_EACH_SLOT(slot, sampler->samples.blocks) {
        struct ut_spool_samples *block = slot->pointer;

        if (block)
            *block = (struct ut_spool_samples){ block->location, block->node, block->code,
                                                .number = block->number };
    }
    sampler->recent.count = 0;
    ut_lock_drop(&sampler->lock);
}

static bool is_wanted(void)
{
    return UT_ARCH_CAN_UNWIND && ut_settings.sample_ns;
}

static bool starts_early(bool is_system_tool)
{
    return is_wanted() && (!is_system_tool || ut_settings.may_signal);
}

static void start(UT_UNUSED bool awaits_job)
{
    if (!UT_ARCH_CAN_UNWIND && ut_settings.sample_ns && ut_settings.may_signal)
        ut_warn(
            "UNITRACE_SAMPLE is ignored, since stacks can only be sampled on x86-64 and aarch64");
    if (!is_wanted())
        return;
    sampling.start_ns = ut_sampler_clock();
    ut_sampling_is_on = true;
    if (!ut_settings.may_signal || (ut_refusal_is_harmless() && ut_ring_is_allowed()))
        return;
    if ((sampling.uses_signals = ut_signals_start())) {
        ut_refusal_note_signals();
        ut_note(
            "the kernel allows no perf event, so SIGURG brings the samples, at most at the rate "
            "of the kernel's ticks");
    } else {
        ut_warn("UNITRACE_SAMPLE is ignored, since the program uses SIGURG itself");
    }
}

static void begin_signals(struct ut_sampler *sampler)
{
    if (!sampler->ring.header && !ut_ring_open_for_handler(&sampler->ring))
        return;
    sampler->thread->tree.location->flags |= UT_LOCATION_IS_SAMPLED;
    sampler->thread->news_taken = *ut_ring_head(&sampler->ring);
    ut_ring_release(&sampler->ring, sampler->thread->news_taken);
    sampler->thread->news = ut_ring_head(&sampler->ring);
    ut_signals_begin_thread(sampler);
}

static void begin_thread(struct ut_thread *thread)
{
    struct ut_sampler *sampler = ut_sampler_of(thread);
    struct ut_guest guest;

    if (!ut_sampling_is_on)
        return;

    bool has_signals = sampling.uses_signals && ut_signal_admit();

    ut_guest_begin(&guest);
    ut_lock_take(&sampler->lock);
    thread->tree.location->sample_period_ns = ut_settings.sample_ns;
    sampler->thread = thread;
    sampler->off_core = (struct ut_off_core_account){ .state = UT_ON_CORE };
    sampler->sleep.block = NULL;
    sampler->ring_due_ns = 0;
    sampler->samples.has_any = false;
    if (has_signals)
        begin_signals(sampler);
    sampler->tid = ut_sys_gettid();
    ut_lock_drop(&sampler->lock);
    ut_watch_announce_thread();
    ut_guest_end(&guest);
}

/* The heartbeat's thread closes the ring. It may not have come to close the one before. */
static void let_go(struct ut_sampler *sampler)
{
    ut_signals_end_thread(sampler);
    if (sampler->ring.has_switches)
        ut_ring_close(&sampler->retired);
    ut_watch_retire_ring(sampler);
}

static void end_thread(struct ut_thread *thread)
{
    struct ut_sampler *sampler = ut_sampler_of(thread);

    ut_lock_take(&sampler->lock);
    if (sampler->tid && ut_sampling_is_on && !ut_refusal_is_known())
        ut_samples_add_short_thread(sampler);
    let_go(sampler);
    thread->start_function = 0;
    sampler->tid = 0;
    ut_lock_drop(&sampler->lock);
}

static void stop(bool keeps_results)
{
    struct ut_guest guest;

    if (!atomic_exchange(&ut_sampling_is_on, false))
        return;
    ut_guest_begin(&guest);
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next) {
        struct ut_sampler *sampler = ut_sampler_of(thread);

        ut_lock_take(&sampler->lock);
        if (sampler->tid && keeps_results && (!thread->busy || thread == ut_self.thread))
            ut_sampler_take_news(sampler);
        let_go(sampler);
        ut_lock_drop(&sampler->lock);
    }
    ut_guest_end(&guest);
}

/* Of the threads that signals sample, only this one goes on. */
static void resume(void)
{
    ut_sampling_is_on = is_wanted();
    if (ut_self.thread && !(ut_self.thread->slow_path_flags & UT_THREAD_ENDED))
        begin_thread(ut_self.home ? ut_self.home : ut_self.thread);
}

static void fork_child(void)
{
    const struct ut_thread *forker = ut_locations_forker();

    if (forker)
        ut_ring_forget(&ut_sampler_of(forker)->ring);
}

struct ut_source ut_sampling_source = {
    .state_size = sizeof(struct ut_sampler),
    .starts_early = starts_early,
    .start = start,
    .stop = stop,
    .thread_begin = begin_thread,
    .thread_end = end_thread,
    .catch_up = catch_up,
    .reset = reset,
    .tick = ut_watch_threads,
    .resume = resume,
    .fork_child = fork_child,
};
