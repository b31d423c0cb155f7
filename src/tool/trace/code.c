/* An archive's regions, call sites and metrics. */
#include "results/archive/ids.h"
#include "tool/trace/records.h"

#include <math.h>
#include <otf2/otf2.h>
#include <strings.h>

static bool starts(const char *name, const char *with)
{
    return strncasecmp(name, with, strlen(with)) == 0;
}

/* EZTrace calls every region the user's, so its MPI and pthread calls go by their names. */
static enum ut_paradigm paradigm_of(const struct ut_record *record, const char *name,
                                    bool trusts_names)
{
    uint32_t paradigm = record->region.paradigm, role = record->region.role;

    if (paradigm == OTF2_PARADIGM_SAMPLING)
        return UT_PARADIGM_STACK;
    if (trusts_names && starts(name, "MPI_"))
        return UT_PARADIGM_MPI;
    if (trusts_names && starts(name, "pthread_"))
        return UT_PARADIGM_PTHREAD;
    for (enum ut_paradigm own = 0; paradigm != OTF2_PARADIGM_NONE && own < UT_PARADIGMS; own++) {
        if (ut_paradigm(own)->family && ut_paradigm_id(own) == paradigm)
            return own;
    }
    /* OTF2 has no paradigm for I/O. */
    if (role == OTF2_REGION_ROLE_FILE_IO || role == OTF2_REGION_ROLE_FILE_IO_METADATA)
        return UT_PARADIGM_IO;
    return paradigm == OTF2_PARADIGM_COMPILER ? UT_PARADIGM_COMPILER : UT_PARADIGM_USER;
}

static enum ut_trace_role role_of_mpi(const char *name)
{
    static const char *const polls[] = { "MPI_Test", "MPI_Iprobe", "MPI_Improbe",
                                         "MPI_Request_get_status", "MPI_Win_test" };

    for (size_t i = 0; i < UT_COUNT_OF(polls); i++) {
        if (starts(name, polls[i]))
            return UT_TRACE_POLL;
    }
    if (starts(name, "MPI_Probe") || starts(name, "MPI_Mprobe"))
        return UT_TRACE_BLOCKING_PROBE;
    if (ut_names_mpi_call(name, "MPI_Init"))
        return UT_TRACE_INIT;
    return ut_names_mpi_call(name, "MPI_Finalize") ? UT_TRACE_FINALIZE : UT_TRACE_MPI;
}

static enum ut_epoch_call epoch_call_of(const char *name)
{
    return starts(name, "MPI_Win_post")                                   ? UT_WIN_POST
           : starts(name, "MPI_Win_start")                                ? UT_WIN_START
           : starts(name, "MPI_Win_complete")                             ? UT_WIN_COMPLETE
           : starts(name, "MPI_Win_wait") || starts(name, "MPI_Win_test") ? UT_WIN_WAIT
                                                                          : UT_NO_EPOCH_CALL;
}

static const struct {
    const char *name;
    enum ut_trace_role role;
} pthread_calls[] = {
    { "pthread_barrier_wait", UT_TRACE_BARRIER },
    { "pthread_join", UT_TRACE_JOIN },
    { "pthread_timedjoin", UT_TRACE_JOIN },
    { "pthread_clockjoin", UT_TRACE_JOIN },
    { "pthread_cond_wait", UT_TRACE_CONDITION },
    { "pthread_cond_timedwait", UT_TRACE_TIMED_CONDITION },
    { "pthread_cond_clockwait", UT_TRACE_TIMED_CONDITION },
    { "pthread_cond_signal", UT_TRACE_SIGNAL },
    { "pthread_cond_broadcast", UT_TRACE_BROADCAST },
};

/* The name of a construct has that of its file in it. */
static bool names_a_lock(const char *name)
{
    return *name != '!' && strcasestr(name, "lock");
}

static enum ut_trace_role role_of(const struct ut_record *record, const char *name,
                                  enum ut_paradigm paradigm)
{
    uint32_t role = record->region.role;

