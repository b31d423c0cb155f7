/* For the command only: where nothing useful can be done without memory, it ends. */
#ifndef UT_MUST_H
#define UT_MUST_H

#include "base/bytes.h"
#include "base/map.h"
#include "base/say.h"

#include <stdlib.h>

static inline void *ut_must(void *memory)
{
    if (UT_UNLIKELY(!memory)) {
        ut_say("memory has run out");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Zeroed; the count may be 0. */
#define UT_NEW(type, count) ((type *)ut_must(calloc((size_t)(count) + 1, sizeof(type))))

/* Appends a zeroed item to a list, and gives its address. */
#define UT_APPEND(list, type) ((type *)ut_must(ut_bytes_extend(list, sizeof(type))))

static inline struct ut_map_slot *ut_map_slot(struct ut_map *map, uint64_t key)
{
    return ut_must(ut_map_obtain(map, key));
}

/* The zeroed object that a key points to from its first use on. The map's owner frees it. */
static inline void *ut_map_object(struct ut_map *map, uint64_t key, size_t size)
{
    struct ut_map_slot *slot = ut_map_slot(map, key);

    if (!slot->pointer)
        slot->pointer = ut_must(calloc(1, size));
    return slot->pointer;
}

/* A key for a map from more than 64 bits. Two of them are too unlikely to meet. */
static inline uint64_t ut_key_of(uint64_t one, uint64_t other)
{
    uint64_t key = ut_hash_word(ut_hash_word(ut_hash_word(one + 1)) + other);

    return key ? key : 1;
}

#define UT_EACH(type, item, list)                                                                  \
    for (__typeof__(type) *(item) = UT_ITEMS(list, type);                                          \
         (item) && (char *)(item) < (list).data + (list).size; (item)++)

static inline int ut_ascending(const void *one, const void *other)
{
    return UT_COMPARE(*(const uint32_t *)one, *(const uint32_t *)other);
}

#define UT_SORT(list, type, order)                                                                 \
    ((list).size > 0 ? qsort((list).data, UT_ITEM_COUNT(list, type), sizeof(type), order) : (void)0)

#endif
