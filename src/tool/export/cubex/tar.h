/* Writes a tar archive to a new file. A function that fails has set the file's error, or run out of
 * memory. */
#ifndef UT_CUBEX_TAR_H
#define UT_CUBEX_TAR_H

#include "tool/export/new_file.h"

struct ut_tar {
    struct archive *archive;
    struct ut_new_file *file;
    uint64_t seconds; /* since 1970, of every member */
};

/* End the archive in either case. */
bool ut_tar_begin(struct ut_tar *tar, struct ut_new_file *file, uint64_t seconds);

/* Starts a member, of which exactly `size` bytes must then be written. */
bool ut_tar_add(struct ut_tar *tar, const char *name, uint64_t size);
bool ut_tar_write(struct ut_tar *tar, const void *data, size_t size);

/* A whole member. Fails if the buffer has. */
bool ut_tar_add_bytes(struct ut_tar *tar, const char *name, const struct ut_bytes *content);

/* Writes the rest if the archive is complete, and frees it. */
bool ut_tar_end(struct ut_tar *tar, bool is_complete);

#endif
