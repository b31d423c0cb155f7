/* Libraries that start before us, and allocators, have fork handlers that take and drop locks. A
 * child runs its handlers in the order of their registration, so ours must be the first of all. */
#include "code/loader_lock.h"
#include "pthread/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

typedef int registrar(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *object);

/* ThreadSanitizer registers handlers before it can take events. */
#define BEFORE_SANITIZER __attribute__((no_sanitize("thread")))

static _Atomic(registrar *) real_register;
static _Atomic(pid_t (*)(void)) real_fork;

/* On a link line, the C library may also come before us. */
BEFORE_SANITIZER static void *find(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);

    return next ? next : dlsym(RTLD_DEFAULT, name);
}

BEFORE_SANITIZER void ut_watch_forks(void)
{
    int saved_errno = errno;

    if (real_register)
        return;
    /* Missing before glibc 2.34; the next look-up then clears dlerror()'s message. */
    real_fork = __extension__(pid_t(*)(void)) dlsym(RTLD_NEXT, "_Fork");

    registrar *found = __extension__(registrar *) find("__register_atfork");

    if (!atomic_exchange(&real_register, found))
        found(ut_forks_prepare, ut_forks_go_on_as_parent, ut_forks_go_on_as_child, NULL);
    errno = saved_errno;
}

/* What pthread_atfork calls; that is linked into each caller. */
UT_EXPORT __attribute__((weak)) registrar __register_atfork;

BEFORE_SANITIZER int __register_atfork(void (*prepare)(void), void (*parent)(void),
                                       void (*child)(void), void *object)
{
    ut_watch_forks();
    return real_register(prepare, parent, child, object);
}

/* A fork that runs no handlers. */
UT_EXPORT __attribute__((weak)) pid_t _Fork(void)
{
    ut_watch_forks();
    if (!real_fork) {
        errno = ENOSYS;
        return -1;
    }
    ut_forks_prepare();

    pid_t child = real_fork();

    if (child == 0)
        ut_forks_go_on_as_child();
    else
        ut_forks_go_on_as_parent();
    return child;
}
