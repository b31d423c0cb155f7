#include "constructs.h"

#include "base/memory.h"
#include "core/locks.h"
#include "core/nesting.h"
#include "core/sites.h"
#include "parallel.h"
#include "spool/writer.h"

/* A throttled construct that waits for its lock as long as a gap between polls, by this, is traced.
 */
enum { GAP_PER_NOTABLE_WAIT = 20 };

#define CONSTRUCT(kind, name, role)                                                                \
    [UT_OMP_##kind] = { name, UT_REGION_CLASS(UT_PARADIGM_OPENMP, UT_ROLE_##role), 0 }

static struct ut_wrapped constructs[UT_OMP_CONSTRUCTS] = {
    CONSTRUCT(PARALLEL, "!$omp parallel", PARALLEL),
    CONSTRUCT(TASK, "!$omp task", TASK),
    CONSTRUCT(CREATE_TASK, "!$omp create task", TASK_CREATE),
    CONSTRUCT(TASKLOOP, "!$omp taskloop", LOOP),
    CONSTRUCT(TASKWAIT, "!$omp taskwait", TASK_WAIT),
    CONSTRUCT(TASKGROUP, "!$omp end taskgroup", TASK_WAIT),
    CONSTRUCT(LOOP, "!$omp for", LOOP),
    CONSTRUCT(SECTIONS, "!$omp sections", SECTIONS),
    CONSTRUCT(SINGLE, "!$omp single", SINGLE),
    CONSTRUCT(WORKSHARE, "!$omp workshare", WORKSHARE),
    CONSTRUCT(BARRIER, "!$omp barrier", BARRIER),
    CONSTRUCT(IMPLICIT_BARRIER, "!$omp implicit barrier", IMPLICIT_BARRIER),
    CONSTRUCT(CRITICAL, "!$omp critical", CRITICAL),
    CONSTRUCT(ORDERED, "!$omp ordered", ORDERED),
    CONSTRUCT(SET_LOCK, "omp_set_lock", WRAPPER),
    CONSTRUCT(TEST_LOCK, "omp_test_lock", WRAPPER),
    CONSTRUCT(UNSET_LOCK, "omp_unset_lock", WRAPPER),
    CONSTRUCT(SET_NEST_LOCK, "omp_set_nest_lock", WRAPPER),
    CONSTRUCT(TEST_NEST_LOCK, "omp_test_nest_lock", WRAPPER),
    CONSTRUCT(UNSET_NEST_LOCK, "omp_unset_nest_lock", WRAPPER),
};

static bool shares_work(enum ut_construct kind)
{
    return kind >= UT_OMP_LOOP && kind <= UT_OMP_WORKSHARE;
}

static bool is_about_lock(enum ut_construct kind)
{
    return kind >= UT_OMP_CRITICAL;
}

static struct ut_open_construct *innermost(const struct ut_thread *thread)
{
    return ut_openmp_of(thread)->depth > 0
               ? &ut_openmp_of(thread)->stack[ut_openmp_of(thread)->depth - 1]
               : NULL;
}

bool ut_constructs_are_waiting(const struct ut_thread *thread)
{
    return innermost(thread) && (innermost(thread)->kind == UT_OMP_BARRIER ||
                                 innermost(thread)->kind == UT_OMP_IMPLICIT_BARRIER);
}

struct ut_thread *ut_openmp_event_begin(enum ut_trigger trigger)
{
    return ut_call_is_by_program(__builtin_frame_address(0)) ? ut_event_begin(trigger) : NULL;
}

uint32_t ut_constructs_region(struct ut_thread *thread, enum ut_construct kind, const void *place)
{
    const struct ut_openmp_scope *scope = &ut_openmp_of(thread)->scope;

    if (UT_UNLIKELY(ut_thread_is_paused(thread) || (scope->place && !scope->is_recorded)))
        return 0;

    uint32_t region = ut_wrapped_region(&constructs[kind]);

    place = place ? place : scope->place;
    return region
               ? ut_sites_find_construct(thread, region, place == UT_UNKNOWN_PLACE ? NULL : place)
               : 0;
}

struct ut_open_construct *ut_constructs_push(struct ut_thread *thread, enum ut_construct kind,
                                             uint32_t region, uint64_t ticks)
{
    struct ut_openmp_state *open = ut_openmp_of(thread);
    struct ut_open_construct *stack =
        ut_pages_make_room(open->stack, &open->capacity, open->depth, sizeof *stack);

    if (UT_UNLIKELY(!stack)) {
        ut_thread_give_up(thread);
        return NULL;
    }
    open->stack = stack;

    struct ut_open_construct *construct = &open->stack[open->depth++];

    construct->kind = kind;
    construct->node = region ? ut_thread_child(thread, region) : NULL;
    construct->is_traced = construct->node && !(is_about_lock(kind) && thread->journal.window &&
                                                ut_call_is_throttled(construct->node, UT_AS_LOCK));
    if (construct->is_traced)
        ut_thread_enter(thread, construct->node, ticks);
    else if (construct->node)
        ut_thread_enter_untraced(thread, construct->node, ticks);
    return construct;
}

/* The program may have left a region around it, and so closed it already. */
const struct ut_open_construct *ut_constructs_pop(struct ut_thread *thread, uint64_t ticks)
{
    const struct ut_open_construct *construct =
        &ut_openmp_of(thread)->stack[--ut_openmp_of(thread)->depth];
    struct ut_spool_node *node = construct->node;

    if (!node || !ut_node_is_open(node))
        return construct;
    if (UT_UNLIKELY(thread->tree.current != node)) {
        if (construct->kind == UT_OMP_TASK) {
            ut_nesting_unwind(thread, node, ticks);
            ut_thread_leave(thread, ticks);
        } else {
            ut_nesting_leave_construct(thread, node, ticks);
        }
    } else if (construct->is_traced) {
        ut_thread_leave(thread, ticks);
    } else {
        ut_thread_leave_untraced(thread, ticks);
    }
    return construct;
}

bool ut_constructs_reach(struct ut_thread *thread, enum ut_construct kind, uint64_t ticks)
{
    const struct ut_open_construct *stack = ut_openmp_of(thread)->stack;
    size_t depth = ut_openmp_of(thread)->depth;

    while (depth > 0 && stack[depth - 1].kind > UT_OMP_SUSPENDED)
        depth--;
    if (depth == 0 || stack[depth - 1].kind != kind)
        return false;
    while (ut_openmp_of(thread)->depth > depth)
        ut_constructs_pop(thread, ticks);
    return true;
}

/* GCC's code does not tell when a single construct ends. */
void ut_construct_begin(enum ut_construct kind, const void *place, uint64_t since)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (!thread)
        return;

    uint32_t region = ut_constructs_region(thread, kind, place);
    uint64_t now = since ? since : ut_clock_now();

    if (kind >= UT_OMP_LOOP && !is_about_lock(kind) && innermost(thread) &&
        shares_work(innermost(thread)->kind))
        ut_constructs_pop(thread, now);
    ut_constructs_push(thread, kind, region, now);
    ut_event_end(thread);
}

