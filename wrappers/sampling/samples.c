#include "samples.h"

#include "base/syscalls.h"
#include "core/blocks.h"
#include "core/definitions.h"
#include "core/stacks.h"
#include "core/warn.h"
#include "recent.h"

enum { MOST_BLOCKS = 50000, MOST_REMEMBERED_STACKS = 8192 };

/* An OpenMP worker leaves its last team only when it gets the next one. */
const struct ut_spool_node *ut_samples_node(const struct ut_thread *thread)
{
    const struct ut_spool_node *throttled = thread->throttled_call;

    if (thread->tree.location->dismissed)
        return thread->tree.root;
    return throttled && throttled->parent_address == thread->tree.current ? throttled
                                                                          : thread->tree.current;
}

/* What a wrapped call, an idle worker or a construct that may wait does inside is not shown. */
static bool shows_frames(const struct ut_thread *thread)
{
    const struct ut_spool_node *node = ut_samples_node(thread);
    uint32_t region_class =
        ut_definition_of(node->region, UT_KIND_REGION)->stored->key.region.region_class;
    const struct ut_paradigm_traits *paradigm = ut_paradigm(UT_CLASS_PARADIGM(region_class));
    uint32_t role = UT_CLASS_ROLE(region_class);

    if (node == thread->tree.root)
        return !thread->tree.location->is_worker;
    return !paradigm->family || (paradigm->construct_name && !ut_role_waits(role) &&
                                 role != UT_ROLE_CRITICAL && role != UT_ROLE_ORDERED);
}

struct ut_spool_samples *ut_samples_block(struct ut_sampler *sampler, uint32_t code)
{
    static atomic_uint count; /* of the process's blocks with a stack */
    struct ut_thread *thread = sampler->thread;
    struct ut_map *blocks = &sampler->samples.blocks;
    uint32_t node = ut_samples_node(thread)->index;

    if (ut_thread_is_paused(thread) || ut_process_gate() & UT_GATE_PAUSED)
        return NULL;

    struct ut_spool_samples *block = ut_block_find(blocks, UT_PAIR(node + 1, code));

    if (!block && code && count++ >= MOST_BLOCKS) {
        count = MOST_BLOCKS;
        ut_note("a process has had samples of more than %d different stacks, so its new ones count "
                "for the region that was open",
                MOST_BLOCKS);
        block = ut_block_find(blocks, UT_PAIR(node + 1, code = 0));
    }

    struct ut_spool_samples empty = { thread->tree.location->index, node, code,
                                      .number = (uint32_t)blocks->count };

    return block ? block
                 : ut_block_add_to(blocks, UT_PAIR(node + 1, code), UT_BLOCK_SAMPLES, &empty,
                                   sizeof empty);
}

uint32_t ut_samples_code(struct ut_sampler *sampler, struct ut_unwinder *unwinder,
                         void *const *frames, size_t count)
{
    struct ut_sample_account *account = &sampler->samples;

    if (!shows_frames(sampler->thread))
        return 0;
    if (account->epoch != ut_objects_epoch || account->codes.count >= MOST_REMEMBERED_STACKS) {
        account->epoch = ut_objects_epoch;
        ut_map_free(&account->codes);
    }
    count = ut_stacks_count_wanted(sampler->thread, frames, count);

    struct ut_map_slot *slot =
        ut_map_obtain(&account->codes, ut_hash_bytes(0, frames, count * sizeof *frames) | 1);

    if (slot && slot->number == 0) {
        size_t wrapped = ut_stacks_count_wrapped(unwinder, frames, count);

        slot->number = ut_stacks_define(unwinder, frames + wrapped, count - wrapped, NULL);
    }
    return slot ? (uint32_t)slot->number : 0;
}

void ut_samples_log(struct ut_sampler *sampler, const struct ut_spool_samples *block,
                    uint64_t middle_ns, uint64_t length_ns)
{
    if (block->code)
        ut_sampler_log(sampler, UT_EVENT_SPAN, middle_ns,
                       UT_PAIR(block->number, UT_MIN(length_ns / 1000, UINT32_MAX)));
}

static uint32_t caller_of(uint32_t code)
{
    return code ? ut_definition_of(code, UT_KIND_CODE)->stored->key.code.caller : 0;
}

/* The innermost frame of one stack whose function the other is in too. The same call leads into the
 * same function, and a code is defined after its caller. */
static uint32_t common_function(uint32_t own, uint32_t other)
{
    while (own && other && caller_of(own) != caller_of(other)) {
        uint32_t *later = caller_of(own) > caller_of(other) ? &own : &other;

        *later = caller_of(*later);
    }
    return other ? own : 0;
}

