/* The lock, the memory and the texts of the adapter. None of them changes errno. */
#include "adapter.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char nothing[] = "";
static adapter_lock lock;
static _Thread_local volatile bool has_lock, has_lock_for_fork, is_in_allocator;
static _Thread_local int errno_before_lock;

bool tau_lock(void)
{
    if (has_lock || is_in_allocator)
        return false;
    has_lock = true;
    errno_before_lock = errno;
    adapter_lock_take(&lock);
    return true;
}

void tau_unlock(void)
{
    adapter_lock_drop(&lock);
    errno = errno_before_lock;
    has_lock = false;
}

static void before_fork(void)
{
    has_lock_for_fork = tau_lock();
}

static void after_fork(void)
{
    int cause = errno;

    if (has_lock_for_fork)
        tau_unlock();
    errno = cause;
}

/* Or a child would wait for a thread that it does not have. */
__attribute__((constructor(102))) static void guard_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

void *tau_allocate(size_t count, size_t size)
{
    int saved_errno = errno;
    void *memory = calloc(count, size);

    errno = saved_errno;
    return memory;
}

const char *tau_format(const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;
    char *text;

    if (is_in_allocator)
        return nothing;
    is_in_allocator = true;
    va_start(arguments, format);

    int length = vasprintf(&text, format, arguments);

    va_end(arguments);
    is_in_allocator = false;
    errno = saved_errno;
    return length < 0 ? nothing : text;
}

const char *tau_keep(const char *text)
{
    return text && *text ? tau_format("%s", text) : nothing;
}

void tau_discard(const char *text)
{
    int saved_errno = errno;

    if (text == nothing)
        return;
    is_in_allocator = true;
    free((void *)text);
    is_in_allocator = false;
    errno = saved_errno;
}

void *tau_obtain(void **tree, const void *wanted, size_t size,
                 int (*compare)(const void *, const void *), bool *is_new)
{
    void **found = tfind(wanted, tree, compare);
    void *item = found ? *found : malloc(size);

    if (!found && item && !tsearch(memcpy(item, wanted, size), tree, compare)) {
        free(item);
        item = NULL;
    }
    *is_new = item && !found;
    return item;
}
