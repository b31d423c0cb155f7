/* The executable and the libraries that are loaded. */
#ifndef UT_OBJECTS_H
#define UT_OBJECTS_H

#include "spool/records.h"

#include <stdbool.h>

/* Writes to the spool the path, build id and address range of each one that is new. */
void ut_objects_record(void);

/* Whether any of them takes one of these symbols from another. The list ends in NULL. The object
 * around the address `except` does not count. */
bool ut_objects_import(const char *const *symbols, const void *except);

/* Whether the executable refers to one of them, to call it or to have a copy of it. */
bool ut_objects_executable_uses(const char *const *symbols);

/* The address range of the object around an address; empty if there is none. */
struct ut_object ut_objects_around(const void *address);

/* Whether the executable has the static library in it, which leaves this ELF note. */
#define UT_STATIC_NOTE_OWNER "unitrace"
enum { UT_STATIC_NOTE_TYPE = 0x7574 };
bool ut_objects_have_static_copy(void);

#endif