    if (paradigm == UT_PARADIGM_MPI)
        return role_of_mpi(name);
    if (paradigm == UT_PARADIGM_STACK)
        return UT_TRACE_SAMPLED;
    if (paradigm != UT_PARADIGM_PTHREAD && paradigm != UT_PARADIGM_OPENMP)
        return UT_TRACE_PLAIN;
    for (size_t i = 0; i < UT_COUNT_OF(pthread_calls); i++) {
        if (starts(name, pthread_calls[i].name))
            return pthread_calls[i].role;
    }
    if (role == OTF2_REGION_ROLE_BARRIER || role == OTF2_REGION_ROLE_IMPLICIT_BARRIER)
        return UT_TRACE_BARRIER;
    return names_a_lock(name) || role == OTF2_REGION_ROLE_CRITICAL ? UT_TRACE_LOCK : UT_TRACE_PLAIN;
}

/* A role that the profile has no name for counts as a function. */
static uint32_t class_of(const struct ut_record *record, enum ut_paradigm paradigm)
{
    uint32_t stated = record->region.role == OTF2_REGION_ROLE_TASK_UNTIED ? OTF2_REGION_ROLE_TASK
                                                                          : record->region.role;
    uint32_t role = 0;

    while (role < UT_ROLES && ut_role_id(role) != stated)
        role++;

    /* The analysis takes these for OpenMP's, and OpenACC has some of them too. */
    bool is_of_teams =
        role == UT_ROLE_PARALLEL || role == UT_ROLE_TASK || role == UT_ROLE_TASK_CREATE;

    if (role == UT_ROLES || (is_of_teams && paradigm != UT_PARADIGM_OPENMP))
        role = UT_ROLE_FUNCTION;
    return UT_REGION_CLASS(paradigm, role);
}

static uint64_t hash_of_region(const struct ut_record *record, const char *name, const char *file)
{
    uint64_t hash =
        ut_key_of(record->region.line, UT_PAIR(record->region.paradigm, record->region.role));

    return ut_key_of(ut_hash_bytes(hash, name, strlen(name)), ut_hash_bytes(0, file, strlen(file)));
}

static void resolve_regions(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;
    struct ut_map seen = { 0 };
    bool trusts_names = true;

    trace->flush_region = UT_NONE;
    UT_EACH_RECORD(record, UT_RECORD_REGION)
        trusts_names &= record->region.paradigm == OTF2_PARADIGM_USER;
    UT_EACH_RECORD(record, UT_RECORD_REGION) {
        const char *name = ut_trace_string(trace, record->region.name);
        const char *file = ut_trace_string(trace, record->region.file);
        struct ut_map_slot *slot = ut_map_slot(&seen, hash_of_region(record, name, file));
        enum ut_paradigm paradigm = paradigm_of(record, name, trusts_names);

        if (slot->number == 0) {
            *UT_APPEND(&trace->regions) = (struct ut_trace_region){ name,
                                                                    file,
                                                                    record->region.line,
                                                                    class_of(record, paradigm),
                                                                    role_of(record, name, paradigm),
                                                                    epoch_call_of(name) };
            slot->number = trace->regions.count;
        }
        if (record->region.paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM &&
            strcmp(name, "TRACE BUFFER FLUSH") == 0)
            trace->flush_region = (uint32_t)slot->number - 1;
        trace->uses_mpi |= paradigm == UT_PARADIGM_MPI;
        ut_trace_name(trace, UT_SPACE_REGION, record->ref, slot->number - 1);
    }
    UT_EACH_RECORD(record, UT_RECORD_CONTEXT)
        ut_trace_name(trace, UT_SPACE_CONTEXT, record->ref,
                      ut_trace_find(trace, UT_SPACE_REGION, record->context.region));
    ut_map_free(&seen);
}

