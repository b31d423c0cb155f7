#include "results/unify/unify.h"

#include "base/text.h"
#include "results/unify/offsets.h"
#include "results/unify/paths.h"
#include "results/unify/region_order.h"

#include <string.h>

/* Kinds that are not shared describe one process, or enter the catalog once they have names. */
static bool is_shared(const struct ut_definition_key *key)
{
    const uint32_t others = 1 << 0 | 1 << UT_KIND_METADATA | 1 << UT_KIND_ARGUMENT |
                            1 << UT_KIND_OBJECT | 1 << UT_KIND_PATH | 1 << UT_KIND_CLOCK |
                            1 << UT_KIND_CODE | 1 << UT_KIND_SITE | 1 << UT_KIND_SOURCE |
                            1 << UT_KIND_FILTER | 1 << UT_KIND_EXCLUSIONS | 1 << UT_KIND_LABEL;

    return key->kind < UT_KINDS && !(others >> key->kind & 1) &&
           !(key->kind == UT_KIND_REGION && ut_region_is_named_by_code(key));
}

/* Text is made valid UTF-8 before it is compared, so that what looks equal is one entry. */
static const char *as_utf8(struct ut_bytes *scratch, const char *text, size_t size)
{
    scratch->size = 0;
    ut_text_put_utf8(scratch, text, size);
    return scratch->size > 0 ? scratch->data : "";
}

static uint32_t add_definition(struct ut_unified *unified, const struct ut_definition_view *view,
                               struct ut_bytes *scratch)
{
    struct ut_definition_key key = view->key;

    for (size_t i = 0; i < UT_DEFINITION_REFS; i++)
        key.refs[i] = ut_unified_ordinal(unified, key.refs[i]);
    if (key.kind == UT_KIND_TEAM)
        key.team.rank = unified->spool->header->rank;
    if (key.kind == UT_KIND_GROUP || key.kind == UT_KIND_GRID || key.kind == UT_KIND_TEAM)
        return ut_catalog_add(&unified->catalog, key, view->bytes, view->size);

    const char *text = as_utf8(scratch, view->bytes, view->size);
    uint32_t id = ut_catalog_add(&unified->catalog, key, text, scratch->size);

    if (view->value) {
        text = as_utf8(scratch, view->value, view->value_size);
        ut_catalog_offer_value(&unified->catalog, id, text, scratch->size);
    }
    return id;
}

static void find_labels(struct ut_unified *unified, struct ut_map *labels)
{
    UT_FOR_EACH(view, unified->spool->definitions) {
        if (view->key.kind != UT_KIND_LABEL || !view->key.label.subject || !view->value)
            continue;

        struct ut_map_slot *slot =
            ut_map_obtain(labels, UT_PAIR(view->key.label.type, view->key.label.subject));

        unified->catalog.failed |= !slot;
        if (slot)
            slot->pointer = (void *)view->value;
    }
}

/* The definition with the name and group that it was given last. */
static struct ut_definition_view labelled(const struct ut_unified *unified, uint32_t id,
                                          const struct ut_map *labels, struct ut_bytes *renamed)
{
    struct ut_definition_view view = unified->spool->definitions.items[id];
    const struct ut_map_slot *name = ut_map_find(labels, UT_PAIR(UT_LABEL_NAME, id));
    const struct ut_map_slot *group = ut_map_find(labels, UT_PAIR(UT_LABEL_GROUP, id));

    if (name) {
        renamed->size = 0;
        ut_bytes_put(renamed, name->pointer, strlen(name->pointer));
        ut_bytes_put(renamed, view.bytes + strlen(view.bytes), view.size - strlen(view.bytes));
        view.bytes = ut_bytes_text(renamed);
        view.size = (uint32_t)renamed->size;
    }
    if (group) {
        view.value = group->pointer;
        view.value_size = (uint32_t)strlen(view.value);
    }
    return view;
}

/* Until the ordinals are known, `ordinals` holds ids of the catalog. */
static void add_definitions(struct ut_unified *unified)
{
    struct ut_bytes scratch = { 0 }, renamed = { 0 };
    struct ut_map labels = { 0 };

    find_labels(unified, &labels);
    ut_catalog_add_string(&unified->catalog, "");
    for (uint32_t id = 0; id < unified->spool->definitions.count && !unified->catalog.failed;
         id++) {
        struct ut_definition_view view = labelled(unified, id, &labels, &renamed);

        UT_PUSH(&unified->ordinals,
                is_shared(&view.key) ? add_definition(unified, &view, &scratch) : 0);
        unified->catalog.failed |= unified->ordinals.failed || scratch.failed || renamed.failed;
    }
    ut_map_free(&labels);
    ut_bytes_free(&renamed);
    ut_bytes_free(&scratch);
}

