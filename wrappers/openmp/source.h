/* OpenMP as a source of events: each thread's state, and where the runtime's code lies. */
#ifndef UT_OPENMP_SOURCE_H
#define UT_OPENMP_SOURCE_H

#include "core/source.h"

/* Where in OpenMP's nesting a thread is. */
struct ut_openmp_scope {
    const void *place; /* of the parallel region; NULL outside all */
    bool is_recorded;
    uint32_t number;                   /* the thread's, in the team */
    uint64_t task;                     /* the explicit one that it runs, or 0 */
    struct ut_spool_node *above_tasks; /* where the outermost running one began, or NULL */
};

struct ut_openmp_state {
    struct ut_open_construct *stack;
    size_t depth, capacity;
    struct ut_openmp_scope scope;
    uint32_t generation;               /* of the newest task that it has created */
    struct ut_fork *forks, *innermost; /* one for each depth so far; the open one, or NULL */
    struct ut_map forking_paths;       /* node -> its definition|its workers' region */
};

extern UT_HIDDEN struct ut_source ut_openmp_source;

UT_INLINE struct ut_openmp_state *ut_openmp_of(const struct ut_thread *thread)
{
    return ut_source_state(&ut_openmp_source, thread);
}

/* How the program's code is called by OpenMP: from a runtime that has this address in it, or by a
 * call of ours that returns to this one. */
void ut_openmp_set_runtime(const void *inside);
void ut_openmp_set_caller(const void *returns_to);

bool ut_openmp_has_address(const void *address);

#endif
