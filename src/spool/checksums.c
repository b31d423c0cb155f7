#include "spool/checksums.h"

#include "base/checksum.h"
#include "base/files.h"

#include <string.h>

/* `has_overwritten` is left out, since it is known only once the window has its slot. */
uint64_t ut_window_checksum(const struct ut_spool_window *window)
{
    char head[offsetof(struct ut_spool_window, checksum)];

    memcpy(head, window, sizeof head);
    memset(head + offsetof(struct ut_spool_window, has_overwritten), 0,
           sizeof window->has_overwritten);
    return XXH64(window->words, sizeof window->words, XXH64(head, sizeof head, 0));
}

struct ut_spool_seal ut_state_seal(const struct ut_spool_header *header, uint64_t of_blocks)
{
    return (struct ut_spool_seal){ UT_SEAL_MAGIC, XXH64(header, sizeof *header, of_blocks) };
}

bool ut_state_is_altered(int fd, uint64_t file_size, struct ut_spool_extent state)
{
    const struct ut_spool_header *header = (const void *)state.bytes;
    struct ut_spool_seal seal;

    if (!ut_read_at(fd, &seal, sizeof seal, file_size - sizeof seal) ||
        memcmp(seal.magic, UT_SEAL_MAGIC, sizeof seal.magic) != 0)
        return false;
    return seal.checksum !=
           ut_state_seal(header, XXH64(header + 1, state.used - sizeof *header, 0)).checksum;
}
