#include "tool/import/tau/trc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_RECORD = 32, SAMPLE_BYTES = 64 * 96, FIRST_PARAMETER = 3 };

/* The event's number comes first, and the node and the thread follow it. */
struct ut_trc_layout {
    size_t size, number_size;
    size_t parameter_at; /* the time follows the parameter */
    size_t word_size;    /* of the parameter and of the time */
};

static const struct ut_trc_layout layouts[] = { { 24, 4, 8, 8 },
                                                { 32, 8, 16, 8 },
                                                { 16, 4, 8, 4 } };

static uint64_t unsigned_at(const struct ut_trc *trc, const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[trc->is_big_endian ? i : size - 1 - i];
    return value;
}

static int64_t signed_at(const struct ut_trc *trc, const unsigned char *bytes, size_t size)
{
    uint64_t value = unsigned_at(trc, bytes, size);

    return size == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
}

static struct ut_trc_record decode(const struct ut_trc *trc, const unsigned char *bytes)
{
    const struct ut_trc_layout *layout = trc->layout;
    int64_t parameter = signed_at(trc, bytes + layout->parameter_at, layout->word_size);

    return (struct ut_trc_record){
        .event = ut_edf_find(trc->edf, signed_at(trc, bytes, layout->number_size), parameter),
        .node = (uint32_t)unsigned_at(trc, bytes + layout->number_size, 2),
        .thread = (uint32_t)unsigned_at(trc, bytes + layout->number_size + 2, 2),
        .parameter = parameter,
        .microseconds =
            unsigned_at(trc, bytes + layout->parameter_at + layout->word_size, layout->word_size),
    };
}

/* The share of records that make sense when read this way, with a bonus for a proper start. */
static size_t score(const struct ut_trc *trc, const unsigned char *sample, size_t size,
                    size_t file_size)
{
    size_t count = size / trc->layout->size, sound = 0;

    for (size_t i = 0; i < count; i++)
        sound += decode(trc, sample + i * trc->layout->size).event != NULL;
    if (sound == 0)
        return 0;
    return 1000 * sound / count + (decode(trc, sample).parameter == FIRST_PARAMETER ? 500 : 0) +
           (file_size % trc->layout->size == 0 ? 10 : 0);
}

/* The files have no header, so each way of reading them is tried. */
static bool choose_layout(struct ut_trc *trc, size_t file_size)
{
    unsigned char sample[SAMPLE_BYTES];
    size_t size = fread(sample, 1, sizeof sample, trc->stream), best = 0;
    struct ut_trc tried = *trc;

    for (size_t i = 0; i < 2 * UT_COUNT_OF(layouts); i++) {
        tried.layout = &layouts[i / 2];
        tried.is_big_endian = i % 2;
        tried.is_before_2005 = i / 2 > 0;
        tried.has_short_times = tried.layout->word_size < sizeof(uint64_t);

        size_t points = score(&tried, sample, size, file_size);

        if (points > best) {
            best = points;
            *trc = tried;
        }
    }
    rewind(trc->stream);
    return best > 0;
}

const char *ut_trc_open(struct ut_trc *trc, const char *path, const struct ut_edf *edf)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    *trc = (struct ut_trc){ .edf = edf, .stream = fd >= 0 ? fdopen(fd, "rb") : NULL };
    if (!trc->stream)
        return strerror(errno);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (status.st_size == 0)
        return "it is empty";
    if (!choose_layout(trc, (size_t)status.st_size))
        return "it does not start with records of the events that are defined";
    return NULL;
}

size_t ut_trc_record_size(const struct ut_trc *trc)
{
    return trc->layout->size;
}

bool ut_trc_next(struct ut_trc *trc, struct ut_trc_record *record)
{
    unsigned char bytes[LARGEST_RECORD];
    size_t size = fread_unlocked(bytes, 1, trc->layout->size, trc->stream);

    if (size < trc->layout->size) {
        trc->trailing_bytes = size;
        trc->error = ferror(trc->stream) ? errno : 0;
        return false;
    }
    *record = decode(trc, bytes);
    return true;
}

void ut_trc_close(struct ut_trc *trc)
{
    if (trc->stream)
        fclose(trc->stream);
}
