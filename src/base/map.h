/* A map from non-zero 64-bit keys to 64-bit values, for one thread at a time. It never calls
 * malloc. A zeroed struct is an empty map. */
#ifndef UT_MAP_H
#define UT_MAP_H

#include <stddef.h>
#include <stdint.h>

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

/* Slots stay valid until the next obtain or remove. */
struct ut_map_slot *ut_map_find(const struct ut_map *map, uint64_t key);

/* Finds the slot or adds one with the value 0. NULL only when memory has run out. */
struct ut_map_slot *ut_map_obtain(struct ut_map *map, uint64_t key);

void ut_map_remove(struct ut_map *map, struct ut_map_slot *slot);
void ut_map_free(struct ut_map *map);

#endif
