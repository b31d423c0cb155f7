/* What the sections of a report are built from, and the formats that they are rendered in. */
#ifndef UT_REPORT_H
#define UT_REPORT_H

#include "tool/analysis/extract.h"
#include "tool/analysis/iterations.h"
#include "tool/analysis/owners.h"
#include "tool/analysis/time_split.h"
#include "tool/report/field.h"
#include "tool/tracks/tracks.h"

#include <stdio.h>

/* In bytes. The page's data is cut to these lengths, so that its size is bounded. */
enum { UT_LONGEST_PAGE_NAME = 200, UT_LONGEST_PAGE_TEXT = 2000 };

/* A call path; in a flat report, a region. */
struct ut_row {
    uint32_t parent; /* an earlier row, or UT_NO_PARENT */
    uint32_t depth;
    uint32_t index;             /* of the path or region in the profile */
    const struct ut_site *site; /* or NULL */
    const struct ut_region *region;
    const struct ut_sums *sums;
};

/* A column beyond time: one of the profile's metrics, or a figure derived from PAPI's events. */
enum ut_column_kind { UT_COLUMN_EVENT, UT_COLUMN_USER, UT_COLUMN_DERIVED };

struct ut_metric_column {
    enum ut_column_kind kind;
    const char *name, *unit;
    const struct ut_metric *metric;   /* a derived figure's numerator */
    const struct ut_metric *below[2]; /* their sum is the denominator, or else the time is */
};

static inline bool ut_column_is_integer(const struct ut_metric_column *column)
{
    return column->kind == UT_COLUMN_EVENT && ut_metric_is_integer(column->metric);
}

/* What was not counted, or would be divided by zero, is NaN. */
struct ut_metric_values {
    long double inclusive, exclusive;
    bool is_partial; /* only some of the row's threads have counted */
};

struct ut_metric_columns UT_VECTOR(struct ut_metric_column);

struct ut_report {
    const struct ut_profile *profile; /* of the selected locations */
    struct ut_analysis *analysis;     /* if this is NULL, preparing sets it to an empty one */
    const char *why_no_analysis;      /* NULL unless the analysis was tried and has failed */
    struct ut_selection selection;
    bool has_trace, flat, per_rank, shows_all, is_for_page;

    /* For the page. */
    const struct ut_tracks *tracks; /* or NULL */
    const char *why_no_tracks;
    const struct ut_extract *extract; /* of the tracks */
    const char *first_view;           /* as the viewer keeps it in its address; or NULL */
    bool is_served;                   /* so that it asks for the data of its tracks */

    /* ut_report_prepare fills the rest. */
    bool is_analysed;
    struct ut_findings *findings;
    struct ut_time_split time;
    struct ut_iterations iterations;
    uint32_t *owners; /* by path; see owners.h */
    uint32_t *calls;  /* by path: the first that differs from it only in the frames of its stacks */
    /* A tree is in depth-first order, with the longest child first. Flat rows are ordered by
     * exclusive time. Neither has rows that the selected locations never visited. */
    struct ut_row *rows;
    uint32_t count;
    uint32_t *row_numbers; /* by a row's index: its number plus 1 */
    uint32_t *page_rows;   /* by row: its number on the page, or that of its nearest caller there */
    uint64_t *frames_ns;   /* by a row's index: in the frames below it, outside further calls */
    struct ut_metric_columns columns;
};

void ut_report_prepare(struct ut_report *report);
void ut_report_free(struct ut_report *report);

/* These return false if the profile holds text that cannot be written, or memory has run out. */
bool ut_report_write_text(const struct ut_report *report, FILE *stream);
bool ut_report_write_json(const struct ut_report *report, FILE *stream);
bool ut_report_write_html(const struct ut_report *report, FILE *stream);
bool ut_report_write_csv(const struct ut_report *report, FILE *stream);

struct ut_order {
    uint32_t *indices; /* the caller frees them */
    uint32_t count;
};

/* The indices below `count` that have a weight, the heaviest first; and a table of them. */
typedef uint64_t ut_weigher(const struct ut_report *report, uint32_t index);
struct ut_order ut_order_by_weight(const struct ut_report *report, size_t count,
                                   ut_weigher *weight_of);
struct ut_field ut_sorted_table(const char *key, const struct ut_report *report, size_t count,
                                ut_weigher *weight_of, ut_row_maker *make_row);

/* Whether the text has a row for so much time. */
bool ut_report_shows(const struct ut_report *report, uint64_t ns);

/* The row that shows a path. These give UT_NONE if there is none, and for the path UT_NONE. */
uint32_t ut_report_row_of(const struct ut_report *report, uint32_t path);
uint32_t ut_report_page_row_of(const struct ut_report *report, uint32_t path);

/* False if the page shows the path only as a part of a caller. */
bool ut_report_has_page_row(const struct ut_report *report, uint32_t path);

/* The page's numbers for places in the source. */
#define UT_PLACE_OF_SITE(site) (2 * (uint64_t)(site))
#define UT_PLACE_OF_REGION(region) (2 * (uint64_t)(region) + 1)

void ut_metric_columns_of(const struct ut_profile *profile, struct ut_metric_columns *columns);
struct ut_metric_values ut_metric_values_of(const struct ut_report *report,
                                            const struct ut_metric_column *column,
                                            const struct ut_row *row);

/* Fields that several sections have. The site may be NULL, and the path UT_NONE. */
struct ut_field ut_field_site(const struct ut_profile *profile, const struct ut_site *site);
struct ut_field ut_field_path(const char *key, const struct ut_report *report, uint32_t path);
struct ut_field ut_page_name(const char *key, const char *name);
struct ut_field ut_field_scope(uint32_t quantity);

/* NULL unless the region has a place in the program's source. */
const char *ut_row_file(const struct ut_row *row);

/* Calls that were only counted have neither time. A frame of a stack has no exclusive time. */
static inline bool ut_row_has_inclusive(const struct ut_row *row)
{
    return row->sums->min_ns <= row->sums->max_ns || row->sums->inclusive_ns > 0;
}

static inline bool ut_row_has_exclusive(const struct ut_row *row)
{
    return row->sums->min_ns <= row->sums->max_ns || row->sums->exclusive_ns > 0;
}

/* The time that a row's share and spread are about: inclusive in a tree, exclusive if flat. */
static inline uint64_t ut_row_ns(const struct ut_report *report, const struct ut_row *row)
{
    return report->flat ? row->sums->exclusive_ns : row->sums->inclusive_ns;
}

/* That time without the idle helpers', which has no share in all time. */
static inline uint64_t ut_row_counted_ns(const struct ut_report *report, const struct ut_row *row)
{
    return ut_minus(ut_row_ns(report, row), row->sums->idle_ns);
}

/* The part of that time that is due to measuring, by estimate. */
static inline uint64_t ut_row_overhead_ns(const struct ut_report *report, const struct ut_row *row)
{
    return UT_MIN(row->sums->overhead_ns, ut_row_ns(report, row));
}

static inline bool ut_row_is_mostly_overhead(const struct ut_report *report,
                                             const struct ut_row *row)
{
    return ut_row_overhead_ns(report, row) > ut_row_ns(report, row) / 2;
}

static inline uint64_t ut_row_mean_ns(const struct ut_report *report, const struct ut_row *row)
{
    return ut_row_ns(report, row) / UT_MAX(report->profile->selected_ranks, 1);
}

#endif