/* Without privilege, the kernel drops the samples that fall into it. That time is then known to
 * have been spent on this path, and near the stacks before and after it. The last of the `dropped`
 * was due a period before `next_ns`. */
static void add_unseen(struct ut_sampler *sampler, uint64_t dropped, uint64_t next_ns,
                       uint32_t code)
{
    uint64_t period = ut_settings.sample_ns, on_path = 0;

    while (on_path < dropped &&
           ut_sampler_ticks(sampler, next_ns - (on_path + 1) * period) > sampler->thread->last)
        on_path++;

    uint32_t last = sampler->samples.last_code;
    struct ut_spool_samples *block =
        on_path > 0 ? ut_samples_block(sampler, common_function(code, last ? last : code)) : NULL;

    if (!block)
        return;
    block->periods += on_path;
    block->states.kernel_ns += on_path * period;
    ut_recent_add(sampler, block, on_path * period, 0, 0);
    ut_samples_log(sampler, block, next_ns - (on_path + 1) * period / 2, on_path * period);
}

static uint32_t code_of(struct ut_sampler *sampler, const struct ut_ring_record *sample)
{
    struct ut_sample_account *account = &sampler->samples;
    const struct ut_stack *stack = sample->stack.size > 0 && shows_frames(sampler->thread)
                                       ? ut_unwind_copy(&account->unwinder, &sample->stack)
                                       : NULL;

    return stack ? ut_samples_code(sampler, account->unwinder, stack->frames, stack->count) : 0;
}

/* The clock's period is under way, so the rest of the time is left to its next sample. */
void ut_samples_add_fault(struct ut_sampler *sampler, const struct ut_ring_record *fault)
{
    struct ut_sample_account *account = &sampler->samples;
    uint64_t period = ut_settings.sample_ns, dropped = account->ran_ns / period;
    uint32_t code = code_of(sampler, fault);

    account->ran_ns %= period;
    add_unseen(sampler, dropped, fault->ns - account->ran_ns + period, code);
    account->last_code = code;
    account->has_any |= dropped > 0;
    account->awaits_fault = false;
}

void ut_samples_add(struct ut_sampler *sampler, const struct ut_ring_record *sample)
{
    struct ut_sample_account *account = &sampler->samples;
    uint32_t code = code_of(sampler, sample);
    struct ut_spool_samples *block = ut_samples_block(sampler, code);
    uint64_t periods = UT_MAX(sample->cpu_ns / ut_settings.sample_ns, 1);
    uint64_t due = (account->ran_ns + ut_settings.sample_ns / 2) / ut_settings.sample_ns;

    if (!sampler->ring.sees_kernel && due > 1)
        add_unseen(sampler, due - 1, sample->ns, code);
    account->last_code = code;
    account->ran_ns = 0;
    account->has_any = true;
    if (!block)
        return;
    block->periods += periods;
    block->states.kernel_ns += sample->is_in_kernel ? ut_settings.sample_ns : 0;
    ut_recent_add(sampler, block, periods * ut_settings.sample_ns, 0, 0);
    ut_samples_log(sampler, block, sample->ns, periods * ut_settings.sample_ns);
}

static bool has_own_regions(const struct ut_thread *thread)
{
    for (size_t i = 0; i <= thread->tree.slot_mask; i++) {
        const struct ut_spool_node *node = thread->tree.slots[i];

        if (node && node->parent_address == thread->tree.root &&
            !ut_paradigm(ut_paradigm_of(node->region))->family)
            return true;
    }
    return false;
}

/* A ring comes too late for such a thread, and its first sample only after a whole period. */
void ut_samples_add_short_thread(struct ut_sampler *sampler)
{
    enum { LEAST_CPU_NS = 500000 };
    struct ut_thread *thread = sampler->thread;
    void *frame = (void *)ut_at_address(thread->start_function + 1);
    struct timespec time = { 0 };

    if (sampler->samples.has_any || !thread->start_function || thread->tree.location->is_worker)
        return;
    UT_SYSCALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);

    uint64_t ns = (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec);

    if (ns < LEAST_CPU_NS || thread->tree.current != thread->tree.root || has_own_regions(thread) ||
        !ut_unwind(&thread->unwinder, 0))
        return;

    uint32_t code = ut_stacks_define(thread->unwinder, &frame, 1, NULL);
    struct ut_spool_samples *block = code ? ut_samples_block(sampler, code) : NULL;

    if (!block)
        return;
    block->unsampled_ns += ns;
    ut_recent_add(sampler, block, ns, 0, 0);
}
