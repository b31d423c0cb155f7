/* Waiting among the threads of a process: for locks and conditions, at barriers, and for each
 * other's ends. */
#include "tool/index/scan/scan.h"

/* A lock call that takes longer has waited, even if the trace lacks the holder. */
enum { FREE_LOCK_NS = 20000 };

/* Of one wait, before the last. The oldest stands for those before it too. */
enum { MOST_EARLIER_HOLDS = 15 };

/* A lock's newest release, or a thread's creation or end. */
struct ut_handover {
    struct ut_arrival given;
    struct ut_scan_location *holder; /* or NULL */
    uint64_t taken_ns, given_after;  /* when it was last taken, and taken before `given` */
    uint64_t unseen_from, unseen_to; /* a lock was wanted, and held by none that the trace shows */

    /* The trace does not name condition variables, so their mutex stands for them. */
    struct ut_arrival signal; /* the newest */
    uint64_t sleepers;        /* threads that have released the mutex to wait */
    uint64_t wakeups;         /* how many more of those the signals can explain */
};

static struct ut_handover *handover_of(struct ut_scan *scan, uint64_t key)
{
    return ut_map_object(&scan->process.handovers, key, sizeof(struct ut_handover));
}

/* Those who have queued behind a throttled holder must not be blamed on each other. */
static bool had_unseen_holder(const struct ut_scan *scan, struct ut_handover *lock,
                              uint64_t entered)
{
    uint64_t from = UT_MAX(lock->given.ns, entered);
    uint64_t unseen_ns =
        lock->unseen_to - UT_MIN(UT_MAX(lock->unseen_from, entered), lock->unseen_to);

    if (scan->now - from > UT_MAX(unseen_ns, FREE_LOCK_NS)) {
        lock->unseen_from = from;
        lock->unseen_to = scan->now;
        unseen_ns = scan->now - from;
    }
    return unseen_ns > (scan->now - entered) / 2;
}

static bool is_in_openmp(const struct ut_scan *scan, const struct ut_scan_location *location)
{
    return ut_paradigm_on_top(scan, location) == UT_PARADIGM_OPENMP;
}

static bool waits_for_condition(const struct ut_scan_location *location)
{
    return location->top->role == UT_TRACE_CONDITION ||
           location->top->role == UT_TRACE_TIMED_CONDITION;
}

/* A thread signals while it holds the condition's mutex, or just after. */
void ut_thread_sync_signal(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_handover *lock = location->last_lock;

    scan->process.signal = ut_step_point(location, scan->now);
    if (!lock)
        return;
    lock->signal = scan->process.signal;
    lock->wakeups = location->top->role == UT_TRACE_BROADCAST
                        ? scan->process.count
                        : UT_MIN(lock->wakeups + 1, UT_MAX(lock->sleepers, 1));
}

/* A timed wait that no signal explains has timed out. Any other must have been woken. */
static void end_condition_wait(struct ut_scan *scan, struct ut_scan_location *location,
                               struct ut_handover *lock)
{
    uint64_t entered = location->top->entered;
    struct ut_arrival waker = lock->signal, any_signal = scan->process.signal;

    lock->sleepers -= lock->sleepers > 0;
    if (waker.ns > entered && lock->wakeups > 0) {
        lock->wakeups--;
    } else if (location->top->role == UT_TRACE_TIMED_CONDITION) {
        return;
    } else {
        bool was_released = lock->given.location != location->index;

        waker = was_released && lock->given.ns > any_signal.ns ? lock->given : any_signal;
        if (waker.ns <= entered && scan->trace->lacks_locks)
            waker = (struct ut_arrival){ scan->now, UT_NONE };
    }
    if (waker.ns > entered)
        ut_step_thread_wait(scan, location,
                            (struct ut_thread_wait){ UT_AT_CONDITION, .awaited = waker });
}

/* Fills the list from its end, and gives the first. A thread's newest hold stands for those that it
 * has had right before. */
static struct ut_lock_hold *find_earlier_holds(const struct ut_scan_process *process,
                                               const struct ut_handover *lock, uint64_t entered,
                                               struct ut_lock_hold list[MOST_EARLIER_HOLDS])
{
    struct ut_lock_hold *first = list + MOST_EARLIER_HOLDS;
    struct ut_arrival next = lock->given;

    for (uint64_t age = 1; first > list && age <= UT_MIN(process->hold_count, UT_REMEMBERED_HOLDS);
         age++) {
        const struct ut_lock_hold *hold =
            &process->holds[(process->hold_count - age) % UT_REMEMBERED_HOLDS];

        if (hold->released.ns <= entered)
            break;
        if (hold->lock == lock && hold->released.location != next.location &&
            hold->released.ns < next.ns) {
            *--first = *hold;
            next = hold->released;
        }
    }
    return first;
}

static void take_lock(struct ut_scan *scan, struct ut_scan_location *location,
                      struct ut_handover *lock)
{
    struct ut_thread_wait wait = { UT_AT_LOCK, lock->given, .since = lock->given_after };
    struct ut_lock_hold list[MOST_EARLIER_HOLDS];

