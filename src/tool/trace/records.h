/* An archive's definitions as it has them. Some tools use one before they define it, so all are
 * collected before any is looked at. */
#ifndef UT_TRACE_RECORDS_H
#define UT_TRACE_RECORDS_H

#include "tool/trace/trace.h"

enum ut_record_kind {
    UT_RECORD_REGION,    /* name, file, line, paradigm, role */
    UT_RECORD_CONTEXT,   /* region */
    UT_RECORD_SOURCE,    /* file, line */
    UT_RECORD_ATTRIBUTE, /* name, type */
    UT_RECORD_PARAMETER, /* name */
    UT_RECORD_MEMBER,    /* name, unit, mode, base, exponent, type of its values */
    UT_RECORD_CLASS,     /* occurrence; and members */
    UT_RECORD_INSTANCE,  /* class, whether it is about its recorder */
    UT_RECORD_NODE,      /* name */
    UT_RECORD_PROCESS,   /* node, creator */
    UT_RECORD_LOCATION,  /* name, type, process */
    UT_RECORD_GROUP,     /* type, flags; and members. Only MPI's */
    UT_RECORD_COMM,      /* group, the other group */
    UT_RECORD_WINDOW,    /* communicator */
    UT_RECORD_KINDS
};

struct ut_record {
    uint64_t ref;
    uint32_t fields[6];
    struct UT_VECTOR(uint64_t) members;
};

struct ut_records {
    struct ut_trace *trace;
    struct UT_VECTOR(struct ut_record) of_kind[UT_RECORD_KINDS];
};

/* Strings and the clock go straight into the trace. False if the file is damaged. */
bool ut_records_read(struct ut_records *records);
void ut_records_free(struct ut_records *records);

/* These fill the trace's lists. */
void ut_records_resolve_code(const struct ut_records *records);
void ut_records_resolve_job(const struct ut_records *records);

#define UT_EACH_RECORD(record, kind) UT_FOR_EACH(record, records->of_kind[kind])

static inline void ut_trace_name(struct ut_trace *trace, enum ut_trace_space space, uint64_t ref,
                                 uint64_t index)
{
    ut_map_slot(&trace->by_ref, UT_PAIR(space, ref))->number = index;
}

#endif
