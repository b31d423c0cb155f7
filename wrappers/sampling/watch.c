#include "watch.h"

#include "base/descriptors.h"
#include "base/memory.h"
#include "core/locations.h"
#include "core/warn.h"
#include "fault_probe.h"
#include "off_core.h"
#include "refusal.h"
#include "spool/writer.h"

enum { SHORTEST_TICK_NS = 1000000, LONGEST_TICK_NS = 50000000, IDLE_TICK_NS = 1000000000 };

/* The longest tick while the scheduler's totals are read, which tell no times of their own. */
enum { READING_TICK_NS = 25000000 };

/* Opening a ring, or reading one thread's totals, costs about this much. Each kind of work may take
 * one part in WORK_SHARE of a core, and save up for a burst. */
enum { RING_COST_NS = 100000, READING_COST_NS = 10000, WORK_SHARE = 200, BURST_NS = 30000000 };

/* A ring adds a microsecond to each context switch, so a thread that does little else but block has
 * it only now and then. */
enum { SHORTEST_BLOCKING_NS = 25000, REST_FROM_RING_NS = 500000000 };

static struct {
    _Atomic uint64_t rings_paid_ns; /* the time until which the work so far is paid for */
    uint64_t readings_paid_ns, last_tick_ns, tick_ns;
} watch;

static bool can_afford(uint64_t paid_ns, uint64_t now)
{
    return paid_ns < now + (uint64_t)BURST_NS * WORK_SHARE;
}

static uint64_t pay(uint64_t paid_ns, uint64_t now, uint64_t cost_ns)
{
    return UT_MAX(paid_ns, now) + cost_ns * WORK_SHARE;
}

void ut_watch_announce_thread(void)
{
    if (can_afford(watch.rings_paid_ns + READING_TICK_NS, ut_sampler_clock()))
        ut_heartbeat_wake();
}

void ut_watch_retire_ring(struct ut_sampler *sampler)
{
    if (!sampler->ring.has_switches)
        return;
    sampler->thread->news = &ut_no_news;
    sampler->thread->news_taken = 0;
    sampler->retired = sampler->ring;
    sampler->ring = (struct ut_ring){ 0 };
    sampler->off_core.state = UT_ON_CORE;
    sampler->off_core.reading.at_ns = 0;
}

/* An event marks its thread busy and then looks for news. A ring's head moves on the thread's own
 * core, so whoever sees that also sees the mark. Our own news need time until the same holds. */
static bool can_act_for(const struct ut_sampler *sampler, uint64_t now)
{
    const struct ut_ring *ring = &sampler->ring;
    bool has_news =
        (ring->header && *ut_ring_head(ring) != ring->header->data_tail) ||
        (ut_thread_has_news(sampler->thread) && now - sampler->poked_ns >= READING_TICK_NS / 2);

    /* A thread that is off its core finds news as soon as it is back. */
    return (has_news || sampler->off_core.state == UT_BLOCKED) && !sampler->thread->busy;
}

static void poke(struct ut_sampler *sampler, uint64_t now)
{
    if (sampler->thread->news_taken != UINT64_MAX)
        sampler->poked_ns = now;
    sampler->thread->news_taken = UINT64_MAX;
}

static void read_scheduler(struct ut_sampler *sampler, pid_t tid, uint64_t now)
{
    bool has_switches = sampler->ring.has_switches;
    struct ut_scheduler_reading reading;
    enum ut_off_core state = UT_ON_CORE;

    watch.readings_paid_ns = pay(watch.readings_paid_ns, now, READING_COST_NS);
    if (!ut_scheduler_read(tid, &reading, has_switches ? NULL : &state))
        return;
    ut_lock_take(&sampler->lock);
    if (sampler->tid == tid && ut_sampling_is_on) {
        sampler->thread->tree.location->flags |= UT_LOCATION_IS_WATCHED;
        ut_off_core_note(sampler, reading, state);
        if (!has_switches)
            poke(sampler, now);
    }
    ut_lock_drop(&sampler->lock);
}

static void note_failure(struct ut_sampler *sampler, int cause)
{
    sampler->ring_due_ns = UINT64_MAX;
    if (cause == ENOMEM)
        ut_note(
            "some threads are not sampled, since there are too many or the kernel locks no more "
            "memory; see 'ulimit -l' and the sysctl kernel.perf_event_mlock_kb");
    else if (cause == ENOSPC)
        ut_note(
            "some threads are not sampled, since little address space is left; see 'ulimit -v'");
    else if (cause != ESRCH)
        ut_refusal_note();
}

/* Gives 0, or the cause of the failure. */
static int open_ring(struct ut_ring *ring, pid_t tid, int *fd)
{
    enum { LEFT_TO_PROGRAM = 32 << 20 };

    if (!ut_refusal_is_harmless())
        return EPERM;
    if (!ut_address_space_has(LEFT_TO_PROGRAM))
        return ENOSPC;
    if (UT_SYSCALL(SYS_tgkill, ut_process_id, tid, 0) == 0)
        *fd = ut_ring_open(ring, tid, ut_settings.sample_ns);
    return *fd >= 0 ? 0 : errno;
}

