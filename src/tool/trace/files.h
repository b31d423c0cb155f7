/* The files of an archive: their names, their checksums, and whether they are whole. */
#ifndef UT_TRACE_FILES_H
#define UT_TRACE_FILES_H

#include "model/otf2_records.h"
#include "tool/trace/trace.h"

enum { UT_SUFFIX_BYTES = 32 };

/* A file's name is the anchor's stem, which lacks its ending, and then a suffix such as "/7.evt".
 */
static inline int ut_stem_length(const char *anchor)
{
    return (int)(strlen(anchor) - strlen(".otf2"));
}

const char *ut_suffix_of(char suffix[UT_SUFFIX_BYTES], uint64_t location_ref, const char *ending);

/* Gives a descriptor, or -1 if it is no regular file with room for a chunk's header. */
int ut_trace_open_file(const struct ut_trace *trace, const char *suffix, uint64_t *size);

/* Whether one of the last two bytes has the value of the end mark. If not, the file is cut. */
bool ut_may_be_whole(int fd, uint64_t size);

/* An archive of ours has a list of checksums, unless it is older or another tool has copied it. */
void ut_trace_read_checksums(struct ut_trace *trace);

/* NULL if the list lacks the file. */
const uint64_t *ut_listed_checksum(const struct ut_trace *trace, const char *suffix);

/* OTF2 may read a file of definitions that is cut short for ever. This gives 0 for such a file, and
 * for one that is missing, empty or differs from its checksum; UINT64_MAX if the files are not
 * plain. */
uint64_t ut_sound_definitions_size(const struct ut_trace *trace, const char *suffix);

#endif
