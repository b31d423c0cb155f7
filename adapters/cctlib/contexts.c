#include "contexts.h"

#include <stdlib.h>
#include <string.h>

struct described_slot {
    struct ut_trie_entry entry; /* its key is the slot */
    const unitrace_place *place;
};

/* A tree's lock is taken before this one. */
static struct {
    struct ut_lock lock;
    struct ut_trie trees, described_slots;
    struct ut_map nodes; /* by handle */
    uint32_t last_handle;
} shared;

static UT_THREAD_LOCAL struct {
    volatile bool is_in_call;
    void *fallback_cell;
} this_thread;

struct cct_call cct_call_begin(void)
{
    struct cct_call call = { errno, this_thread.is_in_call };

    this_thread.is_in_call = true;
    return call;
}

void cct_call_end(const struct cct_call *call)
{
    this_thread.is_in_call = call->is_nested;
    errno = call->saved_errno;
}

void cct_warn_of_memory(void)
{
    unitrace_warn("CCTLib: there is not enough memory; some contexts or values are missing");
}

static struct cct_node *find_node(const struct ut_map *map, uint64_t key)
{
    const struct ut_map_slot *found = ut_map_find(map, key);

    return found ? found->pointer : NULL;
}

static unitrace_place *new_place(const char *name, const char *file, int line)
{
    size_t name_size = strlen(name) + 1, file_size = strlen(file) + 1;
    unitrace_place *place = malloc(sizeof *place + name_size + file_size);

    if (place) {
        char *texts = (char *)(place + 1);

        *place = (unitrace_place){ memcpy(texts, name, name_size),
                                   memcpy(texts + name_size, file, file_size), line };
    }
    return place;
}

/* The caller holds shared.lock. An earlier place is kept for the nodes that have it. */
static const unitrace_place *describe_slot(uint32_t slot, const char *name, const char *file,
                                           int line)
{
    struct described_slot *entry =
        adapter_trie_obtain(&shared.described_slots, slot, sizeof *entry);
    const unitrace_place *known = entry ? entry->place : NULL;

    if (known && strcmp(known->name, name) == 0 && strcmp(known->file, file) == 0 &&
        known->line == line)
        return known;
    return entry ? entry->place = new_place(name, file, line) : NULL;
}

void unitrace_cct_describe_slot(uint32_t slot, const char *name, const char *file, int line)
{
    CCT_CALL(call);

    if (call.is_nested)
        return;
    if (!name) {
        unitrace_warn("CCTLib: DescribeSlot got no name; it was ignored");
        return;
    }
    ut_lock_take_even_in_child(&shared.lock);
    if (!describe_slot(slot, name, file ? file : "", line > 0 ? line : 0))
        cct_warn_of_memory();
    ut_lock_drop(&shared.lock);
}

static const unitrace_place *place_of_slot(uint32_t slot)
{
    char name[32];

    snprintf(name, sizeof name, "slot %u", slot);
    ut_lock_take_even_in_child(&shared.lock);

    const struct described_slot *entry = ut_trie_find(&shared.described_slots, slot);
    const unitrace_place *place =
        entry && entry->place ? entry->place : describe_slot(slot, name, "", 0);

    ut_lock_drop(&shared.lock);
    return place;
}

/* The caller holds shared.lock. */
static struct cct_node *new_node(struct cct_node *parent, unitrace_path path,
                                 const unitrace_place *place, struct cct_node *duplicate)
{
    struct cct_node *node = shared.last_handle < UINT32_MAX ? malloc(sizeof *node) : NULL;
    struct ut_map_slot *entry = node ? ut_map_obtain(&shared.nodes, shared.last_handle + 1) : NULL;

    if (!entry) {
        free(node);
        return NULL;
    }
    entry->pointer = node;
    *node = (struct cct_node){ .parent = parent,
                               .duplicate = duplicate,
                               .place = place,
                               .path = path,
                               .handle = ++shared.last_handle };
    return node;
}

static struct cct_node *add_node(struct cct_tree *tree, struct cct_node *parent, unitrace_path path,
                                 const unitrace_place *place, struct cct_node *duplicate)
{
    ut_lock_take_even_in_child(&shared.lock);

    struct cct_node *node = new_node(parent, path, place, duplicate);

    ut_lock_drop(&shared.lock);
    if (node) {
        node->older = tree->newest;
        tree->newest = node;
    }
    return node;
}

unitrace_path cct_root_of(unitrace_path path)
{
    for (unitrace_path parent; (parent = unitrace_path_parent(path));)
        path = parent;
    return path;
}

static struct cct_tree *new_tree(uint32_t thread)
{
    char name[40];

    snprintf(name, sizeof name, "THREAD[%u]_ROOT_CTXT", thread);

    struct cct_tree *tree = calloc(1, sizeof *tree);
    unitrace_place *place = new_place(name, "", 0);

    if (!tree || !place || !(tree->root = new_node(NULL, 0, place, NULL))) {
        free(tree);
        free(place);
        return NULL;
    }
    tree->entry.key = thread;
    tree->newest = tree->root;
    ut_trie_insert(&shared.trees, &tree->entry);
    return tree;
}

struct cct_tree *cct_tree_obtain(uint32_t thread)
{
    struct cct_tree *tree = ut_trie_find(&shared.trees, thread);

