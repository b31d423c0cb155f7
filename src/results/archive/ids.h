/* The ids that events and global definitions must agree on. What is not named
 * here has its ordinal. */
#ifndef UT_ARCHIVE_IDS_H
#define UT_ARCHIVE_IDS_H

#include "results/unify/unify.h"

#include <otf2/otf2.h>

enum { UT_ATTRIBUTE_PROCESS_ID, UT_ATTRIBUTE_OFFSET, UT_ATTRIBUTE_SOURCE, UT_ATTRIBUTE_STACK };
enum { UT_PARAMETER_BARRIER };
enum { UT_MACHINE_NODE };
enum { UT_FIRST_MPI_GROUP = 1 }; /* after that of all MPI locations */

#define UT_SOURCE_ATTRIBUTE_NAME "SOURCE_CODE_LOCATION"
#define UT_STACK_ATTRIBUTE_NAME "UNITRACE_PATH"
#define UT_BARRIER_PARAMETER_NAME "UNITRACE_BARRIER"
#define UT_NO_CORE_METRIC_NAME "Time without a core"
#define UT_ASLEEP_METRIC_NAME "Time asleep"
#define UT_CLOCK_ERROR_PROPERTY "UNITRACE::CLOCK_ERROR_NS"

/* Running totals of a thread, in nanoseconds. A record ends the interval by which one has grown. */
#define UT_NO_CORE_METRIC_NAME "Time without a core"
#define UT_ASLEEP_METRIC_NAME "Time asleep"

/* False if a rank did not come to its normal end, or is missing. */
#define UT_COMPLETE_PROPERTY "UNITRACE::RUN_COMPLETE"

static inline OTF2_Paradigm ut_paradigm_id(uint32_t paradigm)
{
#define OTF2_PARADIGM(name, otf2_name, ...) OTF2_PARADIGM_##otf2_name,
    static const OTF2_Paradigm paradigms[] = { UT_PARADIGM_LIST(OTF2_PARADIGM) };

    return paradigm < UT_PARADIGMS ? paradigms[paradigm] : OTF2_PARADIGM_NONE;
}

static inline OTF2_LocationType ut_location_type_id(uint32_t kind)
{
#define OTF2_LOCATION_TYPE(name, otf2_type, ...) OTF2_LOCATION_TYPE_##otf2_type,
    static const OTF2_LocationType types[] = { UT_LOCATION_LIST(OTF2_LOCATION_TYPE) };

    return kind < UT_LOCATION_KINDS ? types[kind] : OTF2_LOCATION_TYPE_CPU_THREAD;
}

static inline OTF2_RegionRole ut_role_id(uint32_t role)
{
#define OTF2_ROLE(name) OTF2_REGION_ROLE_##name,
    static const OTF2_RegionRole roles[] = { UT_ROLE_LIST(OTF2_ROLE) };

    return roles[UT_MIN(role, UT_ROLES - 1)];
}

static inline OTF2_CollectiveOp ut_operation_id(uint32_t operation)
{
#define OTF2_OPERATION(name) OTF2_COLLECTIVE_OP_##name,
    static const OTF2_CollectiveOp operations[] = { UT_OPERATION_LIST(OTF2_OPERATION) };

    return operations[UT_MIN(operation, UT_OPERATIONS - 1)];
}

static inline OTF2_IoAccessMode ut_access_mode_id(uint64_t open_flags)
{
    return !(open_flags & UT_OPEN_WRITE) ? OTF2_IO_ACCESS_MODE_READ_ONLY
           : open_flags & UT_OPEN_READ   ? OTF2_IO_ACCESS_MODE_READ_WRITE
                                         : OTF2_IO_ACCESS_MODE_WRITE_ONLY;
}

/* Here and below, `process` is what ut_unified_index gives. */
static inline OTF2_LocationRef ut_location_id(uint32_t process, uint32_t thread)
{
    return UT_PAIR(thread, process);
}

/* After MPI's communicators come OpenMP's teams, and then one of all threads of each process. */
static inline OTF2_CommRef ut_team_id(const struct ut_unified *unified, uint32_t team)
{
    return unified->counts[UT_KIND_COMM] + team;
}

static inline OTF2_CommRef ut_contingent_id(const struct ut_unified *unified, uint32_t process)
{
    return ut_team_id(unified, unified->counts[UT_KIND_TEAM]) + process;
}

/* A counter's class has its ordinal. Then come those of meters and gauges, then the instances. */
static inline OTF2_MetricRef ut_meter_class_id(const struct ut_unified *unified, uint32_t meter)
{
    return unified->counts[UT_KIND_COUNTER] + meter;
}

static inline OTF2_MetricRef ut_gauge_class_id(const struct ut_unified *unified, uint32_t gauge)
{
    return ut_meter_class_id(unified, unified->counts[UT_KIND_METER]) + gauge;
}

static inline OTF2_MetricRef ut_gauge_instance_id(const struct ut_unified *unified, uint32_t gauge,
                                                  uint32_t process)
{
    return ut_gauge_class_id(unified, (process + 1) * unified->counts[UT_KIND_GAUGE]) + gauge;
}

/* The class of a thread's times without a core and asleep comes after all instances. */
static inline OTF2_MetricRef ut_off_core_class_id(const struct ut_unified *unified)
{
    return ut_gauge_instance_id(unified, 0,
                                unified->spool->header->ranks + unified->counts[UT_KIND_PROCESS]);
}

#endif
