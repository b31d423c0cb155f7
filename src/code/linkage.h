/* How the library came into this process, and whose definitions of symbols the program gets. */
#ifndef UT_LINKAGE_H
#define UT_LINKAGE_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

bool ut_linkage_is_static(void);

/* These give NULL if nothing defines it. A version may be NULL. */
void *ut_linkage_find_in(void *library, const char *symbol, const char *version);
#define ut_linkage_find(symbol) ut_linkage_find_in(RTLD_DEFAULT, symbol, NULL)

bool ut_linkage_is_same_object(const char *symbol, const char *other);
bool ut_linkage_comes_from_libc(const char *symbol);

/* The file whose definition the program gets instead of ours; or NULL. */
const char *ut_linkage_rival(const char *symbol, const char *version);

/* MPI_Init may make MPI's symbols global. If we came in with a plug-in, ours must be so first. */
void ut_linkage_go_global(void);

#endif
