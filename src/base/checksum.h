/* The checksum of stored files is XXH64. It is compiled in from xxHash's header, so the user's
 * process gets no further library. Its functions take no lock and allocate nothing. */
#ifndef UT_CHECKSUM_H
#define UT_CHECKSUM_H

#define XXH_INLINE_ALL
#ifdef __clang_analyzer__
#define XXH_DEBUGLEVEL 1 /* its assertions tell the analyzer that only empty input may be null */
#endif
#include <stdbool.h>
#include <stdint.h>
#include <xxhash.h>

/* Of the first `size` bytes. It calls malloc, and sets errno if it fails. */
bool ut_checksum_file(int fd, uint64_t size, uint64_t *checksum);

#endif
