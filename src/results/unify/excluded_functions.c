#include "results/unify/excluded_functions.h"

#include "filter/filter.h"
#include "results/unify/names.h"

struct judging {
    struct ut_filter filter;
    struct ut_bytes excluded;
};

uint32_t ut_verdicts_ask(struct ut_catalog *catalog, const char *object, size_t object_size,
                         const char *rules, size_t rules_size)
{
    struct ut_definition_key key = { .kind = UT_KIND_VERDICT };

    key.verdict.object = ut_names_add_object(catalog, object, object_size);
    key.verdict.filter = ut_catalog_add(
        catalog, (struct ut_definition_key){ .kind = UT_KIND_FILTER }, rules, rules_size);
    return ut_catalog_add(catalog, key, "", 0);
}

static void judge_function(const struct ut_frame *frame, uint64_t offset, void *context)
{
    struct judging *judging = context;

    if (ut_filter_excludes(&judging->filter, frame->name, frame->symbol, frame->file))
        ut_bytes_put_u64(&judging->excluded, offset);
}

/* Finalize warns of a file that cannot be read. */
static void judge_object(struct ut_catalog *catalog, uint32_t question)
{
    struct ut_definition_key key = ut_catalog_entry(catalog, question)->key;
    struct ut_bytes unheeded = { 0 };
    struct ut_binary *binary = ut_names_open(catalog, key.verdict.object, &unheeded);
    struct judging judging = { 0 };

    if (binary && ut_filter_init(&judging.filter, ut_catalog_bytes(catalog, key.verdict.filter),
                                 ut_catalog_entry(catalog, key.verdict.filter)->size))
        ut_symbols->list(binary, judging.filter.needs_files, judge_function, &judging);
    if (binary)
        ut_symbols->close(binary);
    ut_filter_free(&judging.filter);
    ut_bytes_put(&judging.excluded, "", 1); /* an empty answer would be none */
    if (!judging.excluded.failed)
        ut_catalog_offer_value(catalog, question, judging.excluded.data, judging.excluded.size);
    ut_bytes_free(&judging.excluded);
    ut_bytes_free(&unheeded);
}

static void judge_visible(struct ut_catalog *catalog, void *unused)
{
    (void)unused;
    for (uint32_t id = 0;
         !catalog->failed && (id = ut_catalog_next(catalog, UT_KIND_VERDICT, id));) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        if (entry->value_size == 0 && ut_names_can_see(catalog, entry->key.verdict.object))
            judge_object(catalog, id);
    }
}

void ut_verdicts_exchange(struct ut_catalog *catalog, const struct ut_transport *transport)
{
    ut_exchange(catalog, transport, UT_KIND_VERDICT, judge_visible, NULL);
}

struct ut_cursor ut_verdicts_answer(const struct ut_catalog *catalog, uint32_t question)
{
    return (struct ut_cursor){ ut_catalog_value(catalog, question),
                               ut_catalog_entry(catalog, question)->value_size, false };
}
