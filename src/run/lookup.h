/* An NFS client remembers the result of looking up a name, even that there is no such file, until
 * it next asks the server about the directory: by default, after 30 to 60 seconds. Opening a
 * directory makes it ask at once. */
#ifndef UT_LOOKUP_H
#define UT_LOOKUP_H

#include <stdbool.h>

/* Makes this host see an absolute path as another host has just made or replaced it. */
void ut_lookup_refresh(const char *path);

/* Whether the directory has the entry now. It leaves no failed look-up to be remembered. */
bool ut_lookup_is_listed(const char *directory, const char *name);

#endif
