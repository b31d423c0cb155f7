/* A set of new files that is written whole or not at all. Nothing that exists is replaced, and one
 * descriptor is open at a time. A function that fails says why. */
#ifndef UT_NEW_FILES_H
#define UT_NEW_FILES_H

#include "base/bytes.h"

struct ut_new_files {
    struct ut_bytes made; /* the paths, each with its terminator */
};

bool ut_new_files_add_directory(struct ut_new_files *files, const char *parent, const char *name);
bool ut_new_files_add(struct ut_new_files *files, const char *directory, const char *name,
                      const struct ut_bytes *content);

/* Frees the set, and removes its files unless they are to be kept. */
void ut_new_files_end(struct ut_new_files *files, bool keeps);

#endif
