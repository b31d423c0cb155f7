#include "base/trie.h"

#include "base/memory.h"

void *ut_trie_obtain(struct ut_trie *trie, uint64_t key, size_t size)
{
    struct ut_trie_entry *entry = ut_trie_find(trie, key);

    if (entry || !(entry = ut_arena_alloc(size)))
        return entry;
    entry->key = key;
    return ut_trie_insert(trie, entry);
}
