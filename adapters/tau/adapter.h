/* What the sources of the TAU adapter share. */
#ifndef UNITRACE_TAU_ADAPTER_H
#define UNITRACE_TAU_ADAPTER_H

#define TAU_ENABLED
#include "TAU.h"

#include "support.h"
#include "unitrace_tools.h"

#include <stdbool.h>
#include <stddef.h>

/* Timers, events and their texts are never freed: the program may keep pointers to them. */
struct tau_timer {
    struct Tau_timer_start_ start;
    const char *first_name, *file; /* with the line, what it is found by */
    int line;
    _Atomic(const char *) name, type, shown, group_name;
    _Atomic TauGroup_t group;
    atomic_bool is_throttled, has_set_exclusive;
    _Atomic unitrace_region throttled_region; /* its handle once it is throttled */
    atomic_ulong starts;                      /* roughly, since throttling was last considered */
    struct tau_timer *next;
};

struct tau_settings {
    bool throttles;
    unsigned long throttle_calls, throttle_ns;
};

extern struct tau_settings tau_settings;

/* registry.c */
struct tau_timer *tau_newest_timer(void);
struct tau_timer *tau_timer_of(unitrace_region region);

/* storage.c. The lock guards every tree of the adapter, and keeps errno. It is refused to a call
 * from within the adapter, as when the program's own malloc has timers. */
bool tau_lock(void);
void tau_unlock(void);

/* calloc, but it keeps errno. */
void *tau_allocate(size_t count, size_t size);

/* Finds the item that equals `wanted` in a tree of tsearch, or adds a copy of it. NULL without
 * memory. The lock is held. */
void *tau_obtain(void **tree, const void *wanted, size_t size,
                 int (*compare)(const void *, const void *), bool *is_new);

/* These give "" without memory. Only the second result may be handed to tau_discard. */
const char *tau_keep(const char *text);
const char *tau_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
void tau_discard(const char *text);

/* index.c: timers or events in the order of their names, for one query. */
struct tau_index {
    struct tau_entry {
        const char *name;
        const void *item;
    } * entries;
    size_t count;
};

void tau_index_sort(struct tau_index *index);

/* The part whose names are `name`, but for blanks at their ends; or the entry with that very text.
 */
struct tau_index tau_index_find(const struct tau_index *index, const char *name);

/* timers.c. What is recorded between these two goes to the thread, if that is a task. */
bool tau_go_to(int thread);
void tau_come_back(bool has_gone);

/* The innermost path from `path` outwards that ends in a timer; or 0. */
unitrace_path tau_timer_path(unitrace_path path);

/* Closes the calling thread's open timers; their own stops are then ignored. */
void tau_close_timers(void);

/* process.c: an id for a thread or task that the library does not number, above all noted ones. */
int tau_spare_thread_id(void);
int tau_note_thread_id(int id);

/* groups.c: the words of --profile. */
void tau_choose_groups(const char *list);

/* settings.c: a variable that holds a whole number. */
bool tau_number_from(const char *variable, long *number);

#define TAU_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
