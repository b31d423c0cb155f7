#include "runtime/forks.h"

#include "code/linkage.h"
#include "code/loader_lock.h"
#include "code/next.h"
#include "core/source.h"
#include "runtime/startup.h"

#include <errno.h>
#include <unistd.h>

typedef int registrar(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *object);

static _Atomic(registrar *) real_register;
static _Atomic(pid_t (*)(void)) real_fork; /* missing before glibc 2.34 */

static void after_fork_in_child(void)
{
    ut_fork_mark_wipe();
    ut_process_stop_in_child();
    ut_has_spool = false;
    ut_loader_after_fork_in_child();
    UT_EACH_SOURCE(source, fork_child)
        source->fork_child();
}

/* ThreadSanitizer registers handlers before it can take events. */
UT_UNWATCHED void ut_forks_watch(void)
{
    if (real_register)
        return;
    real_fork = (pid_t(*)(void))ut_next_find("_Fork", NULL);

    registrar *found = (registrar *)ut_next_find("__register_atfork", NULL);

    if (!found) /* on a link line, the C library may also come before us */
        found = __extension__(registrar *) ut_linkage_find("__register_atfork");
    if (!atomic_exchange(&real_register, found))
        found(ut_loader_before_fork, ut_loader_after_fork_in_parent, after_fork_in_child, NULL);
}

/* What pthread_atfork calls; that is linked into each caller. */
UT_EXPORT __attribute__((weak)) registrar __register_atfork;

UT_UNWATCHED int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                   void *object)
{
    ut_forks_watch();
    return real_register(prepare, parent, child, object);
}

/* A fork that runs no handlers. */
UT_EXPORT __attribute__((weak)) pid_t _Fork(void)
{
    ut_forks_watch();
    if (!real_fork) {
        errno = ENOSYS;
        return -1;
    }
    ut_loader_before_fork();

    pid_t child = real_fork();

    if (child == 0)
        after_fork_in_child();
    else
        ut_loader_after_fork_in_parent();
    return child;
}
