/* The anchor and the definitions of an OTF2 archive, written in a way that is safe inside someone
 * else's process: it prints nothing, holds one chunk at a time, and never calls OTF2 again after a
 * large write has failed, when it would crash. The events have a writer of their own, encoder.h. */
#ifndef UT_ARCHIVE_OUTPUT_H
#define UT_ARCHIVE_OUTPUT_H

#include "results/unify/tree.h"

#include <limits.h>
#include <otf2/otf2.h>

enum { UT_PROBLEM_SIZE = 256 };

struct ut_output {
    OTF2_Archive *archive;
    const struct ut_transport *transport;
    const char *directory;
    uint64_t definition_chunk;
    uint64_t flushed; /* bytes of global definitions that OTF2 has handed over */
    bool has_otf2, files_open;
    bool is_writing_large; /* their newest flush was one that goes to the disk */
    bool is_abandoned;     /* such a flush has failed */
    OTF2_ErrorCallback earlier_callback;
    char problem[UT_PROBLEM_SIZE]; /* the first one; or empty */
};

/* Collective; false on all ranks if the archive cannot be begun. Close it in either case.
 * `largest_group` is the most members that a definition will have. */
bool ut_output_open(struct ut_output *output, const struct ut_transport *transport,
                    const char *directory, uint64_t largest_group);
void ut_output_close(struct ut_output *output);

/* OTF2 tells its errors to one listener in a process, where several ranks may take turns. So call
 * this after each exchange with other ranks. */
void ut_output_listen(struct ut_output *output);

void ut_output_fail(struct ut_output *output, const char *problem);
bool ut_output_check(struct ut_output *output, OTF2_ErrorCode code);

/* They are empty. */
void ut_output_write_local_definitions(struct ut_output *output, OTF2_LocationRef location);

OTF2_GlobalDefWriter *ut_output_begin_definitions(struct ut_output *output);
void ut_output_end_definitions(struct ut_output *output, OTF2_GlobalDefWriter *writer);

/* Of the global definitions, or of a location's events or definitions. False if it is too long. */
bool ut_output_path(const struct ut_output *output, OTF2_FileType type, OTF2_LocationRef location,
                    char path[PATH_MAX]);

void ut_output_remove_location(const struct ut_output *output, OTF2_LocationRef location);

/* After closing, and after the locations: removes the rest. */
void ut_output_remove_archive(const struct ut_output *output);

#endif