    if (tree)
        return tree;
    ut_lock_take_even_in_child(&shared.lock);
    if (!(tree = ut_trie_find(&shared.trees, thread)))
        tree = new_tree(thread);
    ut_lock_drop(&shared.lock);
    return tree;
}

struct cct_tree *cct_tree_find(uint32_t thread)
{
    return this_thread.is_in_call ? NULL : ut_trie_find(&shared.trees, thread);
}

struct cct_node *cct_node_of(uint32_t handle)
{
    if (!handle)
        return NULL;
    ut_lock_take_even_in_child(&shared.lock);

    struct cct_node *node = find_node(&shared.nodes, handle);

    ut_lock_drop(&shared.lock);
    if (!node)
        unitrace_warn("CCTLib: a context handle did not come from GetContextHandle; it was "
                      "ignored");
    return node;
}

/* NULL if the path has no node yet. */
static struct cct_node *known_region(struct cct_tree *tree, unitrace_path path)
{
    if (unitrace_path_parent(path))
        return find_node(&tree->regions, path);
    /* Another thread may have made the tree, so the root gets its path only now. */
    if (!tree->root->path)
        tree->root->path = path;
    return tree->root;
}

/* Without recursion, since a path may be deeper than the stack allows. */
static struct cct_node *obtain_region(struct cct_tree *tree, unitrace_path path)
{
    struct cct_node *node;
    size_t count = 0;

    for (unitrace_path at = path; !(node = known_region(tree, at)); at = unitrace_path_parent(at))
        count++;
    if (count == 0)
        return node;

    unitrace_path *missing = calloc(count, sizeof *missing);

    if (!missing)
        return NULL;
    for (size_t i = 0; i < count; i++, path = unitrace_path_parent(path))
        missing[i] = path;
    while (node && count-- > 0) {
        struct ut_map_slot *entry = ut_map_obtain(&tree->regions, missing[count]);

        node = entry ? entry->pointer = add_node(tree, node, missing[count], NULL, NULL) : NULL;
    }
    free(missing);
    return node;
}

unitrace_path cct_add_child(unitrace_path parent, const unitrace_place *place)
{
    const char *file = *place->file ? place->file : NULL;
    unitrace_region region = parent ? unitrace_region_define(place->name, file, place->line) : 0;
    unitrace_path child = region ? unitrace_path_child(parent, region) : 0;

    /* A count of visits never falls below zero, so the child ends up with exactly one visit. */
    if (child) {
        unitrace_path_add(child, -1, 0);
        unitrace_path_add(child, 1, 0);
    }
    return child ? child : parent;
}

static struct cct_node *add_slot(struct cct_tree *tree, unitrace_path path, uint32_t slot)
{
    struct cct_node *parent = obtain_region(tree, path);
    const unitrace_place *place = place_of_slot(slot);

    if (!parent || !place)
        return NULL;

    unitrace_path leaf = cct_add_child(path, place);
    struct ut_map_slot *known = ut_map_obtain(&tree->slots, CCT_PAIR(path, slot));
    struct ut_map_slot *duplicates = ut_map_obtain(&tree->duplicates, CCT_PAIR(0, leaf));
    struct cct_node *duplicate = leaf != path && duplicates ? duplicates->pointer : NULL;
    struct cct_node *node =
        known && duplicates ? add_node(tree, parent, leaf, place, duplicate) : NULL;

    if (!node)
        return NULL;
    if (duplicate)
        duplicate->has_newer_duplicate = true;
    if (leaf != path)
        duplicates->pointer = node;
    return known->pointer = node;
}

static struct cct_node *current_context(uint32_t thread, uint32_t slot)
{
    CCT_CALL(call);

    if (call.is_nested)
        return NULL;

    unitrace_path path = unitrace_path_current();
    struct cct_tree *tree = cct_tree_obtain(thread);
    struct cct_node *node = NULL;

    if (tree) {
        ut_lock_take_even_in_child(&tree->lock);
        node = find_node(&tree->slots, CCT_PAIR(path, slot));
        node = node ? node : add_slot(tree, path, slot);
        ut_lock_drop(&tree->lock);
    }
    if (!node)
        cct_warn_of_memory();
    return node;
}

uint32_t unitrace_cct_handle(uint32_t thread, uint32_t slot)
{
    const struct cct_node *node = current_context(thread, slot);

    return node ? node->handle : 0;
}

void **unitrace_cct_cell(uint32_t thread, uint32_t slot)
{
    struct cct_node *node = current_context(thread, slot);

    if (node)
        return &node->cell;
    this_thread.fallback_cell = NULL; /* clients do not expect this call to fail */
    return &this_thread.fallback_cell;
}

void unitrace_cct_traverse(uint32_t thread, unitrace_cct_visitor *visitor)
{
    struct cct_tree *tree = cct_tree_find(thread);

    if (!visitor)
        unitrace_warn("CCTLib: TraverseCCTBottomUp got no function; it was ignored");
    if (!visitor || !tree)
        return;
    for (struct cct_node *node = tree->newest; node->parent; node = node->older)
        visitor(thread, node->handle, node->parent->handle, &node->cell, &node->parent->cell);
}

int unitrace_cct_are_siblings(uint32_t one, uint32_t other)
{
    CCT_CALL(call);

    if (call.is_nested)
        return 0;

    const struct cct_node *first = cct_node_of(one), *second = cct_node_of(other);

    return first && second && first->parent && first->parent == second->parent;
}
