/* Waiting among the threads of a process: for locks and conditions, at barriers, and for each
 * other's ends. */
#include "tool/analysis/pass.h"

/* A lock call that takes longer has waited, even if the trace lacks the holder. */
enum { FREE_LOCK_NS = 20000 };

/* A lock's newest release, or a thread's creation or end. */
struct ut_handover {
    struct ut_arrival given;
    const struct ut_pass_location *holder; /* or NULL */
    uint64_t unseen_from, unseen_to; /* a lock was wanted, and held by none that the trace shows */

    /* The trace does not name condition variables, so their mutex stands for them. */
    struct ut_arrival signal; /* the newest */
    uint64_t sleepers;        /* threads that have released the mutex to wait */
    uint64_t wakeups;         /* how many more of those the signals can explain */
};

static struct ut_handover *handover_of(struct ut_pass *pass, uint64_t key)
{
    return ut_map_object(&pass->handovers, key, sizeof(struct ut_handover));
}

/* Those who have queued behind a throttled holder must not be blamed on each other. */
static bool had_unseen_holder(const struct ut_pass *pass, struct ut_handover *lock,
                              uint64_t entered)
{
    uint64_t from = UT_MAX(lock->given.ns, entered);
    uint64_t unseen_ns =
        lock->unseen_to - UT_MIN(UT_MAX(lock->unseen_from, entered), lock->unseen_to);

    if (pass->now - from > UT_MAX(unseen_ns, FREE_LOCK_NS)) {
        lock->unseen_from = from;
        lock->unseen_to = pass->now;
        unseen_ns = pass->now - from;
    }
    return unseen_ns > (pass->now - entered) / 2;
}

static bool is_in_openmp(const struct ut_pass *pass, const struct ut_pass_location *location)
{
    return UT_CLASS_PARADIGM(ut_profile_class_of(pass->analysis->profile, location->top->path)) ==
           UT_PARADIGM_OPENMP;
}

static bool waits_for_condition(const struct ut_pass_location *location)
{
    return location->top->role == UT_TRACE_CONDITION ||
           location->top->role == UT_TRACE_TIMED_CONDITION;
}

/* A thread signals while it holds the condition's mutex, or just after. */
void ut_thread_sync_signal(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_handover *lock = location->last_lock;

    ut_process_of(pass, location)->signal = ut_arrival_now(pass, location);
    if (!lock)
        return;
    lock->signal = ut_arrival_now(pass, location);
    lock->wakeups = location->top->role == UT_TRACE_BROADCAST
                        ? pass->location_count
                        : UT_MIN(lock->wakeups + 1, UT_MAX(lock->sleepers, 1));
}

/* A timed wait that no signal explains has timed out. Any other must have been woken. */
static void end_condition_wait(struct ut_pass *pass, struct ut_pass_location *location,
                               struct ut_handover *lock)
{
    uint64_t entered = location->top->entered;
    struct ut_arrival waker = lock->signal, any_signal = ut_process_of(pass, location)->signal;

    lock->sleepers -= lock->sleepers > 0;
    if (waker.ns > entered && lock->wakeups > 0) {
        lock->wakeups--;
    } else if (location->top->role == UT_TRACE_TIMED_CONDITION) {
        return;
    } else {
        bool was_released = lock->given.location != ut_index_of(pass, location);

        waker = was_released && lock->given.ns > any_signal.ns ? lock->given : any_signal;
        if (waker.ns <= entered && pass->trace->lacks_locks)
            waker = (struct ut_arrival){ pass->now, UT_NONE, UT_NONE, 0 };
    }
    ut_blocking_offer(pass, ut_blocking_call_of(pass, location), UT_AT_CONDITION, waker, 0);
}

