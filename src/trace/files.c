#include "trace/files.h"

#include "base/files.h"

#include <fcntl.h>
#include <otf2/otf2.h>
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

struct ut_trace_file ut_trace_inspect(const struct ut_trace *trace, const char *suffix)
{
    struct ut_trace_file file = { false, 0 };
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    char path[PATH_MAX], end[2];
    struct stat status;

    OTF2_Reader_GetFileSubstrate(trace->reader, &substrate);
    if (substrate != OTF2_SUBSTRATE_POSIX)
        return (struct ut_trace_file){ true, UINT64_MAX };

    int stem = (int)(strlen(trace->anchor) - strlen(".otf2"));
    int fd = ut_path_format(path, "%.*s%s", stem, trace->anchor, suffix)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size >= HEADER_BYTES) {
        uint64_t size = (uint64_t)status.st_size;

        file.is_whole = ut_read_at(fd, end, sizeof end, size - sizeof end) &&
                        (end[0] == END_OF_FILE || end[1] == END_OF_FILE);
        file.most_records = file.is_whole ? size : events_in_whole_chunks(trace, fd, size);
    }
    if (fd >= 0)
        close(fd);
    return file;
}
