#include "exclusions.h"

#include "base/guest.h"
#include "base/stack.h"
#include "base/trie.h"
#include "base/vector.h"
#include "code/allocators.h"
#include "code/imports.h"
#include "code/objects.h"
#include "core/filter.h"
#include "results/unify/excluded_functions.h"
#include "symbols/symbols.h"

/* The offsets of an object's excluded functions, as keys. */
struct verdict {
    struct ut_trie_entry entry;
    atomic_bool is_ready;
    struct ut_map excluded;
};

static const struct ut_transport alone = { .size = 1 };
static struct ut_trie verdicts;
static atomic_bool awaits;

void ut_exclusions_start(bool awaits_job)
{
    awaits = awaits_job;
    if (ut_filter_rules && !awaits_job)
        ut_symbols_load();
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
    struct ut_ids questions = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct ut_spool_definition *object =
            ut_definition_of(objects[i], UT_KIND_OBJECT)->stored;

        UT_PUSH(&questions,
                ut_excluded_functions_ask(&catalog, object->bytes, object->size,
                                          ut_filter_rules->bytes, ut_filter_rules->size));
    }
    ut_excluded_functions_exchange(&catalog, transport);
    for (size_t i = 0; i < count; i++) {
        keep_verdict(objects[i], catalog.failed || questions.failed
                                     ? (struct ut_cursor){ 0 }
                                     : ut_excluded_functions_answer(&catalog, questions.items[i]));
    }
    UT_VECTOR_FREE(&questions);
    ut_catalog_free(&catalog);
}

/* The loader is locked, so this may not call malloc. */
static void note_object(uint32_t object, void *objects)
{
    if (object)
        ut_map_obtain(objects, object);
}

void ut_exclusions_join(const struct ut_transport *transport, bool has_spool)
{
    static const char *const hooks[] = { "__cyg_profile_func_enter", NULL };
    struct ut_ids objects = { 0 };
    struct ut_map found = { 0 };

    if (!transport->send)
        transport = &alone;
    if (ut_tree_all(transport, !ut_filter_rules))
        return;
    if (ut_filter_rules && has_spool)
        ut_imports_visit(hooks, note_object, &found);
    UT_EACH_SLOT(slot, found)
        UT_PUSH(&objects, (uint32_t)slot->key);
    ut_symbols_lock();
    judge(transport, objects.items, objects.count);
    ut_symbols_unlock();
    ut_map_free(&found);
    UT_VECTOR_FREE(&objects);
    awaits = false;
    ut_objects_epoch++;
}

static uint32_t object_to_judge;

static void judge_alone(void)
{
    judge(&alone, &object_to_judge, 1);
}

/* Waiting for the lock could deadlock with a thread that is loading a library. */
static void judge_if_safe(uint32_t object)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    if (!ut_is_inside_allocator() && ut_symbols_try_lock()) {
        object_to_judge = object;
        ut_stack_run_with_room(judge_alone);
        ut_symbols_unlock();
        ut_objects_epoch++; /* others may have passed over the object meanwhile */
    }
    ut_guest_end(&guest);
}

static const struct verdict *verdict_on(uint32_t object)
{
    const struct verdict *verdict = ut_trie_find(&verdicts, object);

    return verdict && verdict->is_ready ? verdict : NULL;
}

bool ut_function_is_excluded(uint32_t object, uint64_t offset)
{
    if (!ut_filter_rules || object == 0)
        return false;
    if (!verdict_on(object) && !awaits)
        judge_if_safe(object);
    return verdict_on(object) && ut_map_find(&verdict_on(object)->excluded, offset);
}
