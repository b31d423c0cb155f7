#include "begins.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 18,
    MOST_ASIDE = 4096, /* a begin may never get its end */
};

struct ityr_block {
    struct ityr_block *older;
    size_t size, used, open_count;
    char bytes[];
};

/* Stands before the values, unaligned like them. */
struct label {
    uint32_t size, is_open;
};

struct ityr_aside {
    const void *event;
    uint64_t time;
    void *values;
    size_t size;
};

void *ityr_begins_store(struct ityr_begins *begins, const void *values, size_t size)
{
    struct label label = { (uint32_t)size, true };
    struct ityr_block *block = begins->blocks;
    size_t needed = sizeof label + size;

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
    memcpy(place, &label, sizeof label);
    return memcpy(place + sizeof label, values, size);
}

bool ityr_begins_close(struct ityr_begins *begins, void *values, size_t *size)
{
    for (struct ityr_block *block = begins->blocks; block; block = block->older) {
        uintptr_t offset = (uintptr_t)values - (uintptr_t)block->bytes;
        struct label label;

        if (offset < sizeof label || offset > block->used)
            continue;
        memcpy(&label, block->bytes + offset - sizeof label, sizeof label);
        if (label.size > block->used - offset || label.is_open > 1)
            return false;
        block->open_count -= label.is_open;
        label.is_open = false;
        memcpy(block->bytes + offset - sizeof label, &label, sizeof label);
        *size = label.size;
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

static void drop_oldest_aside(struct ityr_begins *begins, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(begins->aside[i].values);
    begins->aside_count -= count;
    memmove(begins->aside, begins->aside + count, begins->aside_count * sizeof *begins->aside);
}

void ityr_begins_free(struct ityr_begins *begins)
{
    for (struct ityr_block *block; (block = begins->blocks); free(block))
        begins->blocks = block->older;
    if (begins->aside)
        drop_oldest_aside(begins, begins->aside_count);
    free(begins->aside);
}

uint64_t ityr_begins_put_aside(struct ityr_begins *begins, const void *event, uint64_t time,
                               void *values)
{
    struct ityr_aside entry = { .event = event, .time = time };

    if (!ityr_begins_close(begins, values, &entry.size))
        return time;
    /* A coarse clock gives several begins one time. */
    if (begins->aside_count > 0 && begins->aside[begins->aside_count - 1].time >= time)
        entry.time = begins->aside[begins->aside_count - 1].time + 1;
    if (!begins->aside)
        begins->aside = calloc(MOST_ASIDE, sizeof *begins->aside);
    if (begins->aside && (entry.values = malloc(entry.size + 1))) {
        if (begins->aside_count == MOST_ASIDE)
            drop_oldest_aside(begins, MOST_ASIDE / 2);
        memcpy(entry.values, values, entry.size);
        begins->aside[begins->aside_count++] = entry;
    }
    ityr_begins_clear(begins);
    return entry.time;
}

void *ityr_begins_take_back(struct ityr_begins *begins, const void *event, uint64_t time)
{
    for (size_t i = begins->aside_count; i-- > 0;) {
        struct ityr_aside entry = begins->aside[i];

        if (entry.event != event || entry.time != time)
            continue;
        memmove(&begins->aside[i], &begins->aside[i + 1],
                (--begins->aside_count - i) * sizeof entry);
        ityr_begins_clear(begins);

        void *values = ityr_begins_store(begins, entry.values, entry.size);

        ityr_begins_close(begins, values, &entry.size);
        free(entry.values);
        return values;
    }
    return NULL;
}
