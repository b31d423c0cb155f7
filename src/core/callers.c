#include "core/callers.h"

#include "base/memory.h"
#include "core/blocks.h"
#include "core/definitions.h"
#include "core/sites.h"
#include "core/source.h"
#include "core/stacks.h"

/* Unless the user asks for all stacks, a site gets only so many. Each is a call path that is
 * throttled on its own, so a busy lock in a recursion gets few. */
enum { MOST_MPI_STACKS = 2048, MOST_OTHER_STACKS = 64 };

/* With arrays of varying size on it, one stack has many shapes. A thread that has remembered too
 * many starts anew, but spends at most one part in LEARNING_PART of its time on that. */
enum { MOST_STEPS = 1 << 16, LEARNING_PART = 200 };

/* An entry's frames reach through an adapter and the program's own helpers. */
enum { ENTRY_FRAMES = 16, MOST_ENTRIES = 10000 };

/* The frames that a call shows. */
struct unwound {
    const struct ut_stack *stack;
    size_t first, end;
};

static bool may_unwind(struct ut_thread *thread, uint32_t region)
{
    const struct ut_map_slot *stacks = ut_map_find(&thread->code.stacks.counts, region);
    uint32_t paradigm = ut_paradigm_of(region);
    bool is_rare = paradigm == UT_PARADIGM_MPI || paradigm == UT_PARADIGM_OPENMP;

    return ut_settings.callers == UT_CALLERS_ALL || !stacks ||
           stacks->number < (is_rare ? MOST_MPI_STACKS : MOST_OTHER_STACKS);
}

/* A stack that could not be had counts each time. */
static void count_stack(struct ut_known_stacks *known, uint32_t plain, uint32_t region)
{
    struct ut_map_slot *slot = region != plain ? ut_map_obtain(&known->counts, region) : NULL;

    if ((!slot || slot->number++ == 0) && (slot = ut_map_obtain(&known->counts, plain)))
        slot->number++;
}

static void start_anew_if_due(struct ut_thread *thread)
{
    struct ut_known_stacks *known = &thread->code.stacks;

    if (known->count < MOST_STEPS ||
        ut_clock_ticks_since(known->begun_ticks) / LEARNING_PART < known->learning_ticks)
        return;
    ut_map_free(&known->firsts);
    ut_thread_forget_calls(thread);
    known->count = known->learning_ticks = 0;
}

static bool is_caller(const void *address, const void *returns_to)
{
    return returns_to ? address == returns_to
                      : !ut_stacks_is_ours((uintptr_t)address) &&
                            !(ut_sites_ask_sources(address, NULL) & UT_CALLER_HIDES_SITE);
}

static struct unwound unwind(struct ut_thread *thread, const void *frame, const void *returns_to)
{
    struct ut_guest guest;

    ut_guest_begin(&guest); /* a handler that jumped out would leave the thread muted */

    const struct ut_stack *stack = ut_unwind(&thread->unwinder, UT_MOST_FRAMES);
    size_t first = 0, count = stack ? stack->count : 0;

    ut_guest_end(&guest);
    while (first < count && (stack->slots[first] <= (uintptr_t)frame ||
                             !is_caller(stack->frames[first], returns_to)))
        first++;
    if (first == count)
        return (struct unwound){ 0 };

    size_t wanted = ut_stacks_count_wanted(thread, stack->frames, count);

    return (struct unwound){ stack, first, UT_MAX(wanted, first + 1) };
}

static uint32_t define_region(struct ut_thread *thread, uint32_t plain, struct unwound unwound)
{
    const struct ut_spool_definition *stored = ut_definition_of(plain, UT_KIND_REGION)->stored;
    struct ut_definition_key key = stored->key;
    bool is_whole = false;

    key.region.stack = ut_stacks_define(thread->unwinder, unwound.stack->frames + unwound.first,
                                        unwound.end - unwound.first, &is_whole);

    uint32_t placed = is_whole ? ut_id_of(ut_define(key, stored->bytes, stored->size)) : 0;

    return placed ? placed : plain;
}

static bool add_step(struct ut_known_stacks *known, struct ut_caller_step step)
{
    struct ut_caller_step *steps =
        ut_pages_make_room(known->steps, &known->capacity, known->count + 1, sizeof *steps);

    if (steps)
        (known->steps = steps)[++known->count] = step;
    return steps;
}

/* The frames at and below `known_offset` have steps already. Gives the first new step, or 0 if a
 * return address has no fixed place, as beyond a signal handler. */
