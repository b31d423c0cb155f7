#include "tool/server/source_lines.h"

#include <errno.h>
#include <sys/stat.h>

enum { LINES_AROUND = 6, LONGEST_LINE = 400, LARGEST_FILE_BYTES = 64 << 20 };

/* Opening a device could have effects, and opening a pipe could wait for ever. */
static FILE *open_source(const char *file, struct stat *status, const char **problem)
{
    if (stat(file, status) == 0 &&
        (!S_ISREG(status->st_mode) || status->st_size > LARGEST_FILE_BYTES)) {
        *problem = "it is not a source file";
        return NULL;
    }

    FILE *stream = fopen(file, "re");

    *problem = stream ? NULL : strerror(errno);
    return stream;
}

static struct ut_field lines_of(FILE *stream, uint64_t first, uint64_t last)
{
    struct ut_field lines = UT_EMPTY("lines", LIST);
    size_t capacity = 0;
    char *line = NULL;

    for (uint64_t number = 1; number <= last && getline(&line, &capacity, stream) >= 0; number++) {
        struct ut_bytes text = { 0 };
        const char *start = number == 1 && ut_starts_with(line, "\xef\xbb\xbf") ? line + 3 : line;

        if (number < first)
            continue;
        ut_text_put_utf8(&text, start, strcspn(start, "\r\n"));
        ut_must(ut_bytes_extend(&text, 1));
        UT_ADD(&lines, ut_field_cut(NULL, text.data, LONGEST_LINE));
        ut_bytes_free(&text);
    }
    free(line);
    return lines;
}

static struct ut_field lines_around(const struct ut_profile *profile, const char *file,
                                    uint32_t line)
{
    uint64_t first = ut_minus(line, LINES_AROUND + 1) + 1;
    struct stat status = { 0 };
    const char *problem;
    FILE *stream = open_source(file, &status, &problem);
    struct ut_field answer = UT_FIELDS(NULL, ut_field_text("file", file), UT_COUNT("line", line),
                                       ut_field_text("problem", problem));

    if (!stream)
        return answer;
    UT_ADD(&answer, UT_COUNT("first", first),
           lines_of(stream, first, (uint64_t)line + LINES_AROUND),
           UT_FLAG("isNewer",
                   profile->job.start_real_ns > 0 &&
                       (uint64_t)status.st_mtime > profile->job.start_real_ns / 1000000000));
    fclose(stream);
    return answer;
}

struct ut_field ut_source_lines_field(const struct ut_profile *profile, uint64_t place)
{
    uint64_t index = place / 2;

    if (place == UT_PLACE_OF_SITE(index) && index < profile->sites.count &&
        profile->sites.items[index].line > 0)
        return lines_around(profile, profile->sites.items[index].place,
                            profile->sites.items[index].line);
    if (place == UT_PLACE_OF_REGION(index) && index < profile->regions.count &&
        profile->regions.items[index].line > 0)
        return lines_around(profile, profile->regions.items[index].file,
                            profile->regions.items[index].line);
    return UT_NULL(NULL);
}
