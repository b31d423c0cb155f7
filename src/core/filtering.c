#include "core/filtering.h"

#include "base/guest.h"
#include "base/memory.h"
#include "base/stack.h"
#include "base/trie.h"
#include "code/imports.h"
#include "core/thread.h"
#include "core/warn.h"
#include "filter/filter.h"
#include "filter/rules.h"
#include "results/unify/verdicts.h"
#include "symbols/symbols.h"

#include <errno.h>

enum { UNJUDGED, INCLUDED, EXCLUDED };

/* The offsets of an object's excluded functions, as keys. */
struct verdict {
    struct ut_trie_entry entry;
    atomic_bool is_ready;
    struct ut_map excluded;
};

static struct ut_filter filter;
static const struct ut_spool_definition *rules; /* NULL without a filter */
static struct ut_trie verdicts;
static atomic_bool awaits;

void ut_filtering_configure(bool awaits_job)
{
    char problem[UT_MESSAGE_SIZE];
    struct ut_rules read;

    awaits = awaits_job;
    if (!ut_settings.filter[0])
        return;
    if (!ut_rules_read(&read, ut_settings.filter, problem)) {
        ut_warn("%s; nothing is filtered", problem);
        return;
    }

    const struct ut_definition *stored =
        read.size
            ? ut_define((struct ut_definition_key){ .kind = UT_KIND_FILTER }, read.bytes, read.size)
            : NULL;

    if (stored && ut_filter_init(&filter, stored->stored->bytes, stored->stored->size))
        rules = stored->stored;
    ut_rules_free(&read);
    if (rules && !awaits_job)
        ut_symbols_load();
}

bool ut_filtering_excludes_region(struct ut_definition *region)
{
    if (UT_LIKELY(!rules))
        return false;
    if (region->verdict == UNJUDGED) {
        const char *name = region->stored->bytes;
        const char *file = ut_definition_second_text(region);
        int saved_errno = errno;

        region->verdict = ut_filter_excludes(&filter, name, "", file) ? EXCLUDED : INCLUDED;
        errno = saved_errno;
    }
    return region->verdict == EXCLUDED;
}

static void keep_verdict(uint32_t object, struct ut_cursor offsets)
{
    struct verdict *verdict = ut_trie_obtain(&verdicts, object, sizeof *verdict);

    if (!verdict || verdict->is_ready)
        return;
    while (offsets.left >= sizeof(uint64_t)) {
        uint64_t offset;

        ut_cursor_copy(&offsets, &offset, sizeof offset);
        ut_map_obtain(&verdict->excluded, offset);
    }
    verdict->is_ready = true;
}

/* Objects are uint32_t definitions. The symbols are locked. */
static void judge(const struct ut_transport *transport, const uint32_t *objects, size_t count)
{
    struct ut_catalog catalog = { 0 };
    struct ut_bytes questions = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct ut_spool_definition *object =
            ut_definition_of(objects[i], UT_KIND_OBJECT)->stored;

        ut_bytes_put_u32(&questions, ut_verdicts_ask(&catalog, object->bytes, object->size,
                                                     rules->bytes, rules->size));
    }
    ut_verdicts_exchange(&catalog, transport);
    for (size_t i = 0; i < count; i++) {
        keep_verdict(objects[i],
                     catalog.failed || questions.failed
                         ? (struct ut_cursor){ 0 }
                         : ut_verdicts_answer(&catalog, UT_ITEMS(questions, uint32_t)[i]));
    }
    ut_bytes_free(&questions);
    ut_catalog_free(&catalog);
}

/* The loader is locked, so this may not call malloc. */
static void note_object(uint32_t object, void *objects)
{
    if (object)
        ut_map_obtain(objects, object);
}

void ut_filtering_join(const struct ut_transport *transport, bool has_spool)
{
    static const char *const hooks[] = { "__cyg_profile_func_enter", NULL };
    struct ut_bytes objects = { 0 };
    struct ut_map found = { 0 };

    if (ut_tree_all(transport, !rules))
        return;
    if (rules && has_spool)
        ut_imports_visit(hooks, note_object, &found);
    for (size_t i = 0; i < found.capacity; i++) {
        if (found.slots[i].key)
            ut_bytes_put_u32(&objects, (uint32_t)found.slots[i].key);
    }
    ut_symbols_lock();
    judge(transport, UT_ITEMS(objects, uint32_t), UT_ITEM_COUNT(objects, uint32_t));
    ut_symbols_unlock();
    ut_map_free(&found);
    ut_bytes_free(&objects);
    awaits = false;
    ut_objects_epoch++;
}

static uint32_t object_to_judge;

static void judge_alone(void)
{
    judge(&(struct ut_transport){ .size = 1 }, &object_to_judge, 1);
}

/* Waiting for the lock could deadlock with a thread that is loading a library. */
static void judge_if_safe(uint32_t object)
{
    struct ut_guest guest;
    bool muted = ut_self.muted;

    ut_guest_begin_long(&guest);
    ut_self.muted = true;
    if (!ut_stack_is_inside_allocator() && ut_symbols_try_lock()) {
        object_to_judge = object;
        ut_stack_run_with_room(judge_alone);
        ut_symbols_unlock();
        ut_objects_epoch++; /* others may have passed over the object meanwhile */
    }
    ut_self.muted = muted;
    ut_guest_end(&guest);
}

static const struct verdict *verdict_on(uint32_t object)
{
    const struct verdict *verdict = ut_trie_find(&verdicts, object);

    return verdict && verdict->is_ready ? verdict : NULL;
}

bool ut_filtering_excludes_function(uint32_t object, uint64_t offset)
{
    if (!rules || object == 0)
        return false;
    if (!verdict_on(object) && !awaits)
        judge_if_safe(object);
    return verdict_on(object) && ut_map_find(&verdict_on(object)->excluded, offset);
}
