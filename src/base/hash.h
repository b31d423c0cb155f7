/* Hashes for in-memory tables. They are never stored, so they may change. */
#ifndef UT_HASH_H
#define UT_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A bijection in which every output bit depends on the high and the low input bits. */
static inline uint64_t ut_hash_word(uint64_t word)
{
    word = (word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return word ^ word >> 29;
}

static inline uint64_t ut_hash_bytes(uint64_t seed, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = seed + size;
    uint64_t word;

    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = ut_hash_word(hash ^ word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *bytes++;
    return ut_hash_word(hash ^ word);
}

#endif
