#include "results/unify/unify.h"

#include "base/text.h"
#include "results/unify/offsets.h"
#include "results/unify/paths.h"
#include "results/unify/region_order.h"

#include <string.h>

/* Kinds that are not shared describe one process, or enter the catalog once they have names. A
 * descendant is no member of the job's communicators. */
static bool is_shared(const struct ut_unified *unified, const struct ut_definition_key *key)
{
    const uint32_t of_ranks =
        1 << UT_KIND_GROUP | 1 << UT_KIND_COMM | 1 << UT_KIND_RMA_WINDOW | 1 << UT_KIND_GRID;
    const uint32_t others = 1 << 0 | 1 << UT_KIND_METADATA | 1 << UT_KIND_ARGUMENT |
                            1 << UT_KIND_OBJECT | 1 << UT_KIND_PATH | 1 << UT_KIND_CLOCK |
                            1 << UT_KIND_CODE | 1 << UT_KIND_SITE | 1 << UT_KIND_SOURCE |
                            1 << UT_KIND_FILTER | 1 << UT_KIND_EXCLUSIONS | 1 << UT_KIND_LABEL |
                            1 << UT_KIND_PROCESS | (unified->number > 0 ? of_ranks : 0);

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
        key.refs[i] = unified->ordinals.items ? ut_unified_ordinal(unified, key.refs[i]) : 0;
    if (key.kind == UT_KIND_TEAM) {
        key.team.rank = unified->spool->header->rank;
        key.team.process = unified->process_id;
    }
    if (key.kind == UT_KIND_GROUP || key.kind == UT_KIND_GRID || key.kind == UT_KIND_TEAM)
        return ut_catalog_add(unified->catalog, key, view->bytes, view->size);

    const char *text = as_utf8(scratch, view->bytes, view->size);
    uint32_t id = ut_catalog_add(unified->catalog, key, text, scratch->size);

    if (view->value) {
        text = as_utf8(scratch, view->value, view->value_size);
        ut_catalog_offer_value(unified->catalog, id, text, scratch->size);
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

        unified->catalog->failed |= !slot;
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
    for (uint32_t id = 0; id < unified->spool->definitions.count && !unified->catalog->failed;
         id++) {
        struct ut_definition_view view = labelled(unified, id, &labels, &renamed);

        UT_PUSH(&unified->ordinals,
                is_shared(unified, &view.key) ? add_definition(unified, &view, &scratch) : 0);
        unified->catalog->failed |= unified->ordinals.failed || scratch.failed || renamed.failed;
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

        ut_catalog_add(unified->catalog, key, text, scratch.size);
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
        ut_catalog_add(unified->catalog, (struct ut_definition_key){ .kind = UT_KIND_CLOCK },
                       &domain, sizeof domain);

    ut_catalog_offer_value(unified->catalog, id, &clock, sizeof clock);
    return id;
}

static void replace_ids(const struct ut_catalog *catalog, struct ut_ids *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        ids->items[i] = ut_catalog_ordinal(catalog, ids->items[i]);
}

static void add_process(struct ut_unified_rank *rank, const struct ut_process_spool *process,
                        struct ut_names *names)
{
    struct ut_definition_key key = { UT_KIND_PROCESS,
                                     .process = { .rank = process->spool->header->rank,
                                                  .number = process->number } };
    struct ut_unified *unified = UT_EXTEND(&rank->processes, 1);

    rank->catalog.failed |= !unified;
    if (!unified)
        return;
    *unified = (struct ut_unified){ process->spool,
                                    &rank->catalog,
                                    rank->counts,
                                    process->number,
                                    process->parent,
                                    process->is_running,
                                    .timeline.end_ticks = process->end_ticks };
    unified->process_id = process->number > 0 ? ut_catalog_add(&rank->catalog, key, "", 0) : 0;
    add_definitions(unified);
    if (!rank->catalog.failed)
        ut_unify_paths(unified, names);
    ut_names_next_spool(names);
    UT_PUSH_ALL(&unified->ids, unified->ordinals.items, unified->ordinals.count);
    rank->catalog.failed |= unified->ids.failed;
}

void ut_unified_align(struct ut_unified_rank *rank)
{
    const struct ut_unified *first = rank->processes.items;

    for (size_t i = 1; i < rank->processes.count; i++) {
        struct ut_unified *other = &rank->processes.items[i];

        other->timeline = ut_timeline_follow(&first->timeline, first->spool->header, other->spool,
                                             other->timeline.end_ticks);
    }
}

/* A descendant may record for longer than any rank. */
static void include_descendants(struct ut_unified_rank *rank, const struct ut_transport *transport)
{
    uint64_t length = rank->processes.items->timeline.job_length_ns;

    ut_unified_align(rank);
    for (size_t i = 1; i < rank->processes.count; i++) {
        const struct ut_timeline *timeline = &rank->processes.items[i].timeline;

        length = UT_MAX(length, ut_timeline_ns(timeline, timeline->end_ticks));
    }
    ut_tree_maximum(transport, &length, 1);
    UT_FOR_EACH(unified, rank->processes)
        unified->timeline.job_length_ns = length;
}

/* One pass through the tree tells all ranks whether any has failed, which offsets any host lacks,
 * and the root's counts, which are the largest. Gives the clock of this host, unless it has none.
 */
static bool agree_on_outcome(struct ut_unified_rank *rank, const struct ut_transport *transport,
                             uint32_t clock_id, struct ut_host_clock *clock)
{
    enum { FAILED, LACKS, COUNTS = LACKS + UT_OFFSETS };
    uint64_t most[COUNTS + UT_KINDS] = { [FAILED] = rank->catalog.failed };

    if (clock_id && !rank->catalog.failed) {
        rank->clock = ut_catalog_ordinal(&rank->catalog, clock_id);
        memcpy(clock, ut_catalog_value(&rank->catalog, clock_id), sizeof *clock);
        ut_timeline_find_lacks(clock, most + LACKS);
    }
    for (size_t kind = 0; kind < UT_KINDS; kind++)
        most[COUNTS + kind] = rank->catalog.counts[kind];
    ut_tree_maximum(transport, most, UT_COUNT_OF(most));
    for (size_t kind = 0; kind < UT_KINDS; kind++)
        rank->counts[kind] = (uint32_t)most[COUNTS + kind];
    if (clock_id && rank->counts[UT_KIND_CLOCK] > 1)
        ut_timeline_fill_offsets(clock, most + LACKS);
    return !most[FAILED];
}

static void agree_on_times(struct ut_unified_rank *rank, const struct ut_transport *transport,
                           const struct ut_host_clock *clock)
{
    struct ut_unified *first = rank->processes.items;

    first->timeline =
        ut_timeline_agree(transport, first->spool->header, clock, first->timeline.end_ticks);
    if (rank->counts[UT_KIND_PROCESS] > 0)
        include_descendants(rank, transport);
}

bool ut_unify(struct ut_unified_rank *rank, const struct ut_transport *transport,
              struct ut_process_spools spools)
{
    struct ut_names names;
    struct ut_host_clock clock = { 0 };
    uint32_t clock_id = 0;

    ut_names_find(&names, transport, spools);
    *rank = (struct ut_unified_rank){ .catalog.failed = spools.count == 0 || names.catalog.failed };
    ut_catalog_add_string(&rank->catalog, "");
    for (size_t i = 0; i < spools.count && !rank->catalog.failed; i++)
        add_process(rank, &spools.items[i], &names);

    struct ut_unified *first = rank->catalog.failed ? NULL : rank->processes.items;

    if (first) {
        add_warnings(first, &names.warnings);
        if (ut_tree_is_root(transport))
            ut_order_regions_by_visits(first);
        clock_id = first->spool->header->gaps & UT_GAPS_OF_PLACEHOLDER ? 0 : add_clock(first);
    }
    ut_names_free(&names);
    ut_exchange(&rank->catalog, transport, UT_KIND_CLOCK, NULL, NULL);
    if (!agree_on_outcome(rank, transport, clock_id, &clock) || !first)
        return false;
    UT_FOR_EACH(unified, rank->processes) {
        replace_ids(&rank->catalog, &unified->ordinals);
        replace_ids(&rank->catalog, &unified->sources);
    }
    agree_on_times(rank, transport, &clock);
    return true;
}

void ut_unified_free(struct ut_unified_rank *rank)
{
    UT_FOR_EACH(unified, rank->processes) {
        UT_VECTOR_FREE(&unified->ordinals);
        UT_VECTOR_FREE(&unified->ids);
        UT_VECTOR_FREE(&unified->sources);
        UT_VECTOR_FREE(&unified->stacks);
        ut_map_free(&unified->further_stacks);
        UT_VECTOR_FREE(&unified->paths);
        UT_VECTOR_FREE(&unified->samples);
        ut_cut_free(&unified->cut);
    }
    UT_VECTOR_FREE(&rank->processes);
    ut_catalog_free(&rank->catalog);
}
