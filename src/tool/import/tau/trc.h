/* TAU's binary trace files, in any of their record layouts and byte orders. */
#ifndef UT_TRC_H
#define UT_TRC_H

#include "tool/import/tau/edf.h"

#include <stdio.h>

struct ut_trc_record {
    const struct ut_edf_event *event; /* NULL if it is not defined */
    uint32_t node, thread;
    int64_t parameter;
    uint64_t microseconds;
};

struct ut_trc {
    FILE *stream;
    const struct ut_edf *edf;
    const struct ut_trc_layout *layout;
    bool is_big_endian;
    bool is_before_2005;   /* as the layout tells */
    bool has_short_times;  /* of 32 bits */
    size_t trailing_bytes; /* at the end */
    int error;
};

/* NULL, or why the file cannot be read. Close it in either case. */
const char *ut_trc_open(struct ut_trc *trc, const char *path, const struct ut_edf *edf);
size_t ut_trc_record_size(const struct ut_trc *trc);
bool ut_trc_next(struct ut_trc *trc, struct ut_trc_record *record);
void ut_trc_close(struct ut_trc *trc);

#endif
