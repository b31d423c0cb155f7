#include "core/coarse_clock.h"

#include "base/guest.h"
#include "base/mappings.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "code/objects.h"
#include "core/clock.h"

#include <time.h>

static const uint64_t stopped_clock[2] = { 0, UT_NO_JIFFY };

_Atomic(const volatile uint64_t *) ut_coarse_clock = stopped_clock;

/* The page's layout changes between kernels, so the clock is found by the time that it shows. Of
 * the coarse clocks, only the real-time one is the same in every time namespace. */
static const volatile uint64_t *search_page(uintptr_t page)
{
    const volatile uint64_t *words = ut_at_address(page);
    uint64_t now = ut_clock_read_ns(CLOCK_REALTIME_COARSE), before;

    do {
        for (size_t i = 0; i + 1 < UT_SMALLEST_PAGE / sizeof *words; i++) {
            if (words[i] == now / 1000000000 && words[i + 1] == now % 1000000000)
                return &words[i];
        }
        before = now;
    } while ((now = ut_clock_read_ns(CLOCK_REALTIME_COARSE)) != before);
    return NULL;
}

static void find_clock(void)
{
    struct ut_mapping shared = ut_mappings_find_named("[vvar]");
    const volatile uint64_t *found = NULL;

    for (uintptr_t page = shared.start; !found && page < shared.end; page += UT_SMALLEST_PAGE)
        found = ut_page_is_readable(page) ? search_page(page) : NULL;
    if (found)
        ut_coarse_clock = found;
}

static UT_NOINLINE uint64_t measure(void)
{
    struct timespec resolution = { .tv_nsec = 10000000 };
    struct ut_guest guest;

    ut_guest_begin(&guest);
    find_clock();
    UT_SYSCALL(SYS_clock_getres, CLOCK_REALTIME_COARSE, &resolution);
    ut_guest_end(&guest);
    return ut_clock_ticks_in((uint64_t)UT_MAX(resolution.tv_nsec, 1000000));
}

uint64_t ut_jiffy_length(void)
{
    static _Atomic uint64_t length;

    if (UT_UNLIKELY(length == 0))
        length = measure();
    return length;
}
