/* An NFS client remembers the result of looking up a name, even that there is no such file, until
 * it next asks the server about the directory: by default, after 30 to 60 seconds. Opening a
 * directory makes it ask at once. */
#ifndef UT_LOOKUP_H
#define UT_LOOKUP_H

/* Makes this host see an absolute path as another host has just made or replaced it. */
void ut_lookup_refresh(const char *path);

#endif
