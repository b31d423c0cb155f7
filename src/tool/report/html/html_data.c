#include "tool/report/html/html_data.h"

#include "base/short_names.h"
#include "base/text.h"
#include "tool/report/metric_columns.h"
#include "tool/report/wording.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 10000,
    MOST_COLUMNS = 24,
    MOST_WARNINGS = 100,
    MOST_LONGEST = 100,
    MOST_BARS = 1024,
    MOST_MATRIX_RANKS = 128,
    LONGEST_NAME = 200,
    LONGEST_WARNING = 2000,
};

static json_t *cut(const char *text, size_t most)
{
    struct ut_bytes part = { 0 };

    ut_text_put_cut(&part, (struct ut_span){ text, strlen(text) }, most);
    return ut_json_text(&part);
}

json_t *ut_html_name(const char *name)
{
    return cut(name, LONGEST_NAME);
}

static size_t column_count(const struct ut_report *report)
{
    return UT_MIN(report->columns.count, MOST_COLUMNS);
}

static json_t *where_of(const struct ut_report *report, const struct ut_row *row)
{
    const struct ut_site *site = row->site ? ut_site_in_program(report->profile, row->site) : NULL;
    const char *file = site ? site->place : ut_row_file(row);
    uint32_t line = site ? site->line : row->region->line;
    struct ut_bytes text = { 0 };

    if (file && line > 0)
        ut_bytes_printf(&text, "%s:%" PRIu32, basename(file), line);
    else if (site)
        ut_text_put_cut(&text, ut_short_name(site->function), LONGEST_NAME / 2);

    json_t *where = ut_html_name(ut_bytes_text(&text));

    ut_bytes_free(&text);
    return where;
}

struct found {
    uint64_t waiting_ns, critical_ns;
};

/* By row, inclusive. */
static struct found *sum_analysis(const struct ut_report *report)
{
    struct found *sums = UT_NEW(struct found, report->count);

    if (!report->analysis)
        return sums;
    UT_FOR_EACH(wait, report->analysis->waits)
        sums[UT_MIN(ut_report_row_of(report, wait->path), report->count)].waiting_ns += wait->ns;
    UT_FOR_EACH(part, report->analysis->critical)
        sums[UT_MIN(ut_report_row_of(report, part->path), report->count)].critical_ns += part->ns;
    for (uint32_t i = report->count; i-- > 0;) {
        sums[UT_MIN(report->rows[i].parent, report->count)].waiting_ns += sums[i].waiting_ns;
        sums[UT_MIN(report->rows[i].parent, report->count)].critical_ns += sums[i].critical_ns;
    }
    return sums;
}

/* The other constructs hold the program's own work. */
static bool is_waiting_of_team(const struct ut_region *region)
{
    uint32_t role = UT_CLASS_ROLE(region->region_class);

    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_OPENMP &&
           (role == UT_ROLE_BARRIER || role == UT_ROLE_IMPLICIT_BARRIER ||
            role == UT_ROLE_TASK_WAIT || role == UT_ROLE_CRITICAL || role == UT_ROLE_WRAPPER);
}

