/* Which symbols the loaded objects take from others. Lists of symbols end in NULL. */
#ifndef UT_IMPORTS_H
#define UT_IMPORTS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether any object takes one of them. The object around the address `except` does not count. */
bool ut_imports_any(const char *const *symbols, const void *except);

/* Gives the definition of each object that takes one of them, and of the executable, which may
 * have its own. The loader is locked meanwhile. */
void ut_imports_visit(const char *const *symbols, void (*visit)(uint32_t object, void *context),
                      void *context);

#endif
