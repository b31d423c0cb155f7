/* The kernel's coarse clock, which moves once a jiffy (1 to 10 ms). Seeing whether it has moved
 * takes two loads, which is a twentieth of the time that reading the time stamp counter takes. */
#ifndef UT_COARSE_CLOCK_H
#define UT_COARSE_CLOCK_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Its seconds and nanoseconds, in the page that the kernel shares with the vDSO. */
extern UT_HIDDEN _Atomic(const volatile uint64_t *) ut_coarse_clock;

/* Only tells jiffies apart. It stays UT_NO_JIFFY while the clock has not been found. */
enum { UT_NO_JIFFY = 1 };

UT_INLINE uint64_t ut_jiffy_now(void)
{
    const volatile uint64_t *words = atomic_load_explicit(&ut_coarse_clock, memory_order_relaxed);

    return (words[0] << 32) + words[1];
}

/* Whether it is still that jiffy, for one that was less than a second ago. */
UT_INLINE bool ut_jiffy_lasts(uint64_t jiffy)
{
    return (uint32_t)atomic_load_explicit(&ut_coarse_clock, memory_order_relaxed)[1] ==
           (uint32_t)jiffy;
}

/* In ticks. The first call looks for the clock. */
uint64_t ut_jiffy_length(void);

#endif
