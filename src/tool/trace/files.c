#include "tool/trace/files.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/must.h"
#include "model/run_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EMPTY_FILE_BYTES = UT_CHUNK_HEADER_BYTES + 2 };

const char *ut_suffix_of(char suffix[UT_SUFFIX_BYTES], uint64_t location_ref, const char *ending)
{
    snprintf(suffix, UT_SUFFIX_BYTES, "/%" PRIu64 ".%s", location_ref, ending);
    return suffix;
}

int ut_trace_open_file(const struct ut_trace *trace, const char *suffix, uint64_t *size)
{
    char path[PATH_MAX];
    struct stat status;
    int fd = ut_path_format(path, "%.*s%s", ut_stem_length(trace->anchor), trace->anchor, suffix)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;

    if (fd < 0)
        return -1;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < UT_CHUNK_HEADER_BYTES) {
        close(fd);
        return -1;
    }
    *size = (uint64_t)status.st_size;
    return fd;
}

bool ut_may_be_whole(int fd, uint64_t size)
{
    unsigned char last[2];

    return ut_read_at(fd, last, sizeof last, size - sizeof last) &&
           memchr(last, UT_END_OF_FILE, sizeof last);
}

static uint64_t key_of(const char *suffix, size_t length)
{
    return ut_hash_bytes(0, suffix, length) | 1;
}

void ut_trace_read_checksums(struct ut_trace *trace)
{
    char path[PATH_MAX], line[128];
    struct stat status;
    bool exists = ut_path_format(path, "%.*s/%s", ut_stem_length(trace->anchor), trace->anchor,
                                 UT_CHECKSUMS_NAME) &&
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

const uint64_t *ut_listed_checksum(const struct ut_trace *trace, const char *suffix)
{
    const struct ut_map_slot *listed =
        ut_map_find(&trace->checksums, key_of(suffix, strlen(suffix)));

    return listed ? &listed->number : NULL;
}

static bool is_altered(const struct ut_trace *trace, const char *suffix, int fd, uint64_t size)
{
    const uint64_t *listed = ut_listed_checksum(trace, suffix);
    uint64_t checksum;

    return listed && !(ut_checksum_file(fd, size, &checksum) && checksum == *listed);
}

/* The chunk is followed by enough zeros for the longest length. */
static uint64_t definition_size(const unsigned char *chunk, uint64_t place)
{
    uint64_t length = chunk[place + 1];

    if (length != UT_LONG_LENGTH)
        return 2 + length;
    memcpy(&length, chunk + place + 2, sizeof length);
    length = chunk[1] == UT_LITTLE_ENDIAN_MARK ? length : __builtin_bswap64(length);
    return 2 + sizeof length + UT_MIN(length, UINT32_MAX);
}

/* A file may be cut where a definition holds the value of the end mark. */
static bool has_end_mark(int fd, uint64_t file_size, uint64_t chunk_size)
{
    uint64_t start = (file_size - 2) / chunk_size * chunk_size;
    uint64_t size = file_size - start, place = UT_CHUNK_HEADER_BYTES;
    unsigned char *chunk = UT_NEW(unsigned char, size + 2 + sizeof(uint64_t));
    bool is_read = ut_read_at(fd, chunk, size, start);

    while (is_read && place < size && chunk[place] > UT_END_OF_FILE)
        place += definition_size(chunk, place);
    free(chunk);
    return is_read && place < size;
}

uint64_t ut_sound_definitions_size(const struct ut_trace *trace, const char *suffix)
{
    if (!trace->has_plain_files)
        return UINT64_MAX;

    uint64_t size, chunk_size = trace->definition_chunk_bytes;
    int fd = chunk_size > 0 ? ut_trace_open_file(trace, suffix, &size) : -1;

    if (fd < 0)
        return 0;

    bool is_sound = size > EMPTY_FILE_BYTES && ut_may_be_whole(fd, size) &&
                    has_end_mark(fd, size, chunk_size) && !is_altered(trace, suffix, fd, size);

    close(fd);
    return is_sound ? size : 0;
}
