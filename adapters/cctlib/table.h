/* A hash table that only grows. Zeroed memory is an empty one, and the caller does the locking. */
#ifndef UNITRACE_CCTLIB_TABLE_H
#define UNITRACE_CCTLIB_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CCT_PAIR(high, low) ((uint64_t)(high) << 32 | (low))

struct cct_entry {
    uint64_t key;
    union {
        uint64_t number;
        void *pointer;
    };
    bool is_used;
};

struct cct_table {
    struct cct_entry *entries;
    size_t count, room;
};

/* The key's pointer, or NULL. */
void *cct_table_get(const struct cct_table *table, uint64_t key);

/* A new entry's value is zero. It is valid until the next call; NULL if there is no memory. */
struct cct_entry *cct_table_obtain(struct cct_table *table, uint64_t key);

bool cct_table_put(struct cct_table *table, uint64_t key, void *pointer);

#endif
