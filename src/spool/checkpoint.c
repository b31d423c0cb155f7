#include "spool/checkpoint.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/files.h"
#include "base/map.h"
#include "spool/checksums.h"
#include "spool/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 256 * 1024 };

struct copy {
    int fd, error;
    uint64_t size;          /* of what has been written */
    XXH64_state_t checksum; /* of the blocks among that */
    struct ut_bytes buffer;
    struct ut_map windows; /* by location, plus 1 */
};

/* The blocks as of one instant. */
struct blocks {
    struct ut_spool_extent *extents;
    size_t count, index, offset;
};

static struct blocks list_blocks(struct copy *copy)
{
    struct blocks blocks = { .offset = sizeof *ut_spool_header };
    int unused;

    blocks.extents = ut_spool_extents(&blocks.count, &unused);
    blocks.count = blocks.extents ? blocks.count : 0;
    copy->buffer.failed |= !blocks.extents;
    return blocks;
}

static const struct ut_spool_block *next_block(struct blocks *blocks)
{
    while (blocks->index + 1 < blocks->count &&
           blocks->offset >= blocks->extents[blocks->index].used) {
        blocks->index++;
        blocks->offset = 0;
    }
    if (blocks->count == 0 || blocks->offset >= blocks->extents[blocks->index].used)
        return NULL;

    const struct ut_spool_block *block =
        (const void *)(blocks->extents[blocks->index].bytes + blocks->offset);

    blocks->offset += sizeof *block + block->size;
    return block;
}

static void flush(struct copy *copy)
{
    errno = ENOMEM;
    if (copy->error == 0 && (copy->buffer.failed || !ut_write_at(copy->fd, copy->buffer.data,
                                                                 copy->buffer.size, copy->size)))
        copy->error = errno;
    XXH64_update(&copy->checksum, copy->buffer.data, copy->buffer.size);
    copy->size += copy->buffer.size;
    copy->buffer.size = 0;
}

static void put_block(struct copy *copy, const struct ut_spool_block *block)
{
    ut_bytes_put(&copy->buffer, block, sizeof *block + block->size);
}

static const struct ut_spool_block *window_of(const struct copy *copy,
                                              const struct ut_spool_location *location)
{
    const struct ut_map_slot *slot = ut_map_find(&copy->windows, location->index + UINT64_C(1));

    return slot ? slot->pointer : NULL;
}

/* The thread goes on meanwhile, so what must agree with the position is set again afterwards. */
static void put_location(struct copy *copy, const struct ut_spool_block *block)
{
    const struct ut_spool_location *live = (const void *)(block + 1);
    const struct ut_spool_block *window = window_of(copy, live);
    uint64_t dismissed = atomic_load_explicit(&live->dismissed, memory_order_acquire);
    uint64_t before = atomic_load_explicit(&live->position, memory_order_acquire);
    size_t start = copy->buffer.size + sizeof *block;

    put_block(copy, block);
    if (window)
        put_block(copy, window);
    atomic_thread_fence(memory_order_acquire);
    if (copy->buffer.failed)
        return;

    struct ut_spool_location *copied = (void *)(copy->buffer.data + start);
    uint64_t flushed = atomic_load(&live->position) / UT_WINDOW_WORDS * UT_WINDOW_WORDS;

    /* If the window has been flushed and reused, a spare or the journal file has all of it. */
    copied->position = window ? UT_MAX(before, flushed) : 0;
    copied->head_windows = live->head_windows;
    /* If it has changed, the team that has ended may not be the last one in the copied events. */
    copied->dismissed = atomic_load(&live->dismissed) == dismissed ? dismissed : 0;
}

static void find_windows(struct copy *copy, struct blocks blocks)
{
    for (const struct ut_spool_block *block; (block = next_block(&blocks));) {
        const struct ut_spool_window *window = (const void *)(block + 1);
        struct ut_map_slot *slot =
            block->tag == UT_BLOCK_WINDOW
                ? ut_map_obtain(&copy->windows, window->location + UINT64_C(1))
                : NULL;

        if (slot)
            slot->pointer = (void *)block;
    }
}

/* After the positions: a window before those is in a spare now, or else in the journal file. */
static void put_spares(struct copy *copy, struct blocks blocks)
{
    blocks.index = 0;
    blocks.offset = sizeof *ut_spool_header;
    for (const struct ut_spool_block *block; (block = next_block(&blocks));) {
        const struct ut_spool_window *window = (const void *)(block + 1);

        if (block->tag == UT_BLOCK_SPARE && window->checksum != 0) {
            put_block(copy, block);
            flush(copy);
        }
    }
}

static void put_blocks(struct copy *copy)
{
    struct blocks blocks = list_blocks(copy);
    const struct ut_spool_block *block;

    find_windows(copy, blocks);
    while ((block = next_block(&blocks))) {
        if (block->tag == UT_BLOCK_LOCATION)
            put_location(copy, block);
        else if (block->tag != UT_BLOCK_WINDOW && block->tag != UT_BLOCK_PADDING &&
                 block->tag != UT_BLOCK_SPARE)
            put_block(copy, block);
        if (copy->buffer.size >= BUFFER_BYTES)
            flush(copy);
    }

    /* The events that were copied may name what has been defined since, or threads that have
     * started since. Those come without events. */
    struct blocks later = list_blocks(copy);

    later.index = blocks.index;
    later.offset = blocks.offset;
    while ((block = next_block(&later))) {
        if (block->tag == UT_BLOCK_DEFINITION || block->tag == UT_BLOCK_VALUE)
            put_block(copy, block);
        else if (block->tag == UT_BLOCK_LOCATION)
            put_location(copy, block);
    }
    put_spares(copy, later);
    free(blocks.extents);
    free(later.extents);
}

bool ut_checkpoint_write(int fd, const struct ut_spool_checkpoint *checkpoint)
{
    struct copy copy = { .fd = fd, .size = sizeof *ut_spool_header };
    struct ut_spool_header header;

    memcpy(&header, ut_spool_header, sizeof header);
    XXH64_reset(&copy.checksum, 0);
    put_blocks(&copy);
    if (checkpoint) {
        ut_bytes_put(&copy.buffer,
                     &(struct ut_spool_block){ UT_BLOCK_CHECKPOINT, sizeof *checkpoint },
                     sizeof(struct ut_spool_block));
        ut_bytes_put(&copy.buffer, checkpoint, sizeof *checkpoint);
    }
    flush(&copy);
    ut_bytes_free(&copy.buffer);
    ut_map_free(&copy.windows);
    errno = copy.error;
    header.used = copy.size;

    struct ut_spool_seal seal = ut_state_seal(&header, XXH64_digest(&copy.checksum));

    return copy.error == 0 && ut_write_at(fd, &header, sizeof header, 0) &&
           ut_write_at(fd, &seal, sizeof seal, copy.size);
}
