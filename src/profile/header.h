/* The header of a profile, which lets a reader notice any damage to the file. */
#ifndef UT_PROFILE_HEADER_H
#define UT_PROFILE_HEADER_H

#include "base/bytes.h"

#define UT_PROFILE_MAGIC "UTPROFL"

enum { UT_PROFILE_VERSION = 2 };

/* Later versions must keep this layout, so that a reader can tell them from a damaged file. */
struct ut_profile_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;       /* 0 in version 1, whose header ends here */
    uint64_t sections_size;     /* in bytes */
    uint64_t pending_size;      /* bytes that are being appended to those; a reader ignores them */
    uint64_t sections_checksum; /* of `sections_size` bytes */
    uint64_t header_checksum;   /* of the fields from `version` up to this one */
};

struct ut_profile_header ut_profile_header_make(uint64_t sections_size, uint64_t pending_size,
                                                uint64_t sections_checksum);

/* Checks a whole file, and narrows the cursor to its sections. Returns NULL, or what is wrong. */
const char *ut_profile_header_check(struct ut_cursor *file);

#endif
