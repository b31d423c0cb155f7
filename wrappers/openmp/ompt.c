/* The tool for runtimes with OMPT, such as LLVM's. */
#include "ompt.h"

#include "code/next.h"
#include "constructs.h"

#include "core/warn.h"
#include "parallel.h"
#include "runtimes.h"
#include "tasks.h"

#include <stdlib.h>
#include <strings.h>

/* Above the bits of a task. */
#define EXPLICIT (UINT64_C(1) << UT_TASK_BITS)
#define STARTED (EXPLICIT << 1)
#define RUNNING (EXPLICIT << 2)

/* With this but not STARTED, the bits are the place of a task that is created when it runs. */
#define PUT_OFF RUNNING

#define NONE UT_OMP_CONSTRUCTS
#define UNUSED_DATA(name) UT_UNUSED ompt_data *name

/* A test of a lock that fails has no callback, and LLVM 14 reports it like a set. So the region of
 * a lock routine only begins once it has succeeded. */
static UT_THREAD_LOCAL uint64_t wanted_since;

static struct ut_object ourselves;
static bool may_cancel;

static const void *place_before(const void *returns_to)
{
    if (ut_gomp_runtime_caller &&
        (uintptr_t)returns_to - ourselves.start < ourselves.end - ourselves.start)
        returns_to = ut_gomp_runtime_caller;
    return returns_to && !ut_openmp_has_address(returns_to) ? (const char *)returns_to - 1 : NULL;
}

static void on_parallel_begin(UNUSED_DATA(task), UT_UNUSED const void *frame, ompt_data *parallel,
                              unsigned most, int flags, const void *returns_to)
{
    parallel->pointer =
        flags & OMPT_PARALLEL_LEAGUE ? NULL : ut_parallel_fork(place_before(returns_to), most);
}

static void on_parallel_end(ompt_data *parallel, UNUSED_DATA(task), UT_UNUSED int flags,
                            UT_UNUSED const void *returns_to)
{
    ut_parallel_join(parallel->pointer);
}

/* A worker's end is reported when it wakes for its next team. */
static void on_implicit_task(int endpoint, ompt_data *parallel, ompt_data *task, unsigned size,
                             unsigned number, int flags)
{
    if (flags & OMPT_TASK_INITIAL)
        return;
    if (endpoint == OMPT_SCOPE_BEGIN) {
        task->value = 0;
        ut_parallel_begin(parallel->pointer, UT_UNKNOWN_PLACE, number, size);
    } else {
        ut_parallel_end();
    }
}

static void begin_or_end(int endpoint, enum ut_construct kind, const void *returns_to)
{
    if (kind != NONE && endpoint == OMPT_SCOPE_BEGIN)
        ut_construct_begin(kind, place_before(returns_to), 0);
    else if (kind != NONE)
        ut_construct_end(kind);
}

static void on_wait(enum ompt_sync_region region, int endpoint, UNUSED_DATA(parallel),
                    UNUSED_DATA(task), const void *returns_to)
{
    begin_or_end(endpoint,
                 region == OMPT_BARRIER || region == OMPT_BARRIER_EXPLICIT ? UT_OMP_BARRIER
                 : region == OMPT_TASKWAIT                                 ? UT_OMP_TASKWAIT
                 : region == OMPT_TASKGROUP                                ? UT_OMP_TASKGROUP
                 : region == OMPT_REDUCTION                                ? NONE
                                            : UT_OMP_IMPLICIT_BARRIER,
                 returns_to);
}

static void on_work(enum ompt_work work, int endpoint, UNUSED_DATA(parallel), UNUSED_DATA(task),
                    UT_UNUSED uint64_t count, const void *returns_to)
{
    bool is_loop =
        work == OMPT_WORK_LOOP || (work >= OMPT_WORK_LOOP_STATIC && work <= OMPT_WORK_LOOP_OTHER);

    begin_or_end(endpoint,
                 is_loop                             ? UT_OMP_LOOP
                 : work == OMPT_WORK_SECTIONS        ? UT_OMP_SECTIONS
                 : work == OMPT_WORK_SINGLE_EXECUTOR ? UT_OMP_SINGLE
                 : work == OMPT_WORK_WORKSHARE       ? UT_OMP_WORKSHARE
                 : work == OMPT_WORK_TASKLOOP        ? UT_OMP_TASKLOOP
                                                     : NONE,
                 returns_to);
}

/* A cancelled task never runs, and an untied one may run in a team of the runtime's own. */
static void on_task_create(UNUSED_DATA(parent), UT_UNUSED const void *frame, ompt_data *task,
                           int flags, UT_UNUSED int has_dependences, const void *returns_to)
{
    const void *place = place_before(returns_to);

    if (flags & OMPT_TASK_EXPLICIT)
        task->value =
            EXPLICIT | (may_cancel || flags & OMPT_TASK_UNTIED ? PUT_OFF | (uintptr_t)place
                                                               : ut_task_create(place));
}

/* A switch to what is running already, further out on this thread, ends a part of an untied task.
 */
static void on_task_schedule(ompt_data *prior, enum ompt_task_status status, ompt_data *next)
{
    bool is_switch = status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD;

    if (is_switch && next->value - next->value % EXPLICIT == (EXPLICIT | PUT_OFF))
        next->value = EXPLICIT | ut_task_create(ut_at_address(next->value % EXPLICIT));
    if (is_switch && (next->value & (EXPLICIT | RUNNING)) == EXPLICIT) {
        ut_task_begin(next->value % EXPLICIT, next->value & STARTED);
        next->value |= STARTED | RUNNING;
    } else if ((is_switch || status == OMPT_TASK_COMPLETE || status == OMPT_TASK_CANCEL ||
                status == OMPT_TASK_DETACH) &&
               prior->value & STARTED && prior->value & RUNNING) {
        prior->value &= ~RUNNING;
        ut_task_end(!is_switch);
    }
}

