#include "base/checksum.h"

#include "base/files.h"

#include <stdlib.h>

enum { PIECE = 256 * 1024 };

bool ut_checksum_file(int fd, uint64_t size, uint64_t *checksum)
{
    char *piece = malloc(PIECE);
    bool is_read = piece != NULL;
    XXH64_state_t state;

    XXH64_reset(&state, 0);
    for (uint64_t at = 0; is_read && at < size; at += PIECE) {
        is_read = ut_read_at(fd, piece, UT_MIN(size - at, PIECE), at);
        XXH64_update(&state, piece, is_read ? UT_MIN(size - at, PIECE) : 0);
    }
    free(piece);
    *checksum = XXH64_digest(&state);
    return is_read;
}
