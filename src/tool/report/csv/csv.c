/* The report as CSV (RFC 4180), one line for each row. Columns are only ever added at the end,
 * before those of the metrics. */
#include "tool/report/metric_columns.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A spreadsheet would run text that starts like a formula, unless an apostrophe comes first. */
static void put_text(FILE *stream, const char *text)
{
    bool looks_like_formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = looks_like_formula || strpbrk(text, ",;\"\r\n");

    fprintf(stream, ",%s%s", quoted ? "\"" : "", looks_like_formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

static void put_number(FILE *stream, bool known, uint64_t number)
{
    fputc(',', stream);
    if (known)
        fprintf(stream, "%" PRIu64, number);
}

static void put_seconds(FILE *stream, bool known, uint64_t ns)
{
    put_number(stream, known, ns / 1000000000);
    if (known)
        fprintf(stream, ".%09" PRIu64, ns % 1000000000);
}

static void put_value(FILE *stream, const struct ut_metric_column *column, long double value)
{
    fputc(',', stream);
    if (isfinite(value))
        fprintf(stream, ut_column_is_integer(column) ? "%.0Lf" : "%.15Lg", value);
}

static void put_last_columns(const struct ut_report *report, const struct ut_row *row, FILE *stream)
{
    const struct ut_site *site = row->site;

    put_text(stream, site ? site->function : "");
    put_text(stream, site ? site->place : "");
    put_number(stream, site && site->line > 0, site ? site->line : 0);
    put_seconds(stream, report->profile->cost.is_known, ut_row_overhead_ns(report, row));
    put_number(stream, report->profile->cost.is_known, ut_row_is_mostly_overhead(report, row));
    put_seconds(stream, row->sums->sampled_ns > 0, row->sums->sampled_ns);
    UT_FOR_EACH(column, report->columns) {
        struct ut_metric_values values = ut_metric_values_of(report, column, row);

        put_value(stream, column, values.inclusive);
        put_value(stream, column, values.exclusive);
    }
}

static bool put_headings(const struct ut_report *report, FILE *stream)
{
    struct ut_bytes heading = { 0 };

    fputs("id,parent,depth,name,file,line,visits,inclusive_s,exclusive_s,min_s,max_s,bytes_sent,"
          "bytes_received,rank_min_s,rank_mean_s,rank_max_s,slowest_rank,throttled,bytes_read,"
          "bytes_written,site_function,site_place,site_line,overhead_s,mostly_overhead,sampled_s",
          stream);
    for (size_t i = 0; i < 2 * report->columns.count; i++) {
        heading.size = 0;
        ut_bytes_printf(&heading, "%s %s", report->columns.items[i / 2].name,
                        i % 2 ? "exclusive" : "inclusive");
        put_text(stream, ut_bytes_text(&heading));
    }
    fputc('\n', stream);

    bool is_whole = !heading.failed;

    ut_bytes_free(&heading);
    return is_whole;
}

bool ut_report_write_csv(const struct ut_report *report, FILE *stream)
{
    if (!put_headings(report, stream))
        return false;
    for (uint32_t i = 0; i < report->count; i++) {
        const struct ut_row *row = &report->rows[i];
        const struct ut_sums *sums = row->sums;

        fprintf(stream, "%" PRIu32, i);
        put_number(stream, row->parent != UT_NO_PARENT, row->parent);
        put_number(stream, true, row->depth);
        put_text(stream, row->region->name);
        put_text(stream, ut_row_file(row) ? ut_row_file(row) : "");
        put_number(stream, row->region->line > 0, row->region->line);
        put_number(stream, true, sums->visits);
        put_seconds(stream, true, sums->inclusive_ns);
        put_seconds(stream, true, sums->exclusive_ns);
        put_seconds(stream, sums->min_ns <= sums->max_ns, sums->min_ns);
        put_seconds(stream, sums->min_ns <= sums->max_ns, sums->max_ns);
        put_number(stream, true, sums->statistics.of[UT_BYTES_SENT]);
        put_number(stream, true, sums->statistics.of[UT_BYTES_RECEIVED]);
        put_seconds(stream, true, sums->spread.min_ns);
        put_seconds(stream, true, ut_row_mean_ns(report, row));
        put_seconds(stream, true, sums->spread.max_ns);
        put_number(stream, true, sums->spread.slowest_rank);
        put_number(stream, true, sums->throttled);
        put_number(stream, true, sums->statistics.of[UT_BYTES_READ]);
        put_number(stream, true, sums->statistics.of[UT_BYTES_WRITTEN]);
        put_last_columns(report, row, stream);
        fputc('\n', stream);
    }
    return true;
}
