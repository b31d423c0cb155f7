/* Makes timers, finds them again, and keeps their labels. */
#include "adapter.h"

#include <string.h>

enum { PAGE = 4096, PAGES = 4096 }; /* the library has at most that many regions */

static void *by_name;
static _Atomic(struct tau_timer *) newest;
static _Atomic(struct tau_timer *) *_Atomic by_region[PAGES];

struct tau_timer *tau_newest_timer(void)
{
    return newest;
}

struct tau_timer *tau_timer_of(unitrace_region region)
{
    _Atomic(struct tau_timer *) *page = by_region[region / PAGE % PAGES];

    return page ? page[region % PAGE] : NULL;
}

static int by_name_and_site(const void *one, const void *other)
{
    const struct tau_timer *a = one, *b = other;
    int order = strcmp(a->first_name, b->first_name);

    order = order ? order : TAU_COMPARE(a->line, b->line);
    return order ? order : strcmp(a->file, b->file);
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
    char *name = (char *)tau_keep(!spelt                                            ? "TAU_DEFAULT"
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
    if (!by_region[region / PAGE % PAGES])
        by_region[region / PAGE % PAGES] = tau_allocate(PAGE, sizeof **by_region);
    if (region && by_region[region / PAGE % PAGES])
        by_region[region / PAGE % PAGES][region % PAGE] = timer;
    timer->next = newest;
    newest = timer;
}

void *Tau_site_timer_(const char *name, const char *type, TauGroup_t group, const char *group_name,
                      const char *file, int line)
{
    if (!tau_lock())
        return NULL;

    const char *shown = join(name, type);
    unitrace_region region = unitrace_region_define(shown, file, line);
    struct tau_timer wanted = { .start = { group, region },
                                .first_name = shown,
                                .file = file ? file : "",
                                .line = line,
                                .group = group };
    struct tau_timer *timer = tau_timer_of(region);
    bool is_new = false;

    if (!timer)
        timer = tau_obtain(&by_name, &wanted, sizeof wanted, by_name_and_site, &is_new);
    if (is_new) {
        timer->file = tau_keep(file);
        timer->shown = shown;
        timer->name = tau_keep(name);
        timer->type = tau_keep(type);
        timer->group_name = spell_group(group_name, file != NULL);
        publish(timer);
    } else {
        tau_discard(shown);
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

    tau_discard(numbered);
    return timer;
}

/* A program may set the same label on every pass. */
static bool change(_Atomic(const char *) *label, const char *text)
{
    bool differs = text && strcmp(*label, text) != 0;

    if (differs)
        *label = tau_keep(text);
    return differs;
}

void Tau_relabel_(void *handle, const char *name, const char *type, const char *group_name)
{
    struct tau_timer *timer = handle;

    if (!timer)
        return;

    bool has_new_name = change(&timer->name, name), has_new_type = change(&timer->type, type);

    if (has_new_name || has_new_type) {
        timer->shown = join(timer->name, timer->type);
        unitrace_region_label(timer->start.region, timer->shown, NULL);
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
