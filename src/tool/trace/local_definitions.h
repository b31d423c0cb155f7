/* What turns one location's own refs and times into the archive's. */
#ifndef UT_TRACE_LOCAL_DEFINITIONS_H
#define UT_TRACE_LOCAL_DEFINITIONS_H

#include "tool/trace/trace.h"

#include <otf2/OTF2_GeneralDefinitions.h>

struct ut_ref_pair {
    uint32_t local, global;
};

struct ut_mapping UT_VECTOR(struct ut_ref_pair); /* by local ref */

struct ut_clock_offset {
    uint64_t ticks;
    int64_t offset;
    double slope; /* up to the next one */
};

struct ut_local_definitions {
    struct ut_mapping mappings[OTF2_MAPPING_MAX];
    struct UT_VECTOR(struct ut_clock_offset) offsets; /* by time; a single one has no effect */
    size_t current_offset;
};

/* Adds to zeroed definitions. They may be NULL: the view's reader keeps a copy for its own use. */
void ut_local_definitions_read(struct ut_local_definitions *local, struct ut_trace *view,
                               uint64_t location_ref);
void ut_local_definitions_free(struct ut_local_definitions *local);

uint32_t ut_mapping_search(const struct ut_mapping *mapping, uint32_t ref);
uint64_t ut_clock_interpolate(struct ut_local_definitions *local, uint64_t ticks);

/* A ref that the table lacks stays as it is. */
UT_INLINE uint32_t ut_global_ref(const struct ut_local_definitions *local, OTF2_MappingType type,
                                 uint32_t ref)
{
    const struct ut_mapping *mapping = &local->mappings[type];

    if (UT_LIKELY(mapping->count == 0))
        return ref;
    return ref < mapping->count && mapping->items[ref].local == ref
               ? mapping->items[ref].global
               : ut_mapping_search(mapping, ref);
}

/* For each time of a file in turn. As in OTF2, an earlier pair of offsets is never used again. */
UT_INLINE uint64_t ut_global_ticks(struct ut_local_definitions *local, uint64_t ticks)
{
    return UT_LIKELY(local->offsets.count < 2) ? ticks : ut_clock_interpolate(local, ticks);
}

#endif
