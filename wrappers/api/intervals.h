/* Intervals and phases. They need not nest, so each open one has a track: a location that belongs
 * to no thread. */
#ifndef UT_INTERVALS_H
#define UT_INTERVALS_H

#include <stdint.h>

uint64_t ut_interval_begin(uint32_t region);
void ut_interval_end(uint64_t interval);
void ut_phase_switch(uint32_t region);

/* The times are those of the monotonic clock. */
void ut_interval_add(uint32_t region, uint32_t detail, uint64_t begin_ns, uint64_t end_ns);
void ut_phase_add(uint32_t region, uint64_t begin_ns, uint64_t end_ns);

#endif
