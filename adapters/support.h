/* What the C sources of adapters share. */
#ifndef UNITRACE_ADAPTER_SUPPORT_H
#define UNITRACE_ADAPTER_SUPPORT_H

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

#define ADAPTER_EXPORT __attribute__((visibility("default")))

/* Not a pthread mutex, whose use would be recorded as the program's. Zeroed memory is open. */
typedef atomic_bool adapter_lock;

static inline void adapter_lock_take(adapter_lock *lock)
{
    while (atomic_exchange_explicit(lock, 1, memory_order_acquire))
        sched_yield();
}

static inline void adapter_lock_drop(adapter_lock *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}

/* Each adapter's own defaults; null if it is not in the program. */
ADAPTER_EXPORT __attribute__((weak)) const char *unitrace_tau_default_(const char *variable);
ADAPTER_EXPORT __attribute__((weak)) const char *unitrace_perfmon_default_(const char *variable);

/* Every adapter's unitrace_default_setting, since a static link keeps only one of them. TAU's come
 * first: they are what the user has asked for in its variables. */
static inline const char *adapter_default(const char *variable)
{
    const char *value = unitrace_tau_default_ ? unitrace_tau_default_(variable) : NULL;

    if (!value && unitrace_perfmon_default_)
        value = unitrace_perfmon_default_(variable);
    if (value)
        return value;

    const char *(*next)(const char *) =
        __extension__(const char *(*)(const char *)) dlsym(RTLD_NEXT, "unitrace_default_setting");

    if (!next)
        dlerror(); /* or the program would find our message there */
    return next ? next(variable) : NULL;
}

#endif
