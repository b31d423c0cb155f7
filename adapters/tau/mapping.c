/* Timers that are stored under a key, for work that is done later than it is caused. */
#include "adapter.h"

#include <search.h>

struct mapping {
    TauGroup_t key;
    void *timer;
};

static void *mappings;

static int by_key(const void *one, const void *other)
{
    return TAU_COMPARE(((const struct mapping *)one)->key, ((const struct mapping *)other)->key);
}

void *Tau_mapping_create_(const char *name, const char *type, TauGroup_t key, TauGroup_t group,
                          const char *group_name)
{
    struct mapping wanted = { key, Tau_get_profiler(name, type, group, group_name) };
    bool is_new;

    if (!tau_lock())
        return wanted.timer;

    struct mapping *mapping = tau_obtain(&mappings, &wanted, sizeof wanted, by_key, &is_new);

    if (mapping)
        mapping->timer = wanted.timer;
    tau_unlock();
    return wanted.timer;
}

void *Tau_mapping_find_(TauGroup_t key)
{
    if (!tau_lock())
        return NULL;

    struct mapping **found = tfind(&(struct mapping){ .key = key }, &mappings, by_key);
    void *timer = found ? (*found)->timer : NULL;

    tau_unlock();
    return timer;
}
