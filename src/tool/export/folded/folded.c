/* Folded stacks, for flame graphs: a line "outer;inner nanoseconds" for each stack of names. */
#include "base/say.h"
#include "tool/export/deep_stacks.h"
#include "tool/export/export.h"
#include "tool/export/names.h"
#include "tool/export/new_file.h"

#include <inttypes.h>
#include <stdlib.h>

/* The paths that differ only in call sites, or in where their regions are defined. */
struct stack {
    uint32_t parent, name;
    uint64_t exclusive_ns;
};

struct folding {
    struct ut_catalog names;
    uint32_t *region_names;
    uint32_t gap_name;
    struct ut_deep_stacks deep;
    struct stack *stacks; /* from 1; a root's parent is 0 */
    uint32_t *path_stacks;
    uint32_t stack_count;
    struct ut_map children; /* parent and name -> stack */
};

/* Readers take a number after a blank for a further count, as in a differential flame graph. */
static void bind_last_number(char *name)
{
    size_t end = strlen(name);

    while (end > 0 && name[end - 1] == ' ')
        name[--end] = '\0';

    size_t start = end;

    while (start > 0 && strchr("0123456789.", name[start - 1]))
        start--;
    if (start > 0 && name[start - 1] == ' ' && name[start] != '.')
        name[start - 1] = '_';
}

static uint32_t add_name(struct ut_catalog *names, const char *name)
{
    struct ut_bytes frame = { 0 };
    uint32_t number = UT_NO_TEXT;

    ut_put_printable(&frame, ut_export_name(name));
    if (!frame.failed) {
        for (char *at = frame.data; (at = strchr(at, ';'));)
            *at = ':';
        /* This pair would end a string in the script that flamegraph.pl writes. */
        for (char *at = frame.data; (at = strstr(at, "\\'"));)
            *at = '/';
        bind_last_number(frame.data);
        number = ut_text_number(names, frame.data);
    }
    ut_bytes_free(&frame);
    return number;
}

/* 0 if memory has run out. */
static uint32_t obtain_stack(struct folding *folding, uint32_t parent, uint32_t name)
{
    struct ut_map_slot *slot = ut_map_obtain(&folding->children, UT_PAIR(parent, name) + 1);

    if (slot && slot->number == 0) {
        slot->number = ++folding->stack_count;
        folding->stacks[slot->number] = (struct stack){ parent, name, 0 };
    }
    return slot ? (uint32_t)slot->number : 0;
}

static bool add_path(struct folding *folding, const struct ut_profile *profile, uint32_t id)
{
    const struct ut_path *path = &profile->paths.items[id];
    uint32_t parent = path->parent == UT_NO_PARENT ? 0 : folding->path_stacks[path->parent];

    if (ut_stack_is_cut(&folding->deep, path)) {
        parent = folding->path_stacks[folding->deep.last_kept[id]];
        if (!(parent = obtain_stack(folding, parent, folding->gap_name)))
            return false;
    }
    folding->path_stacks[id] = obtain_stack(folding, parent, folding->region_names[path->region]);
    folding->stacks[folding->path_stacks[id]].exclusive_ns += path->sums.exclusive_ns;
    return folding->path_stacks[id] != 0;
}

static bool fold(struct folding *folding, const struct ut_profile *profile)
{
    size_t regions = profile->regions.count, paths = profile->paths.count;

    folding->region_names = calloc(regions + 1, sizeof *folding->region_names);
    /* A path adds at most its own stack, and that of a gap below it. */
    folding->stacks = calloc(2 * paths + 1, sizeof *folding->stacks);
    folding->path_stacks = calloc(paths + 1, sizeof *folding->path_stacks);
    folding->gap_name = add_name(&folding->names, UT_STACK_GAP_NAME);

    bool folded = folding->region_names && folding->stacks && folding->path_stacks &&
                  folding->gap_name != UT_NO_TEXT && ut_deep_stacks_find(&folding->deep, profile);

    for (uint32_t i = 0; folded && i < regions; i++) {
        folding->region_names[i] = add_name(&folding->names, profile->regions.items[i].name);
        folded = folding->region_names[i] != UT_NO_TEXT;
    }
    for (uint32_t i = 0; folded && i < paths; i++)
        folded = add_path(folding, profile, i);
    return folded;
}

/* A stack knows only its parent, so the line is measured, and then filled from its end. */
static void put_line(struct ut_bytes *line, const struct folding *folding, uint32_t stack)
{
    size_t size = 0;

    for (uint32_t i = stack; i != 0; i = folding->stacks[i].parent)
        size += strlen(ut_numbered_text(&folding->names, folding->stacks[i].name)) + 1;

    char *start = ut_bytes_extend(line, size);

    for (uint32_t i = stack; start && i != 0; i = folding->stacks[i].parent) {
        const char *name = ut_numbered_text(&folding->names, folding->stacks[i].name);

        size -= strlen(name) + 1;
        *stpcpy(start + size, name) = i == stack ? ' ' : ';';
    }
    ut_bytes_printf(line, "%" PRIu64 "\n", folding->stacks[stack].exclusive_ns);
}

bool ut_export_folded(const struct ut_profile *profile, const struct ut_export_options *options)
{
    struct ut_new_file file;

    if (!ut_new_file_open(&file, options->output))
        return false;

    struct folding folding = { 0 };
    struct ut_bytes line = { 0 };
    size_t count = 0;
    bool done = fold(&folding, profile);

    for (uint32_t stack = 1; done && stack <= folding.stack_count; stack++) {
        if (folding.stacks[stack].exclusive_ns == 0)
            continue;
        put_line(&line, &folding, stack);
        done = ut_new_file_drain(&file, &line);
        count++;
    }
    ut_bytes_free(&line);
    ut_catalog_free(&folding.names);
    ut_map_free(&folding.children);
    free(folding.region_names);
    free(folding.stacks);
    free(folding.path_stacks);
    ut_deep_stacks_free(&folding.deep);
    if (!ut_new_file_finish(&file, done))
        return false;
    ut_deep_stacks_warn(&folding.deep);
    ut_say("wrote %zu stack%s to %s, in nanoseconds", count, count == 1 ? "" : "s", file.path);
    return true;
}
