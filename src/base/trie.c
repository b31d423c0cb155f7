#include "base/trie.h"

#include "base/memory.h"

void *ut_trie_obtain(struct ut_trie *trie, uint64_t key, size_t size)
{
    struct ut_trie_entry *fresh = NULL;

    for (;;) {
        struct ut_trie_entry *entry;
        _Atomic(struct ut_trie_entry *) *link = ut_trie_walk(trie, key, &entry);

        if (entry)
            return entry;
        if (!fresh)
            fresh = ut_arena_alloc(size);
        if (!fresh)
            return NULL;
        fresh->key = key;
        if (atomic_compare_exchange_strong(link, &entry, fresh))
            return fresh;
    }
}
