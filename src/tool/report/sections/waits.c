/* All wait states, each with its call path and culprit. */
#include "tool/report/sections/sections.h"

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_wait *wait = &report->analysis->waits.items[index];
    struct ut_bytes words = { 0 };

    ut_bytes_printf(&words, "%s in ", ut_wait_names[wait->kind].title);
    ut_put_call(&words, report->profile, wait->path);
    ut_bytes_printf(&words, ", for ");
    ut_put_culprit(&words, report->profile, wait);
    return UT_FIELDS(
        NULL, ut_field_text("kind", ut_wait_names[wait->kind].key),
        ut_field_text("among", wait->is_of_threads ? "threads" : "ranks"),
        UT_ID("path", ut_report_row_of(report, wait->path)), UT_DURATION("seconds", wait->ns),
        UT_COUNT("count", wait->count), ut_field_ids("ranks", &wait->ranks),
        UT_ID("culprit_rank", wait->culprit.rank), UT_ID("culprit_process", wait->culprit.process),
        UT_ID("culprit_thread", wait->culprit.thread), UT_ID("peer_rank", wait->peer.rank),
        ut_field_path("cause", report, wait->cause),
        ut_field_path("cause_before", report, wait->cause_before),
        UT_NO_JSON(ut_field_take("words", &words)),
        UT_PROSE_IF(ut_report_shows(report, wait->ns), "{>seconds}  {words}"));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("waits", report->analysis->waits.count, make_row));
}

const struct ut_report_section ut_waits_section = { build, "Waiting", .most_rows = 5 };
