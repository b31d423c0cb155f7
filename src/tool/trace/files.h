/* OTF2 may read a file that is cut short for ever, so its end is looked at first. */
#ifndef UT_TRACE_FILES_H
#define UT_TRACE_FILES_H

#include "tool/trace/trace.h"

struct ut_trace_file {
    bool is_whole;
    uint64_t most_records; /* that can safely be read */
};

/* An archive of ours has a list of checksums, unless it is older or another tool has copied it. */
void ut_trace_read_checksums(struct ut_trace *trace);

/* The file whose name is that of the anchor without its ending, and then the suffix. If it is
 * not cut short and yet differs from its checksum, none of it can be trusted. */
struct ut_trace_file ut_trace_inspect(const struct ut_trace *trace, const char *suffix);

#endif
