/* The source of time stamps. Ticks become nanoseconds only at finalize. */
#ifndef UT_CLOCK_H
#define UT_CLOCK_H

#include "base/arch/arch.h"
#include "base/compiler.h"
#include "spool/format.h"

#include <stdbool.h>
#include <time.h>

extern UT_HIDDEN bool ut_clock_is_counter;

/* Another library stands in for the C library's clock. It may need a thread that glibc knows. */
extern UT_HIDDEN bool ut_clock_is_replaced;

extern UT_HIDDEN struct ut_clock_reading ut_clock_first_reading;

/* Also takes the first reading. False if the time stamp counter was asked for and is not reliable.
 */
bool ut_clock_choose(unsigned choice);

uint64_t ut_clock_read_ns(clockid_t clock);
uint64_t ut_clock_monotonic_ns(void);
struct ut_clock_reading ut_clock_read_all(void);

/* Adds a reading to the spool. Call it inside a ut_guest bracket. */
void ut_clock_note(struct ut_clock_reading reading);

/* Roughly how many ticks the time takes, judged by those that have passed since the first reading.
 */
uint64_t ut_clock_ticks_in(uint64_t nanoseconds);
uint64_t ut_clock_ns_in(uint64_t ticks);

/* In integers: a floating-point operation could raise a flag or trap of the program's. */
static inline uint64_t ut_clock_scale(uint64_t value, uint64_t times, uint64_t per)
{
    return (uint64_t)(__extension__(unsigned __int128) value * times / UT_MAX(per, 1));
}

UT_INLINE uint64_t ut_clock_now(void)
{
    return UT_LIKELY(ut_clock_is_counter) ? ut_counter_read() : ut_clock_monotonic_ns();
}

/* Another core's counter may be a little behind. */
static inline uint64_t ut_clock_ticks_since(uint64_t start)
{
    uint64_t now = ut_clock_now();

    return UT_MAX(now, start) - start;
}

#endif
