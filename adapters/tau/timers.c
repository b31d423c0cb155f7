/* Starts and stops timers. A timer's start decides whether the visit is recorded. */
#include "adapter.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SKIPPED = 256, STARTS_BETWEEN_CHECKS = 1021 /* a prime, so that loops do not alias */ };

/* A start that entered no region, or whose region TAU_PROFILE_EXIT has left. */
struct skipped {
    const struct tau_timer *timer;
    unitrace_path path;
    unsigned long depth;
    bool reached_library; /* the library left it out, for a filter or a pause */
};

_Thread_local int Tau_starts_until_check_;
int Tau_has_exited_;

/* On the heap: a library that dlopen loads gets little room for variables of threads. */
static _Thread_local struct skipped *skipped;
static _Thread_local size_t skipped_count;
static struct ut_lock task_lock;
static atomic_bool has_tasks;
static struct ut_trie iterations; /* of dynamic timers, by timer and thread */

int Tau_create_task_(void)
{
    int task = unitrace_task_create();

    has_tasks = true;
    return task < 0 ? tau_new_thread_id() : tau_reserve_thread_id(task);
}

bool tau_switch_to_task(int thread)
{
    int own = thread > 0 && has_tasks ? unitrace_thread_current() : -1;

    if (own < 0 || own == thread)
        return false;
    ut_lock_take_even_in_child(&task_lock);
    if (unitrace_task_switch(thread))
        return true;
    ut_lock_drop(&task_lock);
    return false;
}

void tau_switch_back(bool is_switched)
{
    if (is_switched) {
        unitrace_task_switch(-1);
        ut_lock_drop(&task_lock);
    }
}

/* Starts are counted in batches, since threads would contend for the timer's counter. */
static void check_throttling(struct tau_timer *timer)
{
    unsigned long step =
        tau_settings.throttle_calls / 64 < STARTS_BETWEEN_CHECKS ? 1 : STARTS_BETWEEN_CHECKS;
    unitrace_totals totals;

    Tau_starts_until_check_ = tau_settings.throttles ? (int)step : STARTS_BETWEEN_CHECKS;
    if (!tau_settings.throttles ||
        atomic_fetch_add(&timer->starts, step) + step <= tau_settings.throttle_calls)
        return;
    timer->starts = tau_settings.throttle_calls - tau_settings.throttle_calls / 8;
    unitrace_region_totals(timer->start.region, &totals);
    if (totals.visits >= tau_settings.throttle_calls && totals.visits > 0 &&
        totals.inclusive_ns / totals.visits < tau_settings.throttle_ns) {
        timer->throttled_region =
            unitrace_region_throttled(timer->start.region, tau_settings.throttle_ns);
        timer->is_throttled = true;
        Tau_set_group_(timer, timer->group);
    }
}

unsigned Tau_decide_(void *handle)
{
    struct tau_timer *timer = handle;

    if (!timer || !(timer->group & __atomic_load_n(&Tau_mask_, __ATOMIC_RELAXED)))
        return 0;
    if (!timer->is_throttled && --Tau_starts_until_check_ <= 0)
        check_throttling(timer);
    return timer->is_throttled ? timer->throttled_region : timer->start.region;
}

/* The newest skipped start on the current path, or NULL. Unless `any`, it is this timer's. */
static struct skipped *find_skipped(const struct tau_timer *timer, bool any)
{
    unitrace_path path = skipped_count > 0 ? unitrace_path_current() : 0;

    for (size_t i = skipped_count; i-- > 0;) {
        if (skipped[i].path == path && (any || skipped[i].timer == timer))
            return &skipped[i];
    }
    return NULL;
}

static bool is_open(const struct tau_timer *timer)
{
    unitrace_path path = unitrace_path_current();

    while (path && unitrace_path_region(path) != timer->start.region)
        path = unitrace_path_parent(path);
    return path != 0;
}

/* A timer may be started in one function and stopped in another, and so on another path. */
static struct skipped *find_start(const struct tau_timer *timer)
{
    struct skipped *entry = find_skipped(timer, false);

    for (size_t i = skipped_count; !entry && timer && i-- > 0;) {
        if (skipped[i].timer == timer)
            return is_open(timer) ? NULL : &skipped[i];
    }
    return entry;
}

static void forget(struct skipped *entry)
{
    memmove(entry, entry + 1, (size_t)(&skipped[--skipped_count] - entry) * sizeof *entry);
}

static void free_skipped(void *list)
{
    skipped = NULL;
    skipped_count = 0;
    free(list);
}

static bool has_room_for_skipped(void)
{
    static pthread_key_t key;
    static bool has_key;

    if (!skipped && tau_lock()) {
        has_key = has_key || pthread_key_create(&key, free_skipped) == 0;
        skipped = calloc(MOST_SKIPPED, sizeof *skipped);
        if (has_key)
            pthread_setspecific(key, skipped);
        tau_unlock();
    }
    return skipped != NULL;
}