void ut_construct_end(enum ut_construct kind)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (!thread)
        return;
    ut_parallel_catch_up(thread);
    if (innermost(thread) && innermost(thread)->kind == kind) {
        ut_counter_fence();
        ut_constructs_pop(thread, ut_clock_now());
    }
    ut_event_end(thread);
}

static void trace_after_all(struct ut_thread *thread, struct ut_open_construct *construct)
{
    if (construct->is_traced || construct->node != thread->tree.current)
        return;
    construct->is_traced = true;
    ut_thread_trace_entry(thread);
}

static void log_lock(struct ut_thread *thread, enum ut_event_type type, uint64_t lock, uint64_t now)
{
    if (lock)
        ut_thread_log(thread, type, 0, now, &(uint64_t){ lock | UT_PAIR(UT_OPENMP_LOCK, 0) }, 1);
}

static void acquire(struct ut_thread *thread, struct ut_open_construct *construct, const void *lock)
{
    ut_counter_fence();

    uint64_t now = ut_thread_stamp(thread, ut_clock_now());
    /* Or the first release would be taken for that of the outer acquire. */
    bool is_held = lock && ut_locks_has(thread, lock);

    if (construct->node &&
        (is_held || now - construct->node->entered > ut_poll_gap_ticks / GAP_PER_NOTABLE_WAIT))
        trace_after_all(thread, construct);
    if (lock && (construct->is_traced || is_held))
        log_lock(thread, UT_EVENT_LOCK_ACQUIRE, ut_locks_take(thread, lock, true), now);
    else if (lock)
        ut_spool_note_gap(UT_GAP_LOCKS);
}

void ut_construct_acquired(const void *lock)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (!thread)
        return;
    if (thread->journal.window && innermost(thread))
        acquire(thread, innermost(thread), lock);
    ut_event_end(thread);
}

void ut_construct_releasing(const void *lock)
{
    struct ut_thread *thread = lock ? ut_openmp_event_begin(UT_TRIGGER_LIBC) : NULL;

    if (!thread)
        return;

    uint64_t held = ut_locks_give(thread, lock);

    if (held && innermost(thread) && is_about_lock(innermost(thread)->kind))
        trace_after_all(thread, innermost(thread));
    if (held)
        log_lock(thread, UT_EVENT_LOCK_RELEASE, held, ut_clock_now());
    ut_event_end(thread);
}
