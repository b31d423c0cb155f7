#include "samples.h"

#include "base/guest.h"
#include "core/calls_inline.h"
#include "core/sites.h"
#include "openmp/teams.h"
#include "spool/writer.h"

#include <sys/auxv.h>

enum { MOST_STACKS = 100000 };

struct ut_thread *ut_samples_open(void)
{
    if (!ut_self.thread || ut_self.thread->busy || ut_self.muted || ut_guest_depth > 0 ||
        ut_process_gate())
        return NULL;

    struct ut_thread *thread = ut_thread_open(UT_SOURCE_ANYONE);

    if (thread)
        ut_teams_catch_up(thread);
    return thread;
}

static bool is_idle_worker(const struct ut_thread *thread)
{
    return thread->tree.location->is_worker && !thread->constructs.scope.place;
}

/* What a wrapped call or a barrier does inside is not shown. */
bool ut_samples_want_stack(const struct ut_thread *thread, const void *stack_pointer)
{
    const struct ut_definition *region =
        ut_definition_of(thread->tree.current->region, UT_KIND_REGION);
    uint32_t role = UT_CLASS_ROLE(region->stored->key.numbers[1]);
    const void *frame = (const char *)stack_pointer - 1;

    return !ut_call_is_running(frame) && !ut_callback_is_running(frame) &&
           !is_idle_worker(thread) && role != UT_ROLE_BARRIER && role != UT_ROLE_IMPLICIT_BARRIER &&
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

    uint64_t offset = address - object->bias;
    struct ut_definition_key key = { UT_KIND_CODE,
                                     .code = { object->id, caller, .offset_low = UT_LOW(offset),
                                               .offset_high = UT_HIGH(offset) } };

    return ut_id_of(ut_define(key, &depth, sizeof depth));
}

/* It shares the map of call sites, under a region that does not exist. */
static uint32_t code_of(struct ut_thread *thread, const struct ut_sampled_stack *stack)
{
    size_t count = ut_stacks_count_wanted(thread, stack->frames, stack->count);
    uint64_t hash = ut_hash_bytes(1, stack->frames, count * sizeof *stack->frames) | UINT64_C(1)
                                                                                         << 63;
    struct ut_guest guest;

    ut_code_catch_up(thread);

    uint32_t code = count > 0 ? ut_sites_recall(thread, 0, hash) : 0;

    if (code || count == 0)
        return code;
    if (thread->samples.count >= MOST_STACKS) {
        ut_note("a thread has had more than %d different stacks; its new ones count for the region "
                "that was open",
                MOST_STACKS);
        return 0;
    }
    if (count == UT_MOST_FRAMES)
        ut_note("some stacks are too deep, and lack their outer frames");
    ut_guest_begin(&guest);
    while (count-- > 0)
        code =
            define_frame(thread, (uintptr_t)stack->frames[count] - 1, stack->depths[count], code);
    ut_guest_end(&guest);

    struct ut_map_slot *slot = ut_map_obtain(&thread->code.calls, ut_sites_key(0, hash));

    if (slot)
        slot->number = code;
    return code;
}

static struct ut_spool_samples *block_of(struct ut_thread *thread, uint32_t node, uint32_t code)
{
    uint32_t number = (uint32_t)thread->samples.count;
    struct ut_map_slot *slot = ut_map_obtain(&thread->samples, UT_PAIR(node + 1, code));
    struct ut_guest guest;

    if (!slot || slot->pointer)
        return slot ? slot->pointer : NULL;
    ut_guest_begin(&guest);

    struct ut_spool_samples *block = ut_spool_reserve(UT_BLOCK_SAMPLES, sizeof *block);

    if (block) {
        thread->tree.location->sample_period_ns = ut_settings.sample_ns;
        *block = (struct ut_spool_samples){ thread->tree.location->index, node, code, number, 0 };
        ut_spool_commit();
        slot->pointer = block;
    } else {
        ut_map_remove(&thread->samples, slot);
    }
    ut_guest_end(&guest);
    return block;
}

void ut_samples_add(struct ut_thread *thread, const struct ut_sampled_stack *stack,
                    uint32_t periods)
{
    uint64_t now = ut_clock_now();

    ut_meter_stop(thread);

    uint32_t code = code_of(thread, stack);
    struct ut_spool_samples *block = block_of(thread, node_of(thread)->index, code);

    if (block)
        block->periods += periods;
    else
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
    /* Between the polls of a series, the trace shows only that series. */
    if (block && code && thread->journal.window && !(thread->detour & UT_DETOUR_POLLING)) {
        ut_meter_charge(thread, NULL);
        ut_meter_log(thread);
        ut_thread_log(thread, UT_EVENT_SAMPLE, 0, now,
                      &(uint64_t){ UT_PAIR(block->number, periods) }, 1);
    }
}
