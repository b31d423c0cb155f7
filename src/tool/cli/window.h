/* The flags that choose a part of a trace. */
#ifndef UT_WINDOW_H
#define UT_WINDOW_H

#include "tool/analysis/extract.h"

#define UT_WINDOW_FLAGS(from, to, whose)                                                           \
    { "from", from, "SECONDS", .help = whose ": leave out what comes before this time." },         \
    {                                                                                              \
        "to", to, "SECONDS", .help = whose ": leave out what comes after this time."               \
    }

/* These say what is wrong. */
bool ut_flag_seconds(const char *flag, const char *text, uint64_t *ns);
bool ut_flag_ranks(const char *text, struct ut_extract *extract);
bool ut_extract_is_sound(const struct ut_extract *extract);
bool ut_extract_is_in_trace(const struct ut_extract *extract, uint64_t length_ns);

#endif
