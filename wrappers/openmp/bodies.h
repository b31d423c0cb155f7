/* What libgomp runs in place of the bodies of parallel regions and tasks. */
#ifndef UT_OPENMP_BODIES_H
#define UT_OPENMP_BODIES_H

#include "core/constructs.h"
#include "runtimes.h"

/* Each makes the real call with other arguments in front. */
ut_word ut_gomp_fork(const struct ut_runtime *runtime, enum ut_gomp_function function,
                     enum ut_construct inside, ut_word *arguments);
ut_word ut_gomp_spawn(const struct ut_runtime *runtime, enum ut_gomp_function function,
                      ut_word *arguments);

enum { UT_MOST_GOMP_ARGUMENTS = 11 };

#endif
