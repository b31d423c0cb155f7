#include "runtime/forks.h"

#include "base/syscalls.h"
#include "code/linkage.h"
#include "code/loader_lock.h"
#include "code/next.h"
#include "runtime/lifecycle.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef int registrar(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *object);

static _Atomic(registrar *) real_register;
static _Atomic(pid_t (*)(void)) real_fork; /* missing before glibc 2.34 */

static UT_THREAD_LOCAL unsigned handlers_left;

static void before_fork(void)
{
    ut_process_prepare_fork();
    ut_loader_before_fork();
}

static void after_fork_in_child(void)
{
    ut_loader_after_fork_in_child();
    ut_process_follow_fork();
    ut_process_end_fork();
}

/* These two are registered after each of the program's handlers for a child. */
static void expect_handler(void)
{
    handlers_left++;
}

static void pass_handler(void)
{
    handlers_left--;
}

static void pass_handler_in_child(void)
{
    pass_handler();
    ut_process_end_fork();
}

bool ut_forks_run_handlers(void)
{
    return handlers_left > 0;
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
        found(before_fork, ut_loader_after_fork_in_parent, after_fork_in_child, NULL);
}

/* What pthread_atfork calls; that is linked into each caller. */
UT_EXPORT __attribute__((weak)) registrar __register_atfork;

UT_UNWATCHED int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                   void *object)
{
    ut_forks_watch();

    int error = real_register(prepare, parent, child, object);

    if (error == 0 && child)
        real_register(expect_handler, pass_handler, pass_handler_in_child, object);
    return error;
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

/* Forked workers mostly end this way. */
#define EXIT_WRAPPER(name)                                                                         \
    UT_WRAPPER(void, name, int status)                                                             \
    {                                                                                              \
        ut_process_end_without_handlers(status);                                                   \
        if (next_##name)                                                                           \
            UT_NEXT(name)(status);                                                                 \
        UT_SYSCALL(SYS_exit_group, status);                                                        \
    }

EXIT_WRAPPER(_exit)
EXIT_WRAPPER(_Exit)
