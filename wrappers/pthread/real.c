#include "real.h"

#include <dlfcn.h>
#include <errno.h>

struct ut_real_functions ut_real;
atomic_bool ut_real_is_known;

static UT_THREAD_LOCAL volatile bool is_looking_up;

static const void *object_of(const void *address)
{
    Dl_info info;

    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* Before 2.36, dlsym gives glibc's oldest version. But dlvsym passes over a sanitizer or another
 * tool that stands between us and glibc. */
static void *next_definition(const char *name, const char *version)
{
    void *next = dlsym(RTLD_NEXT, name);
    void *versioned = version ? dlvsym(RTLD_NEXT, name, version) : NULL;

    return versioned && object_of(versioned) == object_of(next) ? versioned : next;
}

#define LOOK_UP(name, version)                                                                     \
    ut_real.name =                                                                                 \
        __extension__(__typeof__(ut_real.name)) next_definition("pthread_" #name, version);

bool ut_real_look_up(void)
{
    int saved_errno = errno;

    if (is_looking_up)
        return false;
    is_looking_up = true;
    UT_PTHREAD_FUNCTIONS(LOOK_UP)
    is_looking_up = false;
    ut_real_is_known = true;
    errno = saved_errno;
    return true;
}

/* Early, because a look-up clears the message that dlerror() holds for the program. */
__attribute__((constructor(101))) static void look_up_at_start(void)
{
    if (!ut_real_is_known)
        ut_real_look_up();
    ut_watch_forks();
}
