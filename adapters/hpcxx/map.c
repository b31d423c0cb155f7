#include "map.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unitrace_tools.h>

/* Each level of the tree uses two more bits of the key's hash. The result is the key's entry, or
 * NULL with `place` at the empty branch where it belongs. */
static struct ut_hpcxx_entry *descend(ut_hpcxx_map **place, uint64_t key)
{
    for (uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);; hash <<= 2) {
        struct ut_hpcxx_entry *entry = atomic_load_explicit(*place, memory_order_acquire);

        if (!entry || entry->key == key)
            return entry;
        *place = &entry->branches[hash >> 62];
    }
}

void *ut_hpcxx_find(ut_hpcxx_map *map, uint64_t key)
{
    return descend(&map, key);
}

static void *add(ut_hpcxx_map *map, uint64_t key, size_t size)
{
    struct ut_hpcxx_entry *fresh = ut_hpcxx_checked(calloc(1, size));

    while (fresh) {
        ut_hpcxx_map *place = map;
        struct ut_hpcxx_entry *rival = descend(&place, key);

        if (rival) {
            free(fresh);
            return rival;
        }
        fresh->key = key;
        if (atomic_compare_exchange_strong(place, &rival, fresh))
            break;
    }
    return fresh;
}

void *ut_hpcxx_obtain(ut_hpcxx_map *map, uint64_t key, size_t size)
{
    void *entry = ut_hpcxx_find(map, key);

    if (!entry) {
        int saved_errno = errno;

        entry = add(map, key, size);
        errno = saved_errno;
    }
    return entry;
}

void *ut_hpcxx_checked(void *memory)
{
    if (!memory)
        unitrace_warn("there is not enough memory to record all that the HPCxx macros report");
    return memory;
}
