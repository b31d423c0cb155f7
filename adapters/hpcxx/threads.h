/* What the adapter knows of each thread that has used it. */
#ifndef UT_HPCXX_THREADS_H
#define UT_HPCXX_THREADS_H

#include "map.h"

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

/* Other threads read only `outermost_function`. */
struct ut_hpcxx_thread {
    struct ut_hpcxx_entry entry; /* its key is the id */
    struct ut_hpcxx_frame *frames;
    size_t depth, capacity;
    uint64_t last_visit;
    atomic_long outermost_function;
    enum ut_hpcxx_role role;
    bool has_called_init;
};

/* The calling thread, which gets the next id the first time. NULL without memory. */
struct ut_hpcxx_thread *ut_hpcxx_self(void);

/* NULL if it has no id yet. */
struct ut_hpcxx_thread *ut_hpcxx_self_if_known(void);
struct ut_hpcxx_thread *ut_hpcxx_thread_of(long id);

#endif
