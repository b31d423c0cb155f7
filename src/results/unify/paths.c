#include "results/unify/paths.h"

#include "base/text.h"
#include "filter/filter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct position {
    uint32_t path;
    uint32_t function; /* the region of the innermost instrumented one, or 0 */
    uint32_t entry;    /* the code from which a manual region inside that one was entered, or 0 */
    uint64_t chain;    /* of a node; see ut_chain_to */
};

struct positions UT_VECTOR(struct position);

/* Where a frame's address lies. */
struct origin {
    const char *object; /* the name of its file, or "" */
    uint32_t depth;     /* how far into its function, if known */
    bool is_inlined;
};

struct work {
    struct ut_unified *unified;
    const struct ut_names *names;
    struct ut_filter filter;
    struct ut_source_frames frames;
    struct ut_map entries; /* a node's address, or 2 * its region + 1 -> the code of its entry */
    struct ut_ids sites;   /* ids of the catalog, by the spool's definition id */
    struct ut_bytes text;
    struct positions nodes;   /* by node of the current location */
    struct positions forking; /* of the paths that fork a team, by the spool's definition id */
    struct UT_VECTOR(struct origin) origins; /* by frame */
};

static uint32_t add_texts(struct work *work, struct ut_definition_key key, const char *first,
                          const char *second)
{
    return ut_catalog_add_texts(work->unified->catalog, key, first, *second ? second : NULL);
}

static const char *object_of(const struct ut_spool_reader *spool,
                             const struct ut_definition_view *code)
{
    if (!ut_spool_defines(spool, code->key.code.object, UT_KIND_OBJECT))
        return "";

    const struct ut_definition_view *object = &spool->definitions.items[code->key.code.object];

    return object->size > sizeof(struct ut_object)
               ? basename(object->bytes + sizeof(struct ut_object))
               : "";
}

/* Innermost first, with the frames of all callers that the code names. */
static const struct ut_frame *read_frames(struct work *work, uint32_t code, bool with_callers,
                                          size_t *count)
{
    const struct ut_spool_reader *spool = work->unified->spool;

    work->frames.count = work->origins.count = 0;
    while (ut_spool_defines(spool, code, UT_KIND_CODE)) {
        const struct ut_definition_view *view = &spool->definitions.items[code];
        uint32_t depth = ut_cursor_u32(&(struct ut_cursor){ view->bytes, view->size, false });

        size_t first = work->frames.count;

        ut_names_frames(work->names, code, &work->frames);
        if (depth == UT_ANYWHERE && work->frames.count > first) {
            work->frames.items[first] = UT_LAST(work->frames);
            work->frames.items[first].line = depth = 0;
            work->frames.count = first + 1;
        }
        while (!work->origins.failed && work->origins.count < work->frames.count) {
            struct origin origin = { object_of(spool, view), depth,
                                     work->origins.count + 1 < work->frames.count };

            UT_PUSH(&work->origins, origin);
        }
        code = with_callers ? view->key.code.caller : 0;
    }
    *count = work->origins.count;
    return work->frames.items;
}

static uint32_t add_site(struct work *work, const struct ut_frame *frame, uint32_t host)
{
    return add_texts(
        work,
        (struct ut_definition_key){ UT_KIND_SITE, .site = { .host = host, .line = frame->line } },
        frame->name, frame->file);
}

/* The archive has no place for the function, which without a line is the best that is known. */
static uint32_t add_source(struct work *work, const struct ut_frame *frame)
{
    struct ut_definition_key key = { UT_KIND_SOURCE, .source.line = frame->line };

    work->text.size = 0;
    if (frame->line == 0 && strcmp(frame->name, frame->file) != 0) {
        ut_text_put_distinct(&work->text, frame->name, UT_MAX_TEXT);
        ut_bytes_printf(&work->text, " at ");
    }
    ut_text_put_distinct(&work->text, frame->file, UT_MAX_TEXT);
    return ut_catalog_add(work->unified->catalog, key, ut_bytes_text(&work->text), work->text.size);
}

