/* OpenMP's constructs as events, for either runtime. A place is an address in the construct's code;
 * NULL stands for that of the parallel region around it. Each beginning needs its end, in the order
 * of a stack, whether or not it is recorded. None of these changes errno. */
#ifndef UT_CONSTRUCTS_H
#define UT_CONSTRUCTS_H

#include "source.h"

/* Of a parallel region that has none, and none around it. */
#define UT_UNKNOWN_PLACE ut_at_address(1)

enum ut_construct {
    UT_OMP_PARALLEL,
    UT_OMP_TASK,
    UT_OMP_SUSPENDED, /* a node of a task that another has interrupted */
    UT_OMP_CREATE_TASK,
    UT_OMP_TASKLOOP,
    UT_OMP_TASKWAIT,
    UT_OMP_TASKGROUP,
    UT_OMP_LOOP, /* from here on, each ends the sharing of work that is still open */
    UT_OMP_SECTIONS,
    UT_OMP_SINGLE,
    UT_OMP_WORKSHARE,
    UT_OMP_BARRIER,
    UT_OMP_IMPLICIT_BARRIER,
    UT_OMP_CRITICAL, /* from here on, each takes or gives a lock, and can be throttled */
    UT_OMP_ORDERED,
    UT_OMP_SET_LOCK,
    UT_OMP_TEST_LOCK,
    UT_OMP_UNSET_LOCK,
    UT_OMP_SET_NEST_LOCK,
    UT_OMP_TEST_NEST_LOCK,
    UT_OMP_UNSET_NEST_LOCK,
    UT_OMP_CONSTRUCTS
};

/* `since` is the time of a beginning that was only noticed later; or 0. */
void ut_construct_begin(enum ut_construct kind, const void *place, uint64_t since);

/* Does nothing unless it is the innermost one. */
void ut_construct_end(enum ut_construct kind);

/* Inside the construct that has waited for the lock; or that is about to give it. */
void ut_construct_acquired(const void *lock);
void ut_construct_releasing(const void *lock);

/* The rest serves parallel.c and tasks.c, during an event. */
struct ut_open_construct {
    struct ut_spool_node *node; /* NULL if it is not recorded */
    enum ut_construct kind;
    bool is_traced;
    union {
        struct ut_openmp_scope outer; /* of a parallel region or a task */
        uint64_t elapsed;             /* of a suspended node */
    };
};

/* ut_event_begin, unless the construct is not the program's; NULL then. */
struct ut_thread *ut_openmp_event_begin(enum ut_trigger trigger);

/* Whether the thread is in a barrier, and runs no task there. */
bool ut_constructs_are_waiting(const struct ut_thread *thread);

/* Gives 0 if constructs are not recorded now. */
uint32_t ut_constructs_region(struct ut_thread *thread, enum ut_construct kind, const void *place);

/* NULL if the thread had to give up. With region 0 nothing is recorded.  */
struct ut_open_construct *ut_constructs_push(struct ut_thread *thread, enum ut_construct kind,
                                             uint32_t region, uint64_t ticks);

/* Ends the innermost one; gives what it held, until the next push. */
const struct ut_open_construct *ut_constructs_pop(struct ut_thread *thread, uint64_t ticks);

/* Ends those inside the innermost of a kind, up to a task or parallel region; false without one. */
bool ut_constructs_reach(struct ut_thread *thread, enum ut_construct kind, uint64_t ticks);

#endif
