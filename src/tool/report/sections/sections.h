/* The sections of a report. Each is one file in this folder, and one line in sections.c. */
#ifndef UT_SECTIONS_H
#define UT_SECTIONS_H

#include "tool/report/report.h"
#include "tool/report/terminal.h"
#include "tool/report/wording.h"

struct ut_column {
    const char *heading;
    const char *key; /* of the field in each row */
};

/* How the page shows one of a section's tables, or a record as a table of one row. */
struct ut_page_table {
    const char *key; /* of the table among the section's fields */
    const char *title;
    const char *label;               /* for screen readers */
    const struct ut_column *columns; /* ends with one that has no key */
};

/* Every member is optional. */
struct ut_report_section {
    /* Adds the section's fields to a record. They become outermost keys of the JSON, on which
     * scripts rely: add keys, but never rename or remove one. The text report shows their prose. */
    void (*build)(const struct ut_report *report, struct ut_field *fields);
    const char *title; /* heads the section's prose, and is prose itself */
    size_t most_rows;  /* that the text shows of a table without --all; 0 means all */
    struct ut_page_table page_table;

    /* Adds the fields that the page's scripts draw in a way of their own, such as a chart. */
    void (*page_data)(const struct ut_report *report, struct ut_field *data);
    /* Writes the section's text, if that is not prose. */
    void (*lay_out)(const struct ut_report *report, struct ut_terminal *terminal);
};

enum { UT_LAST_JSON_PLACE = 99 };

/* In the order of the text and the page. It ends with an entry that has no section. */
extern const struct ut_listed_section {
    const struct ut_report_section *section;
    int json_place;
} ut_sections[];

/* The text layout of the section of paths. */
void ut_paths_lay_out(const struct ut_report *report, struct ut_terminal *terminal);

#endif
