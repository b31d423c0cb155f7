/* Stack samples, which hang under the call path that was current. */
#ifndef UT_SAMPLES_H
#define UT_SAMPLES_H

#include "core/stacks.h"

/* Innermost first. */
struct ut_sampled_stack {
    void *frames[UT_MOST_FRAMES];    /* each one byte past an address in its instruction */
    uint32_t depths[UT_MOST_FRAMES]; /* from its function's start to that address */
    size_t count;
};

/* For the signal handler, in this order. The first gives NULL if we were at work ourselves, or are
 * paused. The stack is empty unless it was wanted. */
struct ut_thread *ut_samples_open(void);
bool ut_samples_want_stack(const struct ut_thread *thread, const void *stack_pointer);
void ut_samples_add(struct ut_thread *thread, const struct ut_sampled_stack *stack,
                    uint32_t periods);

/* wrappers/sampling has these. All do nothing without UNITRACE_SAMPLE. */
void ut_samples_configure(void);
void ut_samples_attach(struct ut_thread *thread);
void ut_samples_detach(struct ut_thread *thread);
void ut_samples_stop(void);

#endif
