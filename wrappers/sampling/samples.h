/* Stack samples, which hang under the call path that was current. These need the sampler's lock. */
#ifndef UT_SAMPLING_SAMPLES_H
#define UT_SAMPLING_SAMPLES_H

#include "sampler.h"

void ut_samples_add(struct ut_sampler *sampler, const struct ut_ring_record *sample);
void ut_samples_add_fault(struct ut_sampler *sampler, const struct ut_ring_record *fault);

/* The node that the thread's news belong to. */
const struct ut_spool_node *ut_samples_node(const struct ut_thread *thread);

/* The block of the current path and one of its stacks, or with the code 0 of the path itself. NULL
 * during a pause, and without room. */
struct ut_spool_samples *ut_samples_block(struct ut_sampler *sampler, uint32_t code);

/* The code of the frames of a stack that the path shows; 0 if it shows none. */
uint32_t ut_samples_code(struct ut_sampler *sampler, struct ut_unwinder *unwinder,
                         void *const *frames, size_t count);

/* Puts a block's frames into the trace, for the time around `middle_ns`. */
void ut_samples_log(struct ut_sampler *sampler, const struct ut_spool_samples *block,
                    uint64_t middle_ns, uint64_t length_ns);

/* On a thread that ends. If it has had no sample, its CPU time goes to its start function. */
void ut_samples_add_short_thread(struct ut_sampler *sampler);

#endif