static void skip(const struct tau_timer *timer, bool reached_library)
{
    struct skipped *same = find_skipped(timer, false);

    if (same && same->reached_library == reached_library) {
        same->depth++;
    } else if (has_room_for_skipped()) {
        if (skipped_count == MOST_SKIPPED)
            forget(&skipped[0]);
        skipped[skipped_count++] =
            (struct skipped){ timer, unitrace_path_current(), 1, reached_library };
    }
}

static void unskip(struct skipped *entry)
{
    if (--entry->depth == 0)
        forget(entry);
}

/* `entry` is the timer's skipped start, or NULL if the start entered its region. */
static void stop(const struct tau_timer *timer, struct skipped *entry)
{
    if (timer && (!entry || entry->reached_library))
        unitrace_leave(timer->start.region);

    /* The end of a pause enters the regions that it had left out. */
    struct skipped *before_resume = entry ? NULL : find_skipped(timer, false);

    if (entry)
        unskip(entry);
    else if (before_resume && before_resume->reached_library)
        unskip(before_resume);
}

void Tau_start_(void *timer, int thread)
{
    bool is_switched = tau_switch_to_task(thread);
    unitrace_region region = Tau_decide_(timer);

    if (region)
        unitrace_enter(region);
    else
        skip(timer, false);
    tau_switch_back(is_switched);
}

/* The matching stop may name no timer. It must not stop the outer timer if this one is left out. */
void Tau_start_timer(void *timer, int is_phase, int thread)
{
    bool is_switched = tau_switch_to_task(thread);
    unitrace_region region = Tau_decide_(timer);
    unitrace_path before = unitrace_path_current();

    (void)is_phase;
    if (region)
        unitrace_enter(region);
    if (!region || unitrace_path_current() == before)
        skip(timer, region != 0);
    tau_switch_back(is_switched);
}

void Tau_stop_timer(void *timer, int thread)
{
    bool is_switched = tau_switch_to_task(thread);

    stop(timer, find_start(timer));
    tau_switch_back(is_switched);
}

unitrace_path tau_timer_path(unitrace_path path)
{
    while (path && !tau_timer_of(unitrace_path_region(path)))
        path = unitrace_path_parent(path);
    return path;
}

static unitrace_path outer_timer_path(unitrace_path path)
{
    return tau_timer_path(unitrace_path_parent(path));
}

void tau_close_timers(void)
{
    unitrace_path innermost = tau_timer_path(unitrace_path_current());
    size_t first = skipped_count;

    __atomic_store_n(&Tau_has_exited_, 1, __ATOMIC_RELAXED);
    for (unitrace_path path = innermost; path; path = outer_timer_path(path))
        unitrace_leave(unitrace_path_region(path));
    for (unitrace_path path = innermost; path; path = outer_timer_path(path))
        skip(tau_timer_of(unitrace_path_region(path)), false);

    /* A stop without a name takes the newest, which must be the innermost. */
    for (size_t end = skipped_count; first + 1 < end; first++, end--) {
        struct skipped inner = skipped[first];

        skipped[first] = skipped[end - 1];
        skipped[end - 1] = inner;
    }
}

void Tau_leave_late_(unsigned region)
{
    Tau_stop_timer(tau_timer_of(region), -1);
}

void Tau_stop_current_timer(void)
{
    struct skipped *entry = find_skipped(NULL, true);

    stop(entry ? entry->timer
               : tau_timer_of(unitrace_path_region(tau_timer_path(unitrace_path_current()))),
         entry);
}

void Tau_start(const char *name)
{
    Tau_start_(Tau_named_timer_(name), -1);
}

void Tau_stop(const char *name)
{
    Tau_stop_timer(Tau_named_timer_(name), -1);
}

void Tau_pure_start(const char *name)
{
    Tau_start(name);
}

void Tau_pure_stop(const char *name)
{
    Tau_stop(name);
}

static void *dynamic_timer(const char *name, bool advances)
{
    const intptr_t key[] = { (intptr_t)Tau_named_timer_(name), Tau_get_thread() };

    if (!tau_lock())
        return NULL;

    long *iteration = tau_table_obtain(&iterations, key, sizeof key, sizeof *iteration);
    long number = iteration ? *iteration : 0;

    if (iteration)
        *iteration += advances;
    tau_unlock();
    return Tau_numbered_timer_(name, "", number, "", TAU_USER, "TAU_USER");
}

void Tau_dynamic_start_(const char *name)
{
    Tau_start_(dynamic_timer(name, false), -1);
}

void Tau_dynamic_stop_(const char *name)
{
    Tau_stop_timer(dynamic_timer(name, true), -1);
}
