#include "tool/export/tau/timers.h"

#include "tool/export/tau/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum kind { FLAT, PATH, KINDS };

struct row {
    const char *group;
    enum kind kind;
    uint32_t open_nodes; /* during the walk */
    uint64_t calls, child_calls;
    bool is_sampled; /* it is a function that only stacks have shown */
    long double exclusive, inclusive;
};

/* The rows that a node adds to. */
struct ut_tau_shares {
    uint32_t rows[KINDS];     /* or UT_NO_TEXT */
    bool is_outermost[KINDS]; /* no node above it adds to that row */
};

struct fold_state {
    struct ut_tau_timers *timers;
    const struct ut_tau_folding *folding;
    struct ut_strings frames; /* from the innermost */
    struct ut_bytes path_name;
};

static struct row *row_at(const struct ut_tau_timers *timers, uint32_t number)
{
    return number == UT_NO_TEXT ? NULL : &timers->rows.items[number];
}

static bool is_shown(const struct fold_state *state, uint32_t node)
{
    return node != UT_NO_NODE && !(state->folding->hides_root &&
                                   state->timers->tree->nodes[node].path->parent == UT_NO_PARENT);
}

/* NULL if the tail has one frame only. One that is too long for a line loses outer frames. */
static const char *name_tail(struct fold_state *state, uint32_t node)
{
    const struct ut_location_node *nodes = state->timers->tree->nodes;
    size_t length = 0;

    state->frames.count = state->path_name.size = 0;
    for (uint32_t depth = 0; depth < state->folding->callpath_depth && is_shown(state, node);
         depth++, node = nodes[node].parent) {
        const char *name = ut_tau_label_of(state->folding->regions, nodes[node].path).name;

        length += strlen(name) + strlen(UT_TAU_ARROW);
        if (length > UT_TAU_LINE_ROOM)
            break;
        UT_PUSH(&state->frames, name);
    }

    size_t count = state->frames.count;

    for (size_t i = count; i-- > 0;)
        ut_bytes_printf(&state->path_name, "%s%s", state->frames.items[i],
                        i > 0 ? UT_TAU_ARROW : "");
    return count > 1 ? ut_bytes_text(&state->path_name) : NULL;
}

static bool add_to_row(struct ut_tau_timers *timers, uint32_t node, enum kind kind,
                       struct ut_tau_label label)
{
    uint32_t number = ut_text_number(&timers->names, label.name);

    if (number == timers->rows.count)
        UT_PUSH(&timers->rows, (struct row){ .group = label.group, .kind = kind });

    struct row *row = timers->rows.failed ? NULL : row_at(timers, number);

    if (!row)
        return false;

    const struct ut_location_node *added = &timers->tree->nodes[node];

    row->calls += added->visits;
    row->child_calls += added->child_visits;
    /* The frames above a worker's parallel region have run on another thread. */
    row->is_sampled |= added->is_bare_frame && added->caller != UT_NO_NODE &&
                       timers->tree->nodes[added->caller].visits > 0;
    timers->shares[node].rows[kind] = number;
    return true;
}

static bool fold_node(struct fold_state *state, uint32_t index)
{
    struct ut_tau_timers *timers = state->timers;
    const struct ut_location_node *node = &timers->tree->nodes[index];

    timers->shares[index] = (struct ut_tau_shares){ .rows = { UT_NO_TEXT, UT_NO_TEXT } };
    if ((node->visits == 0 && node->inclusive_ns == 0) || !is_shown(state, index))
        return true;

    struct ut_tau_label label = ut_tau_label_of(state->folding->regions, node->path);
    struct ut_tau_label tail = { name_tail(state, index), label.group };

    return !state->frames.failed && !state->path_name.failed &&
           add_to_row(timers, index, FLAT, label) &&
           (!tail.name || add_to_row(timers, index, PATH, tail));
}

