/* Creating, ending and joining threads. */
#include "base/memory.h"
#include "base/trie.h"
#include "core/locations.h"
#include "real.h"

#include <errno.h>
#include <linux/futex.h>

/* What a new thread gets from its creator. It waits until the creator has recorded it, so that
 * nothing it does, not even being joined, can come first. */
struct launch {
    void *(*start)(void *);
    void *argument;
    struct ut_thread *thread;
    _Atomic uint32_t ready;
    struct launch *next_spare;
};

struct known_thread {
    struct ut_trie_entry entry;
    _Atomic uint64_t sequence; /* 0 once it is joined, or if its creation was not recorded */
};

static struct ut_trie threads_by_handle;
static struct ut_lock spare_lock;
static struct launch *spare_launches;

static struct launch *take_launch(void)
{
    ut_lock_take(&spare_lock);

    struct launch *launch = spare_launches;

    if (launch)
        spare_launches = launch->next_spare;
    ut_lock_drop(&spare_lock);
    return launch ? launch : ut_arena_alloc(sizeof *launch);
}

static void give_back(struct launch *launch)
{
    ut_lock_take(&spare_lock);
    launch->next_spare = spare_launches;
    spare_launches = launch;
    ut_lock_drop(&spare_lock);
}

/* Another thread of the parent may have held the lock. The list is whole at any instant. */
void ut_pthread_free_spare_lock(void)
{
    ut_lock_drop(&spare_lock);
}

static void futex(_Atomic uint32_t *word, int operation, uint32_t value)
{
    int saved_errno = errno;

    UT_SYSCALL(SYS_futex, word, operation, value);
    errno = saved_errno;
}

static void *run_thread(void *context)
{
    struct launch *launch = context;
    void *(*start)(void *) = launch->start;
    void *argument = launch->argument;

    while (!launch->ready)
        futex(&launch->ready, FUTEX_WAIT_PRIVATE, 0);
    if (launch->thread) {
        ut_locations_attach(launch->thread);
        if (!(launch->thread->slow_path_flags & UT_THREAD_ENDED)) /* many threads share that one */
            launch->thread->start_function = (uintptr_t)start;
    } else {
        ut_mute(true); /* MPI or we have created it */
    }
    give_back(launch);
    return start(argument);
}

/* Gives the new thread's location, or NULL if it is not recorded. Both records are made in one
 * event of the creator, so that finalize sees both or neither. */
static struct ut_thread *record_creation(struct ut_call *call, uint64_t *sequence)
{
    static _Atomic uint64_t created_threads;
    struct ut_thread *creator = ut_call_begin_event(call);

    *sequence = UT_UNSEEN_THREAD;
    if (!creator)
        return NULL;
    if (call->state == UT_CALL_SHOWN) {
        *sequence = ++created_threads;
        ut_thread_log(creator, UT_EVENT_THREAD_CREATE, 0, 0, sequence, 1);
    } else {
        ut_note_gap(UT_GAP_THREADS);
    }

    struct ut_thread *created = ut_locations_begin(*sequence);

    ut_event_end(creator);
    return created;
}

static void release_thread(struct ut_call *call, struct launch *launch, pthread_t handle)
{
    struct known_thread *known = ut_trie_obtain(&threads_by_handle, handle, sizeof *known);
    uint64_t sequence;

    launch->thread = record_creation(call, &sequence);
    if (known)
        known->sequence = sequence == UT_UNSEEN_THREAD ? 0 : sequence;
    launch->ready = 1;
    futex(&launch->ready, FUTEX_WAKE_PRIVATE, 1);
}

/* A stack that is cut to the program's needs gets room for ours. glibc's attributes can be copied
 * as long as the copy is not destroyed. */
static const pthread_attr_t *with_headroom(const pthread_attr_t *attributes, pthread_attr_t *copy)
{
    enum { HEADROOM = 32 * 1024, AMPLE = 1024 * 1024 };
    void *lowest;
    size_t size;

    if (!attributes || ut_process_gate() & UT_GATE_CLOSED ||
        pthread_attr_getstack(attributes, &lowest, &size) != 0 || size == 0 || size >= AMPLE ||
        (uintptr_t)lowest + size != 0) /* the stack is the program's own memory */
        return attributes;
    *copy = *attributes;
    return pthread_attr_setstacksize(copy, size + HEADROOM) == 0 ? copy : attributes;
}

