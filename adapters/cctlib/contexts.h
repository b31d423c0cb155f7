/* The tree of contexts that each THREADID has. Nothing in it is ever freed or moved. */
#ifndef UNITRACE_CCTLIB_CONTEXTS_H
#define UNITRACE_CCTLIB_CONTEXTS_H

#include "base/map.h"
#include "support.h"
#include "unitrace_cctlib/library.h"
#include "unitrace_tools.h"

/* A map's key for two numbers. It is never 0, which a map cannot hold. */
#define CCT_PAIR(high, low) (((uint64_t)(high) << 32 | (low)) + 1)

/* A root, a region of a path, or a slot. Its place in the tree never changes. */
struct cct_node {
    void *cell; /* the client's metric for this context */
    struct cct_node *parent, *older;
    struct cct_node *duplicate;  /* the next older sibling for the same instruction */
    const unitrace_place *place; /* NULL for a region, which unitrace describes */
    _Atomic unitrace_path path;  /* 0 while unitrace does not record */
    uint32_t handle;
    atomic_bool has_newer_duplicate;
};

struct cct_tree {
    struct ut_trie_entry entry; /* its key is the THREADID */
    struct cct_node *root;
    _Atomic(struct cct_node *) newest; /* going by `older`, children come before parents */
    struct ut_lock lock;               /* guards the fields below */
    struct ut_map regions;             /* path -> node */
    struct ut_map slots;               /* (path, slot) -> node */
    struct ut_map duplicates;          /* the path that ends in a slot -> its newest node */
    struct ut_map written;             /* (oldest duplicate's handle, metric) -> value */
    struct cct_choice *choices;
};

/* The adapter takes locks and allocates only between cct_call_begin and cct_call_end, which keep
 * errno. A client that hooks malloc may call the adapter again from there; such a call is nested,
 * and must do nothing. No callback of the client runs in between. */
struct cct_call {
    int saved_errno;
    bool is_nested;
};

struct cct_call cct_call_begin(void);
void cct_call_end(const struct cct_call *call);

#define CCT_CALL(name)                                                                             \
    const struct cct_call name __attribute__((cleanup(cct_call_end))) = cct_call_begin()

/* NULL if there is no memory. */
struct cct_tree *cct_tree_obtain(uint32_t thread);

/* NULL if the thread has none. */
struct cct_tree *cct_tree_find(uint32_t thread);

/* Gives NULL for 0. Any other number that is not a handle gives NULL and a warning. */
struct cct_node *cct_node_of(uint32_t handle);

unitrace_place cct_place_of(const struct cct_node *node);

/* Adds a child to one of the calling thread's paths. Gives the parent if a filter excludes it. */
unitrace_path cct_add_child(unitrace_path parent, const unitrace_place *place);

unitrace_path cct_root_of(unitrace_path path);
void cct_warn_of_memory(void);

#endif
