/* Renders fields as CSV (RFC 4180). */
#ifndef UT_CSV_H
#define UT_CSV_H

#include "tool/report/field.h"

#include <stdio.h>

/* Writes a list of single values as one line, and frees it. Texts become printable, and a
 * spreadsheet takes none of them for a formula. */
void ut_csv_write_line(FILE *stream, struct ut_field cells);

#endif