static void resolve_sources(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    trace->source_attribute = trace->stack_attribute = UT_NONE;
    UT_EACH_RECORD(record, UT_RECORD_ATTRIBUTE) {
        const char *name = ut_trace_string(trace, record->attribute.name);

        if (strcmp(name, UT_SOURCE_ATTRIBUTE_NAME) == 0)
            trace->source_attribute = (uint32_t)record->ref;
        if (strcmp(name, UT_STACK_ATTRIBUTE_NAME) == 0)
            trace->stack_attribute = (uint32_t)record->ref;
    }
    UT_EACH_RECORD(record, UT_RECORD_SOURCE) {
        ut_trace_name(trace, UT_SPACE_SOURCE, record->ref, trace->sources.count);
        *UT_APPEND(&trace->sources) =
            (struct ut_trace_source){ ut_trace_string(trace, record->source.file),
                                      record->source.line };
    }
}

static void resolve_barrier_parameter(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    trace->barrier_parameter = UT_NONE;
    UT_EACH_RECORD(record, UT_RECORD_PARAMETER) {
        if (strcmp(ut_trace_string(trace, record->parameter.name), UT_BARRIER_PARAMETER_NAME) == 0)
            trace->barrier_parameter = (uint32_t)record->ref;
    }
}

static void add_metric(struct ut_trace *trace, const struct ut_record *member)
{
    int32_t exponent = member->member.exponent;
    struct ut_trace_metric metric = {
        .name = ut_trace_string(trace, member->member.name),
        .unit = ut_trace_string(trace, member->member.unit),
        .scale = pow(member->member.base == OTF2_BASE_BINARY ? 2 : 10, exponent),
        .accumulates = member->member.mode == OTF2_METRIC_ACCUMULATED_START,
        .has_fractions = exponent < 0 || member->member.value_type == OTF2_TYPE_DOUBLE,
    };

    if (metric.accumulates && member->member.value_type == OTF2_TYPE_UINT64) {
        if (strcmp(metric.name, UT_NO_CORE_METRIC_NAME) == 0)
            trace->off_core_metrics[UT_NO_CORE] = (uint32_t)trace->metrics.count;
        if (strcmp(metric.name, UT_ASLEEP_METRIC_NAME) == 0)
            trace->off_core_metrics[UT_ASLEEP] = (uint32_t)trace->metrics.count;
    }
    ut_trace_name(trace, UT_SPACE_MEMBER, member->ref, trace->metrics.count);
    *UT_APPEND(&trace->metrics) = metric;
    metric.is_total = true;
    *UT_APPEND(&trace->metrics) = metric;
}

static void add_class(struct ut_trace *trace, uint64_t ref, struct ut_trace_metric_class class)
{
    ut_trace_name(trace, UT_SPACE_CLASS, ref, trace->classes.count);
    *UT_APPEND(&trace->classes) = class;
}

static void resolve_metrics(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    trace->off_core_metrics[UT_NO_CORE] = trace->off_core_metrics[UT_ASLEEP] = UT_NONE;
    UT_EACH_RECORD(record, UT_RECORD_MEMBER)
        add_metric(trace, record);
    UT_EACH_RECORD(record, UT_RECORD_CLASS) {
        uint32_t size = (uint32_t)record->members.count;
        uint32_t *members = *UT_APPEND(&trace->owned) = UT_NEW(uint32_t, size);

        for (uint32_t i = 0; i < size; i++)
            members[i] = ut_trace_find(trace, UT_SPACE_MEMBER, (uint32_t)record->members.items[i]);
        add_class(trace, record->ref,
                  (struct ut_trace_metric_class){
                      members, size, record->class.occurrence != OTF2_METRIC_ASYNCHRONOUS });
    }
    UT_EACH_RECORD(record, UT_RECORD_INSTANCE) {
        uint32_t index = ut_trace_find(trace, UT_SPACE_CLASS, record->instance.class);

        if (index == UT_NONE)
            continue;

        struct ut_trace_metric_class class = trace->classes.items[index];

        class.is_synchronous &= record->instance.is_about_recorder;
        add_class(trace, record->ref, class);
    }
}

void ut_records_resolve_code(const struct ut_records *records)
{
    resolve_regions(records);
    resolve_sources(records);
    resolve_barrier_parameter(records);
    resolve_metrics(records);
}
