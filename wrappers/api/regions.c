/* Manual regions. */
#include "base/say.h"
#include "common.h"
#include "core/activations.h"
#include "core/nesting.h"
#include "core/throttle.h"
#include "spool/writer.h"

#include <string.h>

/* The handle of a throttled region, from its highest bit: a mark, log2 of `tiny_ns`, the region. */
enum { HANDLE_REGION_BITS = 24, HANDLE_MARK_SHIFT = 30, THROTTLED_MARK = 2 };
_Static_assert(UT_MAX_DEFINITIONS <= 1 << HANDLE_REGION_BITS, "a region fits into a handle");

static uint32_t throttled_handle(uint32_t region, uint64_t tiny_ns)
{
    uint32_t exponent = 63 - (uint32_t)__builtin_clzll(UT_MIN(tiny_ns, UINT64_C(1) << 40) | 1);

    return (uint32_t)THROTTLED_MARK << HANDLE_MARK_SHIFT | exponent << HANDLE_REGION_BITS | region;
}

static bool handle_is_throttled(uint32_t handle)
{
    return handle >> HANDLE_MARK_SHIFT == THROTTLED_MARK;
}

static uint32_t handle_region(uint32_t handle)
{
    return handle_is_throttled(handle) ? handle % (1U << HANDLE_REGION_BITS) : handle;
}

static uint64_t handle_tiny_ns(uint32_t handle)
{
    return UINT64_C(1) << (handle >> HANDLE_REGION_BITS) % 64;
}

static uint32_t define_region(const char *name, const char *file, int line)
{
    if (UT_LIKELY(ut_may_define()))
        return ut_define_region(ut_checked_name(name), file, (uint32_t)UT_MAX(line, 0),
                                UT_USER_REGION);
    return 0;
}

