#include "core/nesting.h"

#include "base/text.h"
#include "core/callers.h"
#include "core/filter.h"
#include "core/pause.h"
#include "core/texts.h"
#include "core/throttle.h"
#include "core/warn.h"

#include <stdio.h>
#include <string.h>

enum { NAMES_SHOWN = 4, NAME_SHOWN = 100, MOST_OUTLIVING = 32 };

/* The regions that a warning is about. */
struct name_list {
    char names[NAMES_SHOWN * (NAME_SHOWN + 4) + 8];
    size_t count;
    bool any_new; /* one of them was not yet named in a warning */
};

void ut_nesting_pop(struct ut_thread *thread, uint64_t ticks)
{
    if (UT_LIKELY(ut_node_is_open(thread->tree.current)))
        ut_thread_leave(thread, ticks);
    else
        ut_throttle_leave(thread, ticks);
}

static struct ut_definition *region_of(uint32_t id)
{
    return ut_definition_of(id, UT_KIND_REGION);
}

static const char *name_of(uint32_t region)
{
    return region_of(region)->stored->bytes;
}

static bool is_function(uint32_t region)
{
    return ut_paradigm_of(region) == UT_PARADIGM_COMPILER;
}

static bool is_construct(uint32_t region)
{
    return ut_paradigm(ut_paradigm_of(region))->construct_name;
}

static bool is_entered_by_program(uint32_t region)
{
    return ut_paradigm_of(region) == UT_PARADIGM_USER || is_function(region) ||
           is_construct(region);
}

/* A name that is too long was cut when its region was defined. */
static bool has_name(uint32_t region, const char *name)
{
    const struct ut_spool_definition *stored = region_of(region)->stored;
    char mark[UT_CUT_MARK_LENGTH + 1];
    size_t length = ut_text_cut_distinct(name, UT_MAX_TEXT, mark);

    return UT_CLASS_PARADIGM(stored->key.region.region_class) == UT_PARADIGM_USER &&
           strncmp(stored->bytes, name, length) == 0 && strcmp(stored->bytes + length, mark) == 0;
}

/* Marking a region also keeps its own, now stray, leave from giving a second warning. A function
 * or construct is never named: one that ends a region is closed with it as a matter of course.
 */
static void add_name(struct name_list *list, uint32_t region)
{
    size_t used = strlen(list->names);
    char *end = list->names + used;

    if (is_function(region) || is_construct(region))
        return;
    list->any_new |= !atomic_exchange(&region_of(region)->warned, true);
    if (list->count < NAMES_SHOWN)
        snprintf(end, sizeof list->names - used, "%s'%.*s'", used ? ", " : "", NAME_SHOWN,
                 name_of(region));
    else if (list->count == NAMES_SHOWN)
        snprintf(end, sizeof list->names - used, ", ...");
    list->count++;
}

static void warn_of_crossing(const struct name_list *inner, uint32_t outer)
{
    if (inner->any_new)
        ut_warn("'%.*s' was left with %s still open inside it (crossed regions, a longjmp or an "
                "exception); all were closed there",
                NAME_SHOWN, name_of(outer), inner->names);
}

static void close_inside(struct ut_thread *thread, const struct ut_spool_node *node, uint64_t ticks,
                         struct name_list *inner)
{
    while (thread->tree.current != node) {
        uint32_t region = thread->tree.current->region;

        add_name(inner, region);
        ut_nesting_pop(thread, ticks);
        /* Only now, so that a jump out of this event leaves a call that is known to be open. */
        if (!is_entered_by_program(region))
            ut_self.wrapper = NULL;
    }
}

static void forget_skipped(struct ut_thread *thread, size_t keep, struct name_list *inner)
{
    while (thread->skipped_count > keep)
        add_name(inner, thread->skipped[--thread->skipped_count]);
}

void ut_nesting_unwind(struct ut_thread *thread, const struct ut_spool_node *node, uint64_t ticks)
{
    struct name_list inner = { 0 };

    close_inside(thread, node, ticks, &inner);
    warn_of_crossing(&inner, node->region);
}

void ut_nesting_drop_abandoned_call(struct ut_thread *thread)
{
    struct ut_spool_node *node = thread->tree.current;
    struct name_list closed = { 0 };
    uint64_t now = ut_clock_now();

    while (is_entered_by_program(node->region))
        node = node->parent_address;
    /* Regions entered since the jump are the program's to leave, so the call stays around them. */
    if (node != thread->tree.current || !node->parent_address)
        return;
    close_inside(thread, node->parent_address, now, &closed);
    /* Programs commonly put a time limit on a read this way. */
    if (closed.any_new)
        (ut_paradigm_of(node->region) == UT_PARADIGM_IO ? ut_note : ut_warn)(
            "%s was left by a longjmp; it was closed at the next call", closed.names);
}

bool ut_nesting_accepts(uint32_t region, const char *function)
{
    if (region_of(region) && ut_paradigm_of(region) == UT_PARADIGM_USER)
        return !ut_filter_excludes_region(region_of(region));
    ut_warn("%s got a handle that did not come from unitrace_region_define; it was ignored",
            function);
    return false;
}

void ut_nesting_enter(struct ut_thread *thread, uint32_t region)
{
    if (ut_thread_is_paused(thread)) {
        ut_pause_skip(thread, region);
        return;
    }

    struct ut_spool_node *child = ut_thread_child(thread, region);

    if (child && child->visits == 0)
        ut_callers_note_entry(thread, child);
    if (child)
        ut_thread_enter(thread, child, ut_clock_now());
}

