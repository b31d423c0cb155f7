/* The functions of libgomp that we wrap or call, and which copy of it a caller means. */
#ifndef UT_OPENMP_RUNTIMES_H
#define UT_OPENMP_RUNTIMES_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* All their arguments and results are integers or pointers, which travel as machine words. */
typedef uintptr_t ut_word;

/* X(name, its version, arguments, what it does, the construct), those with a body first. */
/* clang-format off */
#define UT_LOOP_STARTS(X, ull, first_version, n5, n6, n9) \
    X(GOMP_loop_##ull##static_start, first_version, n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##dynamic_start, first_version, n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##guided_start, first_version, n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##runtime_start, first_version, n5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##ordered_static_start, first_version, n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##ordered_dynamic_start, first_version, n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##ordered_guided_start, first_version, n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##ordered_runtime_start, first_version, n5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##nonmonotonic_dynamic_start, "GOMP_4.5", n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##nonmonotonic_guided_start, "GOMP_4.5", n6, BEGINS, LOOP) \
    X(GOMP_loop_##ull##nonmonotonic_runtime_start, "GOMP_5.0", n5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##maybe_nonmonotonic_runtime_start, "GOMP_5.0", n5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##start, "GOMP_5.0", n9, BEGINS, LOOP) \
    X(GOMP_loop_##ull##ordered_start, "GOMP_5.0", n9, BEGINS, LOOP) \
    X(GOMP_loop_##ull##doacross_static_start, "GOMP_4.5", 5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##doacross_dynamic_start, "GOMP_4.5", 5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##doacross_guided_start, "GOMP_4.5", 5, BEGINS, LOOP) \
    X(GOMP_loop_##ull##doacross_runtime_start, "GOMP_4.5", 4, BEGINS, LOOP) \
    X(GOMP_loop_##ull##doacross_start, "GOMP_5.0", 8, BEGINS, LOOP)

#define UT_LOCK_ROUTINES(X, end) \
    X(omp_set_lock##end, "OMP_3.0", 1, SETS, SET_LOCK) \
    X(omp_test_lock##end, "OMP_3.0", 1, TESTS, TEST_LOCK) \
    X(omp_unset_lock##end, "OMP_3.0", 1, UNSETS, UNSET_LOCK) \
    X(omp_set_nest_lock##end, "OMP_3.0", 1, SETS, SET_NEST_LOCK) \
    X(omp_test_nest_lock##end, "OMP_3.0", 1, TESTS, TEST_NEST_LOCK) \
    X(omp_unset_nest_lock##end, "OMP_3.0", 1, UNSETS, UNSET_NEST_LOCK)

#define UT_GOMP_FUNCTIONS(X) \
    X(GOMP_parallel, "GOMP_4.0", 4, FORKS, PARALLEL) \
    X(GOMP_parallel_reductions, "GOMP_5.0", 4, FORKS, PARALLEL) \
    X(GOMP_parallel_sections, "GOMP_4.0", 5, FORKS, SECTIONS) \
    X(GOMP_parallel_loop_static, "GOMP_4.0", 8, FORKS, LOOP) \
    X(GOMP_parallel_loop_dynamic, "GOMP_4.0", 8, FORKS, LOOP) \
    X(GOMP_parallel_loop_guided, "GOMP_4.0", 8, FORKS, LOOP) \
    X(GOMP_parallel_loop_runtime, "GOMP_4.0", 7, FORKS, LOOP) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5", 8, FORKS, LOOP) \
    X(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5", 8, FORKS, LOOP) \
    X(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0", 7, FORKS, LOOP) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0", 7, FORKS, LOOP) \
    X(GOMP_task, "GOMP_2.0", 10, SPAWNS, TASK) \
    X(GOMP_taskloop, "GOMP_4.5", 11, SPAWNS, TASKLOOP) \
    X(GOMP_taskloop_ull, "GOMP_4.5", 11, SPAWNS, TASKLOOP) \
    UT_LOOP_STARTS(X, , "GOMP_1.0", 5, 6, 9) \
    UT_LOOP_STARTS(X, ull_, "GOMP_2.0", 6, 7, 10) \
    X(GOMP_sections_start, "GOMP_1.0", 1, BEGINS, SECTIONS) \
    X(GOMP_sections2_start, "GOMP_5.0", 3, BEGINS, SECTIONS) \
    X(GOMP_loop_end_nowait, "GOMP_1.0", 0, ENDS, LOOP) \
    X(GOMP_sections_end_nowait, "GOMP_1.0", 0, ENDS, SECTIONS) \
    X(GOMP_loop_end, "GOMP_1.0", 0, WAITS, IMPLICIT_BARRIER) \
    X(GOMP_loop_end_cancel, "GOMP_4.0", 0, WAITS, IMPLICIT_BARRIER) \
    X(GOMP_sections_end, "GOMP_1.0", 0, WAITS, IMPLICIT_BARRIER) \
    X(GOMP_sections_end_cancel, "GOMP_4.0", 0, WAITS, IMPLICIT_BARRIER) \
    X(GOMP_single_copy_end, "GOMP_1.0", 1, WAITS, IMPLICIT_BARRIER) \
    X(GOMP_barrier, "GOMP_1.0", 0, WAITS, BARRIER) \
    X(GOMP_barrier_cancel, "GOMP_4.0", 0, WAITS, BARRIER) \
    X(GOMP_taskwait, "GOMP_2.0", 0, WAITS, TASKWAIT) \
    X(GOMP_taskwait_depend, "GOMP_5.0", 1, WAITS, TASKWAIT) \
    X(GOMP_taskgroup_end, "GOMP_4.0", 0, WAITS, TASKGROUP) \
    X(GOMP_single_start, "GOMP_1.0", 0, ELECTS, SINGLE) \
    X(GOMP_single_copy_start, "GOMP_1.0", 0, ELECTS_OR_WAITS, SINGLE) \
    X(GOMP_critical_start, "GOMP_1.0", 0, GUARDS, CRITICAL) \
    X(GOMP_critical_name_start, "GOMP_1.0", 1, GUARDS, CRITICAL) \
    X(GOMP_ordered_start, "GOMP_1.0", 0, GUARDS, ORDERED) \
    X(GOMP_critical_end, "GOMP_1.0", 0, RELEASES, CRITICAL) \
    X(GOMP_critical_name_end, "GOMP_1.0", 1, RELEASES, CRITICAL) \
    X(GOMP_ordered_end, "GOMP_1.0", 0, RELEASES, ORDERED) \
    UT_LOCK_ROUTINES(X, ) \
    UT_LOCK_ROUTINES(X, _)
/* clang-format on */

#define UT_GOMP_ENUMERATOR(name, ...) UT_##name,
enum ut_gomp_function { UT_GOMP_FUNCTIONS(UT_GOMP_ENUMERATOR) UT_GOMP_FUNCTION_COUNT };

struct ut_gomp_runtime {
    void (*functions[UT_GOMP_FUNCTION_COUNT])(void);
    int (*thread_number)(void), (*team_size)(void), (*most_threads)(void), (*may_cancel)(void);
    bool has_ompt; /* it is LLVM's or Intel's, which also serve GCC's programs */
};

/* The one that the program was started with, if any. */
extern UT_HIDDEN _Atomic(const struct ut_gomp_runtime *) ut_first_runtime;

/* The one for which the thread runs the body of a region or task; or NULL. */
extern UT_HIDDEN UT_THREAD_LOCAL const struct ut_gomp_runtime *ut_running_runtime;

/* Else each plug-in may have brought its own. */
const struct ut_gomp_runtime *ut_gomp_runtime_find(const void *caller);

UT_INLINE const struct ut_gomp_runtime *ut_gomp_runtime_of(const void *caller)
{
    const struct ut_gomp_runtime *runtime =
        atomic_load_explicit(&ut_first_runtime, memory_order_acquire);

    return UT_LIKELY(runtime) ? runtime : ut_gomp_runtime_find(caller);
}

/* For a runtime with OMPT, which would take our wrapper for the place of a construct. */
extern UT_HIDDEN UT_THREAD_LOCAL const void *ut_gomp_runtime_caller;

#endif