static void add_call_site(struct work *work, uint32_t region, uint32_t code)
{
    size_t count;
    const struct ut_frame *frames = read_frames(work, code, false, &count);
    uint32_t *site = &work->sites.items[region];

    if (count > 0)
        work->unified->sources.items[region] = add_source(work, &frames[0]);
    while (count-- > 0)
        *site = add_site(work, &frames[count], *site);
}

static uint32_t add_function(struct work *work, const struct ut_definition_view *view)
{
    size_t count;
    const struct ut_frame *frames = read_frames(work, view->key.region.entry, false, &count);
    struct ut_frame frame = count ? frames[count - 1] : (struct ut_frame){ "?", "", "", 0 };
    const char *file = frame.line ? frame.file : "";
    struct ut_definition_key key = { UT_KIND_REGION,
                                     .region = { .line = frame.line,
                                                 .region_class = view->key.region.region_class } };

    if (ut_filter_excludes(&work->filter, frame.name, frame.symbol, file))
        return 0;

    uint32_t id = add_texts(work, key, frame.name, file);

    work->text.size = 0;
    ut_text_put_distinct(&work->text, frame.symbol, UT_MAX_TEXT);
    ut_catalog_offer_value(work->unified->catalog, id, ut_bytes_text(&work->text), work->text.size);
    return id;
}

/* Without a line it is named after the object and offset, and its site tells the function. */
static uint32_t add_construct(struct work *work, uint32_t id, const struct ut_definition_view *view)
{
    size_t count;
    const struct ut_frame *frames = read_frames(work, view->key.region.site, false, &count);
    uint32_t role = UT_CLASS_ROLE(view->key.region.region_class);
    struct ut_frame frame = count ? frames[0] : (struct ut_frame){ "", "", "?", 0 };
    struct ut_bytes name = { 0 };

    /* GCC's regions and tasks are known by the start of their body, into which a call may have been
     * inlined. Its barriers have the line of whatever came before, which may be a header's. */
    bool is_body = role == UT_ROLE_PARALLEL || role == UT_ROLE_TASK || role == UT_ROLE_TASK_CREATE;
    bool is_barrier = role == UT_ROLE_BARRIER || role == UT_ROLE_IMPLICIT_BARRIER;

    for (size_t i = 1; i < count; i++) {
        if ((is_body && strstr(frames[i].symbol, "._omp_fn.")) ||
            (is_barrier && strstr(frame.file, "/include/")))
            frame = frames[i];
    }
    ut_text_put_utf8(&name, view->bytes, strlen(view->bytes));
    ut_bytes_printf(&name, frame.line ? " @%s:%" PRIu32 : " @%s", basename(frame.file), frame.line);
    if (frame.line == 0 && strcmp(frame.name, frame.file) != 0)
        add_call_site(work, id, view->key.region.site);

    struct ut_definition_key key = { UT_KIND_REGION,
                                     .region = { .line = frame.line,
                                                 .region_class = view->key.region.region_class } };
    uint32_t region = add_texts(work, key, ut_bytes_text(&name), frame.line ? frame.file : "");

    work->unified->catalog->failed |= name.failed;
    ut_bytes_free(&name);
    return region;
}

static void add_placed_regions(struct work *work)
{
    struct ut_unified *unified = work->unified;

    for (uint32_t id = 1; id < unified->spool->definitions.count; id++) {
        const struct ut_definition_view *view = &unified->spool->definitions.items[id];

        if (view->key.kind == UT_KIND_REGION && view->key.region.entry)
            unified->ordinals.items[id] = add_function(work, view);
        else if (view->key.kind == UT_KIND_REGION && ut_region_is_named_by_code(&view->key))
            unified->ordinals.items[id] = add_construct(work, id, view);
        else if (view->key.kind == UT_KIND_REGION)
            add_call_site(work, id, UT_MAX(view->key.region.site, view->key.region.stack));
    }
}

