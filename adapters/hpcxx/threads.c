#include "threads.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unitrace_hpcxx.h>

enum { VISIT_BITS = 40 };

static ut_hpcxx_map threads;
static atomic_int next_id;
static pthread_key_t ending;
static bool has_ending;
static _Thread_local struct ut_hpcxx_thread *self;
static _Thread_local bool is_watched;

/* The library closes the thread's regions itself. The entry stays, for questions about its id. */
static void on_thread_end(void *unused)
{
    (void)unused;
    unitrace_hpcxx_end_child();
    free(self->frames);
    self->frames = NULL;
    self->depth = self->capacity = 0;
    self->outermost_function = UT_HPCXX_NO_FUNCTION;
    is_watched = false; /* a later destructor may use the macros again */
}

static void create_ending(void)
{
    has_ending = pthread_key_create(&ending, on_thread_end) == 0;
}

static void watch_for_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;

    is_watched = true;
    pthread_once(&once, create_ending);
    if (has_ending)
        pthread_setspecific(ending, self);
    errno = saved_errno;
}

struct ut_hpcxx_thread *ut_hpcxx_self(void)
{
    if (!self && (self = ut_hpcxx_obtain(&threads, (uint64_t)next_id++, sizeof *self))) {
        self->outermost_function = UT_HPCXX_NO_FUNCTION;
        self->last_visit = self->entry.key << VISIT_BITS; /* no two threads share a number */
    }
    if (self && !is_watched)
        watch_for_end();
    return self;
}

struct ut_hpcxx_thread *ut_hpcxx_self_if_known(void)
{
    return self;
}

struct ut_hpcxx_thread *ut_hpcxx_thread_of(long id)
{
    return ut_hpcxx_find(&threads, (uint64_t)id);
}

int unitrace_hpcxx_thread_id(void)
{
    return ut_hpcxx_self() ? (int)self->entry.key : 0;
}
