#include "core/fibres.h"

#include "base/memory.h"
#include "base/stack.h"
#include "base/trie.h"
#include "core/activations.h"
#include "core/definitions.h"
#include "core/nesting.h"
#include "core/pause.h"
#include "core/throttle.h"
#include "core/warn.h"

#include <sys/auxv.h>

enum {
    EVENT_ROOM = 1024,            /* an event uses this much below it, so no other stack does */
    MAIN_STACK_ROOM = 128 << 20,  /* Linux maps nothing else this close to the main stack's top */
    THREAD_STACK_ROOM = 8 * 1024, /* likewise, below a thread's own variables */
};

struct kept_region {
    uint32_t region;
    bool was_timed;
    bool was_skipped; /* it was entered during a pause, and has no visit yet */
};

/* What a suspended fibre has open, outermost first. It is found by its stack's root. */
struct fibre {
    struct ut_trie_entry entry;
    struct ut_lock in_use;
    size_t region_count, region_capacity, function_count, function_capacity;
    struct kept_region *regions;
    struct ut_kept_function *functions;
};

static struct ut_trie fibres;

static struct ut_stack_range range_of(uintptr_t lowest, uintptr_t highest)
{
    return (struct ut_stack_range){ lowest, highest - lowest };
}

static void extend(struct ut_stack_range *range, uintptr_t stack_pointer)
{
    if (stack_pointer - EVENT_ROOM < range->lowest)
        *range = range_of(stack_pointer - EVENT_ROOM, range->lowest + range->size);
}

void ut_fibres_attach(struct ut_thread *thread, bool is_on_own_stack)
{
    bool is_main = thread->tree.location->kind == UT_LOCATION_MAIN;
    uintptr_t top = is_main ? getauxval(AT_RANDOM) : (uintptr_t)&ut_self;
    struct ut_stack_range own =
        range_of(top - (is_main ? MAIN_STACK_ROOM : THREAD_STACK_ROOM), top);

    if (is_on_own_stack)
        extend(&own, ut_stack_pointer());
    thread->fibres = (struct ut_fibres){ .own_stack = own };
    if (UT_ARCH_CAN_UNWIND)
        thread->stack = own;
}

static size_t depth_of(const struct ut_thread *thread)
{
    size_t depth = thread->skipped_count;

    for (const struct ut_spool_node *node = thread->tree.current; node; node = node->parent_address)
        depth++;
    return depth;
}

static bool can_be_kept(uint32_t region)
{
    return ut_paradigm(ut_paradigm_of(region))->is_program_code;
}

/* A wrapped call or a construct has state of its own, and cannot be closed for a while. */
static bool can_suspend(const struct ut_thread *thread, size_t count)
{
    const struct ut_spool_node *node = thread->tree.current;

    for (size_t i = 0; i < count; i++) {
        bool is_skipped = i < thread->skipped_count;

        if (!can_be_kept(is_skipped ? thread->skipped[thread->skipped_count - 1 - i]
                                    : node->region))
            return false;
        node = is_skipped ? node : node->parent_address;
    }
    return thread->functions.hidden == 0;
}

static bool make_room(void *items, size_t *capacity, size_t count, size_t size)
{
    void *larger = count > *capacity ? ut_arena_alloc(2 * count * size) : NULL;

    if (larger) {
        memcpy(items, &larger, sizeof larger);
        *capacity = 2 * count;
    }
    return count <= *capacity;
}

static void close_regions(struct ut_thread *thread, struct kept_region *kept, size_t count)
{
    uint64_t now = ut_clock_now();

    for (; count > 0 && thread->skipped_count > 0; count--)
        kept[count - 1] =
            (struct kept_region){ thread->skipped[--thread->skipped_count], true, true };
    for (; count > 0; count--) {
        const struct ut_spool_node *node = thread->tree.current;

        kept[count - 1] = (struct kept_region){ node->region, ut_node_is_open(node), false };
        ut_nesting_pop(thread, now);
    }
}

static void open_regions(struct ut_thread *thread, const struct kept_region *kept, size_t count)
{
    uint64_t now = ut_thread_stamp(thread, ut_clock_now());
    struct ut_spool_node *node;

    for (size_t i = 0; i < count; i++) {
        if (ut_thread_is_paused(thread)) {
            ut_pause_skip(thread, kept[i].region);
        } else if ((node = ut_thread_child(thread, kept[i].region))) {
            if (kept[i].was_timed)
                ut_thread_enter(thread, node, now);
            else
                ut_throttle_count(thread, node);
            node->visits -= !kept[i].was_skipped;
        }
    }
}