static uint32_t add_path(struct work *work, uint32_t parent, uint32_t region, uint32_t site)
{
    struct ut_definition_key key = { UT_KIND_PATH,
                                     .path = { .parent = parent, .region = region, .site = site } };

    return ut_catalog_add(work->unified->catalog, key, "", 0);
}

static uint32_t class_of(const struct ut_catalog *catalog, uint32_t region)
{
    return region ? ut_catalog_key(catalog, region)->region.region_class : 0;
}

/* All addresses of a function that has no symbol become one frame, named after its start. */
/* The headers of C++'s library have no ending. */
static bool is_header(const char *file)
{
    const char *ending = strrchr(basename(file), '.');

    return !ending || ending[1] == 'h' || ending[1] == 'H' || strcmp(ending, ".tcc") == 0;
}

/* A frame's file is its object. A helper that is inlined from a header has that header instead, and
 * the role of a wrapper. */
static uint32_t add_frame(struct work *work, size_t index)
{
    const struct ut_frame *frame = &work->frames.items[index];
    bool is_helper =
        work->origins.items[index].is_inlined && frame->line > 0 && is_header(frame->file);
    uint32_t depth = work->origins.items[index].depth;
    struct ut_definition_key key = {
        .kind = UT_KIND_REGION,
        .region.region_class =
            UT_REGION_CLASS(UT_PARADIGM_STACK, is_helper ? UT_ROLE_WRAPPER : UT_ROLE_FUNCTION),
    };
    const char *plus = strcmp(frame->name, frame->file) == 0 ? strrchr(frame->name, '+') : NULL;
    char start[UT_ADDRESS_NAME_SIZE];

    if (plus)
        snprintf(start, sizeof start, "%.*s+0x%llx", (int)(plus - frame->name), frame->name,
                 strtoull(plus + 1, NULL, 16) - depth);
    return add_texts(work, key, plus ? start : frame->name,
                     is_helper ? basename(frame->file) : work->origins.items[index].object);
}

/* A function without a symbol is named after an address, which differs from place to place in it.
 */
static uint64_t function_of(const struct work *work, size_t index)
{
    const struct ut_frame *frame = &work->frames.items[index];
    const char *plus = strcmp(frame->name, frame->file) == 0 ? strrchr(frame->name, '+') : NULL;

    return plus ? ut_hash_bytes(strtoull(plus + 1, NULL, 16) - work->origins.items[index].depth,
                                frame->name, (size_t)(plus - frame->name))
                : ut_hash_bytes(0, frame->name, strlen(frame->name));
}

/* A manual region stands for the function that has entered it, and for all callers of that one. If
 * that was a helper which has returned, the stack has only one of its callers. Gives the number of
 * a stack's inner frames that remain. */
static size_t count_inside_region(struct work *work, uint32_t entry, uint32_t code)
{
    enum { MOST_ENTRY_FRAMES = 64 };
    uint64_t functions[MOST_ENTRY_FRAMES];
    size_t count, best = MOST_ENTRY_FRAMES;

    read_frames(work, entry, true, &count);

    size_t known = UT_MIN(count, MOST_ENTRY_FRAMES);

    for (size_t i = 0; i < known; i++)
        functions[i] = function_of(work, i);
    read_frames(work, code, true, &count);

    size_t inside = count;

    for (size_t i = 0; i < count; i++) {
        uint64_t function = function_of(work, i);

        for (size_t k = 0; k < UT_MIN(known, best); k++) {
            if (functions[k] == function) {
                best = k;
                inside = i;
            }
        }
    }
    return inside;
}

/* Leads from `path` through the frames of a stack that instrumented functions do not show already.
 * Without lines, the calls that a function makes of another are one path. */
