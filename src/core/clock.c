#include "core/clock.h"

#include "base/files.h"
#include "code/linkage.h"
#include "code/objects.h"
#include "run/settings.h"
#include "spool/writer.h"

#include <gnu/libc-version.h>
#include <string.h>
#include <time.h>

bool ut_clock_is_counter, ut_clock_is_replaced;
struct ut_clock_reading ut_clock_first_reading;

static int (*read_clock)(clockid_t, struct timespec *) = clock_gettime;

/* A replacement such as libfaketime's tells another time, and takes a lock, from which events come.
 * Asking for the version passes over it. */
static void find_c_library_clock(void)
{
    void *found = ut_linkage_find_in(RTLD_DEFAULT, "clock_gettime", "GLIBC_2.17");

    if (!found)
        return;
    read_clock = __extension__(__typeof__(read_clock)) found;
    ut_clock_is_replaced =
        ut_objects_around(found).start != ut_objects_around(gnu_get_libc_version()).start;
}

static uint64_t read_counter(void)
{
    ut_counter_fence();
    return ut_counter_read();
}

/* The kernel drops the counter from its list if it has found the cores' counters apart. */
static bool counter_is_reliable(void)
{
    char sources[128];

    return ut_counter_is_invariant() &&
           (ut_read_start("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                          sources, sizeof sources) == 0 ||
            strstr(sources, UT_COUNTER_CLOCK_SOURCE " "));
}

bool ut_clock_choose(unsigned choice)
{
    find_c_library_clock();
    ut_clock_is_counter = choice != UT_CLOCK_MONOTONIC && counter_is_reliable();
    ut_clock_first_reading = ut_clock_read_all();
    return ut_clock_is_counter || choice != UT_CLOCK_TSC;
}

uint64_t ut_clock_read_ns(clockid_t clock)
{
    struct timespec time = { 0 };

    read_clock(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t ut_clock_monotonic_ns(void)
{
    return ut_clock_read_ns(CLOCK_MONOTONIC_RAW);
}

/* Keeps the quickest of several tries, which is one that nothing interrupted. */
struct ut_clock_reading ut_clock_read_all(void)
{
    struct ut_clock_reading best = { 0 };
    uint64_t best_span = UINT64_MAX;

    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t real_before = ut_clock_read_ns(CLOCK_REALTIME);
        uint64_t counter_before = read_counter();
        uint64_t monotonic = ut_clock_monotonic_ns();
        uint64_t counter_span = read_counter() - counter_before;
        uint64_t span = ut_clock_read_ns(CLOCK_REALTIME) - real_before;

        if (span < best_span) {
            best_span = span;
            best = (struct ut_clock_reading){ counter_before + counter_span / 2, monotonic,
                                              real_before + span / 2 };
        }
    }
    return best;
}

void ut_clock_note(struct ut_clock_reading reading)
{
    ut_spool_add(UT_BLOCK_CLOCK, &reading, sizeof reading);
}

uint64_t ut_clock_ticks_in(uint64_t nanoseconds)
{
    struct ut_clock_reading first = ut_clock_first_reading, now = ut_clock_read_all();

    if (!ut_clock_is_counter || now.monotonic_ns <= first.monotonic_ns)
        return nanoseconds;
    return ut_clock_scale(nanoseconds, now.counter - first.counter,
                          now.monotonic_ns - first.monotonic_ns);
}

uint64_t ut_clock_ns_in(uint64_t ticks)
{
    enum { SECOND_NS = 1000000000 };

    return ut_clock_scale(ticks, SECOND_NS, ut_clock_ticks_in(SECOND_NS));
}
