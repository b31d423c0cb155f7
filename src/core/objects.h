/* The executable and the libraries that are loaded. */
#ifndef UT_OBJECTS_H
#define UT_OBJECTS_H

#include <stdbool.h>

/* Writes to the spool the path, build id and address range of each one that is new. */
void ut_objects_record(void);

/* Whether any of them takes one of these symbols from another. The list ends in NULL. */
bool ut_objects_import(const char *const *symbols);

/* Whether the executable has the static library in it, which leaves this ELF note. */
#define UT_STATIC_NOTE_OWNER "unitrace"
enum { UT_STATIC_NOTE_TYPE = 0x7574 };
bool ut_objects_have_static_copy(void);

#endif
