/* What each call path has done with each file. */
#include "core/calls.h"

#include "base/guest.h"
#include "spool/writer.h"

uint32_t ut_file_of_handle(uint32_t handle)
{
    const struct ut_definition *definition = ut_definition_of(handle, UT_KIND_FILE_HANDLE);

    return definition ? definition->stored->key.refs[0] : 0;
}

static UT_NOINLINE struct ut_spool_transfers *add_block(struct ut_thread *thread, uint32_t node,
                                                        uint32_t file)
{
    struct ut_guest guest;

    ut_meter_stop(thread);
    ut_guest_begin(&guest);

    struct ut_map_slot *slot = ut_map_obtain(&thread->transfers, UT_PAIR(node, file));
    struct ut_spool_transfers *block =
        slot ? ut_spool_reserve(UT_BLOCK_TRANSFERS, sizeof *block) : NULL;

    if (block) {
        *block = (struct ut_spool_transfers){ thread->tree.location->index, node, .file = file };
        ut_spool_commit();
        slot->pointer = block;
    } else {
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
    }
    ut_guest_end(&guest);
    return block;
}

static void add(struct ut_thread *thread, const struct ut_call *call, uint32_t file,
                const struct ut_file_counts *counts)
{
    const struct ut_map_slot *slot =
        ut_map_find(&thread->transfers, UT_PAIR(call->node->index, file));
    struct ut_spool_transfers *block = UT_LIKELY(slot && slot->pointer)
                                           ? slot->pointer
                                           : add_block(thread, call->node->index, file);
    uint64_t start = call->state == UT_CALL_SHOWN ? call->node->entered : call->start;

    if (block) {
        ut_file_counts_add(&block->counts, counts);
        block->ticks += call->end - UT_MIN(start, call->end);
    }
}

void ut_call_count_file(struct ut_call *call, uint32_t file, struct ut_file_counts counts)
{
    bool is_counted = call->state == UT_CALL_SHOWN || call->state == UT_CALL_THROTTLED;
    struct ut_thread *thread =
        is_counted && call->thread == ut_self.thread ? ut_thread_open(UT_SOURCE_ANYONE) : NULL;

    if (!thread)
        return;
    call->node->statistics.of[UT_BYTES_READ] += counts.bytes_read;
    call->node->statistics.of[UT_BYTES_WRITTEN] += counts.bytes_written;
    if (file)
        add(thread, call, file, &counts);
    ut_thread_close(thread);
}
