/* Makes timers, finds them again, and keeps their labels. */
#include "adapter.h"

#include <string.h>

enum { REGION_MASK = (1 << 24) - 1 }; /* a throttled region's handle has marks above these bits */

static struct ut_trie by_site, by_region;
static _Atomic(const struct tau_label *) newest;

const struct tau_label *tau_newest_timer_label(void)
{
    return newest;
}

struct tau_timer *tau_timer_of(unitrace_region region)
{
    char *entry = ut_trie_find(&by_region, region & REGION_MASK);

    return entry ? (void *)(entry - offsetof(struct tau_timer, by_region)) : NULL;
}

/* A type of one blank is common, and would leave blanks that nobody can see. */
static const char *join(const char *name, const char *type)
{
    char *shown = (char *)tau_format("%s %s", name && *name ? name : "(unnamed)", type ? type : "");

    for (size_t length = strlen(shown); length > 1 && shown[length - 1] == ' '; length--)
        shown[length - 1] = '\0';
    return shown;
}

/* The groups as the source spells them, without the prefix of the numbered ones. */
static const char *spell_group(const char *spelt, bool is_scoped)
{
    static const char prefix[] = "TAU_GROUP_";
    char *name = (char *)tau_copy_text(!spelt ? "TAU_DEFAULT"
                                       : !is_scoped && strcmp(spelt, "TAU_MESSAGE") == 0 ? "MPI"
                                                                                         : spelt);

    for (char *at; (at = strstr(name, prefix));)
        memmove(at, at + strlen(prefix), strlen(at + strlen(prefix)) + 1);
    return name;
}

static void publish(struct tau_timer *timer)
{
    unitrace_region region = timer->start.region;

    unitrace_region_label(region, NULL, timer->group_name);
    timer->by_region.key = region;
    if (region)
        ut_trie_insert(&by_region, &timer->by_region);
    timer->label.owner = timer;
    timer->label.older = newest;
    newest = &timer->label;
}

/* A timer has no region while nothing is recorded, so it is also found by its name and site. */
static struct tau_timer *obtain_by_site(const char *shown, const char *file, int line)
{
    const char *key = tau_format("%d %zu %s%s", line, strlen(shown), shown, file ? file : "");
    struct tau_timer *timer =
        *key ? tau_table_obtain(&by_site, key, strlen(key), sizeof *timer) : NULL;

    tau_free_text(key);
    return timer;
}

void *Tau_site_timer_(const char *name, const char *type, TauGroup_t group, const char *group_name,
                      const char *file, int line)
{
    if (!tau_lock())
        return NULL;

    const char *shown = join(name, type);
    unitrace_region region = unitrace_region_define(shown, file, line);
    struct tau_timer *timer = tau_timer_of(region);

    if (!timer)
        timer = obtain_by_site(shown, file, line);
    if (timer && !timer->name) {
        timer->start = (struct Tau_timer_start_){ group, region };
        timer->group = group;
        timer->label.text = shown;
        timer->name = tau_copy_text(name);
        timer->type = tau_copy_text(type);
        timer->group_name = spell_group(group_name, file != NULL);
        publish(timer);
    } else {
        tau_free_text(shown);
    }
    tau_unlock();
    return timer;
}

void *Tau_get_profiler(const char *name, const char *type, TauGroup_t group, const char *group_name)
{
    return Tau_site_timer_(name, type, group, group_name, NULL, 0);
}

void Tau_profile_c_timer(void **timer, const char *name, const char *type, TauGroup_t group,
                         const char *group_name)
{
    if (timer && !__atomic_load_n(timer, __ATOMIC_ACQUIRE))
        __atomic_store_n(timer, Tau_get_profiler(name, type, group, group_name), __ATOMIC_RELEASE);
}

/* It is looked up on every start and stop, so the usual name takes no lock and no memory. */
void *Tau_named_timer_(const char *name)
{
    bool is_plain = name && *name && name[strlen(name) - 1] != ' ';
    struct tau_timer *timer = is_plain ? tau_timer_of(unitrace_region_define(name, NULL, 0)) : NULL;

    return timer ? timer : Tau_get_profiler(name, "", TAU_USER, "TAU_USER");
}

void *Tau_numbered_timer_(const char *name, const char *blank, long number, const char *type,
                          TauGroup_t group, const char *group_name)
{
    const char *numbered = tau_format("%s%s[%ld]", name ? name : "", blank, number);
    void *timer = Tau_get_profiler(numbered, type, group, group_name);

    tau_free_text(numbered);
    return timer;
}

/* A program may set the same label on every pass. */
static bool change(_Atomic(const char *) *label, const char *text)
{
    bool differs = text && strcmp(*label, text) != 0;

    if (differs)
        *label = tau_copy_text(text);
    return differs;
}

void Tau_relabel_(void *handle, const char *name, const char *type, const char *group_name)
{
    struct tau_timer *timer = handle;

    if (!timer)
        return;

    bool has_new_name = change(&timer->name, name), has_new_type = change(&timer->type, type);

    if (has_new_name || has_new_type) {
        timer->label.text = join(timer->name, timer->type);
        unitrace_region_label(timer->start.region, timer->label.text, NULL);
    }
    if (change(&timer->group_name, group_name))
        unitrace_region_label(timer->start.region, NULL, group_name);
}

void Tau_set_group_(void *handle, TauGroup_t group)
{
    struct tau_timer *timer = handle;

    if (timer) {
        timer->group = group;
        __atomic_store_n(&timer->start.mask, timer->is_throttled ? 0 : group, __ATOMIC_RELAXED);
    }
}

const char *Tau_name_of_(void *timer)
{
    return timer ? ((struct tau_timer *)timer)->name : "";
}

const char *Tau_type_of_(void *timer)
{
    return timer ? ((struct tau_timer *)timer)->type : "";
}

const char *Tau_group_name_of_(void *timer)
{
    return timer ? ((struct tau_timer *)timer)->group_name : "";
}

TauGroup_t Tau_group_of_(void *timer)
{
    return timer ? ((struct tau_timer *)timer)->group : TAU_DISABLE;
}
