/* Stack samples, which hang under the call path that was current. */
#ifndef UT_SAMPLING_SAMPLES_H
#define UT_SAMPLING_SAMPLES_H

#include "core/event.h"

/* For the signal handler, in this order. The first begins an event, or gives NULL if we were at
 * work ourselves, or are paused. The stack is empty unless it was wanted. `blocks` is the
 * location's own map for these. */
struct ut_thread *ut_sample_begin(void);
bool ut_sample_wants_stack(const struct ut_thread *thread, uintptr_t stack_pointer);
void ut_sample_add(struct ut_thread *thread, struct ut_map *blocks,
                   const struct ut_sampled_stack *stack, uint32_t periods);

#endif
