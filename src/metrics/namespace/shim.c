#include "metrics/namespace/shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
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
