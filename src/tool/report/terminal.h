/* Fitting users' text into the columns of a terminal. */
#ifndef UT_TERMINAL_H
#define UT_TERMINAL_H

#include <stdio.h>

/* The terminal's width, or COLUMNS, or 80. Also makes the functions below understand UTF-8. */
int ut_terminal_start(FILE *stream);

int ut_terminal_width_of(const char *text);

/* Writes at most `columns` of the text, ending in "..." if that cuts it. Control characters
 * become '?'. Returns the columns used. */
int ut_terminal_put(FILE *stream, const char *text, int columns);

/* Writes whole lines, broken at spaces; all but the first are indented. */
void ut_terminal_put_paragraph(FILE *stream, const char *text, int columns);

#endif
