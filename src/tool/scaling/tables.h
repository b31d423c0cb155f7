/* The tables that the text and the page of a scaling study share. */
#ifndef UT_SCALING_TABLES_H
#define UT_SCALING_TABLES_H

#include "tool/scaling/output.h"

struct ut_scaling_table {
    struct ut_field title; /* a text */
    struct ut_field lines; /* a list of lists of texts; the first has the headings */
    size_t hidden_rows;
    size_t number_columns; /* these come first; the others hold words */
};

struct ut_scaling_tables UT_VECTOR(struct ut_scaling_table);

/* The record is ut_scaling_record's. The table of parts has columns for at most so many sizes. */
struct ut_scaling_tables ut_scaling_tables_of(const struct ut_field *record, size_t most_parts,
                                              size_t most_sizes);
void ut_scaling_tables_free(struct ut_scaling_tables *tables);

#endif