static bool is_meant(uint32_t open_region, uint32_t region, const char *name)
{
    return name ? has_name(open_region, name) : open_region == region;
}

static bool leave_skipped(struct ut_thread *thread, uint32_t region, const char *name)
{
    for (size_t depth = thread->skipped_count; depth > 0; depth--) {
        if (is_meant(thread->skipped[depth - 1], region, name)) {
            struct name_list inner = { 0 };

            forget_skipped(thread, depth, &inner);
            warn_of_crossing(&inner, thread->skipped[--thread->skipped_count]);
            return true;
        }
    }
    return false;
}

static bool leave_recorded(struct ut_thread *thread, uint32_t region, const char *name)
{
    struct ut_spool_node *node = thread->tree.current;
    struct name_list inner = { 0 };
    uint64_t now = ut_clock_now();

    while (node->parent_address && !is_meant(node->region, region, name))
        node = node->parent_address;
    if (!node->parent_address)
        return false;
    forget_skipped(thread, 0, &inner);
    close_inside(thread, node, now, &inner);
    ut_nesting_pop(thread, now);
    warn_of_crossing(&inner, node->region);
    return true;
}

static void warn_of_stray_leave(const struct ut_thread *thread, uint32_t region, const char *name)
{
    const struct ut_spool_node *current = thread->tree.current;
    struct name_list stray = { 0 };

    if (name)
        region = ut_define_region(name, NULL, 0, UT_USER_REGION);
    if (region && !ut_filter_excludes_region(region_of(region)))
        add_name(&stray, region);
    if (stray.any_new && current->parent_address)
        ut_warn("%s was left inside '%.*s' without having been entered; that was ignored",
                stray.names, NAME_SHOWN, name_of(current->region));
    else if (stray.any_new)
        ut_warn("%s was left without having been entered; that was ignored", stray.names);
}

void ut_nesting_leave(struct ut_thread *thread, uint32_t region, const char *name)
{
    if (!leave_skipped(thread, region, name) && !leave_recorded(thread, region, name) &&
        !thread->lacks_start)
        warn_of_stray_leave(thread, region, name);
}

static bool leave_skipped_function(struct ut_thread *thread, uint32_t region)
{
    size_t depth = thread->skipped_count;

    while (depth > 0 && !is_function(thread->skipped[depth - 1]))
        depth--;
    if (depth > 0 && thread->skipped[depth - 1] == region)
        memmove(&thread->skipped[depth - 1], &thread->skipped[depth],
                (thread->skipped_count-- - depth) * sizeof *thread->skipped);
    return depth > 0;
}

/* If nothing has happened in it, the visit is taken back, so that the region still counts once. */
static void suspend(struct ut_thread *thread, uint64_t now, const struct ut_spool_node *outer)
{
    struct ut_spool_node *node = thread->tree.current;
    uint64_t min = node->min, max = node->max;
    bool is_empty = thread->last == node->entered;

    ut_nesting_pop(thread, is_empty ? node->entered : now);
    if (is_empty) {
        node->visits--;
        node->min = min;
        node->max = max;
    } else if (!atomic_exchange(&region_of(node->region)->warned, true)) {
        ut_note("'%.*s' outlives the %s that began it, and counts once more in its caller",
                NAME_SHOWN, name_of(node->region),
                is_function(outer->region)
                    ? "function"
                    : ut_paradigm(ut_paradigm_of(outer->region))->construct_name);
    }
}

static void leave_node(struct ut_thread *thread, const struct ut_spool_node *node, uint64_t now,
                       bool has_returned)
{
    uint32_t outliving[MOST_OUTLIVING];
    size_t count = 0;
    struct ut_spool_node *child;
    struct name_list inner = { 0 };

    while (has_returned && count < MOST_OUTLIVING &&
           ut_paradigm_of(thread->tree.current->region) == UT_PARADIGM_USER) {
        outliving[count++] = thread->tree.current->region;
        suspend(thread, now, node);
    }
    close_inside(thread, node, now, &inner);
    ut_nesting_pop(thread, now);
    while (count > 0 && (child = ut_thread_child(thread, outliving[--count])))
        ut_thread_enter(thread, child, now);
    if (inner.any_new)
        ut_warn("a longjmp or an exception left %s open; all were closed at the next call",
                inner.names);
}

void ut_nesting_leave_construct(struct ut_thread *thread, const struct ut_spool_node *node,
                                uint64_t ticks)
{
    leave_node(thread, node, ticks, true);
}

bool ut_nesting_leave_function(struct ut_thread *thread, uint32_t region, bool has_returned)
{
    struct ut_spool_node *node = thread->tree.current;

    if (leave_skipped_function(thread, region))
        return false;
    while (node->parent_address && !is_function(node->region))
        node = node->parent_address;
    if (node->region != region)
        return false;

    bool is_timed = ut_node_is_open(node);
    uint64_t now = ut_clock_now();

    leave_node(thread, node, now, has_returned);
    return is_timed;
}

void ut_nesting_note_open_regions(void)
{
    const struct ut_spool_node *node = ut_self.thread ? ut_self.thread->tree.current : NULL;
    struct name_list open = { 0 };

    for (; node && node->parent_address; node = node->parent_address)
        add_name(&open, node->region);
    if (open.count > 0)
        ut_note("the program ended with %s still open; all were closed there", open.names);
}
