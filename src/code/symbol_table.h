/* The executable's table of all its symbols, which is in its file and not in memory. */
#ifndef UT_SYMBOL_TABLE_H
#define UT_SYMBOL_TABLE_H

#include <stdbool.h>

/* Whether it defines the function. False for a stripped executable. */
bool ut_symbol_table_has(const char *function);

#endif
