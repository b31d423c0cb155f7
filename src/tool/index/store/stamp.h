/* Numbers that change when files do, and that need no reading of those files. */
#ifndef UT_INDEX_STAMP_H
#define UT_INDEX_STAMP_H

#include <stdint.h>
#include <sys/stat.h>

struct ut_trace_stamp {
    uint64_t stamp;
    uint64_t bytes; /* of all its files */
};

uint64_t ut_stamp_of_file(const struct stat *status);
struct ut_trace_stamp ut_stamp_of_trace(const char *anchor);

#endif
