/* The ids that events and global definitions must agree on. Strings, regions, MPI communicators
 * and metrics have their ordinals. */
#ifndef UT_ARCHIVE_IDS_H
#define UT_ARCHIVE_IDS_H

#include "unify/unify.h"

#include <otf2/otf2.h>

enum { UT_ATTRIBUTE_PROCESS_ID };

static inline OTF2_LocationRef ut_location_id(uint32_t rank, uint32_t thread)
{
    return UT_PAIR(thread, rank);
}

/* The communicator of all threads of one process. */
static inline OTF2_CommRef ut_contingent_id(const struct ut_unified *unified, uint32_t rank)
{
    return unified->counts[UT_KIND_COMM] + rank;
}

#endif
