/* Fitting users' text into the columns of a terminal. */
#ifndef UT_TERMINAL_H
#define UT_TERMINAL_H

#include "base/bytes.h"

#include <stdio.h>

struct ut_terminal {
    FILE *stream;
    int width;            /* the terminal's, or COLUMNS, or 80 */
    bool shows_all;       /* --all was given */
    struct ut_bytes line; /* the paragraph that is being put together */
};

/* Opening also makes the functions below understand UTF-8. Closing returns false if memory has run
 * out. */
struct ut_terminal ut_terminal_open(FILE *stream, bool shows_all);
bool ut_terminal_close(struct ut_terminal *terminal);

/* Writes the paragraph in lines that are broken at spaces. All but the first are indented. */
void ut_terminal_end_paragraph(struct ut_terminal *terminal);

/* How many items of a list to show; and the line that counts the others, if there are any. */
size_t ut_terminal_limit(const struct ut_terminal *terminal, size_t most);
void ut_terminal_put_rest(const struct ut_terminal *terminal, size_t count, size_t most);

int ut_terminal_width_of(const char *text);

/* Writes at most `columns` of the text, ending in "..." if that cuts it. Control characters
 * become '?'. Returns the columns used. */
int ut_terminal_put(FILE *stream, const char *text, int columns);

#endif