static enum ut_construct construct_of(enum ompt_mutex mutex, bool is_release)
{
    static const enum ut_construct kinds[][2] = {
        [OMPT_MUTEX_LOCK] = { UT_OMP_SET_LOCK, UT_OMP_UNSET_LOCK },
        [OMPT_MUTEX_TEST_LOCK] = { UT_OMP_TEST_LOCK, UT_OMP_UNSET_LOCK },
        [OMPT_MUTEX_NEST_LOCK] = { UT_OMP_SET_NEST_LOCK, UT_OMP_UNSET_NEST_LOCK },
        [OMPT_MUTEX_TEST_NEST_LOCK] = { UT_OMP_TEST_NEST_LOCK, UT_OMP_UNSET_NEST_LOCK },
        [OMPT_MUTEX_CRITICAL] = { UT_OMP_CRITICAL, UT_OMP_CRITICAL },
        [OMPT_MUTEX_ATOMIC] = { NONE, NONE },
        [OMPT_MUTEX_ORDERED] = { UT_OMP_ORDERED, UT_OMP_ORDERED },
    };

    return mutex >= OMPT_MUTEX_LOCK && mutex <= OMPT_MUTEX_ORDERED ? kinds[mutex][is_release]
                                                                   : NONE;
}

static bool has_body(enum ut_construct kind)
{
    return kind == UT_OMP_CRITICAL || kind == UT_OMP_ORDERED;
}

static const void *lock_of(enum ut_construct kind, uint64_t id)
{
    return kind == UT_OMP_ORDERED ? NULL : ut_at_address(id);
}

static void on_acquire(enum ompt_mutex mutex, UT_UNUSED unsigned hint, UT_UNUSED unsigned kind,
                       UT_UNUSED uint64_t id, const void *returns_to)
{
    if (has_body(construct_of(mutex, false)))
        ut_construct_begin(construct_of(mutex, false), place_before(returns_to), 0);
    else
        wanted_since = ut_clock_now();
}

static void on_acquired(enum ompt_mutex mutex, uint64_t id, const void *returns_to)
{
    enum ut_construct kind = construct_of(mutex, false);

    if (kind == NONE)
        return;
    if (!has_body(kind))
        ut_construct_begin(kind, place_before(returns_to), wanted_since);
    ut_construct_acquired(lock_of(kind, id));
    if (!has_body(kind))
        ut_construct_end(kind);
}

static void on_released(enum ompt_mutex mutex, uint64_t id, const void *returns_to)
{
    enum ut_construct kind = construct_of(mutex, true);

    if (kind == NONE)
        return;
    if (!has_body(kind))
        ut_construct_begin(kind, place_before(returns_to), 0);
    ut_construct_releasing(lock_of(kind, id));
    ut_construct_end(kind);
}

static void on_nested_lock(int endpoint, uint64_t id, const void *returns_to)
{
    (endpoint == OMPT_SCOPE_BEGIN ? on_acquired : on_released)(OMPT_MUTEX_NEST_LOCK, id,
                                                               returns_to);
}

static int initialize(ompt_look_up *look_up, UT_UNUSED int device, UNUSED_DATA(data))
{
    ompt_set_callback *set = (ompt_set_callback *)look_up("ompt_set_callback");
    const char *cancellation = getenv("OMP_CANCELLATION");

    if (!set)
        return 0;
    may_cancel = cancellation && strcasecmp(cancellation, "false") != 0;
    ourselves = ut_objects_around(&ourselves);
    ut_openmp_set_runtime(ut_at_address((uintptr_t)look_up));
    set(OMPT_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin);
    set(OMPT_PARALLEL_END, (ompt_function *)on_parallel_end);
    set(OMPT_IMPLICIT_TASK, (ompt_function *)on_implicit_task);
    set(OMPT_SYNC_REGION_WAIT, (ompt_function *)on_wait);
    set(OMPT_WORK, (ompt_function *)on_work);
    set(OMPT_TASK_CREATE, (ompt_function *)on_task_create);
    set(OMPT_TASK_SCHEDULE, (ompt_function *)on_task_schedule);
    set(OMPT_MUTEX_ACQUIRE, (ompt_function *)on_acquire);
    set(OMPT_MUTEX_ACQUIRED, (ompt_function *)on_acquired);
    set(OMPT_MUTEX_RELEASED, (ompt_function *)on_released);
    set(OMPT_NEST_LOCK, (ompt_function *)on_nested_lock);
    return 1;
}

static void finalize(UNUSED_DATA(data))
{
}

/* A runtime has room for one tool, and the user's own comes first. */
UT_EXPORT __attribute__((weak)) struct ompt_tool *ompt_start_tool(unsigned version,
                                                                  const char *runtime)
{
    static struct ompt_tool ours = { initialize, finalize, { 0 } };
    __typeof__(ompt_start_tool) *next = (__typeof__(next))ut_next_find("ompt_start_tool", NULL);
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    struct ompt_tool *other = next ? next(version, runtime) : NULL;
    bool records = ut_process_records(UT_TRIGGER_THREAD);

    if (!ut_process_wraps(UT_WRAP_OPENMP))
        return other;
    if (!other && !(libraries && *libraries))
        return &ours;
    if (records)
        ut_warn("OpenMP is not recorded, since its runtime serves another tool");
    return other;
}
