#include "code/next.h"

#include <dlfcn.h>
#include <errno.h>

UT_UNWATCHED void (*ut_next_find(ut_next_function *next, const char *name))(void)
{
    int saved_errno = errno;
    void (*function)(void) = __extension__(void (*)(void)) dlsym(RTLD_NEXT, name);

    if (!function)
        dlerror();
    *next = function;
    errno = saved_errno;
    return function;
}
