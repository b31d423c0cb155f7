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
    void *cell;
    struct cct_node *parent, *older;
    struct cct_node *twin;       /* the next older sibling that stands for the same instruction */
    const unitrace_place *place; /* NULL for a region, which unitrace describes */
    _Atomic unitrace_path path;  /* 0 while unitrace does not record */
    uint32_t handle;
    atomic_bool has_newer_twin;
};

struct cct_tree {
    struct ut_trie_entry entry; /* its key is the THREADID */
    struct cct_node *root;
    _Atomic(struct cct_node *) newest; /* going by `older`, children come before parents */
    struct ut_lock lock;               /* for the rest */
    struct ut_map regions;             /* path -> node */
    struct ut_map slots;               /* path|slot -> node */
    struct ut_map twins;               /* a slot's own path -> its newest node */
    struct ut_map written;             /* handle of the oldest twin|metric -> value */
    struct cct_choice *choices;
};

/* Locks are taken, and memory is allocated, only between these two. They keep errno, and tell a
 * client that watches malloc from one that calls us afresh: `is_nested` means "do nothing". No
 * callback of the client runs in between. */
struct cct_call {
    int program_s_errno;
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

/* NULL for 0, and with a warning for what is not a handle. */
struct cct_node *cct_node_of(uint32_t handle);

unitrace_place cct_place_of(const struct cct_node *node);

/* A child of one of the calling thread's paths, or that path if a filter leaves the child out. */
unitrace_path cct_show_child(unitrace_path parent, const unitrace_place *place);

unitrace_path cct_root_of(unitrace_path path);
void cct_warn_of_memory(void);

#endif
