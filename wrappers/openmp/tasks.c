#include "tasks.h"

#include "constructs.h"
#include "core/event.h"

/* From the lowest bit. The generation is 0 outside a team, and wraps. */
enum { REGION_BITS = 24, CREATOR_BITS = 14 };
enum { GENERATION_BITS = UT_TASK_BITS - REGION_BITS - CREATOR_BITS };

static uint32_t region_of(uint64_t task)
{
    return (uint32_t)(task % (1 << REGION_BITS));
}

static uint64_t name_of(uint64_t task)
{
    return UT_PAIR((task >> REGION_BITS) % (1 << CREATOR_BITS),
                   task >> (REGION_BITS + CREATOR_BITS));
}

static void log_task(struct ut_thread *thread, enum ut_event_type type, uint64_t name, uint64_t now)
{
    ut_thread_log(thread, type, 0, now, &name, 1);
}

static uint64_t create(struct ut_thread *thread, const void *place)
{
    struct ut_openmp_state *open = ut_openmp_of(thread);
    uint64_t task = ut_constructs_region(thread, UT_OMP_TASK, place), now = ut_clock_now();

    if (!task || !ut_constructs_push(thread, UT_OMP_CREATE_TASK,
                                     ut_constructs_region(thread, UT_OMP_CREATE_TASK, place), now))
        return 0;
    if (open->scope.is_recorded) {
        open->generation = open->generation % ((1 << GENERATION_BITS) - 1) + 1;
        task |= ((uint64_t)open->generation << CREATOR_BITS | open->scope.number) << REGION_BITS;
        log_task(thread, UT_EVENT_TASK_CREATE, name_of(task), now);
    }
    ut_constructs_pop(thread, now);
    return task;
}

uint64_t ut_task_create(const void *place)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);
    uint64_t task = thread ? create(thread, place) : 0;

    if (thread)
        ut_event_end(thread);
    return task;
}

/* The trace needs nothing for this: there, each task has a stack of its own. */
static void suspend_running(struct ut_thread *thread, uint64_t now)
{
    while (thread->tree.current != ut_openmp_of(thread)->scope.above_tasks &&
           thread->tree.current->parent_address) {
        struct ut_open_construct *kept = ut_constructs_push(thread, UT_OMP_SUSPENDED, 0, now);

        if (!kept)
            return;
        kept->node = thread->tree.current;
        kept->elapsed = ut_thread_suspend(thread, now);
    }
}

static void resume_suspended(struct ut_thread *thread, uint64_t now)
{
    struct ut_openmp_state *open = ut_openmp_of(thread);

    while (open->depth > 0 && open->stack[open->depth - 1].kind == UT_OMP_SUSPENDED) {
        const struct ut_open_construct *kept = &open->stack[--open->depth];

        ut_thread_resume(thread, kept->node, kept->elapsed, now);
    }
}

static void begin(struct ut_thread *thread, uint64_t task, bool is_resumed)
{
    struct ut_openmp_scope *scope = &ut_openmp_of(thread)->scope;
    uint64_t now = ut_thread_stamp(thread, ut_clock_now());

    if (task && scope->above_tasks)
        suspend_running(thread, now);
    if (UT_LOW(name_of(task)))
        log_task(thread, UT_EVENT_TASK_SWITCH, name_of(task), now);

    struct ut_spool_node *above = thread->tree.current;
    struct ut_open_construct *construct =
        ut_constructs_push(thread, UT_OMP_TASK, region_of(task), now);

    if (!construct)
        return;
    construct->outer = *scope;
    if (construct->node) {
        construct->node->visits -= is_resumed;
        scope->task = task;
        scope->above_tasks = above;
    }
}

void ut_task_begin(uint64_t task, bool is_resumed)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (thread) {
        begin(thread, task, is_resumed);
        ut_event_end(thread);
    }
}

static void end(struct ut_thread *thread, bool is_complete, uint64_t now)
{
    struct ut_openmp_scope *scope = &ut_openmp_of(thread)->scope;
    uint64_t name = name_of(scope->task);

    if (!ut_openmp_of(thread)->stack[ut_openmp_of(thread)->depth - 1].node) {
        ut_constructs_pop(thread, now);
        return;
    }
    *scope = ut_constructs_pop(thread, now)->outer;
    if (UT_LOW(name)) {
        if (is_complete)
            log_task(thread, UT_EVENT_TASK_COMPLETE, name, now);
        log_task(thread, UT_EVENT_TASK_SWITCH,
                 scope->task ? name_of(scope->task) : UT_PAIR(scope->number, 0), now);
    }
    resume_suspended(thread, now);
}

void ut_task_end(bool is_complete)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (!thread)
        return;

    uint64_t now = ut_thread_stamp(thread, ut_clock_now());

    if (ut_constructs_reach(thread, UT_OMP_TASK, now))
        end(thread, is_complete, now);
    ut_event_end(thread);
}
