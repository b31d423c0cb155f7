/* The source of time stamps. Ticks become nanoseconds only at finalize. */
#ifndef UT_CLOCK_H
#define UT_CLOCK_H

#include "base/compiler.h"
#include "spool/format.h"

#include <stdbool.h>

extern UT_HIDDEN bool ut_clock_is_counter;

/* Returns false if the time stamp counter was asked for and cannot be trusted. */
bool ut_clock_choose(unsigned choice);

uint64_t ut_clock_monotonic_ns(void);
struct ut_clock_reading ut_clock_read_all(void);

/* Adds a reading to the spool. Call it inside a ut_guest bracket. */
void ut_clock_note(struct ut_clock_reading reading);

/* Roughly how many ticks the time takes, judged by the ticks that passed since `earlier`. */
uint64_t ut_clock_ticks_in(uint64_t nanoseconds, struct ut_clock_reading earlier);

UT_INLINE uint64_t ut_clock_now(void)
{
#ifdef __x86_64__
    if (UT_LIKELY(ut_clock_is_counter))
        return __builtin_ia32_rdtsc();
#endif
    return ut_clock_monotonic_ns();
}

#endif
