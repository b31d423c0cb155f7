/* Without privilege, the kernel drops the samples that fall into it, so code that does little but
 * take page faults may get none at all. A page fault is an event of the user's code, though. When a
 * thread has run for long without a sample, the kernel is asked for the stack at its next fault.
 *
 * Only the heartbeat's thread calls in, since the descriptors are in its own table. */
#ifndef UT_SAMPLING_FAULT_PROBE_H
#define UT_SAMPLING_FAULT_PROBE_H

#include "sampler.h"

/* Takes over the descriptor of the thread's new ring. */
void ut_fault_probe_begin(struct ut_sampler *sampler, int ring_fd, bool sees_kernel);

/* Asks for one stack, if the thread lacks samples. It needs the lock. */
void ut_fault_probe_arm(struct ut_sampler *sampler, uint64_t now);

void ut_fault_probe_end(struct ut_sampler *sampler);

/* For a new heartbeat thread, which has none of the descriptors. */
void ut_fault_probe_forget_all(void);

#endif
