#include "tool/export/trace_warnings.h"

#include "base/text.h"

void ut_trace_warnings_find(const struct ut_results *results, struct ut_bytes *warnings)
{
    const struct ut_profile *profile =
        results->coverage.is_range ? &results->whole_run : &results->profile;
    uint32_t count = 0;

    ut_bytes_put(warnings, results->analysis.warnings.data, results->analysis.warnings.size);
    UT_FOR_EACH(gap, results->analysis.gaps) {
        char from[UT_NUMBER_SIZE], to[UT_NUMBER_SIZE];

        if (gap->reason == UT_TRACE_OVERWRITTEN)
            UT_BYTES_ADD_TEXT(warnings, "the trace has no events from %s to %s",
                              ut_text_duration(from, gap->time.from_ns),
                              ut_text_duration(to, gap->time.to_ns));
    }
    UT_FOR_EACH(path, profile->paths)
        count += path->sums.throttled;
    if (count > 0)
        UT_BYTES_ADD_TEXT(warnings,
                          "the trace lacks calls that the report counts, on %" PRIu32
                          " throttled call path%s",
                          count, count == 1 ? "" : "s");
}

void ut_trace_warnings_say(const struct ut_bytes *warnings)
{
    for (struct ut_cursor cursor = ut_cursor_over(warnings); cursor.left > 0;)
        ut_say("warning: %s", ut_cursor_text(&cursor));
}