static json_t *row_of(const struct ut_report *report, const struct ut_row *row,
                      const uint32_t *places, struct found found)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(row->region->region_class);
    const char *kind =
        is_waiting_of_team(row->region) ? "thread" : ut_paradigm(paradigm)->html_kind;
    const struct ut_sums *sums = row->sums;
    json_t *metrics = json_array();

    for (size_t i = 0; i < column_count(report); i++)
        json_array_append_new(
            metrics,
            ut_json_real_if(
                true,
                (double)ut_metric_values_of(report, &report->columns.items[i], row).inclusive));
    /* clang-format off */
    return json_pack("[o o o s I o o f f f f f I f b b f o]",
        ut_json_integer_if(row->parent != UT_NO_PARENT, places[UT_MIN(row->parent, report->count)]),
        ut_html_name(row->region->name), where_of(report, row), kind ? kind : "user",
        (json_int_t)sums->visits,
        ut_json_real_if(ut_row_has_inclusive(row), ut_seconds(sums->inclusive_ns)),
        ut_json_real_if(ut_row_has_exclusive(row), ut_seconds(sums->exclusive_ns)),
        ut_seconds(found.waiting_ns), ut_seconds(found.critical_ns),
        ut_seconds(sums->spread.min_ns), ut_seconds(ut_row_mean_ns(report, row)),
        ut_seconds(sums->spread.max_ns), (json_int_t)sums->spread.slowest_rank,
        (double)ut_statistics_moved_bytes(&sums->statistics),
        sums->throttled, ut_row_is_mostly_overhead(report, row), ut_seconds(sums->sampled_ns), metrics);
    /* clang-format on */
}

static json_t *rows_of(const struct ut_report *report, uint32_t *places)
{
    struct ut_ids chosen = { 0 };
    struct found *found = sum_analysis(report);
    json_t *rows = json_array();
    size_t next = 0;

    ut_report_choose_rows(report, MOST_ROWS, &chosen);
    for (uint32_t i = 0; rows && i < report->count; i++) {
        const struct ut_row *row = &report->rows[i];

        if (next == chosen.count || chosen.items[next] != i) {
            places[i] = row->parent == UT_NO_PARENT ? UT_NONE : places[row->parent];
            continue;
        }
        places[i] = (uint32_t)next++;
        if (json_array_append_new(rows, row_of(report, row, places, found[i])) != 0) {
            json_decref(rows);
            rows = NULL;
        }
    }
    UT_VECTOR_FREE(&chosen);
    free(found);
    return rows;
}

static json_t *columns_of(const struct ut_report *report)
{
    json_t *names = json_array();

    for (size_t i = 0; i < column_count(report); i++)
        json_array_append_new(names, ut_html_name(report->columns.items[i].name));
    return names;
}

static json_t *findings_of(const struct ut_report *report, const uint32_t *places)
{
    json_t *list = json_array();

    UT_FOR_EACH(finding, report->analysis->findings) {
        uint32_t row =
            ut_report_row_of(report, finding->wait ? finding->wait->path : finding->path);
        struct ut_bytes text = { 0 };

        ut_put_finding(&text, report->profile, report->analysis, finding);
        json_array_append_new(list,
                              json_pack("{so so}", "text", ut_json_text(&text), "row",
                                        ut_json_integer_if(row != UT_NONE && places[row] != UT_NONE,
                                                           places[UT_MIN(row, report->count)])));
    }
    return list;
}

/* Each bar is the mean of some neighbouring ranks. */
static json_t *balance_of(const struct ut_analysis *analysis)
{
    const struct ut_rank_times *ranks = analysis->ranks.items;
    size_t count = analysis->ranks.count;
    size_t step = UT_ROUND_UP(count, MOST_BARS) / MOST_BARS;
    json_t *bars = json_array();

    for (size_t first = 0; first < count; first += step) {
        size_t size = UT_MIN(step, count - first);
        double useful = 0, mpi = 0, waiting = 0;

        for (size_t i = first; i < first + size; i++) {
            useful += ut_seconds(ranks[i].useful_ns) / (double)size;
            mpi += ut_seconds(ranks[i].mpi_ns - ranks[i].waiting_ns) / (double)size;
            waiting += ut_seconds(ranks[i].waiting_ns) / (double)size;
        }
        json_array_append_new(bars, json_pack("[I I f f f]", (json_int_t)ranks[first].rank,
                                              (json_int_t)ranks[first + size - 1].rank, useful, mpi,
                                              waiting));
    }
    return bars;
}

