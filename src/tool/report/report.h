/* A profile as the rows of a report, and the formats that it is written in. */
#ifndef UT_REPORT_H
#define UT_REPORT_H

#include "tool/analysis/trace_summary.h"

#include <stdio.h>

struct ut_row {
    uint32_t parent; /* an earlier row, or UT_NO_PARENT */
    uint32_t depth;
    uint32_t index;             /* of its path; of its region in a flat report */
    const struct ut_site *site; /* or NULL */
    const struct ut_region *region;
    const struct ut_sums *sums;
    uint64_t whole_ns; /* what its share is a share of */
};

struct ut_metric_columns UT_VECTOR(struct ut_metric_column);

/* A tree is in depth-first order, with the longest child first. A flat report has one row for each
 * region, by exclusive time. Neither has rows that the selected locations never visited. */
struct ut_report {
    const struct ut_profile *profile;
    bool flat, shows_all;
    const struct ut_analysis *analysis;     /* or NULL */
    const struct ut_trace_summary *summary; /* likewise; only for the page */
    const char *why_no_analysis;            /* NULL unless one was asked for in vain */
    bool has_trace;

    struct ut_row *rows;
    uint32_t *row_numbers;      /* by a row's index, plus 1 */
    struct ut_strings warnings; /* the profile's and the analysis's */
    struct ut_bytes failure;
    uint32_t count;
    struct UT_VECTOR(const struct ut_file *) files; /* those that were used, longest first */
    struct UT_VECTOR(const struct ut_site *) lines; /* those with samples, likewise */
    struct ut_metric_columns columns;
};

/* False if memory has run out. Free it either way. */
bool ut_report_build(struct ut_report *report);
void ut_report_free(struct ut_report *report);

/* Appends the numbers of the longest rows, rising. No path has more time than its parent,
 * so they form a tree. */
void ut_report_choose_rows(const struct ut_report *report, size_t most, struct ut_ids *chosen);

/* The row that has the path; UT_NONE if there is none, or for UT_NONE. */
uint32_t ut_report_row_of(const struct ut_report *report, uint32_t path);

/* NULL unless the region has a place in the program's source. */
const char *ut_row_file(const struct ut_row *row);

/* False for calls that were only counted; and the second also for a frame of a stack. */
bool ut_row_has_inclusive(const struct ut_row *row);
bool ut_row_has_exclusive(const struct ut_row *row);

/* The time that its share and spread are about: inclusive in a tree, exclusive in a flat report. */
uint64_t ut_row_ns(const struct ut_report *report, const struct ut_row *row);

/* Our own part of that time, by estimate, and whether that is more than half. */
uint64_t ut_row_overhead_ns(const struct ut_report *report, const struct ut_row *row);
bool ut_row_is_mostly_overhead(const struct ut_report *report, const struct ut_row *row);

/* The mean over the selected ranks of that time. */
uint64_t ut_row_mean_ns(const struct ut_report *report, const struct ut_row *row);

/* Over the selected ranks that have recorded it; `ranks` counts those. */
struct ut_peak_memory {
    uint64_t min, mean, max;
    uint32_t largest_rank, ranks;
};

struct ut_peak_memory ut_report_peak_memory(const struct ut_report *report);

/* Of the run's time, on the selected thread that has the most. */
double ut_report_overhead_share(const struct ut_report *report);

/* A visit has two events. */
static inline double ut_cost_per_event_ns(uint64_t visits, uint64_t ns)
{
    return (double)ns / (double)UT_MAX(visits, 1) / 2;
}

/* These return false if the profile holds text that cannot be written, or memory has run out. */
bool ut_report_write_text(const struct ut_report *report, FILE *stream);
bool ut_report_write_json(const struct ut_report *report, FILE *stream);
bool ut_report_write_html(const struct ut_report *report, FILE *stream);
bool ut_report_write_csv(const struct ut_report *report, FILE *stream);

#endif
