#include "results/unify/excluded_functions.h"

#include "filter/filter.h"
#include "results/unify/names.h"

struct listing {
    struct ut_filter filter;
    struct ut_bytes excluded;
};

uint32_t ut_excluded_functions_ask(struct ut_catalog *catalog, const char *object,
                                   size_t object_size, const char *rules, size_t rules_size)
{
    struct ut_definition_key key = { .kind = UT_KIND_EXCLUSIONS };

    key.exclusions.object = ut_names_add_object(catalog, object, object_size);
    key.exclusions.filter = ut_catalog_add(
        catalog, (struct ut_definition_key){ .kind = UT_KIND_FILTER }, rules, rules_size);
    return ut_catalog_add(catalog, key, "", 0);
}

static void note_if_excluded(const struct ut_frame *frame, uint64_t offset, void *context)
{
    struct listing *listing = context;

    if (ut_filter_excludes(&listing->filter, frame->name, frame->symbol, frame->file))
        ut_bytes_put_u64(&listing->excluded, offset);
}

/* Finalize warns of a file that cannot be read. */
static void answer_question(struct ut_catalog *catalog, uint32_t question)
{
    struct ut_definition_key key = ut_catalog_entry(catalog, question)->key;
    struct ut_bytes ignored_warnings = { 0 };
    struct ut_binary *binary = ut_names_open(catalog, key.exclusions.object, &ignored_warnings);
    struct listing listing = { 0 };

    if (binary && ut_filter_init(&listing.filter, ut_catalog_bytes(catalog, key.exclusions.filter),
                                 ut_catalog_entry(catalog, key.exclusions.filter)->size))
        ut_symbols->list(binary, listing.filter.needs_files, note_if_excluded, &listing);
    if (binary)
        ut_symbols->close(binary);
    ut_filter_free(&listing.filter);
    ut_bytes_put(&listing.excluded, "", 1); /* an empty answer would be none */
    if (!listing.excluded.failed)
        ut_catalog_offer_value(catalog, question, listing.excluded.data, listing.excluded.size);
    ut_bytes_free(&listing.excluded);
    ut_bytes_free(&ignored_warnings);
}

static void answer_visible(struct ut_catalog *catalog, void *unused)
{
    (void)unused;
    for (uint32_t id = 0;
         !catalog->failed && (id = ut_catalog_next(catalog, UT_KIND_EXCLUSIONS, id));) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        if (entry->value_size == 0 && ut_names_can_see(catalog, entry->key.exclusions.object))
            answer_question(catalog, id);
    }
}

void ut_excluded_functions_exchange(struct ut_catalog *catalog,
                                    const struct ut_transport *transport)
{
    ut_exchange(catalog, transport, UT_KIND_EXCLUSIONS, answer_visible, NULL);
}

struct ut_cursor ut_excluded_functions_answer(const struct ut_catalog *catalog, uint32_t question)
{
    return (struct ut_cursor){ ut_catalog_value(catalog, question),
                               ut_catalog_entry(catalog, question)->value_size, false };
}
