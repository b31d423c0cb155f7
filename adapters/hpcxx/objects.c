/* One counter for each object and event. Names and attributes may come after the counts, so a
 * counter is defined under a private key and shown under a label, which can change. */
#include "allocation.h"
#include "events.h"

#include <HPCxx_Profile.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unitrace_tools.h>

/* A counter outlives its object, since its event may still get a name. */
struct counter {
    struct ut_trie_entry entry; /* its key is the library's handle */
    char *object_label;
    struct counter *next_of_event;
};

/* An object's current counter for one event. */
struct slot {
    int event;
    _Atomic(struct counter *) counter;
    struct slot *next;
};

/* The object that is at one address now. Counting reads the slots without the lock. */
struct object {
    struct ut_trie_entry entry; /* its key is the address */
    _Atomic(struct slot *) slots;
    char *names, *attributes;
    unsigned relabellings;
    atomic_bool attributes_came_last; /* so they may belong to the next object at this address */
};

/* The adapter is not told when an object dies, so it limits how many it keeps. */
enum { MOST_ENTRIES = 100000 };

static struct object other_objects = { .names = (char[]){ "(other objects)" } };
static atomic_uint entry_count; /* of objects and counters */

static struct ut_lock lock;
static struct ut_trie objects, counters;
static struct counter *counters_of_event[HPCXX_MAX_PROFILE_EVENTS];

/* Another thread of the parent may have held it. */
static void free_lock_after_fork(void)
{
    ut_lock_drop(&lock);
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, free_lock_after_fork);
}

static bool is_recording(void)
{
    return unitrace_thread_current() >= 0;
}

__attribute__((format(printf, 1, 2))) static char *new_text(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return ut_hpcxx_checked(text);
}

static void replace(char **place, char *text)
{
    free(*place);
    *place = text;
}

static char *describe(const struct object *object)
{
    const char *attributes = object->attributes ? object->attributes : "";

    return object->names ? new_text("%s%s", object->names, attributes)
                         : new_text("object 0x%" PRIx64 "%s", object->entry.key, attributes);
}

static void label_counter(const struct counter *counter, int event)
{
    const char *name = ut_hpcxx_event_name(event);
    char *text = name ? new_text("%s: %s", counter->object_label, name)
                      : new_text("%s: event %d", counter->object_label, event);

    unitrace_counter_label((unitrace_counter)counter->entry.key, text);
    free(text);
}

/* Objects that reuse an address get their old counters back, unless those have been
 * relabelled since. So a loop over temporaries does not define counters without end. */
static struct counter *obtain_counter(const struct object *object, int event)
{
    char *object_label = describe(object);
    char *key = object_label ? new_text("HPCxx %" PRIx64 " %u %d %s", object->entry.key,
                                        object->relabellings, event, object_label)
                             : NULL;
    unitrace_counter handle = key ? unitrace_counter_define(key, NULL) : 0;
    struct counter *counter =
        handle ? ut_hpcxx_checked(adapter_trie_obtain(&counters, handle, sizeof *counter)) : NULL;

    if (counter && !counter->object_label) {
        entry_count++;
        counter->object_label = object_label;
        counter->next_of_event = counters_of_event[event];
        counters_of_event[event] = counter;
        label_counter(counter, event);
    } else {
        free(object_label);
    }
    free(key);
    return counter;
}

static struct slot *find_slot(struct object *object, int event)
{
    struct slot *slot = object->slots;

    while (slot && slot->event != event)
        slot = slot->next;
    return slot;
}

static struct counter *fill_slot(struct object *object, int event)
{
    KEEP_ERRNO;

    ut_lock_take_even_in_child(&lock);

    struct slot *slot = find_slot(object, event);

    if (!slot && (slot = ut_hpcxx_checked(calloc(1, sizeof *slot)))) {
        slot->event = event;
        slot->next = object->slots;
        object->slots = slot;
    }
    if (slot && !slot->counter)
        slot->counter = obtain_counter(object, event);