__attribute__((no_sanitize("address", "thread"))) static uint32_t
add_steps(struct ut_known_stacks *known, const void *frame, struct unwound unwound,
          uint32_t known_offset, uint32_t region)
{
    size_t before = known->count;
    bool is_sound = true;

    for (size_t i = unwound.first; is_sound && i < unwound.end; i++) {
        uintptr_t slot = unwound.stack->slots[i], offset = slot - (uintptr_t)frame;

        is_sound = slot > (uintptr_t)frame && offset <= UINT32_MAX;
        if (is_sound && offset > known_offset)
            is_sound = add_step(
                known, (struct ut_caller_step){ .offset = (uint32_t)offset,
                                                .word = *(const uintptr_t *)ut_at_address(slot) });
    }
    if (is_sound && add_step(known, (struct ut_caller_step){ .region = region }))
        return (uint32_t)before + 1;
    known->count = before;
    return 0;
}

/* The offset up to which the present stack agrees with the steps before this one. With frames of
 * varying size, its own return address may lie a little lower than the step's. */
static uint32_t agreed_offset(struct unwound unwound, const void *frame, uint32_t offset)
{
    uint32_t agreed = 0;

    for (size_t i = unwound.first + 1; i < unwound.end; i++) {
        if (unwound.stack->slots[i] - (uintptr_t)frame == offset)
            agreed = offset - 1;
    }
    return agreed;
}

static UT_NOINLINE uint32_t learn(struct ut_thread *thread, uint32_t plain, const void *frame,
                                  const void *returns_to, uint32_t parting, uint32_t *new_step)
{
    struct ut_known_stacks *known = &thread->code.stacks;
    bool has_room = known->count < MOST_STEPS;

    if (!has_room && ut_settings.callers != UT_CALLERS_ALL)
        return plain;

    uint64_t start = ut_clock_now();
    struct unwound unwound =
        may_unwind(thread, plain) ? unwind(thread, frame, returns_to) : (struct unwound){ 0 };
    uint32_t region = unwound.stack ? define_region(thread, plain, unwound) : plain;

    count_stack(known, plain, region);
    known->begun_ticks = known->count == 0 ? start : known->begun_ticks;
    if (has_room)
        *new_step = add_steps(
            known, frame, unwound,
            parting ? agreed_offset(unwound, frame, known->steps[parting].offset) : 0, region);

    uint64_t ticks = ut_clock_ticks_since(start);

    known->learning_ticks += has_room ? ticks : 0;
    thread->tree.location->unwinding_ticks += ticks;
    return region;
}

struct ut_placed_call ut_callers_find(struct ut_thread *thread, uint32_t plain, const void *frame,
                                      const void *returns_to)
{
    start_anew_if_due(thread);

    struct ut_known_stacks *known = &thread->code.stacks;
    uint64_t key = ut_hash_word(ut_hash_word(plain) ^ ut_callers_place(thread, frame)) | 1;
    const struct ut_map_slot *slot = ut_map_find(&known->firsts, key);
    uint32_t first = slot ? (uint32_t)slot->number : 0, new_step = 0;
    const struct ut_caller_step *step = first ? ut_callers_follow(thread, first, frame) : NULL;

    if (step && step->offset == 0)
        return (struct ut_placed_call){ step->region, first };
    ut_meter_stop(thread);

    uint32_t parting = step ? (uint32_t)(step - known->steps) : 0;
    uint32_t region = learn(thread, plain, frame, returns_to, parting, &new_step);
    struct ut_map_slot *added = new_step && !first ? ut_map_obtain(&known->firsts, key) : NULL;

    if (parting)
        known->steps[parting].other = new_step;
    if (added)
        added->number = first = new_step;
    return (struct ut_placed_call){ region, first };
}

void ut_callers_note_entry(struct ut_thread *thread, const struct ut_spool_node *node)
{
    static atomic_uint count;
    struct ut_guest guest;

    if (thread != ut_self.thread || ut_paradigm_of(node->region) != UT_PARADIGM_USER ||
        !(ut_settings.sample_ns || ut_calls_have_stacks()) || count >= MOST_ENTRIES)
        return;
    count++;
    ut_guest_begin(&guest);

    bool is_whole = false;
    const struct ut_stack *stack = ut_unwind(&thread->unwinder, ENTRY_FRAMES);
    struct ut_spool_entry entry = { thread->tree.location->index, node->index, 0, 0 };

    if (stack)
        entry.code = ut_stacks_define(thread->unwinder, stack->frames, stack->count, &is_whole);
    if (entry.code && is_whole)
        ut_block_add(UT_BLOCK_ENTRY, &entry, sizeof entry);
    ut_guest_end(&guest);
}
