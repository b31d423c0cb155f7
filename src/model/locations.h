/* The kinds of location, which is a time line with a call tree. The numbers are stored in spools
 * and profiles, so the list may only grow at its end. */
#ifndef UT_MODEL_LOCATIONS_H
#define UT_MODEL_LOCATIONS_H

#include <stdbool.h>
#include <stdint.h>

/* A main thread's call tree starts at the program's name; all others start at one of these. */
#define UT_THREAD_ROOT_NAME "(threads)"
#define UT_INTERVAL_ROOT_NAME "(intervals)"
#define UT_PHASE_ROOT_NAME "(phases)"

/* The first four are threads. */
enum ut_location_kind {
    UT_LOCATION_MAIN,
    UT_LOCATION_CREATED,
    UT_LOCATION_UNSEEN,
    UT_LOCATION_TASK,
    UT_LOCATION_INTERVALS,
    UT_LOCATION_PHASES,
    UT_LOCATION_MONITOR,
};

#define UT_IS_THREAD(origin) ((origin) <= UT_LOCATION_TASK)

struct ut_location_traits {
    const char *root_name; /* NULL for the program's name */
};

/* A number from a later release has the traits of the last kind. */
static inline const struct ut_location_traits *ut_location_kind(uint32_t kind)
{
    static const struct ut_location_traits table[] = {
        [UT_LOCATION_CREATED] = { .root_name = UT_THREAD_ROOT_NAME },
        [UT_LOCATION_UNSEEN] = { .root_name = UT_THREAD_ROOT_NAME },
        [UT_LOCATION_TASK] = { .root_name = UT_THREAD_ROOT_NAME },
        [UT_LOCATION_INTERVALS] = { .root_name = UT_INTERVAL_ROOT_NAME },
        [UT_LOCATION_PHASES] = { .root_name = UT_PHASE_ROOT_NAME },
        [UT_LOCATION_MONITOR] = { .root_name = "(monitor)" },
    };

    return &table[kind < UT_LOCATION_MONITOR ? kind : UT_LOCATION_MONITOR];
}

#endif
