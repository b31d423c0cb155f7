#include "tool/export/sqlite/sqlite.h"

#include "tool/export/sqlite/profile_tables.h"
#include "tool/export/sqlite/trace_tables.h"
#include "tool/export/trace_warnings.h"

#include <inttypes.h>

/* Later releases may add tables and columns without changing this number. */
enum { FORMAT = 1 };

struct counts {
    uint64_t paths, calls, messages, readings;
};

static bool has_trace(const struct ut_results *results)
{
    const struct ut_coverage *coverage = &results->coverage;

    return results->paths.anchor[0] != '\0' &&
           !(coverage->is_estimated && ut_range_length(coverage->analysed) == 0);
}

static void write_run(struct ut_database *database, const struct ut_results *results,
                      const struct ut_extract *extract)
{
    const struct ut_profile_job *job = &results->profile.job;
    struct ut_table table;

    ut_table_create(
        &table, database, "run",
        "format INTEGER, program TEXT, ranks INTEGER, complete INTEGER, "
        "running INTEGER, has_trace INTEGER, started_s REAL, wall_s REAL, clock_error_s REAL, "
        "from_s REAL, to_s REAL, estimated INTEGER");
    UT_TABLE_ADD(&table, UT_COUNT(NULL, FORMAT), ut_field_text(NULL, results->profile.program),
                 UT_COUNT(NULL, job->ranks), UT_FLAG(NULL, job->complete),
                 UT_FLAG(NULL, results->coverage.is_running), UT_FLAG(NULL, has_trace(results)),
                 ut_known_if(job->start_real_ns > 0, UT_DURATION(NULL, job->start_real_ns)),
                 UT_DURATION(NULL, job->wall_ns), UT_DURATION(NULL, job->clock_error_ns),
                 ut_known_if(extract->from_ns > 0, UT_DURATION(NULL, extract->from_ns)),
                 ut_known_if(extract->to_ns < UINT64_MAX, UT_DURATION(NULL, extract->to_ns)),
                 UT_FLAG(NULL, results->coverage.is_estimated));
    ut_table_close(&table);
}

/* The profile that was made from another tool's archive may have the trace's warnings already. */
static void write_warnings(struct ut_database *database, const struct ut_profile *profile,
                           const struct ut_bytes *of_trace)
{
    struct ut_table table;

    ut_table_create(&table, database, "warnings", "text TEXT");
    UT_FOR_EACH(warning, profile->warnings)
        UT_TABLE_ADD(&table, ut_field_text(NULL, *warning));
    for (struct ut_cursor rest = ut_cursor_over(of_trace); rest.left > 0;) {
        const char *warning = ut_cursor_text(&rest);
        bool is_new = true;

        UT_FOR_EACH(earlier, profile->warnings)
            is_new &= strcmp(*earlier, warning) != 0;
        if (is_new)
            UT_TABLE_ADD(&table, ut_field_text(NULL, warning));
    }
    ut_table_close(&table);
}

static void write_gaps(struct ut_database *database, const struct ut_analysis *analysis)
{
    struct ut_table table;

    ut_table_create(&table, database, "gaps", "from_s REAL, to_s REAL, kind TEXT");
    UT_FOR_EACH(gap, analysis->gaps)
        UT_TABLE_ADD(&table, UT_DURATION(NULL, gap->time.from_ns),
                     UT_DURATION(NULL, gap->time.to_ns),
                     ut_field_text(NULL, ut_gap_kind(gap->reason)));
    ut_table_close(&table);
}

/* Returns NULL, or why the trace gives nothing. */
static const char *write_trace(struct ut_database *database, struct ut_results *results,
                               const struct ut_report *report, struct counts *counts)
{
    struct ut_trace_tables tables;
    const char *problem = NULL;

    ut_trace_tables_create(&tables, database, report, report->extract);
    if (has_trace(results) && !database->problem &&
        !(problem = ut_results_analyse(results, &tables.listener)))
        ut_trace_tables_add_counters(&tables, &results->index);
    ut_trace_tables_close(&tables);
    counts->calls = tables.calls.rows;
    counts->messages = tables.messages.rows;
    counts->readings = tables.counters.rows;
    return problem;
}

static const char *write_tables(struct ut_database *database, struct ut_results *results,
                                const struct ut_extract *extract, struct counts *counts)
{
    struct ut_report report = { &results->profile, .selection = UT_EVERYTHING, .extract = extract };

    ut_report_prepare(&report);
    write_run(database, results, extract);
    counts->paths = ut_sqlite_write_profile(database, &report, extract);

    const char *problem = counts->paths == 0 && extract->ranks.count > 0 && !database->problem
                              ? "none of those ranks has recorded anything"
                              : write_trace(database, results, &report, counts);

    ut_report_free(&report);
    return problem;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void say_what_was_written(const struct ut_results *results, const struct counts *counts,
                                 const char *output)
{
    if (has_trace(results))
        ut_say("wrote %" PRIu64 " call path%s, %" PRIu64 " call%s, %" PRIu64
               " message%s and %" PRIu64 " counter reading%s to %s",
               counts->paths, plural(counts->paths), counts->calls, plural(counts->calls),
               counts->messages, plural(counts->messages), counts->readings,
               plural(counts->readings), output);
    else
        ut_say("wrote %" PRIu64 " call path%s to %s; the %s has no trace, so the tables calls, "
               "messages and counters are empty",
               counts->paths, plural(counts->paths), output,
               results->coverage.is_range ? "range" : "run");
}

bool ut_export_sqlite(struct ut_results *results, const struct ut_extract *extract,
                      const char *output)
{
    struct ut_database database;
    struct ut_bytes warnings = { 0 };
    struct counts counts = { 0 };

    if (!ut_database_open(&database, output))
        return false;

    const char *problem = write_tables(&database, results, extract, &counts);

    if (problem) {
        ut_say("cannot export to SQLite: %s", problem);
        ut_database_discard(&database);
        return false;
    }
    if (has_trace(results))
        ut_trace_warnings_find(results, &warnings);
    write_gaps(&database, &results->analysis);
    write_warnings(&database, &results->profile, &warnings);

    bool is_done = ut_database_finish(&database);

    if (is_done) {
        ut_trace_warnings_say(&warnings);
        say_what_was_written(results, &counts, output);
    }
    ut_bytes_free(&warnings);
    return is_done;
}
