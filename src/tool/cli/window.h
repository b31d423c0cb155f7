/* The flags that choose a part of a trace. */
#ifndef UT_WINDOW_H
#define UT_WINDOW_H

#include "tool/runs/results.h"

#define UT_RANGE_FLAGS(from, to)                                                                   \
    { "from", from, "SECONDS",                                                                     \
      .help = "Leave out what comes before; -10 is 10 s before the end." },                        \
    {                                                                                              \
        "to", to, "SECONDS", .help = "Leave out what comes after this time."                       \
    }

/* These say what is wrong. */
bool ut_flag_time(const char *flag, const char *text, int64_t *ns);
bool ut_range_is_sound(struct ut_wanted_range range);
bool ut_flag_ranks(const char *text, struct ut_extract *extract);

#endif
