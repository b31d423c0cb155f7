#include "spool/check.h"

#include "filter/rules.h"

#include <stdlib.h>
#include <string.h>

/* Each call path may repeat a stack, so its depth multiplies the work. The writer stops at 256. */
enum { DEEPEST_STACK = 1024 };

#define KIND(name) (UINT32_C(1) << UT_KIND_##name)
#define NONE UINT32_C(1)

_Static_assert(UT_KINDS <= 32, "a set of kinds is one word");

/* The kinds that each ref may name; 0 if it is not used. A writer that was short of memory leaves
 * out what can be done without. */
static const uint32_t targets[UT_KINDS][UT_DEFINITION_REFS] = {
    [UT_KIND_REGION] = { KIND(CODE) | NONE, KIND(CODE) | KIND(PATH) | NONE, KIND(CODE) | NONE },
    [UT_KIND_PATH] = { KIND(PATH) | NONE, KIND(REGION) },
    [UT_KIND_COMM] = { KIND(COMM) | NONE, KIND(GROUP) | NONE, KIND(GROUP) | NONE },
    [UT_KIND_ARGUMENT] = { KIND(STRING) | NONE },
    [UT_KIND_RMA_WINDOW] = { KIND(COMM) | NONE },
    [UT_KIND_FILE_HANDLE] = { KIND(FILE) | NONE, KIND(COMM) | NONE },
    [UT_KIND_GRID] = { KIND(COMM) },
    [UT_KIND_CODE] = { KIND(OBJECT) | NONE, KIND(CODE) | NONE },
    [UT_KIND_METER] = { KIND(METRIC) | NONE },
    [UT_KIND_GAUGE] = { KIND(COUNTER) },
    [UT_KIND_LABEL] = { KIND(REGION) | KIND(COUNTER) },
};

static bool has_sound_refs(const struct ut_spool_reader *spool, const struct ut_definition_key *key)
{
    for (size_t i = 0; i < UT_DEFINITION_REFS; i++) {
        uint32_t allowed = targets[key->kind][i] ? targets[key->kind][i] : NONE;
        uint32_t kind = spool->definitions.items[key->refs[i]].key.kind;

        if (kind >= UT_KINDS || !(allowed >> kind & 1))
            return false;
    }
    return true;
}

/* A process that was killed in MPI_Init may know its world, and not yet have stored its size. */
static bool is_sound_group(const struct ut_definition_view *view, uint32_t ranks)
{
    struct ut_cursor runs = { view->bytes, view->size, false };
    uint64_t members = 0;

    while (runs.left > 0) {
        struct ut_rank_run run;

        ut_cursor_copy(&runs, &run, sizeof run);

        int64_t last = run.first + ((int64_t)run.count - 1) * run.stride;

        if (run.count <= 0 || run.first < 0 || last < 0 || last > INT32_MAX)
            return false;
        members += UT_MIN((uint32_t)run.count, ranks);
    }
    return members <= ranks;
}

static bool is_sound_filter(const struct ut_definition_view *view)
{
    size_t wildcard_rules = 0;

    for (const char *rule = view->bytes; rule < view->bytes + view->size; rule += strlen(rule) + 1)
        wildcard_rules += *rule && strpbrk(rule + 1, UT_WILDCARDS);
    return wildcard_rules <= UT_MOST_WILDCARD_RULES;
}

static bool is_sound(const struct ut_spool_reader *spool, const struct ut_definition_view *view)
{
    /* Later releases may add kinds, which unification passes over. */
    if (view->key.kind >= UT_KINDS)
        return true;
    if (!has_sound_refs(spool, &view->key))
        return false;
    switch (view->key.kind) {
    case 0:
        return false;
    case UT_KIND_GROUP:
        return is_sound_group(view, spool->header->ranks);
    case UT_KIND_GRID:
        return view->size > 0 && view->size % sizeof(struct ut_dimension) == 0 &&
               view->size / sizeof(struct ut_dimension) <= UT_MAX_DIMENSIONS;
    case UT_KIND_OBJECT:
        return view->size >= sizeof(struct ut_object);
    case UT_KIND_FILTER:
        return is_sound_filter(view);
    case UT_KIND_PATH:
        return view->key.path.parent != 0 ||
               spool->definitions.items[view->key.path.region].key.region.entry == 0;
    default:
        return true;
    }
}

static const char *check_stacks(const struct ut_spool_reader *spool)
{
    uint16_t *depths = calloc(spool->definitions.count, sizeof *depths);
    const char *problem = depths ? NULL : "out of memory";

    for (uint32_t id = 1; !problem && id < spool->definitions.count; id++) {
        const struct ut_definition_key *key = &spool->definitions.items[id].key;

        if (key->kind == UT_KIND_CODE &&
            (depths[id] = depths[key->code.caller] + 1) > DEEPEST_STACK)
            problem = "the spool is damaged: a stack has more than 1024 frames";
    }
    free(depths);
    return problem;
}

/* The first region is the root that is named after the program. */
static bool names_its_program(const struct ut_spool_reader *spool)
{
    for (uint32_t id = 1; id < spool->definitions.count; id++) {
        if (ut_spool_defines(spool, id, UT_KIND_REGION))
            return !ut_region_is_named_by_code(&spool->definitions.items[id].key);
    }
    return false;
}

static bool has_started(const struct ut_spool_reader *spool)
{
    return spool->header->mode == UT_MODE_OFF ||
           (spool->locations.count > 0 && spool->locations.items[0].node_count > 0);
}

/* Unification fails for the whole job if a tree's root is a function that the filter excludes. */
static bool has_sound_locations(const struct ut_spool_reader *spool)
{
    UT_FOR_EACH(location, spool->locations) {
        uint32_t root = location->node_count > 0 ? location->nodes.items[0]->region : 0;

        if (spool->definitions.items[root].key.region.entry != 0)
            return false;
    }
    return true;
}

const char *ut_spool_check(const struct ut_spool_reader *spool)
{
    if (spool->header->mode > UT_MODE_OFF || spool->header->ranks > INT32_MAX)
        return "the spool is damaged: its header is not valid";
    if (spool->definitions.count > UT_MAX_DEFINITIONS)
        return "the spool is damaged: it has more than 16777216 definitions";
    for (uint32_t id = 1; id < spool->definitions.count; id++) {
        if (!is_sound(spool, &spool->definitions.items[id]))
            return "the spool is damaged: a definition is not valid";
    }
    if (!names_its_program(spool) || !has_started(spool))
        return "the spool ends before its program's start";
    if (!has_sound_locations(spool))
        return "the spool is damaged: a call tree has no root";
    return check_stacks(spool);
}
