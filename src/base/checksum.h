/* The checksum of stored files is XXH64. It is compiled in from xxHash's header, so the user's
 * process gets no further library. It takes no lock and allocates nothing. */
#ifndef UT_CHECKSUM_H
#define UT_CHECKSUM_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
