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
    atomic_ulong starts;                      /* roughly, since throttling was last considered */
};

struct tau_settings {
    bool throttles;
    unsigned long throttle_calls, throttle_ns;
};

extern struct tau_settings tau_settings;

/* registry.c */
const struct tau_label *tau_newest_timer_label(void);
struct tau_timer *tau_timer_of(unitrace_region region);

/* storage.c. The lock guards every table of the adapter, and keeps errno. It is refused to a call
 * from within the adapter, as when the program's own malloc has timers. */
bool tau_lock(void);
void tau_unlock(void);

/* calloc, but it keeps errno. */
void *tau_allocate(size_t count, size_t size);

/* A table is a trie of items, each under a key of any size. These two need the lock. */
void *tau_table_find(struct ut_trie *table, const void *key, size_t key_size);

/* Adds a zeroed item if there is none, with a copy of the key after it. NULL without memory. */
void *tau_table_obtain(struct ut_trie *table, const void *key, size_t key_size, size_t item_size);

/* These give "" without memory. Only the second result may be handed to tau_discard. */
const char *tau_keep(const char *text);
const char *tau_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
void tau_discard(const char *text);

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

#endif
