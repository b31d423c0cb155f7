/* How the library came into this process, and whose definitions of symbols the program gets. */
#ifndef UT_LINKAGE_H
#define UT_LINKAGE_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

bool ut_linkage_is_static(void);

/* Whether the executable was linked with the shared library. */
bool ut_linkage_is_relinked(void);

/* For a handle from dlopen or dlmopen. */
bool ut_linkage_is_in_other_namespace(void *library);

/* These give NULL if nothing defines it. A version may be NULL. */
void *ut_linkage_find_in(void *library, const char *symbol, const char *version);
#define ut_linkage_find(symbol) ut_linkage_find_in(RTLD_DEFAULT, symbol, NULL)

bool ut_linkage_is_same_object(const char *symbol, const char *other);
bool ut_linkage_comes_from_libc(const char *symbol);

/* The file whose definition the program gets instead of ours; or NULL. */
const char *ut_linkage_rival(const char *symbol, const char *version);

/* Lets all objects that are loaded later see the symbols of the library around an address. */
void ut_linkage_make_global(const void *address);

/* These keep a loaded library until the process ends. */
void ut_linkage_pin(const char *path);
void ut_linkage_pin_around(const void *address);

#endif
