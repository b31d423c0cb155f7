/* TAU's event definition files, which say what the numbers in a trace mean. */
#ifndef UT_EDF_H
#define UT_EDF_H

#include "base/bytes.h"
#include "base/map.h"

enum ut_edf_kind {
    UT_EDF_TIMER,
    UT_EDF_SAMPLE,
    UT_EDF_GROWING, /* a sample, or the reading of a metric */
    UT_EDF_SEND,
    UT_EDF_RECEIVE,
    UT_EDF_WALL_CLOCK,
    UT_EDF_CLOSE,
    UT_EDF_BOOKKEEPING,  /* of TAU's own */
    UT_EDF_CONTINUATION, /* has no time */
    UT_EDF_UNKNOWN,
};

struct ut_edf_event {
    enum ut_edf_kind kind;
    const char *name, *group;
    uint32_t namesake; /* an earlier event with the same number, counted from 1; or 0 */
};

struct ut_edf {
    const char *path;
    char *text;
    struct UT_VECTOR(struct ut_edf_event) events;
    struct ut_map by_number;
};

/* Takes what it can, and notes the rest. False if that is nothing. Free it either way. */
bool ut_edf_read(struct ut_edf *edf, const char *path, bool is_merged, struct ut_bytes *problems);
void ut_edf_free(struct ut_edf *edf);

/* What a record with this number and parameter is; NULL if it fits no definition. */
const struct ut_edf_event *ut_edf_find(const struct ut_edf *edf, int64_t number, int64_t parameter);

#endif