static json_t *matrix_of(const struct ut_report *report)
{
    uint32_t ranks = 0;

    UT_FOR_EACH(pair, report->analysis->rank_pairs)
        ranks = UT_MAX(ranks, UT_MAX(pair->from, pair->to) + 1);

    uint32_t step = UT_MAX(UT_ROUND_UP(ranks, MOST_MATRIX_RANKS) / MOST_MATRIX_RANKS, 1);
    uint32_t side = UT_ROUND_UP(ranks, step) / step;
    struct ut_rank_pair *sums = UT_NEW(struct ut_rank_pair, (size_t)side * side);
    json_t *cells = json_array();

    UT_FOR_EACH(pair, report->analysis->rank_pairs) {
        sums[pair->from / step * side + pair->to / step].messages += pair->messages;
        sums[pair->from / step * side + pair->to / step].bytes += pair->bytes;
    }
    for (uint32_t i = 0; i < side * side; i++)
        json_array_append_new(
            cells, json_pack("[I f]", (json_int_t)sums[i].messages, (double)sums[i].bytes));
    free(sums);
    return json_pack("{sI sI sI so}", "ranks", (json_int_t)ranks, "step", (json_int_t)step, "side",
                     (json_int_t)side, "cells", cells);
}

static json_t *analysis_of(const struct ut_report *report, const uint32_t *places)
{
    struct ut_bytes verdict = { 0 };

    if (!report->analysis)
        return json_null();
    ut_put_verdict(&verdict, report->analysis);
    /* clang-format off */
    return json_pack("{so so so so so so so so}",
        "findings", findings_of(report, places),
        "verdict", ut_json_text(&verdict),
        "efficiency", ut_json_efficiency(report),
        "balance", balance_of(report->analysis),
        "matrix", matrix_of(report),
        "sizes", ut_json_message_sizes(report),
        "timeline", ut_html_timeline(report, places),
        "counters", ut_html_counters(report));
    /* clang-format on */
}

static json_t *warnings_of(const struct ut_report *report)
{
    json_t *list = json_array();

    for (size_t i = 0; i < UT_MIN(report->warnings.count, MOST_WARNINGS); i++)
        json_array_append_new(list, cut(report->warnings.items[i], LONGEST_WARNING));
    return list;
}

/* Each has one text that may be long. */
static json_t *longest_of(const struct ut_report *report, size_t count, ut_json_item *item_at,
                          const char *key)
{
    json_t *list = json_array();

    for (size_t i = 0; i < UT_MIN(count, MOST_LONGEST); i++) {
        json_t *item = item_at(report, i);

        if (item)
            json_object_set_new(
                item, key, cut(json_string_value(json_object_get(item, key)), LONGEST_WARNING));
        json_array_append_new(list, item);
    }
    return json_pack("{so sI}", "longest", list, "count", (json_int_t)count);
}

json_t *ut_html_data(const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint32_t *places = UT_NEW(uint32_t, report->count);
    json_t *rows = rows_of(report, places);

    /* clang-format off */
    json_t *data = json_pack("{so sf sI sI sb so so sI so sI so so so sI ss so}",
        "program", ut_html_name(profile->program),
        "wall", ut_seconds(profile->job.wall_ns),
        "ranks", (json_int_t)profile->job.ranks,
        "selectedRanks", (json_int_t)profile->selected_ranks,
        "complete", profile->job.complete != 0,
        "overhead", ut_json_real_if(profile->cost.is_known, ut_report_overhead_share(report)),
        "rows", rows,
        "rowCount", (json_int_t)report->count,
        "columns", columns_of(report),
        "columnCount", (json_int_t)report->columns.count,
        "files", longest_of(report, report->files.count, ut_json_file, "name"),
        "lines", longest_of(report, report->lines.count, ut_json_line, "function"),
        "warnings", warnings_of(report),
        "warningCount", (json_int_t)report->warnings.count,
        "whyNoAnalysis", report->why_no_analysis ? report->why_no_analysis : "the trace was not read",
        "analysis", analysis_of(report, places));
    /* clang-format on */
    free(places);
    return data;
}
