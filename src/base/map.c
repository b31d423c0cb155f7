#include "base/map.h"

#include "base/memory.h"

#include <stdbool.h>

enum { FIRST_CAPACITY = 256 };

static bool grow(struct ut_map *map)
{
    struct ut_map grown = { .count = map->count };

    grown.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
    grown.slots = ut_pages_alloc(grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].key != 0)
            *ut_map_probe(&grown, map->slots[i].key) = map->slots[i];
    }
    ut_map_free(map);
    *map = grown;
    return true;
}

struct ut_map_slot *ut_map_obtain(struct ut_map *map, uint64_t key)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return ut_map_find(map, key);

    struct ut_map_slot *slot = ut_map_probe(map, key);

    if (slot->key == 0) {
        *slot = (struct ut_map_slot){ .key = key };
        map->count++;
    }
    return slot;
}

void ut_map_remove(struct ut_map *map, struct ut_map_slot *slot)
{
    size_t mask = map->capacity - 1;

    slot->key = 0;
    map->count--;

    /* The gap would end the probe for the keys behind it, so place those again. */
    for (size_t i = ((size_t)(slot - map->slots) + 1) & mask; map->slots[i].key != 0;
         i = (i + 1) & mask) {
        struct ut_map_slot moved = map->slots[i];

        map->slots[i].key = 0;
        *ut_map_probe(map, moved.key) = moved;
    }
}

void ut_map_free(struct ut_map *map)
{
    ut_pages_free(map->slots, map->capacity * sizeof *map->slots);
    *map = (struct ut_map){ 0 };
}
