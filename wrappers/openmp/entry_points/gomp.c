/* The entry points of GCC's libgomp, which has no interface for tools. */
#include "openmp/bodies.h"

/* clang-format off */
#define PARAMETERS_0 void
#define PARAMETERS_1 ut_word a
#define PARAMETERS_3 PARAMETERS_1, ut_word b, ut_word c
#define PARAMETERS_4 PARAMETERS_3, ut_word d
#define PARAMETERS_5 PARAMETERS_4, ut_word e
#define PARAMETERS_6 PARAMETERS_5, ut_word f
#define PARAMETERS_7 PARAMETERS_6, ut_word g
#define PARAMETERS_8 PARAMETERS_7, ut_word h
#define PARAMETERS_9 PARAMETERS_8, ut_word i
#define PARAMETERS_10 PARAMETERS_9, ut_word j
#define PARAMETERS_11 PARAMETERS_10, ut_word k
#define ARGUMENTS_0
#define ARGUMENTS_1 a
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 ARGUMENTS_3, d
#define ARGUMENTS_5 ARGUMENTS_4, e
#define ARGUMENTS_6 ARGUMENTS_5, f
#define ARGUMENTS_7 ARGUMENTS_6, g
#define ARGUMENTS_8 ARGUMENTS_7, h
#define ARGUMENTS_9 ARGUMENTS_8, i
#define ARGUMENTS_10 ARGUMENTS_9, j
#define ARGUMENTS_11 ARGUMENTS_10, k
/* clang-format on */

/* All critical sections without a name have one lock; an ordered one has none. */
static const char unnamed;

#define LOCK_0(kind) ((kind) == UT_OMP_CRITICAL ? &unnamed : NULL)
#define LOCK_1(kind) ut_at_address(a)

/* NULL if the body of a region has jumped here, and so left no trace of the place. */
static const void *place_before(const void *returns_to)
{
    return ut_openmp_has_address(returns_to) ? NULL : (const char *)returns_to - 1;
}

/* A body shows who calls even if the call was a jump. The arguments count from 1. */
UT_INLINE const struct ut_gomp_runtime *
runtime_for(enum ut_gomp_function function, const void *returns_to, const ut_word *arguments)
{
    bool has_body = function <= UT_GOMP_taskloop_ull;

    return ut_gomp_runtime_of(has_body ? ut_at_address(arguments[1]) : returns_to);
}

#define PLACE place_before(__builtin_return_address(0))
#define WORDS(count) ((ut_word[UT_MOST_GOMP_ARGUMENTS]){ ARGUMENTS_##count })

/* What each kind of entry point does. */
#define FORKS(function, count, kind) result = ut_gomp_fork(runtime, function, kind, WORDS(count));

#define SPAWNS(function, count, kind) result = ut_gomp_spawn(runtime, function, WORDS(count));

#define BEGINS(function, count, kind)                                                              \
    ut_construct_begin(kind, PLACE, 0);                                                            \
    result = real(ARGUMENTS_##count);

#define ENDS(function, count, kind)                                                                \
    result = real(ARGUMENTS_##count);                                                              \
    ut_construct_end(kind);

#define WAITS(function, count, kind)                                                               \
    BEGINS(function, count, kind)                                                                  \
    ut_construct_end(kind);

#define ELECTS(function, count, kind)                                                              \
    result = real();                                                                               \
    if ((uint8_t)result)                                                                           \
        ut_construct_begin(kind, PLACE, 0);

#define ELECTS_OR_WAITS(function, count, kind)                                                     \
    uint64_t since = ut_clock_now();                                                               \
    result = real();                                                                               \
    ut_construct_begin(result ? UT_OMP_IMPLICIT_BARRIER : (kind), PLACE, since);                   \
    if (result)                                                                                    \
        ut_construct_end(UT_OMP_IMPLICIT_BARRIER);

#define GUARDS(function, count, kind)                                                              \
    BEGINS(function, count, kind)                                                                  \
    ut_construct_acquired(LOCK_##count(kind));

#define RELEASES(function, count, kind)                                                            \
    ut_construct_releasing(LOCK_##count(kind));                                                    \
    ENDS(function, count, kind)

#define SETS(function, count, kind)                                                                \
    GUARDS(function, count, kind)                                                                  \
    ut_construct_end(kind);

#define TESTS(function, count, kind)                                                               \
    BEGINS(function, count, kind)                                                                  \
    if ((uint32_t)result)                                                                          \
        ut_construct_acquired(LOCK_1(kind));                                                       \
    ut_construct_end(kind);

#define UNSETS(function, count, kind)                                                              \
    ut_construct_begin(kind, PLACE, 0);                                                            \
    RELEASES(function, count, kind)

/* A version that is not the default one serves a program at run time, but is hidden from the
 * linker, which so keeps libgomp. An executable cannot have such versions. */
#ifdef UT_STATIC
#define NAMED(name, version, count) UT_EXPORT ut_word name(PARAMETERS_##count)
#else
#define NAMED(name, version, count)                                                                \
    __asm__(".symver ut_versioned_" #name "," #name "@" version);                                  \
    UT_EXPORT ut_word ut_versioned_##name(PARAMETERS_##count)
#endif

#define WRAPPER(name, version, count, does, kind)                                                  \
    NAMED(name, version, count)                                                                    \
    {                                                                                              \
        const struct ut_gomp_runtime *runtime = runtime_for(                                       \
            UT_##name, __builtin_return_address(0), (const ut_word[]){ 0, ARGUMENTS_##count });    \
        ut_word (*real)(PARAMETERS_##count) = (__typeof__(real))runtime->functions[UT_##name];     \
        ut_word result;                                                                            \
                                                                                                   \
        if (UT_UNLIKELY(runtime->has_ompt) && ut_nested_bodies < UT_MOST_NESTED_BODIES) {          \
            const void *outer = ut_gomp_runtime_caller;                                            \
                                                                                                   \
            ut_gomp_runtime_caller = __builtin_return_address(0);                                  \
            ut_nested_bodies++;                                                                    \
            result = real(ARGUMENTS_##count);                                                      \
            ut_nested_bodies--;                                                                    \
            ut_gomp_runtime_caller = outer;                                                        \
            return result;                                                                         \
        }                                                                                          \
        if (runtime->has_ompt || !ut_process_wraps(UT_WRAP_OPENMP) || ut_gomp_is_too_deep())       \
            return real(ARGUMENTS_##count);                                                        \
        does(UT_##name, count, UT_OMP_##kind) return result;                                       \
    }

UT_GOMP_FUNCTIONS(WRAPPER)
