#include "results/unify/catalog.h"

#include "base/hash.h"
#include "base/text.h"

static size_t store(struct ut_catalog *catalog, const void *bytes, size_t size)
{
    size_t at = catalog->contents.size;

    ut_bytes_put(&catalog->contents, bytes, size);
    ut_bytes_put(&catalog->contents, "", 1);
    catalog->failed |= catalog->contents.failed;
    return at;
}

static uint32_t find(const struct ut_catalog *catalog, uint32_t id,
                     const struct ut_definition_key *key, const void *bytes, size_t size)
{
    for (; id != 0; id = ut_catalog_entry(catalog, id)->same_hash) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        if (entry->size == size && memcmp(&entry->key, key, sizeof *key) == 0 &&
            memcmp(ut_catalog_bytes(catalog, id), bytes, size) == 0)
            break;
    }
    return id;
}

uint32_t ut_catalog_add(struct ut_catalog *catalog, struct ut_definition_key key, const void *bytes,
                        size_t size)
{
    uint64_t hash = ut_hash_bytes(ut_hash_bytes(0, &key, sizeof key), bytes, size) | 1;
    struct ut_map_slot *slot = catalog->failed ? NULL : ut_map_obtain(&catalog->by_hash, hash);

    catalog->failed = !slot;
    if (!slot)
        return 0;

    uint32_t id = find(catalog, (uint32_t)slot->number, &key, bytes, size);

    if (id != 0)
        return id;

    struct ut_entry entry = {
        .key = key,
        .ordinal = catalog->counts[key.kind]++,
        .same_hash = (uint32_t)slot->number,
        .size = (uint32_t)size,
        .bytes_at = store(catalog, bytes, size),
    };

    UT_PUSH(&catalog->entries, entry);
    catalog->failed |= catalog->entries.failed;
    if (catalog->failed)
        return 0;
    slot->number = ut_catalog_size(catalog);
    return ut_catalog_size(catalog);
}

uint32_t ut_catalog_add_texts(struct ut_catalog *catalog, struct ut_definition_key key,
                              const char *first, const char *second)
{
    struct ut_bytes *texts = &catalog->scratch;

    texts->size = 0;
    ut_text_put_distinct(texts, first, UT_MAX_TEXT);
    if (second) {
        ut_bytes_extend(texts, 1);
        ut_text_put_distinct(texts, second, UT_MAX_TEXT);
    }
    catalog->failed |= texts->failed;
    return ut_catalog_add(catalog, key, ut_bytes_text(texts), texts->size);
}

void ut_catalog_offer_value(struct ut_catalog *catalog, uint32_t id, const void *value, size_t size)
{
    if (catalog->failed || size == 0 || ut_catalog_entry(catalog, id)->value_size > 0)
        return;
    ut_catalog_entry(catalog, id)->value_at = store(catalog, value, size);
    ut_catalog_entry(catalog, id)->value_size = catalog->failed ? 0 : (uint32_t)size;
}

void ut_catalog_encode(const struct ut_catalog *catalog, struct ut_bytes *target)
{
    target->failed |= catalog->failed;
    for (uint32_t id = 1; !target->failed && id <= ut_catalog_size(catalog); id++) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        ut_bytes_put(target, &entry->key, sizeof entry->key);
        ut_bytes_put_u32(target, entry->size);
        ut_bytes_put_u32(target, entry->value_size);
        ut_bytes_put(target, ut_catalog_bytes(catalog, id), entry->size);
        ut_bytes_put(target, ut_catalog_value(catalog, id), entry->value_size);
    }
}

static bool merge_entry(struct ut_catalog *catalog, struct ut_cursor *cursor, struct ut_ids *ids)
{
    struct ut_definition_key key;

    ut_cursor_copy(cursor, &key, sizeof key);

    uint32_t size = ut_cursor_u32(cursor);
    uint32_t value_size = ut_cursor_u32(cursor);
    const char *bytes = ut_cursor_take(cursor, size);
    const char *value = ut_cursor_take(cursor, value_size);

    if (cursor->failed || key.kind >= UT_KINDS)
        return false;
    for (size_t i = 0; i < UT_DEFINITION_REFS; i++) {
        if (key.refs[i] > ids->count)
            return false;
        if (key.refs[i] != 0)
            key.refs[i] = ids->items[key.refs[i] - 1];
    }

    uint32_t id = ut_catalog_add(catalog, key, bytes, size);

    ut_catalog_offer_value(catalog, id, value, value_size);
    UT_PUSH(ids, id);
    return !catalog->failed && !ids->failed;
}

void ut_catalog_merge(struct ut_catalog *catalog, const struct ut_bytes *encoded,
                      struct ut_ids *ids)
{
    struct ut_cursor cursor = ut_cursor_over(encoded);

    catalog->failed |= encoded->failed;
    while (!catalog->failed && cursor.left > 0)
        catalog->failed = !merge_entry(catalog, &cursor, ids);
}

void ut_catalog_free(struct ut_catalog *catalog)
{
    UT_VECTOR_FREE(&catalog->entries);
    ut_bytes_free(&catalog->contents);
    ut_bytes_free(&catalog->scratch);
    ut_map_free(&catalog->by_hash);
}

uint32_t ut_catalog_next(const struct ut_catalog *catalog, enum ut_kind kind, uint32_t id)
{
    while (++id <= ut_catalog_size(catalog)) {
        if (ut_catalog_key(catalog, id)->kind == kind)
            return id;
    }
    return 0;
}

void ut_catalog_list(const struct ut_catalog *catalog, enum ut_kind kind, struct ut_ids *ids)
{
    uint32_t *list = catalog->failed ? NULL : UT_EXTEND(ids, catalog->counts[kind]);

    ids->failed |= !list;
    for (uint32_t id = 0; list && (id = ut_catalog_next(catalog, kind, id));)
        list[ut_catalog_entry(catalog, id)->ordinal] = id;
}

const char *ut_catalog_bytes(const struct ut_catalog *catalog, uint32_t id)
{
    return catalog->contents.data + ut_catalog_entry(catalog, id)->bytes_at;
}

const char *ut_catalog_value(const struct ut_catalog *catalog, uint32_t id)
{
    const struct ut_entry *entry = ut_catalog_entry(catalog, id);

    return entry->value_size > 0 ? catalog->contents.data + entry->value_at : "";
}

const char *ut_catalog_second_text(const struct ut_catalog *catalog, uint32_t id)
{
    const char *first = ut_catalog_bytes(catalog, id);
    size_t length = strlen(first);

    return length < ut_catalog_entry(catalog, id)->size ? first + length + 1 : "";
}

uint32_t ut_catalog_ordinal(const struct ut_catalog *catalog, uint32_t id)
{
    return id == 0 ? UINT32_MAX : ut_catalog_entry(catalog, id)->ordinal;
}