    if (scan->trace->lacks_locks && had_unseen_holder(scan, lock, location->top->entered)) {
        wait.awaited = (struct ut_arrival){ scan->now, UT_NONE };
    } else if (lock->given.ns <= location->top->entered) {
        wait.awaited.ns = 0;
    } else {
        wait.earlier = find_earlier_holds(&scan->process, lock, location->top->entered, list);
        wait.earlier_count = (size_t)(list + MOST_EARLIER_HOLDS - wait.earlier);
    }
    ut_step_thread_wait(scan, location, wait);
}

static void give(struct ut_scan *scan, struct ut_scan_location *location,
                 struct ut_handover *handover)
{
    handover->given = ut_step_point(location, scan->now);
    handover->given_after = handover->taken_ns;
    if (handover->holder == location) {
        handover->holder = NULL;
        scan->process.holds[scan->process.hold_count++ % UT_REMEMBERED_HOLDS] =
            (struct ut_lock_hold){ handover, handover->taken_ns, handover->given };
    }
    handover->sleepers += waits_for_condition(location);
}

static void acquire(struct ut_scan *scan, struct ut_scan_location *location,
                    struct ut_handover *lock)
{
    struct ut_scan_location *holder = lock->holder;

    /* OMPT tells of a release only afterwards, when the next thread may have the lock already. */
    if (holder && holder != location && is_in_openmp(scan, location)) {
        ut_work_go_on(scan, holder, false);
        give(scan, holder, lock);
    }
    lock->holder = location;
    lock->taken_ns = scan->now;
    if (waits_for_condition(location))
        end_condition_wait(scan, location, lock);
    else if (location->top->role == UT_TRACE_LOCK)
        take_lock(scan, location, lock);
}

/* Being idle until a thread is created is no wait state, but the critical path goes that way. */
static void take(struct ut_scan *scan, struct ut_scan_location *location, uint64_t key)
{
    struct ut_map_slot *slot = ut_map_find(&scan->process.handovers, key);

    if (!slot)
        return;

    struct ut_handover *handover = slot->pointer;

    if (location->top->role == UT_TRACE_JOIN)
        ut_joins_take(scan, location, handover->given);
    else if (location->frames.count == 1 && location->times.thread.thread > 0 &&
             handover->given.location != location->index)
        ut_step_follow(scan, location, handover->given);
    free(handover);
    ut_map_remove(&scan->process.handovers, slot);
}

void ut_thread_sync_take(struct ut_scan *scan, struct ut_scan_location *location,
                         const struct ut_trace_event *event)
{
    bool is_lock = event->type == UT_TRACE_ACQUIRE || event->type == UT_TRACE_RELEASE;
    uint64_t key = ut_key_of(event->request, is_lock);

    if (scan->process.count == 1 && !scan->trace->lacks_locks)
        return;
    if (is_lock)
        location->last_lock = handover_of(scan, key);
    if (event->type == UT_TRACE_ACQUIRE)
        acquire(scan, location, location->last_lock);
    else if (event->type == UT_TRACE_THREAD_TAKES)
        take(scan, location, key);
    else
        give(scan, location, is_lock ? location->last_lock : handover_of(scan, key));
}

/* Where the trace has no address, all pthread barriers of a process count as one. */
void ut_thread_sync_enter_barrier(struct ut_scan *scan, struct ut_scan_location *location,
                                  uint64_t address)
{
    if (!is_in_openmp(scan, location))
        location->pthread_barrier = ut_map_object(&scan->process.barriers, ut_key_of(address, 0),
                                                  sizeof(struct ut_barrier));
    ut_thread_sync_reach_barrier(scan, location);
}

static struct ut_barrier *barrier_of(struct ut_scan *scan, const struct ut_scan_location *location)
{
    return is_in_openmp(scan, location) ? &ut_parallel_team_of(scan, location)->barrier
                                        : location->pthread_barrier;
}

void ut_thread_sync_reach_barrier(struct ut_scan *scan, struct ut_scan_location *location)
{
    location->top->entered = scan->now;
    barrier_of(scan, location)->last = (struct ut_arrival){ scan->now, location->index };
}

/* The first thread to leave a barrier shows who has opened it: the newest
 * arrival, unless that thread has been let through meanwhile, and is a round ahead. */
void ut_thread_sync_leave_barrier(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_barrier *barrier = barrier_of(scan, location);

    if (barrier->opened <= location->top->entered ||
        ut_scanned(scan, barrier->last.location)->left_barrier_ns <= location->top->entered) {
        barrier->opened = scan->now;
        barrier->opener = barrier->last;
    }
    location->left_barrier_ns = scan->now;
    ut_step_thread_wait(
        scan, location,
        (struct ut_thread_wait){ UT_AT_BARRIER, barrier->opener, .barrier = barrier });
}
