#include "source.h"

#include "code/linkage.h"
#include "constructs.h"
#include "core/stacks.h"
#include "core/warn.h"
#include "parallel.h"

#include <sys/auxv.h>

static struct {
    _Atomic uintptr_t start, end;
    _Atomic(const void *) caller;
} runtime;

void ut_openmp_set_runtime(const void *inside)
{
    struct ut_object object = ut_objects_around(inside);

    if (object.start != ut_objects_around(ut_at_address(getauxval(AT_PHDR))).start) {
        runtime.start = object.start;
        runtime.end = object.end;
        ut_objects_epoch++;
    }
}

void ut_openmp_set_caller(const void *returns_to)
{
    runtime.caller = returns_to;
}

bool ut_openmp_has_address(const void *address)
{
    return ((uintptr_t)address < runtime.end && (uintptr_t)address >= runtime.start) ||
           address == runtime.caller;
}

/* A body may end in a jump to a wrapped call. Bodies are called through a register, and the C
 * library is not. */
static unsigned classify_caller(const void *returns_to, UT_UNUSED const char *path)
{
    if (!ut_openmp_has_address(returns_to))
        return 0;
    return returns_to == runtime.caller || ut_is_call_through_register(returns_to)
               ? UT_CALLER_HIDES_SITE
               : UT_CALLER_HIDES_SITE | UT_CALLER_IS_RUNTIME;
}

/* libgomp's workers end through pthread calls, during their last barrier or long after. */
static bool is_waiting(struct ut_thread *thread)
{
    ut_parallel_catch_up(thread);
    return ut_constructs_are_waiting(thread);
}

static size_t count_frames(struct ut_thread *thread, void *const *frames, size_t count)
{
    const struct ut_openmp_scope *scope = &ut_openmp_of(thread)->scope;

    if (!scope->is_recorded && !scope->task)
        return count;
    for (size_t i = 1; i < count && frames[0] != runtime.caller; i++) {
        if (ut_openmp_has_address(frames[i]) && !ut_openmp_has_address(frames[i - 1]) &&
            !ut_stacks_is_ours((uintptr_t)frames[i - 1]))
            return i;
        if (frames[i] == runtime.caller)
            return i;
    }
    /* A body that has ended in a jump to the runtime has left no frame. */
    return count > 0 && ut_openmp_has_address(frames[0]) ? 0 : count;
}

static void warn_if_bypassed(UT_UNUSED bool awaits_job)
{
    const char *rival = ut_linkage_rival("GOMP_parallel", "GOMP_4.0");

    if (ut_settings.wrap & UT_WRAP_OPENMP && rival && !ut_linkage_is_static() &&
        !ut_linkage_find("__kmpc_fork_call"))
        ut_warn("OpenMP goes straight to %s and is not recorded. Link with -lunitrace before that "
                "library, or start the program with 'unitrace run'",
                rival);
}

struct ut_source ut_openmp_source = {
    .state_size = sizeof(struct ut_openmp_state),
    .start = warn_if_bypassed,
    .thread_end = ut_parallel_end_thread,
    .classify_caller = classify_caller,
    .is_waiting = is_waiting,
    .count_frames = count_frames,
};
