#include "metrics/namespace/shim.h"

#include "base/descriptors.h"
#include "base/syscalls.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

struct thread_start {
    void *(*function)(void *);
    void *argument;
};

static struct ut_thread_functions program;
static __typeof__(dlopen) *real_dlopen;
static __typeof__(syscall) *real_syscall;

/* Both C libraries start with one array. A setenv here would change the program's variables, and
 * one in the program could free the array. */
static bool copy_environment(void)
{
    size_t count = 0;

    while (environ && environ[count])
        count++;

    char **copy = calloc(count + 1, sizeof *copy);

    if (!copy)
        return false;
    for (size_t i = 0; i < count; i++)
        copy[i] = strdup(environ[i]);
    environ = copy;
    return true;
}

EXPORTED void ut_shim_enter_thread(void)
{
    uselocale(LC_GLOBAL_LOCALE);
}

EXPORTED bool ut_shim_start(const struct ut_thread_functions *of_program)
{
    program = *of_program;
    real_dlopen = __extension__(__typeof__(real_dlopen)) dlsym(RTLD_NEXT, "dlopen");
    real_syscall = __extension__(__typeof__(real_syscall)) dlsym(RTLD_NEXT, "syscall");
    stdout = stderr; /* the standard output is the program's alone */
    ut_shim_enter_thread();
    return copy_environment();
}

/* Only the first namespace has a global scope, and glibc follows a null pointer when it is asked to
 * add to another's. This compiles to a jump, so glibc still searches the caller's run path. */
EXPORTED void *dlopen(const char *file, int mode)
{
    return real_dlopen(file, mode & ~RTLD_GLOBAL);
}

/* PAPI keeps its counters open, and would leave them to the programs that the process starts. */
EXPORTED long syscall(long number, ...)
{
    enum { MOST_ARGUMENTS = 6, PERF_FLAGS = 4 };
    long words[MOST_ARGUMENTS];
    va_list arguments;

    va_start(arguments, number);
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open)
        words[PERF_FLAGS] |= PERF_FLAG_FD_CLOEXEC;

    long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);

    return number == SYS_perf_event_open ? ut_move_high((int)result) : result;
}

/* Components and vendors' libraries likewise keep their sensors and devices open. */
static int open_high(const char *path, int flags, ...)
{
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;

    va_start(arguments, flags);

    mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;

    va_end(arguments);
    return ut_move_high(ut_sys_open(path, flags | O_CLOEXEC, mode));
}

/* By their symbols, since the C library's headers may rename or define these functions. */
#define OPEN_HIGH_AS(symbol)                                                                       \
    EXPORTED __attribute__((alias("open_high"))) int as_##symbol(const char *, int,                \
                                                                 ...) __asm__(#symbol)

OPEN_HIGH_AS(open);
OPEN_HIGH_AS(open64);
OPEN_HIGH_AS(__open_2);
OPEN_HIGH_AS(__open64_2);

EXPORTED int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    return program.pthread_key_create(key, destructor);
}

EXPORTED int pthread_key_delete(pthread_key_t key)
{
    return program.pthread_key_delete(key);
}

EXPORTED void *pthread_getspecific(pthread_key_t key)
{
    return program.pthread_getspecific(key);
}

EXPORTED int pthread_setspecific(pthread_key_t key, const void *value)
{
    return program.pthread_setspecific(key, value);
}

static void *run_thread(void *context)
{
    struct thread_start start = *(struct thread_start *)context;

    ut_shim_enter_thread();
    free(context);
    return start.function(start.argument);
}

EXPORTED int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                            void *(*function)(void *), void *restrict argument)
{
    struct thread_start *start = malloc(sizeof *start);

    if (!start)
        return EAGAIN;
    *start = (struct thread_start){ function, argument };

    int error = program.pthread_create(thread, attributes, run_thread, start);

    if (error != 0)
        free(start);
    return error;
}

EXPORTED int pthread_join(pthread_t thread, void **result)
{
    return program.pthread_join(thread, result);
}

EXPORTED int pthread_detach(pthread_t thread)
{
    return program.pthread_detach(thread);
}
