/* The lock, the memory and the texts of the adapter. None of them changes errno. */
#include "adapter.h"

#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct table_entry {
    struct ut_trie_entry entry; /* its key is a hash; the next free one if two keys collide */
    const char *key;
    size_t key_size;
    alignas(max_align_t) char item[];
};

static const char empty_text[] = "";
static struct ut_lock lock;
static _Thread_local volatile bool has_lock, has_lock_for_fork, is_in_allocator;
static _Thread_local int errno_before_lock;

bool tau_lock(void)
{
    if (has_lock || is_in_allocator)
        return false;
    has_lock = true;
    errno_before_lock = errno;
    ut_lock_take_even_in_child(&lock);
    return true;
}

void tau_unlock(void)
{
    ut_lock_drop(&lock);
    errno = errno_before_lock;
    has_lock = false;
}

static void before_fork(void)
{
    has_lock_for_fork = tau_lock();
}

static void after_fork(void)
{
    KEEP_ERRNO;

    if (has_lock_for_fork)
        tau_unlock();
}

/* A fork holds the lock, or the child could wait for a thread that it does not have. */
__attribute__((constructor(102))) static void guard_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

void *tau_allocate(size_t count, size_t size)
{
    KEEP_ERRNO;

    return calloc(count, size);
}

const char *tau_format(const char *format, ...)
{
    KEEP_ERRNO;
    va_list arguments;
    char *text;

    if (is_in_allocator)
        return empty_text;
    is_in_allocator = true;
    va_start(arguments, format);

    int length = vasprintf(&text, format, arguments);

    va_end(arguments);
    is_in_allocator = false;
    return length < 0 ? empty_text : text;
}

const char *tau_copy_text(const char *text)
{
    return text && *text ? tau_format("%s", text) : empty_text;
}

void tau_free_text(const char *text)
{
    KEEP_ERRNO;

    if (text == empty_text)
        return;
    is_in_allocator = true;
    free((void *)text);
    is_in_allocator = false;
}

/* Sets `hash` to where the item is, or to where it would go. */
static void *probe(struct ut_trie *table, const void *key, size_t key_size, uint64_t *hash)
{
    struct table_entry *found;

    for (*hash = ut_hash_bytes(0, key, key_size); (found = ut_trie_find(table, *hash)); ++*hash) {
        if (found->key_size == key_size && memcmp(found->key, key, key_size) == 0)
            return found->item;
    }
    return NULL;
}

void *tau_table_find(struct ut_trie *table, const void *key, size_t key_size)
{
    return probe(table, key, key_size, &(uint64_t){ 0 });
}

void *tau_table_obtain(struct ut_trie *table, const void *key, size_t key_size, size_t item_size)
{
    uint64_t hash;
    void *item = probe(table, key, key_size, &hash);
    struct table_entry *fresh =
        item ? NULL : adapter_trie_obtain(table, hash, sizeof *fresh + item_size + key_size);

    if (!fresh)
        return item;
    fresh->key = memcpy(fresh->item + item_size, key, key_size);
    fresh->key_size = key_size;
    return fresh->item;
}