/* False if the fibre's regions have to stay open. */
static bool suspend(struct ut_thread *thread)
{
    size_t depth = depth_of(thread), count = depth - UT_MIN(thread->fibres.own_depth, depth);
    size_t function_count = ut_activations_count_on_fibre(thread);

    if (!can_suspend(thread, count))
        return false;
    if (count > 0) {
        struct fibre *fibre = ut_trie_obtain(&fibres, thread->fibres.root, sizeof *fibre);

        if (!fibre || !ut_lock_try(&fibre->in_use))
            return false;

        bool has_room =
            make_room(&fibre->regions, &fibre->region_capacity, count, sizeof *fibre->regions) &&
            make_room(&fibre->functions, &fibre->function_capacity, function_count,
                      sizeof *fibre->functions);

        if (has_room) {
            close_regions(thread, fibre->regions, fibre->region_count = count);
            ut_activations_keep(thread, fibre->functions, fibre->function_count = function_count);
        }
        ut_lock_drop(&fibre->in_use);
        if (!has_room)
            return false;
    }
    ut_activations_leave_fibre(thread);
    thread->fibres.root = 0;
    ut_stack_is_of_fibre = false;
    thread->stack = thread->fibres.own_stack;
    return true;
}

/* A new fibre may have the stack of one that was never resumed. */
static void resume(struct ut_thread *thread, struct ut_stack_root root, uintptr_t stack_pointer)
{
    struct fibre *fibre = ut_trie_find(&fibres, root.address);

    thread->fibres.root = root.address;
    ut_stack_is_of_fibre = true;
    thread->fibres.own_depth = depth_of(thread);
    thread->stack = range_of(stack_pointer - EVENT_ROOM, root.address);
    ut_activations_enter_fibre(thread);
    if (!fibre || !ut_lock_try(&fibre->in_use))
        return;
    if (fibre->region_count > 0 && !root.is_new) {
        open_regions(thread, fibre->regions, fibre->region_count);
        ut_activations_restore(thread, fibre->functions, fibre->function_count);
    }
    fibre->region_count = 0;
    ut_lock_drop(&fibre->in_use);
}

/* A fibre's stack may be an array on the thread's own, so the root decides once it is known. */
static bool is_own(const struct ut_fibres *state, uintptr_t root)
{
    return state->own_root ? root == state->own_root : ut_stack_range_has(state->own_stack, root);
}

static void go_to(struct ut_thread *thread, struct ut_stack_root root, uintptr_t stack_pointer)
{
    struct ut_fibres *state = &thread->fibres;
    bool is_same = state->root == root.address && !root.is_new;

    if (!is_same && (state->root ? !suspend(thread) : thread->functions.hidden > 0))
        return;
    if (is_own(state, root.address)) {
        extend(&state->own_stack, stack_pointer);
        thread->stack = state->own_stack;
    } else if (is_same) {
        extend(&thread->stack, stack_pointer);
    } else {
        resume(thread, root, stack_pointer);
    }
}

static struct ut_stack_root find_root(struct ut_thread *thread, const ucontext_t *context,
                                      struct ut_stack_range known)
{
    ut_meter_stop(thread);
    return ut_unwind_to_root(&thread->unwinder, context, known);
}

/* Only once, since a note takes system calls. */
static void note_late_switch(const struct ut_thread *thread)
{
    static atomic_bool is_noted;

    if (!is_noted && thread->fibres.root && depth_of(thread) > thread->fibres.own_depth &&
        !atomic_exchange(&is_noted, true))
        ut_note("the program switches between fibres in a way that is only noticed at the next "
                "event, so the time up to that event counts for the fibre that ran before");
}

void ut_fibres_follow(struct ut_thread *thread)
{
    uintptr_t stack_pointer = ut_stack_pointer();
    struct ut_fibres *state = &thread->fibres;

    if (state->root && ut_stack_range_has(state->own_stack, stack_pointer) && !state->own_root) {
        note_late_switch(thread);
        suspend(thread);
        return;
    }

    struct ut_stack_root root = find_root(thread, NULL, thread->stack);

    if (ut_stack_range_has(thread->stack, root.address)) {
        extend(&thread->stack, stack_pointer);
        state->own_stack = state->root ? state->own_stack : thread->stack;
    } else if (root.address) {
        note_late_switch(thread);
        go_to(thread, root, stack_pointer);
    }
}

void ut_fibres_switch_to(struct ut_thread *thread, const ucontext_t *context)
{
    static const struct ut_stack_range nowhere = { 0 };

    if (!thread->fibres.root && !thread->fibres.own_root)
        thread->fibres.own_root = find_root(thread, NULL, nowhere).address;

    struct ut_stack_root root = find_root(thread, context, nowhere);

    if (root.address)
        go_to(thread, root, root.innermost);
}
