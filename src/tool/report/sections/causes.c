/* What has caused the waiting, by call path. */
#include "tool/report/sections/sections.h"

static void put_cause(struct ut_bytes *words, const struct ut_report *report,
                      const struct ut_cause *cause)
{
    if (cause->kind == UT_CAUSED_BY_CODE && report->profile->paths.items[cause->path].depth == 0) {
        ut_bytes_printf(words, "the program's own code");
    } else if (cause->kind == UT_CAUSED_BY_CODE) {
        ut_put_cause(words, report->profile, cause->path, UT_NONE);
    } else if (cause->kind == UT_CAUSED_BY_CALL) {
        ut_put_call(words, report->profile, cause->path);
        ut_bytes_printf(words, " apart from waiting");
    } else if (cause->kind == UT_CAUSED_BY_STALL) {
        ut_bytes_printf(words, "unitrace's own writing of the trace");
    } else {
        ut_bytes_printf(words, cause->kind == UT_CAUSED_BY_NO_CORE
                                   ? "time without a core"
                                   : "nothing that the trace shows");
    }
    if (cause->culprit_rank != UT_NONE && report->profile->job.ranks > 1)
        ut_bytes_printf(words, ", most of all on rank %" PRIu32, cause->culprit_rank);
}

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    static const char *const kinds[UT_CAUSE_KINDS] = { "code", "call", "no_core", "stall",
                                                       "unknown" };
    const struct ut_cause *cause = &report->analysis->causes.items[index];
    uint64_t ns = cause->waiting_ns + cause->at_end_ns;
    struct ut_field row = cause->path == UT_NONE
                              ? UT_FIELDS(NULL, UT_NULL("path"), UT_NULL("name"), UT_NULL("site"))
                              : ut_field_path(NULL, report, cause->path);
    struct ut_bytes words = { 0 };

    put_cause(&words, report, cause);
    return *UT_ADD(
        &row, ut_field_text("kind", kinds[cause->kind]), UT_ID("culprit_rank", cause->culprit_rank),
        UT_DURATION("seconds", cause->waiting_ns), UT_DURATION("at_end_s", cause->at_end_ns),
        UT_NO_JSON(UT_DURATION("cost", ns)), UT_NO_JSON(ut_field_take("words", &words)),
        UT_PROSE_IF(ut_report_shows(report, ns), "{>cost}  {words}"));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("causes", report->analysis->causes.count, make_row));
}

const struct ut_report_section ut_causes_section = { build, "Causes of waiting", .most_rows = 5 };
