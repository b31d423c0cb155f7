/* One new file that is written whole or not at all. Nothing that exists is replaced. */
#ifndef UT_NEW_FILE_H
#define UT_NEW_FILE_H

#include "base/bytes.h"

#include <stdio.h>

struct ut_new_file {
    FILE *stream;
    const char *path;
    int error; /* the errno value of the first failure; nothing is written after it */
};

/* Says why if it fails, and then there is nothing to finish. The path is not copied. Only
 * one file may be open at a time. */
bool ut_new_file_open(struct ut_new_file *file, const char *path);

/* These give false if this or an earlier step has failed. The second empties the buffer, and fails
 * if that has. */
bool ut_new_file_write(struct ut_new_file *file, const void *data, size_t size);
bool ut_new_file_drain(struct ut_new_file *file, struct ut_bytes *bytes);

/* Closes the file. Unless it is complete and all of it was written, removes it and says why: the
 * file's error or, without one, that memory has run out. */
bool ut_new_file_finish(struct ut_new_file *file, bool is_complete);

/* Closes and removes it, and says nothing. */
void ut_new_file_discard(struct ut_new_file *file);

#endif
