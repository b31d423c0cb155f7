#include "tool/trace/files.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/hash.h"
#include "model/run_files.h"

#include <fcntl.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A chunk starts with its mark, its byte order, and the numbers of its first and last event. */
enum { END_OF_FILE = 2, LITTLE_ENDIAN_MARK = 0x42, LAST_EVENT_AT = 10, HEADER_BYTES = 18 };

static uint64_t events_in_whole_chunks(const struct ut_trace *trace, int fd, uint64_t size)
{
    uint64_t chunk = 0, of_definitions, last;
    unsigned char header[HEADER_BYTES];

    OTF2_Reader_GetChunkSize(trace->reader, &chunk, &of_definitions);
    if (chunk == 0 || size < chunk ||
        !ut_read_at(fd, header, sizeof header, (size / chunk - 1) * chunk))
        return 0;
    memcpy(&last, header + LAST_EVENT_AT, sizeof last);
    return UT_MIN(header[1] == LITTLE_ENDIAN_MARK ? last : __builtin_bswap64(last), size);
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
    char path[PATH_MAX], end[2];
    struct stat status;

    OTF2_Reader_GetFileSubstrate(trace->reader, &substrate);
    if (substrate != OTF2_SUBSTRATE_POSIX)
        return (struct ut_trace_file){ true, UINT64_MAX };

    int fd = ut_path_format(path, "%.*s%s", stem_length(trace), trace->anchor, suffix)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size >= HEADER_BYTES) {
        uint64_t size = (uint64_t)status.st_size;

        file.is_whole = ut_read_at(fd, end, sizeof end, size - sizeof end) &&
                        (end[0] == END_OF_FILE || end[1] == END_OF_FILE);
        file.most_records = file.is_whole ? size : events_in_whole_chunks(trace, fd, size);
        if (file.is_whole && is_altered(trace, suffix, fd, size))
            file = (struct ut_trace_file){ false, 0 };
    }
    if (fd >= 0)
        close(fd);
    return file;
}
