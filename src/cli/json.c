/* The report as JSON. Scripts rely on its keys: add, but never rename or remove. */
#include "cli/view.h"

#include <jansson.h>
#include <math.h>

enum { JSON_FORMAT = 1 };

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static json_t *real_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static json_t *integer_if(bool known, uint64_t value)
{
    return known ? json_integer((json_int_t)value) : json_null();
}

static json_t *path_at(const struct ut_view *view, size_t index)
{
    const struct ut_row *row = &view->rows[index];
    const struct ut_sums *sums = row->sums;
    bool timed = sums->min_ns <= sums->max_ns;
    bool has_io = sums->bytes.read > 0 || sums->bytes.written > 0;

    /* clang-format off */
    return json_pack("{sI so ss ss? so sI sf sf so so sI sI so* so* s{sf sf sf sI} so*}",
        "id", (json_int_t)index,
        "parent", integer_if(row->parent != UT_NO_PARENT, row->parent),
        "name", row->region->name,
        "file", ut_row_file(row),
        "line", integer_if(row->region->line > 0, row->region->line),
        "visits", (json_int_t)sums->visits,
        "inclusive_s", seconds(sums->inclusive_ns),
        "exclusive_s", seconds(sums->exclusive_ns),
        "min_s", real_if(timed, seconds(sums->min_ns)),
        "max_s", real_if(timed, seconds(sums->max_ns)),
        "bytes_sent", (json_int_t)sums->bytes.sent,
        "bytes_received", (json_int_t)sums->bytes.received,
        "bytes_read", has_io ? json_integer((json_int_t)sums->bytes.read) : NULL,
        "bytes_written", has_io ? json_integer((json_int_t)sums->bytes.written) : NULL,
        "per_rank",
            "min_s", seconds(sums->spread.min_ns),
            "mean_s", seconds(ut_row_mean_ns(view, row)),
            "max_s", seconds(sums->spread.max_ns),
            "slowest_rank", (json_int_t)sums->spread.slowest_rank,
        "throttled", sums->throttled ? json_true() : NULL);
    /* clang-format on */
}

static json_t *location_at(const struct ut_view *view, size_t index)
{
    struct ut_location location = UT_ITEMS(view->profile->locations, struct ut_location)[index];

    return json_pack("{sI sI ss}", "rank", (json_int_t)location.rank, "thread",
                     (json_int_t)location.thread, "host", location.host);
}

static json_t *counter_at(const struct ut_view *view, size_t index)
{
    struct ut_counter counter = UT_ITEMS(view->profile->counters, struct ut_counter)[index];
    struct ut_profile_totals totals = counter.totals;

    return json_pack("{ss ss? sI so so so}", "name", counter.name, "unit",
                     *counter.unit ? counter.unit : NULL, "count", (json_int_t)totals.count, "sum",
                     real_if(true, totals.sum), "min", real_if(true, totals.min), "max",
                     real_if(true, totals.max));
}

static json_t *metadata_at(const struct ut_view *view, size_t index)
{
    struct ut_metadata item = UT_ITEMS(view->profile->metadata, struct ut_metadata)[index];

    return json_pack("{sI ss ss}", "rank", (json_int_t)item.rank, "key", item.key, "value",
                     item.value);
}

static json_t *warning_at(const struct ut_view *view, size_t index)
{
    return json_string(UT_ITEMS(view->profile->warnings, const char *)[index]);
}

static json_t *list(const struct ut_view *view, size_t count,
                    json_t *(*item_at)(const struct ut_view *view, size_t index))
{
    json_t *array = json_array();

    for (size_t i = 0; array && i < count; i++) {
        if (json_array_append_new(array, item_at(view, i)) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

bool ut_view_write_json(const struct ut_view *view, FILE *stream)
{
    const struct ut_profile *profile = view->profile;
    /* clang-format off */
    json_t *report = json_pack("{si ss sb sf sf so so so so so}",
        "format", JSON_FORMAT,
        "program", profile->program,
        "complete", profile->job.complete != 0,
        "wall_s", seconds(profile->job.wall_ns),
        "clock_error_s", seconds(profile->job.clock_error_ns),
        "locations", list(view, UT_ITEM_COUNT(profile->locations, struct ut_location), location_at),
        "paths", list(view, view->count, path_at),
        "counters", list(view, UT_ITEM_COUNT(profile->counters, struct ut_counter), counter_at),
        "metadata", list(view, UT_ITEM_COUNT(profile->metadata, struct ut_metadata), metadata_at),
        "warnings", list(view, UT_ITEM_COUNT(profile->warnings, const char *), warning_at));
    /* clang-format on */
    bool written = report && json_dumpf(report, stream, JSON_INDENT(1)) == 0;

    if (written)
        fputc('\n', stream);
    json_decref(report);
    return written;
}
