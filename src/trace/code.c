/* An archive's regions, call sites and metrics. */
#include "archive/ids.h"
#include "trace/records.h"

#include <math.h>
#include <otf2/otf2.h>
#include <strings.h>

static bool starts(const char *name, const char *with)
{
    return strncasecmp(name, with, strlen(with)) == 0;
}

/* EZTrace calls every region the user's, so its MPI and pthread calls go by their names. */
static enum ut_paradigm paradigm_of(uint32_t paradigm, const char *name, bool trusts_names)
{
    if (paradigm == OTF2_PARADIGM_MPI || (trusts_names && starts(name, "MPI_")))
        return UT_PARADIGM_MPI;
    if (paradigm == OTF2_PARADIGM_PTHREAD || (trusts_names && starts(name, "pthread_")))
        return UT_PARADIGM_PTHREAD;
    if (paradigm == OTF2_PARADIGM_OPENMP)
        return UT_PARADIGM_OPENMP;
    return paradigm == OTF2_PARADIGM_COMPILER ? UT_PARADIGM_COMPILER : UT_PARADIGM_USER;
}

static enum ut_trace_role role_of_mpi(const char *name)
{
    static const char *const polls[] = { "MPI_Test",    "MPI_Iprobe", "MPI_Improbe",
                                         "MPI_Probe",   "MPI_Mprobe", "MPI_Request_get_status",
                                         "MPI_Win_test" };

    for (size_t i = 0; i < UT_COUNT_OF(polls); i++) {
        if (starts(name, polls[i]))
            return UT_TRACE_POLL;
    }
    if (starts(name, "MPI_Init") && !starts(name, "MPI_Initialized"))
        return UT_TRACE_INIT;
    return starts(name, "MPI_Finalize") && !starts(name, "MPI_Finalized") ? UT_TRACE_FINALIZE
                                                                          : UT_TRACE_MPI;
}

static enum ut_trace_role role_of(const struct ut_record *record, const char *name,
                                  enum ut_paradigm paradigm)
{
    uint32_t role = record->fields[4];

    if (paradigm == UT_PARADIGM_MPI)
        return role_of_mpi(name);
    if (paradigm != UT_PARADIGM_PTHREAD && paradigm != UT_PARADIGM_OPENMP)
        return UT_TRACE_PLAIN;
    if (starts(name, "pthread_barrier_wait") || role == OTF2_REGION_ROLE_BARRIER ||
        role == OTF2_REGION_ROLE_IMPLICIT_BARRIER)
        return UT_TRACE_BARRIER;
    /* The name of a construct has that of its file in it. */
    return (*name != '!' && strcasestr(name, "lock")) || role == OTF2_REGION_ROLE_CRITICAL
               ? UT_TRACE_LOCK
               : UT_TRACE_PLAIN;
}

static uint32_t class_of(const struct ut_record *record, enum ut_paradigm paradigm)
{
    uint32_t role = paradigm == UT_PARADIGM_OPENMP ? record->fields[4] : OTF2_REGION_ROLE_FUNCTION;

    return UT_REGION_CLASS(paradigm, role == OTF2_REGION_ROLE_PARALLEL      ? UT_ROLE_PARALLEL
                                     : role == OTF2_REGION_ROLE_TASK        ? UT_ROLE_TASK
                                     : role == OTF2_REGION_ROLE_TASK_CREATE ? UT_ROLE_TASK_CREATE
                                                                            : UT_ROLE_FUNCTION);
}

static uint64_t hash_of_region(const struct ut_record *record, const char *name, const char *file)
{
    uint64_t hash = ut_hash_bytes(0, &record->fields[2], 3 * sizeof *record->fields);

    return ut_key_of(ut_hash_bytes(hash, name, strlen(name)), ut_hash_bytes(0, file, strlen(file)));
}

