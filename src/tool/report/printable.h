/* Users' text in a form that XML allows and that cannot steer a terminal. */
#ifndef UT_PRINTABLE_H
#define UT_PRINTABLE_H

#include "base/bytes.h"

/* Appends the text, with \xNN for each byte of a control character, of U+FFFE and U+FFFF, and of
 * what is not UTF-8. It is terminated as by ut_bytes_printf. */
void ut_put_printable(struct ut_bytes *target, const char *text);

/* Whether a spreadsheet might run a cell that has this printable text. */
bool ut_looks_like_formula(const char *text);

#endif
