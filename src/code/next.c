#include "code/next.h"

#include <dlfcn.h>
#include <errno.h>

UT_UNWATCHED static const void *object_of(const void *address)
{
    Dl_info info;

    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* Before 2.36, dlsym gives glibc's oldest version. But dlvsym passes over a sanitizer or another
 * tool that stands between us and glibc. */
UT_UNWATCHED ut_any_function ut_next_find(const char *name, const char *version)
{
    int saved_errno = errno;
    void *next = dlsym(RTLD_NEXT, name);
    void *versioned = next && version ? dlvsym(RTLD_NEXT, name, version) : NULL;

    if (versioned && object_of(versioned) == object_of(next))
        next = versioned;
    else if (!next || version)
        dlerror();
    errno = saved_errno;
    return __extension__(ut_any_function) next;
}
