#include "unify/unify.h"

#include "base/text.h"
#include "unify/offsets.h"

#include <string.h>

/* The others describe one process, and are stored with it. */
static bool is_shared(uint32_t kind)
{
    return kind != 0 && kind < UT_KINDS && kind != UT_KIND_METADATA && kind != UT_KIND_ARGUMENT &&
           kind != UT_KIND_OBJECT && kind != UT_KIND_PATH && kind != UT_KIND_CLOCK;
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
    if (key.kind == UT_KIND_GROUP || key.kind == UT_KIND_GRID)
        return ut_catalog_add(&unified->catalog, key, view->bytes, view->size);

    const char *text = as_utf8(scratch, view->bytes, view->size);
    uint32_t id = ut_catalog_add(&unified->catalog, key, text, scratch->size);

    if (view->value) {
        text = as_utf8(scratch, view->value, view->value_size);
        ut_catalog_offer_value(&unified->catalog, id, text, scratch->size);
    }
    return id;
}

/* Until the ordinals are known, the two lists hold ids of the catalog. */
static void add_definitions(struct ut_unified *unified)
{
    struct ut_bytes scratch = { 0 };

    ut_catalog_add(&unified->catalog, (struct ut_definition_key){ .kind = UT_KIND_STRING }, "", 0);
    for (uint32_t id = 0; id < ut_spool_definition_count(unified->spool); id++) {
        const struct ut_definition_view *view = ut_spool_definition(unified->spool, id);

        ut_bytes_put_u32(&unified->ordinals,
                         is_shared(view->key.kind) ? add_definition(unified, view, &scratch) : 0);
        unified->catalog.failed |= unified->ordinals.failed || scratch.failed;
        if (unified->catalog.failed)
            break;
    }
    ut_bytes_free(&scratch);
}

static void add_paths(struct ut_unified *unified, const struct ut_location_view *location)
{
    size_t first = UT_ITEM_COUNT(unified->paths, uint32_t);

    for (uint32_t i = 0; i < location->node_count && !unified->catalog.failed; i++) {
        const struct ut_spool_node *node = ut_spool_node(location, i);
        struct ut_definition_key key = { .kind = UT_KIND_PATH };

        key.refs[0] = i == 0 ? 0 : UT_ITEMS(unified->paths, uint32_t)[first + node->parent];
        key.refs[1] = ut_unified_ordinal(unified, node->region);
        ut_bytes_put_u32(&unified->paths, ut_catalog_add(&unified->catalog, key, "", 0));
        unified->catalog.failed |= unified->paths.failed;
    }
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

static void merge_upwards(struct ut_catalog *catalog, const struct ut_transport *transport,
                          const struct ut_tree_place *place, struct ut_bytes *child_ids)
{
    struct ut_bytes message = { 0 };

    for (uint32_t i = 0; i < place->child_count; i++) {
        ut_tree_receive(transport, place->children[i], &message);
        ut_catalog_merge(catalog, &message, &child_ids[i]);
    }
    if (!ut_tree_is_root(transport)) {
        message.size = 0;
        ut_catalog_encode(catalog, &message);
        ut_tree_send(transport, place->parent, &message);
    }
    ut_bytes_free(&message);
}

/* An answer is each entry's ordinal and, after a clock's, the readings that the root chose. */
static void take_answer(struct ut_catalog *catalog, const struct ut_bytes *answer)
{
    struct ut_cursor cursor = ut_cursor_over(answer);

    catalog->failed |= answer->failed;
    for (uint32_t id = 1; !catalog->failed && id <= ut_catalog_size(catalog); id++) {
        struct ut_entry *entry = ut_catalog_entry(catalog, id);

        entry->ordinal = ut_cursor_u32(&cursor);
        if (entry->key.kind == UT_KIND_CLOCK)
            ut_cursor_copy(&cursor, catalog->contents.data + entry->value_at, entry->value_size);
        catalog->failed = cursor.failed;
    }
}

static void make_answer(const struct ut_catalog *catalog, const struct ut_bytes *ids,
                        struct ut_bytes *answer)
{
    answer->size = 0;
    answer->failed = catalog->failed;
    for (size_t i = 0; !answer->failed && i < UT_ITEM_COUNT(*ids, uint32_t); i++) {
        uint32_t id = UT_ITEMS(*ids, uint32_t)[i];
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        ut_bytes_put_u32(answer, entry->ordinal);
        if (entry->key.kind == UT_KIND_CLOCK)
            ut_bytes_put(answer, ut_catalog_value(catalog, id), entry->value_size);
    }
}

static void exchange(struct ut_catalog *catalog, const struct ut_transport *transport)
{
    struct ut_tree_place place = ut_tree_place(transport);
    struct ut_bytes child_ids[UT_MAX_CHILDREN] = { 0 };
    struct ut_bytes answer = { 0 };

    merge_upwards(catalog, transport, &place, child_ids);
    if (!ut_tree_is_root(transport)) {
        ut_tree_receive(transport, place.parent, &answer);
        take_answer(catalog, &answer);
    }
    for (uint32_t i = place.child_count; i-- > 0;) {
        make_answer(catalog, &child_ids[i], &answer);
        ut_tree_send(transport, place.children[i], &answer);
        ut_bytes_free(&child_ids[i]);
    }
    ut_bytes_free(&answer);
}

static void replace_ids(const struct ut_catalog *catalog, struct ut_bytes *ids)
{
    for (size_t i = 0; i < UT_ITEM_COUNT(*ids, uint32_t); i++)
        UT_ITEMS(*ids, uint32_t)[i] = ut_catalog_ordinal(catalog, UT_ITEMS(*ids, uint32_t)[i]);
}

bool ut_unify(struct ut_unified *unified, const struct ut_transport *transport,
              const struct ut_spool_reader *spool)
{
    struct ut_host_clock clock;
    uint32_t clock_id = 0;

    *unified = (struct ut_unified){ .spool = spool, .catalog.failed = !spool };
    if (spool) {
        add_definitions(unified);
        for (uint32_t i = 0; i < ut_spool_location_count(spool); i++)
            add_paths(unified, ut_spool_location(spool, i));
        clock_id = add_clock(unified);
    }
    exchange(&unified->catalog, transport);
    if (!ut_tree_all(transport, !unified->catalog.failed) || !spool)
        return false;

    replace_ids(&unified->catalog, &unified->ordinals);
    replace_ids(&unified->catalog, &unified->paths);
    memcpy(unified->counts, unified->catalog.counts, sizeof unified->counts);
    ut_tree_share(transport, unified->counts, sizeof unified->counts);
    unified->clock = ut_catalog_ordinal(&unified->catalog, clock_id);
    memcpy(&clock, ut_catalog_value(&unified->catalog, clock_id), sizeof clock);
    unified->timeline =
        ut_timeline_agree(transport, spool->header, &clock, spool->header->end_ticks);
    return true;
}

void ut_unified_free(struct ut_unified *unified)
{
    ut_catalog_free(&unified->catalog);
    ut_bytes_free(&unified->ordinals);
    ut_bytes_free(&unified->paths);
}
