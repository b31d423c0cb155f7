/* A signal handler may have interrupted a call that holds the allocator's locks. */
#ifndef UT_ALLOCATORS_H
#define UT_ALLOCATORS_H

#include <stdbool.h>

/* The calls on this stack of malloc, its family and fork, which all take those locks. */
unsigned ut_allocators_on_stack(void);

static inline bool ut_is_inside_allocator(void)
{
    return ut_allocators_on_stack() > 0;
}

#endif
