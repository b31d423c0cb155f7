/* What the sources of the TAU adapter share. */
#ifndef UNITRACE_TAU_ADAPTER_H
#define UNITRACE_TAU_ADAPTER_H

#define TAU_ENABLED
#include "TAU.h"

#include "base/map.h"
#include "support.h"
#include "unitrace_tools.h"

#include <stdbool.h>
#include <stddef.h>

/* The name under which a timer or an event is shown. Each of the two kinds has a list of these. */
struct tau_label {
    _Atomic(const char *) text;
    const void *owner; /* the timer or event */
    const struct tau_label *older;
};

/* Timers, events and their texts are never freed: the program may keep pointers to them. */
struct tau_timer {
    struct Tau_timer_start_ start;
    struct ut_trie_entry by_region;
    struct tau_label label; /* the name and the type, joined */
    _Atomic(const char *) name, type, group_name;
    _Atomic TauGroup_t group;
    atomic_bool is_throttled, has_set_exclusive;
    _Atomic unitrace_region throttled_region; /* its handle once it is throttled */
    atomic_ulong starts;                      /* an estimate, since the last check for throttling */
};

struct tau_settings {
    bool throttles;
    unsigned long throttle_calls, throttle_ns;
};

extern struct tau_settings tau_settings;

/* registry.c */
const struct tau_label *tau_newest_timer_label(void);
struct tau_timer *tau_timer_of(unitrace_region region);

/* storage.c. The lock guards every table of the adapter, and keeps errno. Taking it fails in a call
 * from within the adapter, as when the program's own malloc has timers. */
bool tau_lock(void);
void tau_unlock(void);

/* calloc, but it keeps errno. */
void *tau_allocate(size_t count, size_t size);

/* A table is a trie of items, each under a key of any size. These two need the lock. */
void *tau_table_find(struct ut_trie *table, const void *key, size_t key_size);

/* Adds a zeroed item if there is none, with a copy of the key after it. NULL without memory. */
void *tau_table_obtain(struct ut_trie *table, const void *key, size_t key_size, size_t item_size);

/* These give "" without memory. A copy is permanent; a formatted text may be freed. */
const char *tau_copy_text(const char *text);
const char *tau_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
void tau_free_text(const char *text);

/* labels.c: the texts from that label back, the oldest first, in memory from malloc. */
void tau_list_labels(const struct tau_label *label, const char ***texts, int *count);

/* Labels by their text, for one query. Blanks at the end of a text do not count. */
struct tau_index {
    struct ut_map by_text;
    struct tau_match {
        const char *text;
        const void *owner;
        const struct tau_match *next; /* an older label with the same text */
    } * matches;
};

struct tau_index tau_index_labels(const struct tau_label *label);
void tau_index_free(struct tau_index *index);

/* The newest match. Its owner is NULL if there is none. */
struct tau_match tau_index_find(struct tau_index *index, const char *text);

/* timers.c. If `thread` is a task, what is recorded between these two calls goes to that task. */
bool tau_switch_to_task(int thread);
void tau_switch_back(bool is_switched);

/* The innermost path from `path` outwards that ends in a timer; or 0. */
unitrace_path tau_timer_path(unitrace_path path);

/* Closes the calling thread's open timers; their own stops are then ignored. */
void tau_close_timers(void);

/* process.c. A thread or task that the library does not number gets a new id, which is above all
 * ids that were reserved. */
int tau_new_thread_id(void);
int tau_reserve_thread_id(int id);

/* groups.c: enables only the groups in the list that follows --profile. */
void tau_choose_groups(const char *list);

/* settings.c: false unless the environment variable holds a whole number. */
bool tau_number_variable(const char *variable, long *number);

#endif