static uint32_t add_stack(struct work *work, struct position at, uint32_t code)
{
    uint32_t path = at.path, function = at.function;
    const struct ut_catalog *catalog = work->unified->catalog;
    const char *shown = function ? ut_catalog_bytes(catalog, function) : NULL;
    size_t count, hidden = 0;
    size_t most = at.entry && code ? count_inside_region(work, at.entry, code) : SIZE_MAX;
    const struct ut_frame *frames = read_frames(work, code, true, &count);

    /* Without its symbol, there is no telling which frame is that function's. */
    if (function && !*ut_catalog_value(catalog, function))
        return path;
    while (hidden < UT_MIN(count, most) && !(shown && strcmp(frames[hidden].name, shown) == 0))
        hidden++;
    while (hidden-- > 0) {
        const struct ut_frame *frame = &frames[hidden],
                              *caller = hidden + 1 < count ? frame + 1 : NULL;

        if (ut_filter_excludes(&work->filter, frame->name, frame->symbol,
                               frame->line ? frame->file : ""))
            continue;

        uint32_t region = add_frame(work, hidden);

        path = add_path(work, path, region, caller && caller->line ? add_site(work, caller, 0) : 0);
    }
    return path;
}

/* Goes through the frames of a region's stack. */
static struct position approach(struct work *work, struct position at, uint32_t definition)
{
    uint32_t stack = work->unified->spool->definitions.items[definition].key.region.stack;

    if (ut_spool_forking_path(work->unified->spool, definition))
        return work->forking.items[stack];
    if (stack)
        at.path = add_stack(work, at, stack);
    return at;
}

static struct position step(struct work *work, struct position at, uint32_t definition)
{
    struct ut_unified *unified = work->unified;
    uint32_t region = unified->ordinals.items[definition];
    uint32_t kind = class_of(unified->catalog, region);

    at = approach(work, at, definition);
    if (region)
        at.path = add_path(work, at.path, region, work->sites.items[definition]);
    /* The stacks in a parallel region or a task begin with its body. */
    if (UT_CLASS_PARADIGM(kind) == UT_PARADIGM_COMPILER)
        at = (struct position){ at.path, .function = region };
    else if (UT_CLASS_ROLE(kind) == UT_ROLE_PARALLEL || UT_CLASS_ROLE(kind) == UT_ROLE_TASK)
        at = (struct position){ .path = at.path };
    unified->catalog->failed |= at.path == 0;
    return at;
}

static void enter_from(const struct work *work, struct position *at, uint64_t key)
{
    const struct ut_map_slot *slot = ut_map_find(&work->entries, key);

    at->entry = slot ? (uint32_t)slot->number : at->entry;
}

static void add_forking_paths(struct work *work)
{
    const struct ut_spool_reader *spool = work->unified->spool;

    for (uint32_t id = 1; id < spool->definitions.count; id++) {
        const struct ut_definition_key *key = &spool->definitions.items[id].key;
        struct position *positions = work->forking.items;

        if (!ut_spool_defines(spool, id, UT_KIND_PATH) || work->unified->catalog->failed)
            continue;
        positions[id] = (key->path.ends_before ? approach : step)(work, positions[key->path.parent],
                                                                  key->path.region);
        enter_from(work, &positions[id], key->path.region * UINT64_C(2) + 1);
    }
}

static void note_stack(struct ut_unified *unified, uint32_t definition, struct position at)
{
    uint32_t *first = &unified->stacks.items[definition];

    if (!unified->spool->definitions.items[definition].key.region.stack)
        return;
    if (*first == 0)
        *first = at.path;
    if (*first == at.path || at.chain == 0)
        return;

    struct ut_map_slot *slot = ut_map_obtain(&unified->further_stacks, at.chain);

    unified->catalog->failed |= !slot;
    if (slot)
        slot->number = at.path;
}

