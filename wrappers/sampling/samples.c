#include "samples.h"

#include "core/blocks.h"
#include "core/calls.h"
#include "core/sites.h"
#include "core/source.h"
#include "core/stacks.h"
#include "spool/writer.h"

#include <sys/auxv.h>

enum { MOST_STACKS = 100000 };

struct ut_thread *ut_sample_begin(void)
{
    return !ut_self.thread || ut_self.thread->busy || ut_muted || ut_process_gate()
               ? NULL
               : ut_event_begin(UT_TRIGGER_LIBC);
}

/* What a wrapped call or a barrier does inside is not shown. */
bool ut_sample_wants_stack(const struct ut_thread *thread, uintptr_t stack_pointer)
{
    const struct ut_definition *region =
        ut_definition_of(thread->tree.current->region, UT_KIND_REGION);
    uint32_t role = UT_CLASS_ROLE(region->stored->key.region.region_class);
    const void *frame = ut_at_address(stack_pointer - 1);

    return !ut_call_is_running(frame) && !ut_callback_is_running(frame) &&
           role != UT_ROLE_BARRIER && role != UT_ROLE_IMPLICIT_BARRIER &&
           role != UT_ROLE_TASK_WAIT && role != UT_ROLE_WRAPPER;
}

/* A throttled call does not become the current node. */
static struct ut_spool_node *node_of(struct ut_thread *thread)
{
    struct ut_spool_node *current = thread->tree.current;
    const struct ut_known_call *known = ut_known_call_slot(thread, ut_self.wrapper_return, current);

    return ut_self.wrapper && ut_self.wrapper != ut_self.callback.wrapper && known->function &&
                   known->returns_to == ut_self.wrapper_return &&
                   known->node->parent_address == current
               ? known->node
               : current;
}

static uint32_t define_frame(struct ut_thread *thread, uintptr_t address, uint32_t depth,
                             uint32_t caller)
{
    const struct ut_loaded *object = ut_code_object(thread, address);

    /* The kernel's library has no file with names, so its time goes to its caller, like ours. */
    if (object->start == getauxval(AT_SYSINFO_EHDR) || ut_stacks_is_ours(address))
        return caller;
    return ut_code_define(thread, address, caller, &depth);
}

/* It shares the map of call sites, under a region that does not exist. */
static uint32_t code_of(struct ut_thread *thread, size_t block_count,
                        const struct ut_sampled_stack *stack)
{
    size_t count = ut_stacks_count_wanted(thread, stack->frames, stack->count);
    uint64_t hash = ut_hash_bytes(1, stack->frames, count * sizeof *stack->frames) | UINT64_C(1)
                                                                                         << 63;
    struct ut_own_work work;

    ut_code_catch_up(thread);

    uint32_t code = count > 0 ? ut_sites_recall(thread, 0, hash) : 0;

    if (code || count == 0)
        return code;
    if (block_count >= MOST_STACKS) {
        ut_note("a thread has had more than %d different stacks; its new ones count for the region "
                "that was open",
                MOST_STACKS);
        return 0;
    }
    if (count == UT_MOST_FRAMES)
        ut_note("some stacks are too deep, and lack their outer frames");
    ut_own_work_begin(&work);
    while (count-- > 0)
        code =
            define_frame(thread, (uintptr_t)stack->frames[count] - 1, stack->depths[count], code);
    ut_own_work_end(&work);

    struct ut_map_slot *slot = ut_thread_obtain(thread, &thread->code.calls, ut_sites_key(0, hash));

    if (slot)
        slot->number = code;
    return code;
}

static struct ut_spool_samples *block_of(struct ut_thread *thread, struct ut_map *blocks,
                                         uint32_t node, uint32_t code)
{
    struct ut_spool_samples *block = ut_block_find(blocks, UT_PAIR(node + 1, code));
    struct ut_spool_samples empty = { thread->tree.location->index, node, code,
                                      (uint32_t)blocks->count, 0 };

    thread->tree.location->sample_period_ns = ut_settings.sample_ns;
    return block ? block
                 : ut_block_add_to(blocks, UT_PAIR(node + 1, code), UT_BLOCK_SAMPLES, &empty,
                                   sizeof empty);
}

void ut_sample_add(struct ut_thread *thread, struct ut_map *blocks,
                   const struct ut_sampled_stack *stack, uint32_t periods)
{
    uint64_t now = ut_clock_now();
    uint32_t code = code_of(thread, blocks->count, stack);
    struct ut_spool_samples *block = block_of(thread, blocks, node_of(thread)->index, code);

    if (block)
        block->periods += periods;
    if (block && code)
        ut_thread_log_sample(thread, now, UT_PAIR(block->number, periods));
}
