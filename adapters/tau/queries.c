/* What a program may ask about its timers, and set for a task. Times are in microseconds. */
#include "adapter.h"

#include <string.h>

static unitrace_totals totals_of(const struct tau_timer *timer, int thread)
{
    bool is_switched = tau_switch_to_task(thread);
    unitrace_totals totals;

    unitrace_region_totals(timer ? timer->start.region : 0, &totals);
    tau_switch_back(is_switched);
    return totals;
}

static void add_values(const unitrace_totals *totals, int which, double *values)
{
    bool is_inclusive = which == TAU_INCLUSIVE_;

    values[0] += (double)(is_inclusive ? totals->inclusive_ns : totals->exclusive_ns) / 1e3;
    for (uint32_t i = 0; i < totals->event_count; i++)
        values[1 + i] +=
            (double)(is_inclusive ? totals->events[i].inclusive : totals->events[i].exclusive);
}

void Tau_get_calls_(void *timer, int which, long *calls, int thread)
{
    unitrace_totals totals = totals_of(timer, thread);

    *calls = (long)(which == TAU_CALLS_ ? totals.visits : totals.child_visits);
}

void Tau_get_values_(void *timer, int which, double *values, int thread)
{
    unitrace_totals totals = totals_of(timer, thread);

    /* A task counts no events, but the caller expects as many values as it has itself. */
    memset(values, 0,
           (1 + (thread < 0 ? totals : totals_of(timer, -1)).event_count) * sizeof *values);
    add_values(&totals, which, values);
}

/* A call tree has no place for children that are only a number, so one region stands for them. */
static void add(const struct tau_timer *timer, int thread, bool to_children, int64_t calls,
                int64_t ns)
{
    bool is_switched = tau_switch_to_task(thread);
    unitrace_path path = unitrace_path_current();

    while (unitrace_path_parent(path))
        path = unitrace_path_parent(path);
    path = timer && timer->start.region ? unitrace_path_child(path, timer->start.region) : 0;
    if (path && to_children)
        path = unitrace_path_child(path, unitrace_region_define("(other timers)", NULL, 0));
    unitrace_path_add(path, calls, ns);
    tau_switch_back(is_switched);
}

void Tau_set_calls_(void *timer, int which, long calls, int thread)
{
    long before;

    Tau_get_calls_(timer, which, &before, thread);
    add(timer, thread, which == TAU_CHILD_CALLS_, calls - before, 0);
}

/* An exclusive time that was set holds, whichever of the two comes first. */
void Tau_set_values_(void *handle, int which, const double *values, int thread)
{
    struct tau_timer *timer = handle;
    unitrace_totals totals = totals_of(timer, thread);
    int64_t wanted = values[0] > 0 && values[0] < 1e15 ? (int64_t)(values[0] * 1e3) : 0;
    int64_t inclusive = (int64_t)totals.inclusive_ns, exclusive = (int64_t)totals.exclusive_ns;
    int64_t children = inclusive - exclusive;

    if (!timer)
        return;
    if (which == TAU_EXCLUSIVE_) {
        timer->has_set_exclusive = true;
        add(timer, thread, false, 0, wanted > inclusive ? wanted - inclusive : 0);
        add(timer, thread, true, 0, (wanted > inclusive ? 0 : inclusive - wanted) - children);
    } else {
        add(timer, thread, false, 0, wanted - inclusive);
        if (timer->has_set_exclusive && exclusive > 0)
            add(timer, thread, true, 0, wanted - inclusive);
    }
}

void Tau_timer_names_(const char ***names, int *count)
{
    tau_list_labels(tau_newest_timer_label(), names, count);
}

void Tau_metric_names_(const char ***names, int *count)
{
    unitrace_totals totals;

    unitrace_path_totals(unitrace_path_current(), &totals);
    *names = tau_allocate(1 + totals.event_count, sizeof **names);
    *count = *names ? 1 + (int)totals.event_count : 0;
    for (int i = 0; i < *count; i++)
        (*names)[i] = i == 0 ? "TIME" : totals.events[i - 1].name;
}

void Tau_timer_values_(const char *const *names, int count, double ***exclusive,
                       double ***inclusive, int **calls, int **child_calls, const char ***metrics,
                       int *metric_count)
{
    size_t room = count > 0 ? (size_t)count : 1;
    struct tau_index index = tau_index_labels(tau_newest_timer_label());

    Tau_metric_names_(metrics, metric_count);
    *exclusive = tau_allocate(room, sizeof **exclusive);
    *inclusive = tau_allocate(room, sizeof **inclusive);
    *calls = tau_allocate(room, sizeof **calls);
    *child_calls = tau_allocate(room, sizeof **child_calls);
    for (int i = 0; i < count && *exclusive && *inclusive && *calls && *child_calls; i++) {
        double *own = (*exclusive)[i] = tau_allocate(1 + UNITRACE_MAX_EVENTS, sizeof *own);
        double *whole = (*inclusive)[i] = tau_allocate(1 + UNITRACE_MAX_EVENTS, sizeof *whole);
        struct tau_match first = tau_index_find(&index, names[i]);

        for (const struct tau_match *match = first.owner ? &first : NULL; match && own && whole;
             match = match->next) {
            unitrace_totals totals = totals_of(match->owner, -1);

            add_values(&totals, TAU_EXCLUSIVE_, own);
            add_values(&totals, TAU_INCLUSIVE_, whole);
            (*calls)[i] += (int)totals.visits;
            (*child_calls)[i] += (int)totals.child_visits;
        }
    }
    tau_index_free(&index);
}

/* The program holds a path's handle as a pointer. */
void *Tau_open_timer_(void *inner)
{
    unitrace_path from =
        inner ? unitrace_path_parent((unitrace_path)(uintptr_t)inner) : unitrace_path_current();

    return (void *)(uintptr_t)tau_timer_path(from); // NOLINT(performance-no-int-to-ptr)
}

const char *Tau_open_timer_name_(void *open)
{
    const struct tau_timer *timer =
        tau_timer_of(unitrace_path_region((unitrace_path)(uintptr_t)open));

    return timer ? timer->name : NULL;
}
