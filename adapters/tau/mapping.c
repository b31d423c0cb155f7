/* Timers that are stored under a key, for work that is done later than it is caused. */
#include "adapter.h"

static struct ut_trie timers_by_key;

void *Tau_mapping_create_(const char *name, const char *type, TauGroup_t key, TauGroup_t group,
                          const char *group_name)
{
    void *timer = Tau_get_profiler(name, type, group, group_name);

    if (!tau_lock())
        return timer;

    void **stored = tau_table_obtain(&timers_by_key, &key, sizeof key, sizeof *stored);

    if (stored)
        *stored = timer;
    tau_unlock();
    return timer;
}

void *Tau_mapping_find_(TauGroup_t key)
{
    if (!tau_lock())
        return NULL;

    void **stored = tau_table_find(&timers_by_key, &key, sizeof key);
    void *timer = stored ? *stored : NULL;

    tau_unlock();
    return timer;
}
