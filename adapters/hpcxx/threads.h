/* What the adapter knows of each thread that has used it. */
#ifndef UT_HPCXX_THREADS_H
#define UT_HPCXX_THREADS_H

#include "allocation.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unitrace.h>

#define UT_HPCXX_NO_FUNCTION LONG_MIN

struct ut_hpcxx_frame {
    uint64_t visit;
    unitrace_region region; /* 0 if the visit is not timed */
};

enum ut_hpcxx_role {
    UT_HPCXX_PARENT,
    UT_HPCXX_LIVE_CHILD,
    UT_HPCXX_ENDED_CHILD,
    UT_HPCXX_DECREMENTED_CHILD
};

/* What other threads may ask about a live thread. When that ends, a new thread reuses this. */
struct ut_hpcxx_status {
    atomic_long id; /* negative while it is free */
    atomic_long outermost_function;
    struct ut_hpcxx_status *next;
};

struct ut_hpcxx_thread {
    int id;
    struct ut_hpcxx_status *status; /* NULL once the thread has ended; its depth is then 0 */
    struct ut_hpcxx_frame *frames;
    size_t depth, capacity;
    uint64_t last_visit;
    enum ut_hpcxx_role role;
    bool has_called_init;
};

/* The calling thread, which gets the next id the first time. NULL without memory. */
struct ut_hpcxx_thread *ut_hpcxx_self(void);

/* The calling thread, or NULL if it has no id yet. */
struct ut_hpcxx_thread *ut_hpcxx_self_if_known(void);

/* UT_HPCXX_NO_FUNCTION if that thread is in no function, or has ended. */
long ut_hpcxx_outermost_function(long id);

#endif