static void add_warnings(struct ut_unified *unified, const struct ut_bytes *warnings)
{
    struct ut_definition_key key = { .kind = UT_KIND_WARNING,
                                     .warning.loudness = UT_WARNING_PRINTED };
    struct ut_bytes scratch = { 0 };

    for (struct ut_cursor cursor = ut_cursor_over(warnings); cursor.left > 0 && !cursor.failed;) {
        const char *warning = ut_cursor_text(&cursor);
        const char *text = as_utf8(&scratch, warning, strlen(warning));

        ut_catalog_add(&unified->catalog, key, text, scratch.size);
    }
    ut_bytes_free(&scratch);
}

static uint32_t add_clock(struct ut_unified *unified)
{
    const struct ut_spool_reader *spool = unified->spool;
    struct ut_clock_domain domain = ut_clock_domain_of(&spool->header->identity);
    struct ut_host_clock clock = { spool->first_reading, spool->last_reading, spool->first_offset,
                                   spool->last_offset };
    uint32_t id =
        ut_catalog_add(&unified->catalog, (struct ut_definition_key){ .kind = UT_KIND_CLOCK },
                       &domain, sizeof domain);

    ut_catalog_offer_value(&unified->catalog, id, &clock, sizeof clock);
    return id;
}

static void replace_ids(const struct ut_catalog *catalog, struct ut_ids *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        ids->items[i] = ut_catalog_ordinal(catalog, ids->items[i]);
}

bool ut_unify(struct ut_unified *unified, const struct ut_transport *transport,
              const struct ut_spool_reader *spool, uint64_t end_ticks)
{
    struct ut_names names;
    struct ut_host_clock clock = { 0 };
    uint32_t clock_id = 0;

    ut_names_find(&names, transport, spool);
    *unified =
        (struct ut_unified){ .spool = spool, .catalog.failed = !spool || names.catalog.failed };
    if (spool && !unified->catalog.failed) {
        add_definitions(unified);
        add_warnings(unified, &names.warnings);
        ut_unify_paths(unified, &names);
        if (ut_tree_is_root(transport))
            ut_order_regions_by_visits(unified);
        clock_id = spool->header->gaps & UT_GAP_MISSING ? 0 : add_clock(unified);
    }
    ut_names_free(&names);
    UT_PUSH_ALL(&unified->ids, unified->ordinals.items, unified->ordinals.count);
    unified->catalog.failed |= unified->ids.failed;
    ut_exchange(&unified->catalog, transport, UT_KIND_CLOCK, NULL, NULL);
    if (!ut_tree_all(transport, !unified->catalog.failed) || !spool)
        return false;

    replace_ids(&unified->catalog, &unified->ordinals);
    replace_ids(&unified->catalog, &unified->sources);
    replace_ids(&unified->catalog, &unified->stacks);
    memcpy(unified->counts, unified->catalog.counts, sizeof unified->counts);
    ut_tree_share(transport, unified->counts, sizeof unified->counts);
    if (clock_id) {
        unified->clock = ut_catalog_ordinal(&unified->catalog, clock_id);
        memcpy(&clock, ut_catalog_value(&unified->catalog, clock_id), sizeof clock);
    }
    if (unified->counts[UT_KIND_CLOCK] > 1)
        ut_timeline_fill_offsets(transport, &clock, clock_id != 0);
    unified->timeline = ut_timeline_agree(transport, spool->header, &clock, end_ticks);
    return true;
}

void ut_unified_free(struct ut_unified *unified)
{
    ut_catalog_free(&unified->catalog);
    UT_VECTOR_FREE(&unified->ordinals);
    UT_VECTOR_FREE(&unified->ids);
    UT_VECTOR_FREE(&unified->sources);
    UT_VECTOR_FREE(&unified->stacks);
    UT_VECTOR_FREE(&unified->paths);
    UT_VECTOR_FREE(&unified->samples);
}
