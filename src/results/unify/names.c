#include "results/unify/names.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

uint32_t ut_names_add_object(struct ut_catalog *catalog, const char *bytes, size_t size)
{
    struct ut_object stored;

    if (size < sizeof stored)
        return 0;
    memcpy(&stored, bytes, sizeof stored);

    const char *path = bytes + sizeof stored;
    struct ut_object unplaced = { .build_id_size = stored.build_id_size };
    struct ut_bytes identity = { 0 };

    memcpy(unplaced.build_id, stored.build_id, sizeof unplaced.build_id);
    ut_bytes_put(&identity, &unplaced, sizeof unplaced);
    if (stored.build_id_size == 0)
        ut_bytes_put_text(&identity, path);
    catalog->failed |= identity.failed;

    uint32_t id = ut_catalog_add(catalog, (struct ut_definition_key){ .kind = UT_KIND_OBJECT },
                                 ut_bytes_text(&identity), identity.size);

    ut_catalog_offer_value(catalog, id, path, strlen(path));
    ut_bytes_free(&identity);
    return id;
}

bool ut_names_can_see(const struct ut_catalog *catalog, uint32_t object)
{
    return access(ut_catalog_value(catalog, object), R_OK) == 0;
}

struct ut_binary *ut_names_open(const struct ut_catalog *catalog, uint32_t object,
                                struct ut_bytes *warnings)
{
    struct ut_object identity;

    memcpy(&identity, ut_catalog_bytes(catalog, object), sizeof identity);
    return ut_symbols_open(&identity, ut_catalog_value(catalog, object), warnings);
}

/* Objects in which no code was seen stay out. */
static void add_codes(struct ut_names *names, const struct ut_spool_reader *spool)
{
    uint32_t count = spool->definitions.count;
    uint32_t *ids = UT_EXTEND(&names->ids, count);

    names->catalog.failed |= !ids;
    for (uint32_t id = 1; ids && id < count; id++) {
        struct ut_definition_key key = spool->definitions.items[id].key;
        const struct ut_definition_view *object = &spool->definitions.items[key.code.object];

        if (key.kind != UT_KIND_CODE)
            continue;

        bool has_object = object->key.kind == UT_KIND_OBJECT;

        if (has_object && !ids[key.code.object])
            ids[key.code.object] =
                ut_names_add_object(&names->catalog, object->bytes, object->size);
        key.code.object = has_object ? ids[key.code.object] : 0;
        key.code.caller = key.code.no_ref = 0;
        ids[id] = ut_catalog_add(&names->catalog, key, "", 0);
    }
}

struct description {
    struct ut_bytes frames; /* each a line, then texts: name, symbol, file */
    const char *path;
};

static void put_frame(const struct ut_frame *frame, uint64_t offset, void *context)
{
    struct description *description = context;
    char address[UT_ADDRESS_NAME_SIZE];

    ut_symbols_address_name(address, description->path, offset);
    ut_bytes_put_u32(&description->frames, frame->line);
    ut_text_put_terminated(&description->frames, *frame->name ? frame->name : address);
    ut_text_put_terminated(&description->frames, frame->symbol);
    ut_text_put_terminated(&description->frames, frame->line ? frame->file : address);
}

static void describe(struct ut_catalog *catalog, uint32_t code, struct ut_binary *binary)
{
    const struct ut_definition_key *key = ut_catalog_key(catalog, code);
    struct description description = { .path = key->code.object
                                                   ? ut_catalog_value(catalog, key->code.object)
                                                   : NULL };

    if (binary)
        ut_symbols->describe(binary, ut_code_offset(key), put_frame, &description);
    else
        put_frame(&(struct ut_frame){ "", "", "", 0 }, ut_code_offset(key), &description);
    catalog->failed |= description.frames.failed;
    ut_catalog_offer_value(catalog, code, description.frames.data, description.frames.size);
    ut_bytes_free(&description.frames);
}

static int descending(const void *one, const void *other)
{
    return UT_COMPARE(*(const uint64_t *)other, *(const uint64_t *)one);
}

/* One object is open at a time, since its debug information may be large. */
static void describe_missing(struct ut_names *names, uint32_t last_id, bool only_visible)
{
    struct ut_catalog *catalog = &names->catalog;
    struct UT_VECTOR(uint64_t) missing = { 0 }; /* object|code */

    for (uint32_t id = 0; (id = ut_catalog_next(catalog, UT_KIND_CODE, id)) && id <= last_id;) {
        if (ut_catalog_entry(catalog, id)->value_size == 0)
            UT_PUSH(&missing, UT_PAIR(ut_catalog_key(catalog, id)->code.object, id));
    }

    const uint64_t *codes = missing.items;
    size_t count = missing.count;

    UT_VECTOR_SORT(&missing, descending);
    ut_symbols_lock();
    for (size_t i = 0; i < count && !catalog->failed;) {
        uint32_t object = UT_HIGH(codes[i]);
        bool is_ours = !object || !only_visible || ut_names_can_see(catalog, object);
        struct ut_binary *binary =
            object && is_ours ? ut_names_open(catalog, object, &names->warnings) : NULL;

        for (; i < count && UT_HIGH(codes[i]) == object; i++) {
            if (is_ours)
                describe(catalog, UT_LOW(codes[i]), binary);
        }
        if (binary)
            ut_symbols->close(binary);
    }
    ut_symbols_unlock();
    catalog->failed |= missing.failed;
    UT_VECTOR_FREE(&missing);
}

static void describe_visible(struct ut_catalog *catalog, void *names)
{
    describe_missing(names, ut_catalog_size(catalog), true);
}

void ut_names_find(struct ut_names *names, const struct ut_transport *transport,
                   struct ut_process_spools spools)
{
    *names = (struct ut_names){ .current = spools.items };
    UT_FOR_EACH(process, spools)
        add_codes(names, process->spool);

    uint32_t last_own = ut_catalog_size(&names->catalog);

    ut_exchange(&names->catalog, transport, UT_KIND_CODE, describe_visible, names);
    describe_missing(names, last_own, false); /* their files have gone */
}

void ut_names_next_spool(struct ut_names *names)
{
    names->first_id += names->current++->spool->definitions.count;
}

void ut_names_frames(const struct ut_names *names, uint32_t code, struct ut_source_frames *frames)
{
    uint32_t id = names->ids.items[names->first_id + code];
    struct ut_cursor cursor = { ut_catalog_value(&names->catalog, id),
                                ut_catalog_entry(&names->catalog, id)->value_size, false };

    do {
        struct ut_frame frame = { .line = ut_cursor_u32(&cursor) };

        frame.name = ut_cursor_text(&cursor);
        frame.symbol = ut_cursor_text(&cursor);
        frame.file = ut_cursor_text(&cursor);
        UT_PUSH(frames, frame);
    } while (cursor.left > 0 && !cursor.failed);
}

void ut_names_free(struct ut_names *names)
{
    ut_catalog_free(&names->catalog);
    UT_VECTOR_FREE(&names->ids);
    ut_bytes_free(&names->warnings);
}
