#ifndef UT_HPCXX_ALLOCATION_H
#define UT_HPCXX_ALLOCATION_H

#include "support.h"

#include <unitrace_tools.h>

/* Returns what was allocated, and warns if that is NULL. */
static inline void *ut_hpcxx_checked(void *memory)
{
    if (!memory)
        unitrace_warn("there is not enough memory to record all that the HPCxx macros report");
    return memory;
}

#endif
