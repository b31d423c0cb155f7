/* A map from 64-bit keys to entries that all threads share without a lock. Entries are never
 * removed and never move, so there is nothing to resize and nothing to reclaim. */
#ifndef UT_TRIE_H
#define UT_TRIE_H

#include "base/hash.h"

#include <stdatomic.h>

enum { UT_TRIE_ROOT_BITS = 10, UT_TRIE_BRANCH_BITS = 2 };

/* The first member of the caller's entry type. */
struct ut_trie_entry {
    uint64_t key;
    _Atomic(struct ut_trie_entry *) branches[1 << UT_TRIE_BRANCH_BITS];
};

struct ut_trie {
    _Atomic(struct ut_trie_entry *) roots[1 << UT_TRIE_ROOT_BITS];
};

/* Returns the link that holds the key's entry, or the empty link where it would go. */
static inline _Atomic(struct ut_trie_entry *) *ut_trie_walk(struct ut_trie *trie, uint64_t key,
                                                            struct ut_trie_entry **entry)
{
    uint64_t route = ut_hash_word(key);
    _Atomic(struct ut_trie_entry *) *link = &trie->roots[route >> (64 - UT_TRIE_ROOT_BITS)];

    while ((*entry = atomic_load_explicit(link, memory_order_acquire)) && (*entry)->key != key) {
        link = &(*entry)->branches[route % (1 << UT_TRIE_BRANCH_BITS)];
        route >>= UT_TRIE_BRANCH_BITS;
    }
    return link;
}

static inline void *ut_trie_find(struct ut_trie *trie, uint64_t key)
{
    struct ut_trie_entry *entry;

    ut_trie_walk(trie, key, &entry);
    return entry;
}

/* Adds the caller's entry, which has its key and no branches, unless that key has an entry already.
 * Returns the entry that the trie then holds. */
static inline void *ut_trie_insert(struct ut_trie *trie, struct ut_trie_entry *fresh)
{
    for (;;) {
        struct ut_trie_entry *entry;
        _Atomic(struct ut_trie_entry *) *link = ut_trie_walk(trie, fresh->key, &entry);

        if (entry)
            return entry;
        if (atomic_compare_exchange_strong(link, &entry, fresh))
            return fresh;
    }
}

/* Finds the entry or adds a zeroed one of `size` bytes. NULL only when memory has run out. */
void *ut_trie_obtain(struct ut_trie *trie, uint64_t key, size_t size);

#endif