static void add_nodes(struct work *work, const struct ut_location_view *location)
{
    struct ut_unified *unified = work->unified;

    work->nodes.count = 0;
    for (uint32_t i = 0; i < location->node_count && !unified->catalog->failed; i++) {
        const struct ut_spool_node *node = location->nodes.items[i];
        struct position at = step(
            work, i == 0 ? (struct position){ 0 } : work->nodes.items[node->parent], node->region);

        at.chain = i == 0 ? 0 : ut_chain_to(work->nodes.items[node->parent].chain, node->region);
        note_stack(unified, node->region, at);
        enter_from(work, &at, (uintptr_t)node);
        UT_PUSH(&unified->paths, at.path);
        UT_PUSH(&work->nodes, at);
        unified->catalog->failed |= unified->paths.failed || work->nodes.failed;
    }
}

static void add_samples(struct work *work, const struct ut_location_view *location)
{
    struct ut_unified *unified = work->unified;

    for (size_t i = 0; i < location->samples.count && !unified->catalog->failed; i++) {
        const struct ut_spool_samples *block = location->samples.items[i];
        struct ut_unified_samples samples = { 0 };

        if (block->node < location->node_count) {
            size_t count;

            samples.path = add_stack(work, work->nodes.items[block->node], block->code);

            const struct ut_frame *frames = read_frames(work, block->code, false, &count);

            samples.site = count > 0 && frames->line > 0 ? add_site(work, frames, 0) : 0;
        }
        UT_PUSH(&unified->samples, samples);
        unified->catalog->failed |= unified->samples.failed;
    }
}

/* A path that forks a team names no node, so it takes the entry of any node of its region. */
static bool read_entries(struct work *work)
{
    UT_FOR_EACH(location, work->unified->spool->locations) {
        for (size_t i = 0; i < location->entries.count; i++) {
            const struct ut_spool_entry *entry = location->entries.items[i];

            if (entry->node >= location->node_count)
                continue;

            const struct ut_spool_node *node = location->nodes.items[entry->node];
            uint64_t keys[] = { (uintptr_t)node, node->region * UINT64_C(2) + 1 };

            for (size_t k = 0; k < UT_COUNT_OF(keys); k++) {
                struct ut_map_slot *slot = ut_map_obtain(&work->entries, keys[k]);

                if (!slot)
                    return false;
                slot->number = entry->code;
            }
        }
    }
    return true;
}

static bool read_filter(struct work *work)
{
    const struct ut_spool_reader *spool = work->unified->spool;

    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_FILTER)
            return ut_filter_init(&work->filter, view->bytes, view->size);
    }
    return true;
}

void ut_unify_paths(struct ut_unified *unified, const struct ut_names *names)
{
    struct work work = { .unified = unified, .names = names };
    struct ut_catalog *catalog = unified->catalog;

    catalog->failed |= !UT_EXTEND(&unified->sources, unified->ordinals.count) ||
                       !UT_EXTEND(&unified->stacks, unified->ordinals.count) ||
                       !UT_EXTEND(&work.sites, unified->ordinals.count) ||
                       !UT_EXTEND(&work.forking, unified->ordinals.count) || !read_filter(&work) ||
                       !read_entries(&work);
    if (!catalog->failed)
        add_placed_regions(&work);
    add_forking_paths(&work);
    for (uint32_t i = 0; i < unified->spool->locations.count; i++) {
        add_nodes(&work, &unified->spool->locations.items[i]);
        add_samples(&work, &unified->spool->locations.items[i]);
    }
    catalog->failed |= work.frames.failed || work.origins.failed || work.text.failed;
    ut_filter_free(&work.filter);
    UT_VECTOR_FREE(&work.frames);
    UT_VECTOR_FREE(&work.sites);
    ut_bytes_free(&work.text);
    UT_VECTOR_FREE(&work.nodes);
    UT_VECTOR_FREE(&work.forking);
    UT_VECTOR_FREE(&work.origins);
    ut_map_free(&work.entries);
}