static void resolve_regions(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;
    struct ut_map seen = { 0 };
    bool trusts_names = true;

    UT_EACH_RECORD(record, UT_RECORD_REGION)
        trusts_names &= record->fields[3] == OTF2_PARADIGM_USER;
    UT_EACH_RECORD(record, UT_RECORD_REGION) {
        const char *name = ut_trace_string(trace, record->fields[0]);
        const char *file = ut_trace_string(trace, record->fields[1]);
        struct ut_map_slot *slot = ut_map_slot(&seen, hash_of_region(record, name, file));
        enum ut_paradigm paradigm = paradigm_of(record->fields[3], name, trusts_names);

        if (slot->number == 0) {
            *UT_APPEND(&trace->regions, struct ut_trace_region) =
                (struct ut_trace_region){ name, file, record->fields[2], class_of(record, paradigm),
                                          role_of(record, name, paradigm) };
            slot->number = UT_ITEM_COUNT(trace->regions, struct ut_trace_region);
        }
        trace->uses_mpi |= paradigm == UT_PARADIGM_MPI;
        ut_trace_name(trace, UT_SPACE_REGION, record->ref, slot->number - 1);
    }
    UT_EACH_RECORD(record, UT_RECORD_CONTEXT)
        ut_trace_name(trace, UT_SPACE_CONTEXT, record->ref,
                      ut_trace_find(trace, UT_SPACE_REGION, record->fields[0]));
    ut_map_free(&seen);
}

static void resolve_sources(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    trace->source_attribute = trace->stack_attribute = UT_NONE;
    UT_EACH_RECORD(record, UT_RECORD_ATTRIBUTE) {
        const char *name = ut_trace_string(trace, record->fields[0]);

        if (strcmp(name, UT_SOURCE_ATTRIBUTE_NAME) == 0)
            trace->source_attribute = (uint32_t)record->ref;
        if (strcmp(name, UT_STACK_ATTRIBUTE_NAME) == 0)
            trace->stack_attribute = (uint32_t)record->ref;
    }
    UT_EACH_RECORD(record, UT_RECORD_SOURCE) {
        ut_trace_name(trace, UT_SPACE_SOURCE, record->ref,
                      UT_ITEM_COUNT(trace->sources, struct ut_trace_source));
        *UT_APPEND(&trace->sources, struct ut_trace_source) =
            (struct ut_trace_source){ ut_trace_string(trace, record->fields[0]),
                                      record->fields[1] };
    }
}

static void resolve_metrics(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    UT_EACH_RECORD(record, UT_RECORD_MEMBER) {
        ut_trace_name(trace, UT_SPACE_MEMBER, record->ref,
                      UT_ITEM_COUNT(trace->metrics, struct ut_trace_metric));
        *UT_APPEND(&trace->metrics, struct ut_trace_metric) = (struct ut_trace_metric){
            ut_trace_string(trace, record->fields[0]), ut_trace_string(trace, record->fields[1]),
            pow(record->fields[3] == OTF2_BASE_BINARY ? 2 : 10, (int32_t)record->fields[4]),
            record->fields[2] == OTF2_METRIC_ACCUMULATED_START
        };
    }
    UT_EACH_RECORD(record, UT_RECORD_CLASS) {
        ut_trace_name(trace, UT_SPACE_CLASS, record->ref, UT_ITEM_COUNT(trace->classes, uint32_t));
        *UT_APPEND(&trace->classes, uint32_t) = (uint32_t)UT_ITEM_COUNT(record->members, uint64_t);
        UT_EACH(uint64_t, member, record->members)
            *UT_APPEND(&trace->classes, uint32_t) =
                ut_trace_find(trace, UT_SPACE_MEMBER, (uint32_t)*member);
    }
    UT_EACH_RECORD(record, UT_RECORD_INSTANCE)
        ut_trace_name(trace, UT_SPACE_CLASS, record->ref,
                      ut_trace_find(trace, UT_SPACE_CLASS, record->fields[0]));
}

void ut_records_resolve_code(const struct ut_records *records)
{
    resolve_regions(records);
    resolve_sources(records);
    resolve_metrics(records);
}
