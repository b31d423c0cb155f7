/* An archive's definitions as it has them. Some tools use one before they define it, so all are
 * collected before any is looked at. */
#ifndef UT_TRACE_RECORDS_H
#define UT_TRACE_RECORDS_H

#include "tool/trace/trace.h"

enum ut_record_kind {
    UT_RECORD_REGION,
    UT_RECORD_CONTEXT,
    UT_RECORD_SOURCE,
    UT_RECORD_ATTRIBUTE,
    UT_RECORD_PARAMETER,
    UT_RECORD_MEMBER,
    UT_RECORD_CLASS,
    UT_RECORD_INSTANCE,
    UT_RECORD_NODE,
    UT_RECORD_PROCESS,
    UT_RECORD_LOCATION,
    UT_RECORD_GROUP,
    UT_RECORD_COMM,
    UT_RECORD_WINDOW,
    UT_RECORD_KINDS
};

/* Names, files and units are refs of the archive's strings. */
struct ut_record {
    uint64_t ref;
    /* clang-format off */
    union {
        struct { uint32_t name, file, line, paradigm, role; } region;
        struct { uint32_t region; } context;
        struct { uint32_t file, line; } source;
        struct { uint32_t name; } attribute, parameter, node;
        struct { uint32_t name, unit, mode, base, value_type; int32_t exponent; } member;
        struct { uint32_t occurrence; } class;
        struct { uint32_t class; bool is_about_recorder; } instance;
        struct { uint32_t node, creator; bool is_process; } process;
        struct { uint32_t name, type, process; } location;
        struct { uint32_t type, flags; } group; /* only MPI's are kept */
        struct { uint32_t group, other_group; } comm;
        struct { uint32_t comm; } window;
    };
    /* clang-format on */
    struct UT_VECTOR(uint64_t) members; /* of a class or a group */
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