/* The ring has no record of how the thread's present state began. A first record that does not
 * resume the thread shows that it was running. */
static void give_ring(struct ut_sampler *sampler, pid_t tid, uint64_t now)
{
    struct ut_ring ring = { 0 };
    struct ut_scheduler_reading reading;
    enum ut_off_core state = UT_ON_CORE;
    int fd = -1, cause = open_ring(&ring, tid, &fd);
    bool is_read = ut_scheduler_read(tid, &reading, &state);

    watch.rings_paid_ns = pay(watch.rings_paid_ns, now, RING_COST_NS);
    ut_lock_take(&sampler->lock);
    if (sampler->tid == tid && ut_sampling_is_on && cause != 0) {
        note_failure(sampler, cause);
    } else if (sampler->tid == tid && ut_sampling_is_on) {
        struct ut_off_core_account *account = &sampler->off_core;

        if (is_read)
            ut_off_core_note(sampler, reading, state);
        account->state = *ut_ring_head(&ring) == 0 ? state : UT_ON_CORE;
        account->since_ns = ut_sampler_clock();
        sampler->thread->tree.location->flags |= UT_LOCATION_IS_WATCHED | UT_LOCATION_IS_SAMPLED;
        sampler->thread->news = ut_ring_head(&ring);
        poke(sampler, now);
        sampler->samples.awaits_fault = false;
        ut_fault_probe_begin(sampler, fd, ring.sees_kernel);
        sampler->ring = ring;
        ring = (struct ut_ring){ 0 };
    }
    ut_lock_drop(&sampler->lock);
    if (ring.header)
        ut_sys_close(fd);
    ut_ring_close(&ring);
}

/* Gives whether the thread's ring was more than half full. */
static bool watch_thread(struct ut_sampler *sampler, uint64_t now, bool may_read)
{
    pid_t tid = sampler->tid;

    if ((!tid && !sampler->retired.header && !sampler->probe.is_open) ||
        !ut_lock_try(&sampler->lock))
        return false;

    const struct ut_ring *ring = &sampler->ring;
    bool is_full = ring->header && *ut_ring_head(ring) - ring->header->data_tail > ring->size / 2;

    if (!ring->has_switches)
        ut_fault_probe_end(sampler);
    if (!sampler->thread->busy || !sampler->tid)
        ut_ring_close(&sampler->retired);
    if (sampler->tid && ut_sampling_is_on && can_act_for(sampler, now))
        ut_sampler_take_news(sampler);
    ut_fault_probe_arm(sampler, now);

    uint64_t blockings = sampler->off_core.blockings;

    if (blockings * SHORTEST_BLOCKING_NS > UT_MAX(now - watch.last_tick_ns, watch.tick_ns) &&
        !sampler->retired.header) {
        ut_watch_retire_ring(sampler);
        sampler->ring_due_ns = now + REST_FROM_RING_NS;
    }
    sampler->off_core.blockings = 0;

    bool wants_ring = !ring->header && !sampler->retired.header && now >= sampler->ring_due_ns &&
                      can_afford(watch.rings_paid_ns, now) && !ut_refusal_is_known();
    bool wants_reading = !ring->has_switches || blockings > 0;

    ut_lock_drop(&sampler->lock);
    if (tid && wants_reading && (may_read || wants_ring))
        read_scheduler(sampler, tid, now);
    if (tid && wants_ring)
        give_ring(sampler, tid, now);
    return is_full;
}

static UT_THREAD_LOCAL bool is_prepared;

static bool prepare(void)
{
    if (!is_prepared) {
        is_prepared = true;
        ut_fault_probe_forget_all();
        ut_descriptors_go_private();
        if (!ut_descriptors_are_private || !ut_refusal_is_harmless() ||
            !ut_memory_allow_kernel_copies())
            ut_refusal_note();
    }
    return ut_descriptors_are_private;
}

static void end_probes(void)
{
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        ut_fault_probe_end(ut_sampler_of(thread));
}

/* A ring is emptied three times while samples would fill it, and sooner if switches do. */
uint64_t ut_watch_threads(void)
{
    if (!ut_sampling_is_on && is_prepared)
        end_probes();
    if (!ut_sampling_is_on || !prepare())
        return IDLE_TICK_NS;

    uint64_t now = ut_sampler_clock();
    uint64_t usual_ns = UT_MIN(ut_settings.sample_ns * UT_RING_SAMPLES / 3, LONGEST_TICK_NS);
    bool may_read = can_afford(watch.readings_paid_ns, now), is_full = false;

    watch.tick_ns = watch.tick_ns ? watch.tick_ns : usual_ns;
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        is_full |= watch_thread(ut_sampler_of(thread), now, may_read);
    ut_spool_close_private_descriptors();
    watch.last_tick_ns = now;
    if (watch.readings_paid_ns > now)
        usual_ns = UT_MIN(usual_ns, READING_TICK_NS);
    watch.tick_ns =
        is_full ? watch.tick_ns / 2 : UT_MIN(watch.tick_ns + watch.tick_ns / 8, usual_ns);
    return watch.tick_ns = UT_MAX(watch.tick_ns, SHORTEST_TICK_NS);
}
