/* What libgomp runs in place of the bodies of parallel regions and tasks. */
#ifndef UT_OPENMP_BODIES_H
#define UT_OPENMP_BODIES_H

#include "constructs.h"
#include "runtimes.h"

/* Each makes the real call with other arguments in front. */
ut_word ut_gomp_fork(const struct ut_gomp_runtime *runtime, enum ut_gomp_function function,
                     enum ut_construct inside, ut_word *arguments);
ut_word ut_gomp_spawn(const struct ut_gomp_runtime *runtime, enum ut_gomp_function function,
                      ut_word *arguments);

enum { UT_MOST_GOMP_ARGUMENTS = 11, UT_MOST_NESTED_BODIES = 256 };

extern UT_HIDDEN UT_THREAD_LOCAL uint32_t ut_nested_bodies;

void ut_gomp_note_depth(void);

/* Our frames lie under each body that runs. From some depth on the entry points must jump to
 * libgomp's, or they would use up the stack that a program's recursion needs. */
UT_INLINE bool ut_gomp_is_too_deep(void)
{
    if (UT_LIKELY(ut_nested_bodies < UT_MOST_NESTED_BODIES))
        return false;
    ut_gomp_note_depth();
    return true;
}

#endif
