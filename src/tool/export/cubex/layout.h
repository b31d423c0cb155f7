/* The three axes of a Cube file, each in the order that its description and its data share. */
#ifndef UT_CUBEX_LAYOUT_H
#define UT_CUBEX_LAYOUT_H

#include "profile/reader.h"
#include "tool/export/names.h"

enum ut_cubex_kind {
    UT_CUBEX_VISITS,
    UT_CUBEX_TIME,
    UT_CUBEX_MIN_TIME,
    UT_CUBEX_MAX_TIME,
    UT_CUBEX_STATISTIC,
    UT_CUBEX_EVENT,
    UT_CUBEX_USER,
};

struct ut_cubex_metric {
    enum ut_cubex_kind kind;
    uint32_t id; /* of the statistic, or of the profile's metric */
    const char *title, *type, *unit, *description;
};

struct ut_cubex_node {
    uint32_t path; /* UT_NO_PARENT for the added root */
    uint32_t depth;
};

/* A location, which is a column of each metric's matrix. */
struct ut_cubex_column {
    const struct ut_location *location;
    uint32_t host; /* a number that the locations of one host share */
};

struct ut_cubex_layout {
    const struct ut_profile *profile;
    struct UT_VECTOR(struct ut_cubex_metric) metrics;
    struct ut_catalog keys;      /* by metric: its unique name */
    struct ut_cubex_node *nodes; /* depth first, under one root */
    uint32_t added_roots;        /* 1 if that root is no path of the profile, else 0 */
    uint32_t node_count;
    struct UT_VECTOR(struct ut_cubex_column) columns; /* by host, rank and thread */
};

/* False if memory has run out. Free the layout in either case. */
bool ut_cubex_layout_make(struct ut_cubex_layout *layout, const struct ut_profile *profile);
void ut_cubex_layout_free(struct ut_cubex_layout *layout);

#endif
