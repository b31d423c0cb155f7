/* For the command only: where nothing useful can be done without memory, it ends. */
#ifndef UT_MUST_H
#define UT_MUST_H

#include "base/bytes.h"
#include "base/map.h"
#include "base/say.h"
#include "base/vector.h"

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

/* Appends a zeroed item to a vector, and gives its address. */
#define UT_APPEND(vector) ((__typeof__((vector)->items))ut_must(UT_EXTEND(vector, 1)))

/* Likewise for a hot path, but the item is not zeroed. */
#define UT_NEXT(vector)                                                                            \
    (UT_LIKELY((vector)->count < (vector)->capacity) ? &(vector)->items[(vector)->count++]         \
                                                     : UT_APPEND(vector))

static inline struct ut_map_slot *ut_map_slot(struct ut_map *map, uint64_t key)
{
    struct ut_map_slot *slot = ut_map_find(map, key);

    return UT_LIKELY(slot) ? slot : ut_must(ut_map_obtain(map, key));
}

/* The index of the item that the map has for a key. At the key's first use, that is `fresh`. */
#define UT_INDEX_IN(vector, map, key, fresh)                                                       \
    __extension__({                                                                                \
        struct ut_map_slot *slot = ut_map_slot(map, key);                                          \
                                                                                                   \
        if (slot->number == 0) {                                                                   \
            *UT_APPEND(vector) = (fresh);                                                          \
            slot->number = (vector)->count;                                                        \
        }                                                                                          \
        (uint32_t) slot->number - 1;                                                               \
    })

/* The zeroed object that a key points to from its first use on. The map's owner frees it. */
static inline void *ut_map_object(struct ut_map *map, uint64_t key, size_t size)
{
    struct ut_map_slot *slot = ut_map_slot(map, key);

    if (!slot->pointer)
        slot->pointer = ut_must(calloc(1, size));
    return slot->pointer;
}

static inline void ut_map_free_objects(struct ut_map *map)
{
    UT_EACH_SLOT(slot, *map)
        free(slot->pointer);
    ut_map_free(map);
}

/* A key for a map from more than 64 bits. Two of them are too unlikely to meet. */
static inline uint64_t ut_key_of(uint64_t one, uint64_t other)
{
    uint64_t key = ut_hash_word(ut_hash_word(ut_hash_word(one + 1)) + other);

    return key ? key : 1;
}

static inline uint64_t ut_key_of_name(const char *name)
{
    return ut_hash_bytes(0, name, strlen(name)) | 1;
}

#endif
