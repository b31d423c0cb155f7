#include "results/unify/catalog.h"

#include "base/hash.h"
#include "base/text.h"

enum { FIRST_SLOT_COUNT = 256 };

/* What precedes an encoded entry's bytes and value. */
struct encoded_entry {
    struct ut_definition_key key;
    uint32_t size, value_size;
};

static size_t store(struct ut_catalog *catalog, const void *bytes, size_t size)
{
    size_t at = catalog->contents.size;

    catalog->failed |= !ut_vector_fill(ut_bytes_extend(&catalog->contents, size + 1), bytes, size);
    return at;
}

static bool grow_slots(struct ut_catalog *catalog)
{
    size_t count = UT_MAX(2 * catalog->slot_count, FIRST_SLOT_COUNT);
    struct ut_catalog_slot *slots = calloc(count, sizeof *slots);

    if (!slots)
        return false;
    for (size_t i = 0; i < catalog->slot_count; i++) {
        size_t place = catalog->slots[i].hash;

        if (catalog->slots[i].id == 0)
            continue;
        while (slots[place & (count - 1)].id != 0)
            place++;
        slots[place & (count - 1)] = catalog->slots[i];
    }
    free(catalog->slots);
    catalog->slots = slots;
    catalog->slot_count = count;
    return true;
}

/* The factors are random. These products need not wait for each other, as a hash's rounds do. */
static uint64_t seed_of(const struct ut_definition_key *key)
{
    return key->kind * UINT64_C(0x8c3f51a7d2e96b45) + key->refs[0] * UINT64_C(0xd17b09e4a65c83f9) +
           key->refs[1] * UINT64_C(0x5ea2c7983b14f06d) +
           key->refs[2] * UINT64_C(0xb64de1307f8a2c9b) +
           key->numbers[0] * UINT64_C(0x39f8647bc50d1ea3) +
           key->numbers[1] * UINT64_C(0xe7905b2f48c3ad17);
}

/* The definition's slot, or the free one where it would go. */
static struct ut_catalog_slot *probe(const struct ut_catalog *catalog, uint32_t hash,
                                     const struct ut_definition_key *key, const void *bytes,
                                     size_t size)
{
    for (size_t place = hash;; place++) {
        struct ut_catalog_slot *slot = &catalog->slots[place & (catalog->slot_count - 1)];

        if (slot->id == 0)
            return slot;
        if (slot->hash != hash)
            continue;

        const struct ut_entry *entry = ut_catalog_entry(catalog, slot->id);

        if (entry->size == size && memcmp(&entry->key, key, sizeof *key) == 0 &&
            (size == 0 || memcmp(ut_catalog_bytes(catalog, slot->id), bytes, size) == 0))
            return slot;
    }
}

uint32_t ut_catalog_add(struct ut_catalog *catalog, struct ut_definition_key key, const void *bytes,
                        size_t size)
{
    if (!catalog->failed && catalog->entries.count >= catalog->slot_count / 4 * 3)
        catalog->failed = !grow_slots(catalog);
    if (catalog->failed)
        return 0;

    uint32_t hash = (uint32_t)ut_hash_bytes(seed_of(&key), bytes, size);
    struct ut_catalog_slot *slot = probe(catalog, hash, &key, bytes, size);

    if (slot->id != 0)
        return slot->id;

    size_t bytes_at = store(catalog, bytes, size);
    struct ut_entry *entry = UT_EXTEND(&catalog->entries, 1);

    catalog->failed |= !entry;
    if (entry)
        *entry = (struct ut_entry){ key, catalog->counts[key.kind]++, (uint32_t)size,
                                    .bytes_at = bytes_at };
    if (catalog->failed)
        return 0;
    *slot = (struct ut_catalog_slot){ hash, ut_catalog_size(catalog) };
    return slot->id;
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

static void move_to_end(struct ut_catalog *catalog, struct ut_entry *entry)
{
    struct ut_bytes *contents = &catalog->contents;
    size_t size = (size_t)entry->size + 1;
    char *copy = entry->bytes_at + size < contents->size ? ut_bytes_extend(contents, size) : NULL;

    if (copy) {
        memcpy(copy, contents->data + entry->bytes_at, size);
        entry->bytes_at = contents->size - size;
    }
}

void ut_catalog_offer_value(struct ut_catalog *catalog, uint32_t id, const void *value, size_t size)
{
    if (catalog->failed || size == 0 || ut_catalog_entry(catalog, id)->value_size > 0)
        return;
    move_to_end(catalog, ut_catalog_entry(catalog, id));
    store(catalog, value, size);
    ut_catalog_entry(catalog, id)->value_size = catalog->failed ? 0 : (uint32_t)size;
}

uint32_t ut_catalog_encode(const struct ut_catalog *catalog, uint32_t last, size_t enough,
                           struct ut_bytes *target)
{
    target->failed |= catalog->failed;
    while (!target->failed && target->size < enough && last < ut_catalog_size(catalog)) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, ++last);
        struct encoded_entry head = { entry->key, entry->size, entry->value_size };
        char *at = ut_bytes_extend(target, sizeof head + head.size + head.value_size);

        if (!at)
            break;
        memcpy(at, &head, sizeof head);
        ut_vector_fill(at + sizeof head, ut_catalog_bytes(catalog, last), head.size);
        ut_vector_fill(at + sizeof head + head.size, ut_catalog_value(catalog, last),
                       head.value_size);
    }
    return last;
}

static bool merge_entry(struct ut_catalog *catalog, struct ut_cursor *cursor, struct ut_ids *ids)
{
    struct encoded_entry head;

    ut_cursor_copy(cursor, &head, sizeof head);

    struct ut_definition_key key = head.key;
    const char *bytes = ut_cursor_take(cursor, head.size);
    const char *value = ut_cursor_take(cursor, head.value_size);

    if (cursor->failed || key.kind >= UT_KINDS)
        return false;
    for (size_t i = 0; i < UT_DEFINITION_REFS; i++) {
        if (key.refs[i] > ids->count)
            return false;
        if (key.refs[i] != 0)
            key.refs[i] = ids->items[key.refs[i] - 1];
    }

    uint32_t id = ut_catalog_add(catalog, key, bytes, head.size);

    ut_catalog_offer_value(catalog, id, value, head.value_size);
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
    free(catalog->slots);
    catalog->slots = NULL;
    catalog->slot_count = 0;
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

    return entry->value_size > 0 ? ut_catalog_bytes(catalog, id) + entry->size + 1 : "";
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
