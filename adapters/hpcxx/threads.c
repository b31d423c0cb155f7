#include "threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <unitrace_hpcxx.h>

enum { VISIT_BITS = 40 };

static _Atomic(struct ut_hpcxx_status *) statuses;
static atomic_int next_id;
static pthread_key_t end_key;
static bool has_end_key;
static _Thread_local struct ut_hpcxx_thread storage, *self;

/* The library closes the thread's regions itself. */
static void on_thread_end(void *unused)
{
    (void)unused;
    unitrace_hpcxx_end_child();
    free(self->frames);
    self->frames = NULL;
    self->depth = self->capacity = 0;
    self->status->outermost_function = UT_HPCXX_NO_FUNCTION;
    self->status->id = -1;
    self->status = NULL; /* a later destructor may use the macros again */
}

static void create_end_key(void)
{
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
}

static void watch_for_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KEEP_ERRNO;

    pthread_once(&once, create_end_key);
    if (has_end_key)
        pthread_setspecific(end_key, self);
}

static struct ut_hpcxx_status *take_status(long id)
{
    KEEP_ERRNO;
    struct ut_hpcxx_status *status;

    for (status = statuses; status; status = status->next) {
        if (status->id < 0 && atomic_compare_exchange_strong(&status->id, &(long){ -1 }, id))
            return status;
    }
    status = ut_hpcxx_checked(malloc(sizeof *status));
    if (!status)
        return NULL;
    *status = (struct ut_hpcxx_status){ id, UT_HPCXX_NO_FUNCTION, statuses };
    while (!atomic_compare_exchange_weak(&statuses, &status->next, status))
        continue;
    return status;
}

struct ut_hpcxx_thread *ut_hpcxx_self(void)
{
    if (!self) {
        self = &storage;
        self->id = next_id++;
        self->last_visit = (uint64_t)self->id << VISIT_BITS; /* no two threads share a number */
    }
    if (!self->status && (self->status = take_status(self->id)))
        watch_for_end();
    return self->status ? self : NULL;
}

struct ut_hpcxx_thread *ut_hpcxx_self_if_known(void)
{
    return self;
}

long ut_hpcxx_outermost_function(long id)
{
    for (const struct ut_hpcxx_status *status = statuses; status; status = status->next) {
        if (status->id != id)
            continue;

        long function = status->outermost_function;

        return status->id == id ? function : UT_HPCXX_NO_FUNCTION;
    }
    return UT_HPCXX_NO_FUNCTION;
}

int unitrace_hpcxx_thread_id(void)
{
    return ut_hpcxx_self() ? self->id : 0;
}
