/* Reads a location's event file once from start to end, a part of a chunk at a time, and compares
 * it with its checksum on the way. */
#ifndef UT_TRACE_EVENT_FILE_H
#define UT_TRACE_EVENT_FILE_H

#include "base/checksum.h"
#include "tool/trace/files.h"
#include "tool/trace/stream.h"

/* So many zeros follow the bytes at hand, so that a record can be read first and checked later. */
enum { UT_EVENT_FILE_SLACK = 96 };

struct ut_event_file {
    const unsigned char *at, *end; /* the bytes at hand, all of the current chunk */
    bool is_big_endian;            /* the current chunk */
    uint64_t offset;               /* of `end` */
    uint64_t chunk_end;            /* an offset, at most `size` */
    uint64_t size;                 /* without a last chunk that is cut */
    bool is_cut;

    const struct ut_trace *trace;
    char suffix[UT_SUFFIX_BYTES];
    int fd; /* -1 if the file is opened for each read */
    unsigned char *buffer;
    size_t capacity, usual_capacity;
    const uint64_t *checksum; /* or NULL */
    XXH64_state_t hash;       /* of the bytes before `offset` */
};

/* False if it has nothing that can be trusted. Close it in either case. It starts before its first
 * chunk. */
bool ut_event_file_open(struct ut_event_file *file, const struct ut_trace *trace,
                        uint64_t location_ref, struct ut_reading reading, enum ut_file_flaw flaw);

/* Has at least so many bytes at hand. False if the chunk has fewer, or reading fails. */
bool ut_event_file_fetch(struct ut_event_file *file, uint64_t bytes);

/* Goes to the first record of the next chunk. False if there is none, or its header is wrong. */
bool ut_event_file_next_chunk(struct ut_event_file *file);

/* Reads the rest if there is a checksum to compare with. */
bool ut_event_file_is_altered(struct ut_event_file *file);
void ut_event_file_close(struct ut_event_file *file);

#endif
