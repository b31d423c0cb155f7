/* What the C sources of adapters share. */
#ifndef UNITRACE_ADAPTER_SUPPORT_H
#define UNITRACE_ADAPTER_SUPPORT_H

#include "base/lock.h"
#include "base/trie.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* Restores errno at the end of the block. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno

static inline void restore_errno(const int *value)
{
    errno = *value;
}

/* Like ut_trie_obtain, but with calloc. Entries point to memory from malloc, which a program's
 * LeakSanitizer would report as lost if the entries lay in mapped pages. */
static inline void *adapter_trie_obtain(struct ut_trie *trie, uint64_t key, size_t size)
{
    struct ut_trie_entry *entry = ut_trie_find(trie, key);

    if (entry)
        return entry;

    KEEP_ERRNO;
    struct ut_trie_entry *fresh = calloc(1, size);

    if (!fresh)
        return NULL;
    fresh->key = key;
    if ((entry = ut_trie_insert(trie, fresh)) != fresh)
        free(fresh);
    return entry;
}

/* Each adapter's own defaults. The function is null if that adapter is not in the program. */
UT_EXPORT __attribute__((weak)) const char *unitrace_tau_default_(const char *variable);
UT_EXPORT __attribute__((weak)) const char *unitrace_perfmon_default_(const char *variable);

/* The body of every adapter's unitrace_default_setting. It asks all adapters, since a static link
 * keeps only one such function. TAU's defaults come first, since the user has set them. */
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