    struct counter *counter = slot ? slot->counter : NULL;

    ut_lock_drop(&lock);
    return counter;
}

static struct object *object_at(uintptr_t address)
{
    struct object *object = ut_trie_find(&objects, address);

    if (!is_recording())
        return NULL;
    if (object)
        return object;
    if (entry_count >= MOST_ENTRIES)
        return &other_objects;
    entry_count++;
    return ut_hpcxx_checked(adapter_trie_obtain(&objects, address, sizeof *object));
}

void unitrace_hpcxx_count(uintptr_t address, long event)
{
    struct object *object =
        ut_hpcxx_accepts_event(event, "hpcxx_ProfileIncrementCounter") ? object_at(address) : NULL;

    if (!object)
        return;

    struct slot *slot = find_slot(object, (int)event);
    const struct counter *counter = slot ? slot->counter : NULL;

    if (object->attributes_came_last)
        object->attributes_came_last = false;
    if (counter || (counter = fill_slot(object, (int)event)))
        unitrace_counter_record((unitrace_counter)counter->entry.key, 1);
}

static void relabel(struct object *object)
{
    bool has_counts = false;

    for (struct slot *slot = object->slots; slot; slot = slot->next) {
        struct counter *counter = slot->counter;
        char *object_label = counter ? describe(object) : NULL;

        if (object_label) {
            replace(&counter->object_label, object_label);
            label_counter(counter, slot->event);
            has_counts = true;
        }
    }
    object->relabellings += has_counts;
}

/* Sets the names or the attributes. If they were missing, they also label the counts so far. If
 * they differ, this is another object or a new size, and the old counts keep their label. */
static void set_part(struct object *object, char **part, char *text)
{
    bool was_missing = !*part, differs = *part && strcmp(*part, text) != 0;

    replace(part, text);
    if (was_missing)
        relabel(object);
    for (struct slot *slot = object->slots; differs && slot; slot = slot->next)
        slot->counter = NULL;
}

static const char *or_unknown(const char *name)
{
    return name && *name ? name : "?";
}

void unitrace_hpcxx_name_object(uintptr_t address, const char *container, const char *element,
                                const char *variable)
{
    KEEP_ERRNO;
    struct object *object = object_at(address);
    char *names = object && object != &other_objects
                      ? new_text("%s<%s> %s", or_unknown(container), or_unknown(element),
                                 or_unknown(variable))
                      : NULL;

    if (names) {
        ut_lock_take_even_in_child(&lock);
        if (object->names && strcmp(object->names, names) != 0 && !object->attributes_came_last)
            replace(&object->attributes, NULL);
        set_part(object, &object->names, names);
        object->attributes_came_last = false;
        ut_lock_drop(&lock);
    }
}

void unitrace_hpcxx_size_object(uintptr_t address, long elements, long dimension, long bytes)
{
    KEEP_ERRNO;
    struct object *object = object_at(address);
    char *attributes =
        object && object != &other_objects
            ? new_text(" [%ld elements, dimension %ld, %ld bytes]", elements, dimension, bytes)
            : NULL;

    if (attributes) {
        ut_lock_take_even_in_child(&lock);
        set_part(object, &object->attributes, attributes);
        object->attributes_came_last = true;
        ut_lock_drop(&lock);
    }
}

void unitrace_hpcxx_register_event(long event, const char *name)
{
    KEEP_ERRNO;

    if (!ut_hpcxx_accepts_event(event, "hpcxx_ProfileRegisterEvent"))
        return;
    if (!name) {
        unitrace_warn("hpcxx_ProfileRegisterEvent got a null pointer as a name; it is ignored");
    } else if (ut_hpcxx_name_event((int)event, name) && is_recording()) {
        ut_lock_take_even_in_child(&lock);
        for (struct counter *counter = counters_of_event[event]; counter;
             counter = counter->next_of_event)
            label_counter(counter, (int)event);
        ut_lock_drop(&lock);
    }
}
