/* A profile as the rows of a report, and the formats that it is written in. */
#ifndef UT_VIEW_H
#define UT_VIEW_H

#include "profile/reader.h"

#include <stdio.h>

struct ut_row {
    uint32_t parent; /* an earlier row, or UT_NO_PARENT */
    uint32_t depth;
    const struct ut_region *region;
    const struct ut_sums *sums;
    uint64_t whole_ns; /* what its share is a share of */
};

/* A tree is in depth-first order, with the longest child first. A flat view has one row for each
 * region, by exclusive time. Neither has rows that the selected locations never visited. */
struct ut_view {
    const struct ut_profile *profile;
    bool flat, shows_all;
    struct ut_row *rows;
    uint32_t count;
};

/* False if memory has run out. The caller frees `rows`. */
bool ut_view_build(struct ut_view *view);

/* NULL unless the region has a place in the program's source. */
const char *ut_row_file(const struct ut_row *row);

/* The mean over the selected ranks of the time that the row's spread is about. */
uint64_t ut_row_mean_ns(const struct ut_view *view, const struct ut_row *row);

/* These return false if the profile holds text that cannot be written, or memory has run out. */
bool ut_view_write_text(const struct ut_view *view, FILE *stream);
bool ut_view_write_json(const struct ut_view *view, FILE *stream);
bool ut_view_write_csv(const struct ut_view *view, FILE *stream);

#endif
