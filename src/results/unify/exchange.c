#include "results/unify/exchange.h"

#include <string.h>

/* A catalog travels in pieces, so that nobody holds a second copy of it, and the next piece is
 * encoded while one is merged. Only the last is smaller than this. It leaves room in the fourth
 * chunk for the entry that fills a piece. */
enum { PIECE_SIZE = 4 * UT_TRANSPORT_CHUNK - 1024 };

/* What a child's entries are called here. Children that agree share one list. */
struct children {
    struct ut_ids lists[UT_MAX_CHILDREN];
    uint32_t list_of[UT_MAX_CHILDREN];
};

static void share_list(struct children *children, uint32_t child)
{
    struct ut_ids *own = &children->lists[child];

    children->list_of[child] = child;
    for (uint32_t i = 0; i < child && own->count > 0; i++) {
        if (children->lists[i].count == own->count &&
            memcmp(children->lists[i].items, own->items, own->count * sizeof *own->items) == 0) {
            children->list_of[child] = i;
            UT_VECTOR_FREE(own);
        }
    }
}

static void merge_upwards(struct ut_catalog *catalog, const struct ut_transport *transport,
                          const struct ut_tree_neighbours *neighbours, struct children *children)
{
    struct ut_bytes message = { 0 };
    uint32_t last = 0;

    for (uint32_t i = 0; i < neighbours->child_count; i++) {
        for (bool has_more = true; has_more;) {
            has_more = ut_tree_receive(transport, neighbours->children[i], &message) >= PIECE_SIZE;
            ut_catalog_merge(catalog, &message, &children->lists[i]);
        }
        share_list(children, i);
    }
    for (bool has_more = !ut_tree_is_root(transport); has_more;) {
        message.size = 0;
        last = ut_catalog_encode(catalog, last, PIECE_SIZE, &message);
        ut_tree_send(transport, neighbours->parent, &message);
        has_more = !message.failed && message.size >= PIECE_SIZE;
    }
    ut_bytes_free(&message);
}

/* An answer is each entry's ordinal and, for the kind that is answered, its value. */
static void take_answer(struct ut_catalog *catalog, enum ut_kind answered,
                        const struct ut_bytes *answer)
{
    struct ut_cursor cursor = ut_cursor_over(answer);

    catalog->failed |= answer->failed;
    for (uint32_t id = 1; !catalog->failed && id <= ut_catalog_size(catalog); id++) {
        struct ut_entry *entry = ut_catalog_entry(catalog, id);

        entry->ordinal = ut_cursor_u32(&cursor);
        if (entry->key.kind == answered) {
            uint32_t size = ut_cursor_u32(&cursor);
            const char *value = ut_cursor_take(&cursor, size);

            entry->value_size = 0;
            ut_catalog_offer_value(catalog, id, value, value ? size : 0);
        }
        catalog->failed |= cursor.failed;
    }
}

static void make_answer(const struct ut_catalog *catalog, enum ut_kind answered,
                        const struct ut_ids *ids, struct ut_bytes *answer)
{
    answer->size = 0;
    answer->failed = catalog->failed;
    for (size_t i = 0; !answer->failed && i < ids->count; i++) {
        uint32_t id = ids->items[i];
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        ut_bytes_put_u32(answer, entry->ordinal);
        if (entry->key.kind == answered) {
            ut_bytes_put_u32(answer, entry->value_size);
            ut_bytes_put(answer, ut_catalog_value(catalog, id), entry->value_size);
        }
    }
}

void ut_exchange(struct ut_catalog *catalog, const struct ut_transport *transport,
                 enum ut_kind answered, void (*answer)(struct ut_catalog *catalog, void *context),
                 void *context)
{
    struct ut_tree_neighbours neighbours = ut_tree_neighbours(transport);
    struct children children = { 0 };
    struct ut_bytes message = { 0 };

    merge_upwards(catalog, transport, &neighbours, &children);
    if (!ut_tree_is_root(transport)) {
        ut_tree_receive(transport, neighbours.parent, &message);
        take_answer(catalog, answered, &message);
    }
    if (answer && !catalog->failed)
        answer(catalog, context);
    for (uint32_t i = neighbours.child_count; i-- > 0;) {
        make_answer(catalog, answered, &children.lists[children.list_of[i]], &message);
        ut_tree_send(transport, neighbours.children[i], &message);
        UT_VECTOR_FREE(&children.lists[i]);
    }
    ut_bytes_free(&message);
}
