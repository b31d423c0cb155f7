#include "tool/trace/files.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/must.h"
#include "model/run_files.h"

#include <fcntl.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A chunk starts with its mark, its byte order, and the numbers of its first and last event. */
enum { LITTLE_ENDIAN_MARK = 0x42, LAST_EVENT_AT = 10, HEADER_BYTES = 18 };

/* A record is its type, its length and its body. The types up to END_OF_FILE end a chunk. */
enum { END_OF_FILE = 2, TIMESTAMP = 5, LONG_LENGTH = 0xff };

/* The events that are one compressed number, whose size stands in the place of the length: Enter,
 * Leave, four of MPI's requests, OmpFork, and three of OpenMP's tasks. */
static const unsigned char SINGLE_NUMBERS[] = { 12, 13, 16, 17, 20, 21, 24, 28, 29, 30 };

struct open_file {
    int fd;
    uint64_t size, chunk_size;
    bool has_events;
};

static uint64_t number_at(const unsigned char *chunk, uint64_t place)
{
    uint64_t number;

    memcpy(&number, chunk + place, sizeof number);
    return chunk[1] == LITTLE_ENDIAN_MARK ? number : __builtin_bswap64(number);
}

static uint64_t events_in_whole_chunks(const struct open_file *file)
{
    uint64_t chunks = file->size / file->chunk_size;
    unsigned char header[HEADER_BYTES];

    if (chunks == 0 ||
        !ut_read_at(file->fd, header, sizeof header, (chunks - 1) * file->chunk_size))
        return 0;
    return UT_MIN(number_at(header, LAST_EVENT_AT), file->size);
}

/* The chunk is followed by enough zeros for the longest length. */
static uint64_t record_size(const struct open_file *file, const unsigned char *chunk,
                            uint64_t place)
{
    unsigned char type = chunk[place], length = chunk[place + 1];

    if (file->has_events && type == TIMESTAMP)
        return 1 + sizeof(uint64_t);
    if (length != LONG_LENGTH)
        return 2u + length;
    if (file->has_events && memchr(SINGLE_NUMBERS, type, sizeof SINGLE_NUMBERS))
        return 2;
    return 2 + sizeof(uint64_t) + UT_MIN(number_at(chunk, place + 2), file->size);
}

/* The end mark is one of the last two bytes. A file may be cut where a record holds that value. */
static bool has_end_mark(const struct open_file *file)
{
    uint64_t start = (file->size - 2) / file->chunk_size * file->chunk_size;
    uint64_t size = file->size - start, place = HEADER_BYTES;
    unsigned char *chunk = UT_NEW(unsigned char, size + 2 + sizeof(uint64_t));
    bool has_value = ut_read_at(file->fd, chunk, size, start) &&
                     (chunk[size - 2] == END_OF_FILE || chunk[size - 1] == END_OF_FILE);

    while (has_value && place < size && chunk[place] > END_OF_FILE)
        place += record_size(file, chunk, place);
    free(chunk);
    return has_value && place < size;
}

static int stem_length(const struct ut_trace *trace)
{
    return (int)(strlen(trace->anchor) - strlen(".otf2"));
}

static uint64_t key_of(const char *suffix, size_t length)
{
    return ut_hash_bytes(0, suffix, length) | 1;
}

void ut_trace_read_checksums(struct ut_trace *trace)
{
    char path[PATH_MAX], line[128];
    struct stat status;
    bool exists =
        ut_path_format(path, "%.*s/%s", stem_length(trace), trace->anchor, UT_CHECKSUMS_NAME) &&
        stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *list = exists ? fopen(path, "re") : NULL;

    while (list && fgets(line, sizeof line, list)) {
        char *name;
        uint64_t checksum = strtoull(line, &name, 16);
        const char *suffix = name + strcspn(name, "./");

        ut_map_slot(&trace->checksums, key_of(suffix, strcspn(suffix, " \r\n")))->number = checksum;
    }
    if (list)
        fclose(list);
}

static bool is_altered(const struct ut_trace *trace, const char *suffix, int fd, uint64_t size)
{
    const struct ut_map_slot *listed =
        ut_map_find(&trace->checksums, key_of(suffix, strlen(suffix)));
    uint64_t checksum;

    return listed && !(ut_checksum_file(fd, size, &checksum) && checksum == listed->number);
}

struct ut_trace_file ut_trace_inspect(const struct ut_trace *trace, const char *suffix)
{
    struct ut_trace_file file = { false, 0 };
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    uint64_t event_chunk = 0, definition_chunk = 0;
    char path[PATH_MAX];
    struct stat status;

    OTF2_Reader_GetFileSubstrate(trace->reader, &substrate);
    OTF2_Reader_GetChunkSize(trace->reader, &event_chunk, &definition_chunk);
    if (substrate != OTF2_SUBSTRATE_POSIX)
        return (struct ut_trace_file){ true, UINT64_MAX };

    int fd = ut_path_format(path, "%.*s%s", stem_length(trace), trace->anchor, suffix)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    bool has_events = strstr(suffix, ".evt") != NULL;
    uint64_t chunk_size = has_events ? event_chunk : definition_chunk;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size >= HEADER_BYTES && chunk_size >= OTF2_CHUNK_SIZE_MIN &&
        chunk_size <= OTF2_CHUNK_SIZE_MAX) {
        struct open_file opened = { fd, (uint64_t)status.st_size, chunk_size, has_events };

        file.is_whole = has_end_mark(&opened);
        file.most_records = file.is_whole ? opened.size : events_in_whole_chunks(&opened);
        if (file.is_whole && is_altered(trace, suffix, fd, opened.size))
            file = (struct ut_trace_file){ false, 0 };
    }
    if (fd >= 0)
        close(fd);
    return file;
}
