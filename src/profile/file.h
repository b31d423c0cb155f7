/* Writes a profile so that it is either whole under its name or not there. */
#ifndef UT_PROFILE_FILE_H
#define UT_PROFILE_FILE_H

#include "base/bytes.h"
#include "base/checksum.h"

struct ut_profile_file {
    const char *directory; /* NULL: nothing is written */
    int fd;
    int error;              /* the first errno, or 0 */
    uint64_t size;          /* of the sections so far */
    XXH64_state_t checksum; /* of the same */
};

/* At the start of a run: sets room aside, so that a trace that fills the disk leaves some. */
void ut_profile_file_reserve(const char *directory, uint32_t ranks);

void ut_profile_file_open(struct ut_profile_file *file, const char *directory);
void ut_profile_file_write(struct ut_profile_file *file, const struct ut_bytes *sections);

/* Gives the draft its name, or removes it after an error. Returns whether there is a profile. */
bool ut_profile_file_publish(struct ut_profile_file *file);

/* A descriptor for the published profile, or -1. The caller closes it. */
int ut_profile_file_reopen(const struct ut_profile_file *file);

/* Adds whole sections, or none, through such a descriptor. */
void ut_profile_file_append(struct ut_profile_file *file, int fd, const struct ut_bytes *sections);

#endif