static void enter(struct ut_tau_timers *timers, uint32_t node)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct row *row = row_at(timers, timers->shares[node].rows[kind]);

        timers->shares[node].is_outermost[kind] = row && row->open_nodes++ == 0;
    }
}

static void leave(struct ut_tau_timers *timers, uint32_t node)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct row *row = row_at(timers, timers->shares[node].rows[kind]);

        if (row)
            row->open_nodes--;
    }
}

/* Depth first, and without recursion: the tree is as deep as the program's stack was. */
static void mark_outermost(struct ut_tau_timers *timers, uint32_t root)
{
    const struct ut_location_node *nodes = timers->tree->nodes;

    for (uint32_t node = root, next; node != UT_NO_NODE; node = next) {
        enter(timers, node);
        for (next = nodes[node].first_child; next == UT_NO_NODE && node != UT_NO_NODE;
             node = nodes[node].parent) {
            leave(timers, node);
            next = nodes[node].next_sibling;
        }
    }
}

bool ut_tau_timers_fold(struct ut_tau_timers *timers, const struct ut_location_tree *tree,
                        const struct ut_tau_folding *folding)
{
    struct fold_state state = { .timers = timers, .folding = folding };

    *timers = (struct ut_tau_timers){ .tree = tree,
                                      .shares = calloc(tree->count + 1, sizeof *timers->shares) };

    bool folded = timers->shares != NULL;

    for (uint32_t i = 0; folded && i < tree->count; i++)
        folded = fold_node(&state, i);
    for (uint32_t i = 0; folded && i < tree->count; i++) {
        if (tree->nodes[i].parent == UT_NO_NODE)
            mark_outermost(timers, i);
    }
    UT_VECTOR_FREE(&state.frames);
    ut_bytes_free(&state.path_name);
    return folded;
}

void ut_tau_timers_free(struct ut_tau_timers *timers)
{
    ut_catalog_free(&timers->names);
    UT_VECTOR_FREE(&timers->rows);
    free(timers->shares);
}

static void add_values(struct ut_tau_timers *timers, uint32_t node)
{
    const struct ut_tau_shares *shares = &timers->shares[node];

    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct row *row = row_at(timers, shares->rows[kind]);

        if (row) {
            row->exclusive += timers->tree->nodes[node].exclusive;
            row->inclusive += shares->is_outermost[kind] ? timers->tree->nodes[node].inclusive : 0;
        }
    }
}

static void put_group(struct ut_bytes *target, const struct row *row)
{
    size_t primary = strcspn(row->group, "|");

    primary -= primary > 0 && row->group[primary - 1] == ' ';
    if (row->kind == PATH)
        ut_bytes_printf(target, "GROUP=\"TAU_CALLPATH|%.*s\"", (int)primary, row->group);
    else
        ut_bytes_printf(target, "GROUP=\"%s\"", row->group);
}

void ut_tau_timers_put(struct ut_bytes *target, struct ut_tau_timers *timers, unsigned unit)
{
    for (uint32_t node = 0; node < timers->tree->count; node++)
        add_values(timers, node);
    for (uint32_t i = 0; i < timers->rows.count; i++) {
        struct row *row = &timers->rows.items[i];

        /* TAU's readers hide a thread's rows without calls. That suits the paths above a worker's
         * parallel region, but a sampled function's time, or any other value of a row's own, would
         * be lost, so such a row gets one call. */
        ut_bytes_printf(target, "\"%s\" %" PRIu64 " %" PRIu64, ut_numbered_text(&timers->names, i),
                        UT_MAX(row->calls, (uint64_t)(row->is_sampled || row->exclusive != 0)),
                        row->child_calls);
        ut_tau_put_number(target, row->exclusive / unit);
        ut_tau_put_number(target, row->inclusive / unit);
        ut_bytes_printf(target, " 0 ");
        put_group(target, row);
        ut_bytes_printf(target, " \n");
        row->exclusive = row->inclusive = 0;
    }
}