static void acquire(struct ut_pass *pass, struct ut_pass_location *location,
                    struct ut_handover *lock)
{
    /* OMPT tells of a release only afterwards, when the next thread may have the lock already. */
    if (lock->holder && lock->holder != location && is_in_openmp(pass, location))
        lock->given = ut_arrival_now(pass, lock->holder);
    lock->holder = location;
    if (waits_for_condition(location))
        end_condition_wait(pass, location, lock);
    if (location->top->role != UT_TRACE_LOCK)
        return;
    if (pass->trace->lacks_locks && had_unseen_holder(pass, lock, location->top->entered))
        ut_blocking_offer(pass, ut_blocking_call_of(pass, location), UT_AT_LOCK,
                          (struct ut_arrival){ pass->now, UT_NONE, UT_NONE, 0 }, 0);
    else if (lock->given.ns > location->top->entered)
        ut_blocking_offer(pass, ut_blocking_call_of(pass, location), UT_AT_LOCK, lock->given, 0);
}

static void give(struct ut_pass *pass, const struct ut_pass_location *location,
                 struct ut_handover *handover)
{
    handover->given = ut_arrival_now(pass, location);
    if (handover->holder == location)
        handover->holder = NULL;
    handover->sleepers += waits_for_condition(location);
}

/* Outside a join, being idle until a handover is no wait state, but the critical path goes that
 * way. */
static void take(struct ut_pass *pass, struct ut_pass_location *location, uint64_t key)
{
    struct ut_map_slot *slot = ut_map_find(&pass->handovers, key);

    if (!slot)
        return;

    struct ut_handover *handover = slot->pointer;

    if (location->frames.count == 1)
        location->gained_ns = handover->given.gained_ns;
    if (location->top->role == UT_TRACE_JOIN)
        ut_joins_take(pass, location, handover->given);
    else if (handover->given.ns >= location->top->entered || location->frames.count == 1)
        ut_critical_path_follow(pass, location, handover->given);
    free(handover);
    ut_map_remove(&pass->handovers, slot);
}

void ut_thread_sync_take(struct ut_pass *pass, struct ut_pass_location *location,
                         const struct ut_trace_event *event)
{
    bool is_lock = event->type == UT_TRACE_ACQUIRE || event->type == UT_TRACE_RELEASE;
    uint64_t key = ut_key_of(event->request, is_lock);

    if (is_lock)
        location->last_lock = handover_of(pass, key);
    if (event->type == UT_TRACE_ACQUIRE)
        acquire(pass, location, location->last_lock);
    else if (event->type == UT_TRACE_THREAD_TAKES)
        take(pass, location, key);
    else
        give(pass, location, is_lock ? location->last_lock : handover_of(pass, key));
}

/* Where the trace has no address, all pthread barriers of a process count as one. */
void ut_thread_sync_enter_barrier(struct ut_pass *pass, struct ut_pass_location *location,
                                  uint64_t address)
{
    if (!is_in_openmp(pass, location))
        location->pthread_barrier = ut_map_object(
            &pass->barriers, ut_key_of(address, location->owner), sizeof(struct ut_barrier));
    ut_thread_sync_reach_barrier(pass, location);
}

static struct ut_barrier *barrier_of(const struct ut_pass *pass,
                                     const struct ut_pass_location *location)
{
    return is_in_openmp(pass, location) ? &ut_parallel_team_of(pass, location)->barrier
                                        : location->pthread_barrier;
}

void ut_thread_sync_reach_barrier(struct ut_pass *pass, struct ut_pass_location *location)
{
    location->top->entered = pass->now;
    barrier_of(pass, location)->last = ut_arrival_now(pass, location);
}

/* The first thread to leave a barrier shows who has opened it: the newest
 * arrival, unless that thread has been let through meanwhile, and is a round ahead. */
void ut_thread_sync_leave_barrier(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_barrier *barrier = barrier_of(pass, location);

    if (barrier->opened <= location->top->entered ||
        pass->locations[barrier->last.location].left_barrier_ns <= location->top->entered) {
        barrier->opened = pass->now;
        barrier->opener = barrier->last;
    }
    location->left_barrier_ns = pass->now;
    ut_blocking_offer(pass, ut_blocking_call_of(pass, location), UT_AT_BARRIER, barrier->opener, 0);
}

void ut_thread_sync_end(struct ut_pass *pass)
{
    UT_EACH_SLOT(slot, pass->handovers)
        free(slot->pointer);
    UT_EACH_SLOT(slot, pass->barriers)
        free(slot->pointer);
    ut_map_free(&pass->handovers);
    ut_map_free(&pass->barriers);
}
