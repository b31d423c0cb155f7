/* A map from non-zero 64-bit keys to 64-bit values, for one thread at a time. It never calls
 * malloc. A zeroed struct is an empty map. */
#ifndef UT_MAP_H
#define UT_MAP_H

#include "base/hash.h"

struct ut_map_slot {
    uint64_t key; /* 0 is free */
    union {
        uint64_t number;
        void *pointer;
    };
};

struct ut_map {
    struct ut_map_slot *slots;
    size_t count, capacity;
};

/* The key's slot, or the free one where it would go. The map must have slots. */
static inline struct ut_map_slot *ut_map_probe(const struct ut_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t index = ut_hash_word(key) & mask;

    while (map->slots[index].key != key && map->slots[index].key != 0)
        index = (index + 1) & mask;
    return &map->slots[index];
}

/* Slots stay valid until the next obtain or remove. */
static inline struct ut_map_slot *ut_map_find(const struct ut_map *map, uint64_t key)
{
    struct ut_map_slot *slot = map->count ? ut_map_probe(map, key) : NULL;

    return slot && slot->key != 0 ? slot : NULL;
}

/* Finds the slot or adds one with the value 0. NULL only when memory has run out. */
struct ut_map_slot *ut_map_obtain(struct ut_map *map, uint64_t key);

void ut_map_remove(struct ut_map *map, struct ut_map_slot *slot);
void ut_map_free(struct ut_map *map);

/* Runs the statement that follows for each slot that has a key. */
#define UT_EACH_SLOT(slot, map)                                                                    \
    for (struct ut_map_slot * (slot) = (map).slots;                                                \
         (slot) && (slot) < (map).slots + (map).capacity; (slot)++)                                \
        if ((slot)->key != 0)

#endif
