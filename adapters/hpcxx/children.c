/* Counts the threads that WaitChildren waits for. It is not known who called DecrChildren in the
 * original, so a child may do it for itself, or its parent, or nobody. */
#include "base/syscalls.h"
#include "threads.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>
#include <unitrace_hpcxx.h>

static struct children {
    struct ut_lock lock;
    long live;
    long live_decremented;    /* live children that a parent has decremented */
    long ended_undecremented; /* ended children that nobody has decremented */
} children;

static void forget_children_after_fork(void)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self_if_known();

    children.live = children.live_decremented = children.ended_undecremented = 0;
    ut_lock_drop(&children.lock);
    if (self)
        self->role = UT_HPCXX_PARENT;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_children_after_fork);
}

void unitrace_hpcxx_begin_child(void)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self();

    if (!self || self->role == UT_HPCXX_LIVE_CHILD || self->has_called_init ||
        ut_sys_gettid() == getpid())
        return;
    self->role = UT_HPCXX_LIVE_CHILD;
    ut_lock_take_even_in_child(&children.lock);
    children.live++;
    ut_lock_drop(&children.lock);
}

void unitrace_hpcxx_end_child(void)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self_if_known();

    if (!self || self->role != UT_HPCXX_LIVE_CHILD)
        return;
    self->role = UT_HPCXX_ENDED_CHILD;
    ut_lock_take_even_in_child(&children.lock);
    if (--children.live < children.live_decremented)
        children.live_decremented--;
    else
        children.ended_undecremented++;
    ut_lock_drop(&children.lock);
}

void unitrace_hpcxx_decrement_children(void)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self_if_known();
    bool is_child = self && self->role != UT_HPCXX_PARENT;

    if (is_child) {
        if (self->role == UT_HPCXX_DECREMENTED_CHILD)
            return;
        unitrace_hpcxx_end_child();
        self->role = UT_HPCXX_DECREMENTED_CHILD;
    }
    ut_lock_take_even_in_child(&children.lock);
    if (children.ended_undecremented > 0)
        children.ended_undecremented--;
    else if (!is_child && children.live_decremented < children.live)
        children.live_decremented++;
    ut_lock_drop(&children.lock);
}

static bool any_is_awaited(void)
{
    ut_lock_take_even_in_child(&children.lock);

    bool any = children.live > children.live_decremented;

    ut_lock_drop(&children.lock);
    return any;
}

/* The wait polls, since a condition variable would be recorded as the program's. */
void unitrace_hpcxx_wait_for_children(void)
{
    const struct timespec pause = { .tv_nsec = 1000000 };
    const struct ut_hpcxx_thread *self = ut_hpcxx_self_if_known();
    bool is_child = self && self->role == UT_HPCXX_LIVE_CHILD;
    KEEP_ERRNO;

    /* Children that wait must not wait for themselves, or for each other. */
    if (is_child)
        unitrace_hpcxx_decrement_children();
    while (any_is_awaited())
        nanosleep(&pause, NULL);
    if (is_child)
        unitrace_hpcxx_begin_child();
}
