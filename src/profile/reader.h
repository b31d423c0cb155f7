/* Reads a profile, checks all of it, and sums the rows of the selected ranks and threads. */
#ifndef UT_PROFILE_READER_H
#define UT_PROFILE_READER_H

#include "profile/format.h"

#define UT_SELECT_ALL UINT32_MAX

struct ut_selection {
    uint32_t rank, thread;
};

struct ut_region {
    const char *name, *file; /* the file is "" if unknown */
    uint32_t line, region_class;
};

/* A time over the selected ranks. A rank that was never there counts as 0. */
struct ut_spread {
    uint64_t min_ns, max_ns;
    uint32_t slowest_rank;
    uint32_t ranks_seen;
};

/* Of a call path, or of a region over all its paths. */
struct ut_sums {
    uint64_t visits, inclusive_ns, exclusive_ns;
    uint64_t min_ns, max_ns; /* of one visit; min > max if none was timed */
    struct ut_byte_counts bytes;
    bool throttled;
    struct ut_spread spread; /* of a path's inclusive time, or a region's exclusive time */
};

struct ut_path {
    uint32_t parent, region;
    struct ut_sums sums;
};

struct ut_counter {
    const char *name, *unit;
    struct ut_profile_totals totals;
};

struct ut_location {
    uint32_t rank, thread;
    const char *host;
};

struct ut_metadata {
    uint32_t rank;
    const char *key, *value;
};

/* Texts point into the mapped file. Parents come before their children. */
struct ut_profile {
    struct ut_profile_job job;
    const char *program, *run_id;
    uint32_t selected_ranks;     /* those with a selected location */
    struct ut_bytes regions;     /* struct ut_region */
    struct ut_bytes region_sums; /* struct ut_sums, by region */
    struct ut_bytes paths;       /* struct ut_path */
    struct ut_bytes counters;    /* struct ut_counter */
    struct ut_bytes locations;   /* struct ut_location, selected; by rank and thread */
    struct ut_bytes metadata;    /* struct ut_metadata, of the selected ranks */
    struct ut_bytes warnings;    /* const char * */
    void *mapping;
    size_t mapping_size;
};

/* Returns NULL, or why the file cannot be read. Close the profile in either case. */
const char *ut_profile_read(struct ut_profile *profile, const char *path,
                            struct ut_selection selection);
void ut_profile_close(struct ut_profile *profile);

static inline uint32_t ut_profile_path_count(const struct ut_profile *profile)
{
    return (uint32_t)UT_ITEM_COUNT(profile->paths, struct ut_path);
}

static inline struct ut_path *ut_profile_path(const struct ut_profile *profile, uint32_t path)
{
    return &UT_ITEMS(profile->paths, struct ut_path)[path];
}

static inline uint32_t ut_profile_region_count(const struct ut_profile *profile)
{
    return (uint32_t)UT_ITEM_COUNT(profile->regions, struct ut_region);
}

static inline struct ut_region *ut_profile_region(const struct ut_profile *profile, uint32_t region)
{
    return &UT_ITEMS(profile->regions, struct ut_region)[region];
}

#endif
