/* What code that is compiled with -finstrument-functions calls. The hooks are weak, so that a
 * program may have its own beside the static library. */
#include "functions.h"

UT_EXPORT __attribute__((weak)) void __cyg_profile_func_enter(void *function, void *site)
{
    ut_functions_enter((struct ut_hook){ function, site, __builtin_return_address(0),
                                         (uintptr_t)__builtin_frame_address(0) });
}

UT_EXPORT __attribute__((weak)) void __cyg_profile_func_exit(void *function, UT_UNUSED void *site)
{
    ut_functions_leave(function, (uintptr_t)__builtin_frame_address(0));
}
