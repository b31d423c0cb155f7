#include "profile/header.h"

#include "base/checksum.h"

#include <string.h>

enum { VERSION_1_HEADER_SIZE = offsetof(struct ut_profile_header, sections_size) };

_Static_assert(sizeof(struct ut_profile_header) == 48, "stored layout");

static uint64_t checksum_of(const struct ut_profile_header *header)
{
    size_t first = offsetof(struct ut_profile_header, version);

    return XXH64((const char *)header + first,
                 offsetof(struct ut_profile_header, header_checksum) - first, 0);
}

struct ut_profile_header ut_profile_header_make(uint64_t sections_size, uint64_t pending_size,
                                                uint64_t sections_checksum)
{
    struct ut_profile_header header = { .magic = UT_PROFILE_MAGIC,
                                        .version = UT_PROFILE_VERSION,
                                        .header_size = sizeof header,
                                        .sections_size = sections_size,
                                        .pending_size = pending_size,
                                        .sections_checksum = sections_checksum };

    header.header_checksum = checksum_of(&header);
    return header;
}

const char *ut_profile_header_check(struct ut_cursor *file)
{
    static const char altered[] = "it is damaged: its checksum does not match";
    static const char cut_short[] = "it is cut short";
    struct ut_profile_header header = { 0 };

    memcpy(&header, file->at, UT_MIN(file->left, sizeof header));

    bool has_magic = memcmp(header.magic, UT_PROFILE_MAGIC, sizeof header.magic) == 0;
    bool is_sound = header.header_checksum == checksum_of(&header);

    if (!has_magic)
        return is_sound ? altered : "it is not a unitrace profile";
    if (header.version == 1 && header.header_size == 0)
        return ut_cursor_take(file, VERSION_1_HEADER_SIZE) ? NULL : cut_short;
    if (!ut_cursor_take(file, sizeof header))
        return cut_short;
    if (!is_sound)
        return altered;
    if (header.version > UT_PROFILE_VERSION)
        return "it was written by a later release of unitrace";
    if (file->left < header.sections_size)
        return cut_short;
    if (file->left - header.sections_size > header.pending_size)
        return "it is damaged: it has bytes after its end";
    file->left = header.sections_size;
    return XXH64(file->at, file->left, 0) == header.sections_checksum ? NULL : altered;
}