UT_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument)
{
    pthread_attr_t copy;

    attributes = with_headroom(attributes, &copy);
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(create, handle, attributes, start, argument);
    UT_PTHREAD_CALL(call, create, THREAD_CREATE, UT_ALWAYS);
    /* Before recording has started, a thread is left to be met at its first event. */
    struct launch *launch = ut_process_gate() & UT_GATE_IDLE ? NULL : take_launch();

    if (!launch)
        return ut_real.create(handle, attributes, start, argument);
    launch->start = start;
    launch->argument = argument;
    launch->ready = 0;

    int result = ut_real.create(handle, attributes, run_thread, launch);

    if (result == 0)
        release_thread(&call, launch, *handle);
    else
        give_back(launch);
    return result;
}

/* Read before the join: after it, the handle may already name another thread. */
struct joining {
    struct known_thread *known;
    uint64_t sequence;
};

static struct joining before_join(pthread_t handle)
{
    struct known_thread *known = ut_trie_find(&threads_by_handle, handle);

    return (struct joining){ known, known ? known->sequence : 0 };
}

static int after_join(struct ut_call *call, struct joining joining, int result)
{
    uint64_t sequence = joining.sequence;

    ut_call_was_let_through(call);
    if (result != 0 || sequence == 0)
        return result;
    atomic_compare_exchange_strong(&joining.known->sequence, &joining.sequence, 0);
    if (ut_call_keep(call))
        UT_RECORD(call, THREAD_WAIT, 0, sequence);
    else
        ut_note_gap(UT_GAP_THREADS);
    return result;
}

UT_EXPORT int pthread_join(pthread_t handle, void **value)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(join, handle, value);
    UT_PTHREAD_CALL(call, join, THREAD_WAIT, UT_ALWAYS);

    struct joining joining = before_join(handle);

    return after_join(&call, joining, ut_real.join(handle, value));
}

UT_EXPORT int pthread_tryjoin_np(pthread_t handle, void **value)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(tryjoin_np, handle, value);
    UT_PTHREAD_CALL(call, tryjoin_np, THREAD_WAIT, UT_AS_POLL);

    struct joining joining = before_join(handle);

    return after_join(&call, joining, ut_real.tryjoin_np(handle, value));
}

UT_EXPORT int pthread_timedjoin_np(pthread_t handle, void **value, const struct timespec *limit)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(timedjoin_np, handle, value, limit);
    UT_PTHREAD_CALL(call, timedjoin_np, THREAD_WAIT, UT_ALWAYS);

    struct joining joining = before_join(handle);

    return after_join(&call, joining, ut_real.timedjoin_np(handle, value, limit));
}

#if UT_HAS_CLOCK_JOIN
UT_EXPORT int pthread_clockjoin_np(pthread_t handle, void **value, clockid_t clock,
                                   const struct timespec *limit)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(clockjoin_np, handle, value, clock, limit);
    UT_PTHREAD_CALL(call, clockjoin_np, THREAD_WAIT, UT_ALWAYS);

    struct joining joining = before_join(handle);

    return after_join(&call, joining, ut_real.clockjoin_np(handle, value, clock, limit));
}
#endif

UT_EXPORT int pthread_detach(pthread_t handle)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(detach, handle);
    UT_PTHREAD_CALL(call, detach, WRAPPER, UT_ALWAYS);
    return ut_real.detach(handle);
}

UT_EXPORT int pthread_cancel(pthread_t handle)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(cancel, handle);
    UT_PTHREAD_CALL(call, cancel, WRAPPER, UT_ALWAYS);
    return ut_real.cancel(handle);
}

/* The region ends before the real call, so that the program's cleanup handlers are recorded. */
UT_EXPORT void pthread_exit(void *value)
{
    static struct ut_wrapped function = { "pthread_exit",
                                          UT_REGION_CLASS(UT_PARADIGM_PTHREAD, UT_ROLE_WRAPPER),
                                          0 };

    if (!ut_real_is_known)
        ut_real_look_up();
    if (ut_process_wraps(UT_WRAP_PTHREAD)) {
        UT_CALL(call, &function, UT_ALWAYS);
    }
    ut_real.exit(value);
    __builtin_unreachable();
}
