/* The shortcut for a series of enters and leaves that need only their time and their region. Most
 * events of a large trace are such. */
#ifndef UT_ARCHIVE_PLAIN_REGIONS_H
#define UT_ARCHIVE_PLAIN_REGIONS_H

#include "results/archive/encoder.h"
#include "results/unify/unify.h"
#include "spool/replay.h"

/* By definition: the bytes of a region's record, or UT_NOT_PLAIN. It may be empty. */
struct ut_plain_regions UT_VECTOR(uint64_t);

#define UT_NOT_PLAIN UINT64_MAX

static inline bool ut_is_wrapped_call(const struct ut_unified *unified, uint32_t definition)
{
    const struct ut_paradigm_traits *paradigm = ut_paradigm(
        UT_CLASS_PARADIGM(unified->spool->definitions.items[definition].key.region.region_class));

    return paradigm->family && !paradigm->construct_name;
}

/* A region is plain if it is written, without attributes, and is no call that samples may be in. */
void ut_plain_regions_list(struct ut_plain_regions *regions, const struct ut_unified *unified,
                           bool has_samples);

static inline bool ut_is_plain_region(const struct ut_plain_regions *regions, uint32_t definition)
{
    return definition < regions->count && regions->items[definition] != UT_NOT_PLAIN;
}

struct ut_plain_series {
    const struct ut_plain_regions *regions;
    const struct ut_timeline *timeline;
    struct ut_replay *replay;
    struct ut_encoder *encoder;
    struct ut_ids *open_regions; /* ordinals, the innermost last */
    size_t least_depth;          /* so many of those are not left */
};

/* Reads and writes short events for as long as they are plain. */
void ut_plain_series_write(struct ut_plain_series series);

#endif