UT_INLINE struct ut_known_name *slot_for(struct ut_thread *thread, const char *name)
{
    return &thread->known_names[(uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >>
                                (64 - UT_KNOWN_NAME_BITS)];
}

/* 0 unless the thread has met this name at this address. */
UT_INLINE uint32_t recall(struct ut_thread *thread, const char *name)
{
    const struct ut_known_name *known = slot_for(thread, name);

    return name && known->stored && strcmp(known->stored, name) == 0 ? known->region : 0;
}

static void remember(const char *name, uint32_t region)
{
    struct ut_thread *thread = ut_event_begin_quickly();

    if (thread) {
        *slot_for(thread, name) =
            (struct ut_known_name){ ut_definition_of(region, UT_KIND_REGION)->stored->bytes,
                                    region };
        ut_event_end_quickly(thread);
    }
}

/* These two end the event, and return false if it needs the slow path. */
UT_INLINE bool enter_quickly(struct ut_thread *thread, uint32_t region)
{
    struct ut_spool_node *child = ut_calltree_find(&thread->tree, region);

    if (UT_LIKELY(child))
        ut_thread_step_in(thread, child, ut_clock_now());
    ut_event_end_quickly(thread);
    return child != NULL;
}

UT_INLINE bool leave_quickly(struct ut_thread *thread, uint32_t region)
{
    struct ut_spool_node *node = thread->tree.current;
    bool nests = node->parent_address && node->region == region;

    if (UT_LIKELY(nests && ut_node_is_open(node)))
        ut_thread_step_out(thread, ut_clock_now());
    else if ((nests = nests && ut_throttle_was_brief(thread, node)))
        ut_throttle_step_out(thread, node);
    ut_event_end_quickly(thread);
    return nests;
}

/* While MPI_Finalize writes the results, other threads may go on. */
static void warn_of_late_region(const char *name)
{
    static atomic_bool warned;

    if (ut_process_gate() & UT_GATE_FINISHED && ut_speaks_for_job && !warned &&
        !atomic_exchange(&warned, true))
        ut_say("warning: regions begun %s are not recorded%s%.100s%s",
               ut_spool_header->uses_mpi ? "during MPI_Finalize, or after the exit handlers,"
                                         : "after the results were written",
               name ? ", such as '" : "", name ? name : "", name ? "'" : "");
}

static UT_NOINLINE void enter_slowly(uint32_t region)
{
    struct ut_thread *thread = ut_event_begin_slowly(UT_TRIGGER_PROGRAM);

    if (!thread) {
        const struct ut_definition *definition = ut_definition_of(region, UT_KIND_REGION);

        warn_of_late_region(definition ? definition->stored->bytes : NULL);
        return;
    }
    if (ut_nesting_accepts(region, "unitrace_enter")) {
        ut_activations_catch_up(thread, __builtin_frame_address(0));
        ut_nesting_enter(thread, region);
    }
    ut_event_end(thread);
}

static UT_NOINLINE void leave_slowly(uint32_t region, const char *name)
{
    struct ut_thread *thread = ut_event_begin_slowly(UT_TRIGGER_PROGRAM);

    if (!thread)
        return;
    if (name || ut_nesting_accepts(region, "unitrace_leave"))
        ut_nesting_leave(thread, region, name);
    ut_event_end(thread);
}

/* A first visit, and one during a pause, is like that of any region. */
static UT_NOINLINE void enter_throttled(uint32_t handle)
{
    struct ut_thread *thread = ut_event_begin_despite(UT_THREAD_METERED | UT_THREAD_IN_POLLS);
    struct ut_spool_node *child =
        thread ? ut_calltree_find(&thread->tree, handle_region(handle)) : NULL;

    if (UT_LIKELY(child && ut_throttle_only_counts(thread, child)))
        ut_throttle_count(thread, child);
    else if (child)
        ut_throttle_enter(thread, child, handle_tiny_ns(handle));
    if (thread)
        ut_event_end(thread);
    if (!child)
        enter_slowly(handle_region(handle));
}

unitrace_region unitrace_region_define(const char *name, const char *file, int line)
{
    return define_region(name, file, line);
}

void unitrace_enter(unitrace_region region)
{
    if (ut_process_is_off())
        return;
    if (UT_UNLIKELY(handle_is_throttled(region))) {
        enter_throttled(region);
        return;
    }

    struct ut_thread *thread = ut_event_begin_quickly();

    if (UT_UNLIKELY(!thread || !enter_quickly(thread, region)))
        enter_slowly(region);
}

void unitrace_leave(unitrace_region region)
{
    if (ut_process_is_off())
        return;

    struct ut_thread *thread = ut_event_begin_quickly();

    region = handle_region(region);
    if (UT_UNLIKELY(!thread || !leave_quickly(thread, region)))
        leave_slowly(region, NULL);
}

void unitrace_begin(const char *name)
{
    if (ut_process_is_off())
        return;

    struct ut_thread *thread = ut_event_begin_quickly();

    if (UT_LIKELY(thread && enter_quickly(thread, recall(thread, name))))
        return;

    uint32_t region = define_region(name, NULL, 0);

    if (UT_LIKELY(region)) {
        remember(name, region);
        enter_slowly(region);
    } else {
        warn_of_late_region(name);
    }
}

void unitrace_end(const char *name)
{
    if (ut_process_is_off())
        return;

    struct ut_thread *thread = ut_event_begin_quickly();

    if (UT_UNLIKELY(!thread || !leave_quickly(thread, recall(thread, name))) && ut_may_define())
        leave_slowly(0, ut_checked_name(name));
}

void unitrace_region_label(unitrace_region region, const char *name, const char *group)
{
    ut_label(region, UT_KIND_REGION, UT_LABEL_NAME, name);
    ut_label(region, UT_KIND_REGION, UT_LABEL_GROUP, group);
}

void unitrace_region_count(unitrace_region region)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (UT_UNLIKELY(!thread))
        return;

    struct ut_spool_node *node = ut_calltree_find(&thread->tree, region);

    if (UT_UNLIKELY(!node) && ut_nesting_accepts(region, "unitrace_region_count"))
        node = ut_thread_child(thread, region);
    if (UT_LIKELY(node && !ut_thread_is_paused(thread)))
        ut_node_count(node);
    ut_event_end(thread);
}

unitrace_region unitrace_region_throttled(unitrace_region region, uint64_t tiny_ns)
{
    return ut_definition_of(region, UT_KIND_REGION) ? throttled_handle(region, tiny_ns) : region;
}
