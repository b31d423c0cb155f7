/* A map from integers that only grows, and so needs no lock. Zeroed memory is an empty one. */
#ifndef UT_HPCXX_MAP_H
#define UT_HPCXX_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef _Atomic(struct ut_hpcxx_entry *) ut_hpcxx_map;

/* The first member of whatever a map holds. */
struct ut_hpcxx_entry {
    uint64_t key;
    ut_hpcxx_map branches[4];
};

void *ut_hpcxx_find(ut_hpcxx_map *map, uint64_t key);

/* Adds a zeroed entry of `size` bytes if there is none. NULL, with a warning, without memory. */
void *ut_hpcxx_obtain(ut_hpcxx_map *map, uint64_t key, size_t size);

/* Hands on what was allocated, and warns if that is NULL. */
void *ut_hpcxx_checked(void *memory);

#endif
