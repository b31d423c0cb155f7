#include "begins.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 18,
    MOST_SAVED = 4096, /* a begin may never get its end */
};

struct ityr_block {
    struct ityr_block *older;
    size_t size, used, open_count;
    char bytes[];
};

/* A header precedes each interval's values, and is unaligned like them. */
struct header {
    uint32_t size, is_open;
};

struct ityr_saved {
    const void *event;
    uint64_t time;
    void *values;
    size_t size;
};

void *ityr_begins_store(struct ityr_begins *begins, const void *values, size_t size)
{
    struct header header = { (uint32_t)size, true };
    struct ityr_block *block = begins->blocks;
    size_t needed = sizeof header + size;

    if (!block || block->size - block->used < needed) {
        size_t room = needed > BLOCK_SIZE ? needed : BLOCK_SIZE;

        if (!(block = malloc(sizeof *block + room)))
            return NULL;
        *block = (struct ityr_block){ .older = begins->blocks, .size = room };
        begins->blocks = block;
    }

    char *place = block->bytes + block->used;

    block->used += needed;
    block->open_count++;
    memcpy(place, &header, sizeof header);
    return memcpy(place + sizeof header, values, size);
}

bool ityr_begins_close(struct ityr_begins *begins, void *values, size_t *size)
{
    for (struct ityr_block *block = begins->blocks; block; block = block->older) {
        uintptr_t offset = (uintptr_t)values - (uintptr_t)block->bytes;
        struct header header;

        if (offset < sizeof header || offset > block->used)
            continue;
        memcpy(&header, block->bytes + offset - sizeof header, sizeof header);
        if (header.size > block->used - offset || header.is_open > 1)
            return false;
        block->open_count -= header.is_open;
        header.is_open = false;
        memcpy(block->bytes + offset - sizeof header, &header, sizeof header);
        *size = header.size;
        return true;
    }
    return false;
}

void ityr_begins_clear(struct ityr_begins *begins)
{
    struct ityr_block *newest = begins->blocks;

    if (!newest)
        return;
    if (newest->open_count == 0)
        newest->used = 0;
    for (struct ityr_block **link = &newest->older, *block; (block = *link);) {
        if (block->open_count == 0) {
            *link = block->older;
            free(block);
        } else {
            link = &block->older;
        }
    }
}

static void drop_oldest_saved(struct ityr_begins *begins, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(begins->saved[i].values);
    begins->saved_count -= count;
    memmove(begins->saved, begins->saved + count, begins->saved_count * sizeof *begins->saved);
}

void ityr_begins_free(struct ityr_begins *begins)
{
    for (struct ityr_block *block; (block = begins->blocks); free(block))
        begins->blocks = block->older;
    if (begins->saved)
        drop_oldest_saved(begins, begins->saved_count);
    free(begins->saved);
}

uint64_t ityr_begins_save(struct ityr_begins *begins, const void *event, uint64_t time,
                          void *values)
{
    struct ityr_saved entry = { .event = event, .time = time };

    if (!ityr_begins_close(begins, values, &entry.size))
        return time;
    /* A coarse clock gives several begins one time. */
    if (begins->saved_count > 0 && begins->saved[begins->saved_count - 1].time >= time)
        entry.time = begins->saved[begins->saved_count - 1].time + 1;
    if (!begins->saved)
        begins->saved = calloc(MOST_SAVED, sizeof *begins->saved);
    if (begins->saved && (entry.values = malloc(entry.size + 1))) {
        if (begins->saved_count == MOST_SAVED)
            drop_oldest_saved(begins, MOST_SAVED / 2);
        memcpy(entry.values, values, entry.size);
        begins->saved[begins->saved_count++] = entry;
    }
    ityr_begins_clear(begins);
    return entry.time;
}

void *ityr_begins_restore(struct ityr_begins *begins, const void *event, uint64_t time)
{
    for (size_t i = begins->saved_count; i-- > 0;) {
        struct ityr_saved entry = begins->saved[i];

        if (entry.event != event || entry.time != time)
            continue;
        memmove(&begins->saved[i], &begins->saved[i + 1],
                (--begins->saved_count - i) * sizeof entry);
        ityr_begins_clear(begins);

        void *values = ityr_begins_store(begins, entry.values, entry.size);

        ityr_begins_close(begins, values, &entry.size);
        free(entry.values);
        return values;
    }
    return NULL;
}
