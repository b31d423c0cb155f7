/* The ids that events and global definitions must agree on. What is not named
 * here has its ordinal. */
#ifndef UT_ARCHIVE_IDS_H
#define UT_ARCHIVE_IDS_H

#include "unify/unify.h"

#include <otf2/otf2.h>

enum { UT_ATTRIBUTE_PROCESS_ID, UT_ATTRIBUTE_OFFSET };
enum { UT_IO_PARADIGM_MPI };
enum { UT_MACHINE_NODE };
enum { UT_FIRST_MPI_GROUP = 1 }; /* after that of all MPI locations */

static inline OTF2_CollectiveOp ut_operation_id(uint32_t operation)
{
#define OTF2_OPERATION(name) OTF2_COLLECTIVE_OP_##name,
    static const OTF2_CollectiveOp operations[] = { UT_OPERATION_LIST(OTF2_OPERATION) };

    return operations[UT_MIN(operation, UT_OPERATIONS - 1)];
}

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
