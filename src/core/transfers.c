#include "core/transfers.h"

#include "core/blocks.h"

enum { MOST_BLOCKS = 100000 }; /* of one thread */

uint32_t ut_file_of_handle(uint32_t handle)
{
    const struct ut_definition *definition = ut_definition_of(handle, UT_KIND_FILE_HANDLE);

    return definition ? definition->stored->key.file_handle.file : 0;
}

static UT_NOINLINE struct ut_spool_transfers *add_block(struct ut_thread *thread, uint32_t node,
                                                        uint32_t file)
{
    static atomic_bool was_noted;

    if (thread->transfers.count >= MOST_BLOCKS) {
        if (!atomic_exchange(&was_noted, true))
            ut_note("a thread has used more than %d pairs of a call path and a file; the rest "
                    "count as (other files)",
                    MOST_BLOCKS);
        file = ut_define_other_files();
    }

    struct ut_spool_transfers *block = ut_block_find(&thread->transfers, UT_PAIR(node, file));
    struct ut_spool_transfers empty = { thread->tree.location->index, node, .file = file };

    if (block || !file)
        return block;
    return ut_block_add_to(&thread->transfers, UT_PAIR(node, file), UT_BLOCK_TRANSFERS, &empty,
                           sizeof empty);
}

static struct ut_spool_transfers *add(struct ut_thread *thread, const struct ut_call *call,
                                      uint32_t file, const struct ut_file_counts *counts)
{
    uint32_t node = call->node->index;
    struct ut_spool_transfers *block = ut_block_find(&thread->transfers, UT_PAIR(node, file));
    uint64_t start = call->state == UT_CALL_SHOWN ? call->node->entered : call->start;

    if (UT_LIKELY(block) || (block = add_block(thread, node, file))) {
        ut_file_counts_add(&block->counts, counts);
        block->ticks += call->end - UT_MIN(start, call->end);
    }
    return block;
}

struct ut_spool_transfers *ut_call_count_file(struct ut_call *call, uint32_t file,
                                              struct ut_file_counts counts)
{
    bool is_counted = call->state == UT_CALL_SHOWN || call->state == UT_CALL_THROTTLED;
    struct ut_thread *thread = is_counted ? ut_call_begin_event(call) : NULL;

    if (!thread)
        return NULL;
    call->node->statistics.of[UT_BYTES_READ] += counts.bytes_read;
    call->node->statistics.of[UT_BYTES_WRITTEN] += counts.bytes_written;

    struct ut_spool_transfers *block = file ? add(thread, call, file, &counts) : NULL;

    ut_event_end(thread);
    return block;
}
