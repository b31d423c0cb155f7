/* The tables that come from the trace. docs/reference/sqlite.md describes them. */
#ifndef UT_SQLITE_TRACE_TABLES_H
#define UT_SQLITE_TRACE_TABLES_H

#include "tool/export/sqlite/database.h"
#include "tool/report/report.h"

struct ut_trace_tables {
    struct ut_listener listener; /* fills the calls and the messages */
    struct ut_table calls, messages, counters;
    const struct ut_report *report; /* numbers the paths */
    const struct ut_extract *extract;
    const struct ut_trace *trace;

    /* Of the location whose events are being shown. */
    uint32_t location;
    bool is_wanted;
    struct UT_VECTOR(struct ut_open_call) open;
    uint64_t next_id;
};

void ut_trace_tables_create(struct ut_trace_tables *tables, struct ut_database *database,
                            const struct ut_report *report, const struct ut_extract *extract);
void ut_trace_tables_add_counters(struct ut_trace_tables *tables, const struct ut_index *index);

/* The trace must still be open. */
void ut_trace_tables_close(struct ut_trace_tables *tables);

#endif
