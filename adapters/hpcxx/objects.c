/* One counter for each object and event. Names and attributes may come after the counts, so a
 * counter is defined under a private key and shown under a label, which can change. */
#include "allocation.h"
#include "events.h"

#include <HPCxx_Profile.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unitrace_tools.h>

/* A counter. It outlives its object, since its event may still get a name. */
struct tally {
    struct ut_trie_entry entry; /* its key is the counter */
    char *owner;                /* the object, as it is shown */
    struct tally *next_of_event;
};

struct slot {
    int event;
    _Atomic(struct tally *) tally;
    struct slot *next;
};

/* Whatever lives at one address now. Counting reads the slots without the lock. */
struct object {
    struct ut_trie_entry entry; /* its key is the address */
    _Atomic(struct slot *) slots;
    char *names, *attributes;
    unsigned relabellings;
    atomic_bool attributes_came_last; /* they may be those of an object that is yet to be named */
};

/* The adapter is not told when an object dies, so the number that it keeps needs a limit. */
enum { MOST_ENTRIES = 100000 };

static struct object other_objects = { .names = (char[]){ "(other objects)" } };
static atomic_uint entry_count; /* of objects and tallies */

static struct ut_lock lock;
static struct ut_trie objects, tallies;
static struct tally *tallies_of_event[HPCXX_MAX_PROFILE_EVENTS];

/* False in a forked child too, which may have inherited the lock from another thread. */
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

static void label(const struct tally *tally, int event)
{
    const char *name = ut_hpcxx_event_name(event);
    char *text = name ? new_text("%s: %s", tally->owner, name)
                      : new_text("%s: event %d", tally->owner, event);

    unitrace_counter_label((unitrace_counter)tally->entry.key, text);
    free(text);
}

/* Objects that take turns at one address get their old counters back, unless those have been
 * relabelled since. So a loop over temporaries does not define counters without end. */
static struct tally *obtain_tally(const struct object *object, int event)
{
    char *owner = describe(object);
    char *key = owner ? new_text("HPCxx %" PRIx64 " %u %d %s", object->entry.key,
                                 object->relabellings, event, owner)
                      : NULL;
    unitrace_counter counter = key ? unitrace_counter_define(key, NULL) : 0;
    struct tally *tally =
        counter ? ut_hpcxx_checked(adapter_trie_obtain(&tallies, counter, sizeof *tally)) : NULL;

    if (tally && !tally->owner) {
        entry_count++;
        tally->owner = owner;
        tally->next_of_event = tallies_of_event[event];
        tallies_of_event[event] = tally;
        label(tally, event);
    } else {
        free(owner);
    }
    free(key);
    return tally;
}

static struct slot *find_slot(struct object *object, int event)
{
    struct slot *slot = object->slots;

    while (slot && slot->event != event)
        slot = slot->next;
    return slot;
}

static struct tally *fill_slot(struct object *object, int event)
{
    KEEP_ERRNO;

    ut_lock_take_even_in_child(&lock);

    struct slot *slot = find_slot(object, event);

    if (!slot && (slot = ut_hpcxx_checked(calloc(1, sizeof *slot)))) {
        slot->event = event;
        slot->next = object->slots;
        object->slots = slot;
    }
    if (slot && !slot->tally)
        slot->tally = obtain_tally(object, event);

    struct tally *tally = slot ? slot->tally : NULL;

    ut_lock_drop(&lock);
    return tally;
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
    const struct tally *tally = slot ? slot->tally : NULL;

    if (object->attributes_came_last)
        object->attributes_came_last = false;
    if (tally || (tally = fill_slot(object, (int)event)))
        unitrace_counter_record((unitrace_counter)tally->entry.key, 1);
}

static void relabel(struct object *object)
{
    bool has_counts = false;

    for (struct slot *slot = object->slots; slot; slot = slot->next) {
        struct tally *tally = slot->tally;
        char *owner = tally ? describe(object) : NULL;

        if (owner) {
            replace(&tally->owner, owner);
            label(tally, slot->event);
            has_counts = true;
        }
    }
    object->relabellings += has_counts;
}

/* A part that was missing applies to the counts so far too. One that contradicts what was known
 * means another object at the same address, or a new size: those counts keep their label. */
static void set_part(struct object *object, char **part, char *text)
{
    bool was_missing = !*part, differs = *part && strcmp(*part, text) != 0;

    replace(part, text);
    if (was_missing)
        relabel(object);
    for (struct slot *slot = object->slots; differs && slot; slot = slot->next)
        slot->tally = NULL;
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
        for (struct tally *tally = tallies_of_event[event]; tally; tally = tally->next_of_event)
            label(tally, (int)event);
        ut_lock_drop(&lock);
    }
}
