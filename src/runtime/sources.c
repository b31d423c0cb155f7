#include "runtime/sources.h"

/* Each is a folder in wrappers/. The monitor reads what PAPI counts, and so comes after it. */
/* clang-format off */
#define SOURCES(X) \
    X(api) \
    X(pthread) \
    X(mpi) \
    X(openmp) \
    X(io) \
    X(papi) \
    X(sampling) \
    X(compiler) \
    X(monitor)
/* clang-format on */

#define DECLARATION(name) extern struct ut_source ut_##name##_source;
#define ADDRESS(name) &ut_##name##_source,

SOURCES(DECLARATION)

struct ut_source *const ut_sources[] = { SOURCES(ADDRESS) NULL };
