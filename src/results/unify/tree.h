/* Collective steps over a binomial tree of ranks. Every rank must call the same ones in the same
 * order. None of them gives up half way, so a rank that is short of memory cannot hang the rest. */
#ifndef UT_TREE_H
#define UT_TREE_H

#include "base/bytes.h"

enum { UT_MAX_CHILDREN = 32, UT_TRANSPORT_CHUNK = 64 * 1024 };

/* Messages between two ranks arrive in order, and both sides know their size, which is at most
 * UT_TRANSPORT_CHUNK. A job of one rank needs no functions. */
struct ut_transport {
    uint32_t rank, size, root;
    void (*send)(uint32_t to, const void *data, size_t size);
    void (*receive)(uint32_t from, void *data, size_t size);
    void (*sleep_until)(uint32_t from); /* it has sent something; leaves the core to others */
};

struct ut_tree_neighbours {
    uint32_t parent; /* not valid on the root */
    uint32_t child_count;
    uint32_t children[UT_MAX_CHILDREN];
    uint32_t subtree_sizes[UT_MAX_CHILDREN];
};

static inline bool ut_tree_is_root(const struct ut_transport *transport)
{
    return transport->rank == transport->root;
}

struct ut_tree_neighbours ut_tree_neighbours(const struct ut_transport *transport);

/* A failed buffer arrives as a failed one. `bytes` is emptied before it receives. The result is
 * the size that was sent, even if there is no memory for it, and 0 for a failed buffer. */
void ut_tree_send(const struct ut_transport *transport, uint32_t to, const struct ut_bytes *bytes);
size_t ut_tree_receive(const struct ut_transport *transport, uint32_t from, struct ut_bytes *bytes);

/* Copies the root's data to all ranks. */
void ut_tree_share(const struct ut_transport *transport, void *data, size_t size);

/* Give all ranks the maximum, or the sum, of each value. */
void ut_tree_maximum(const struct ut_transport *transport, uint64_t *values, size_t count);
void ut_tree_sum(const struct ut_transport *transport, uint64_t *values, size_t count);

bool ut_tree_all(const struct ut_transport *transport, bool condition);
void ut_tree_barrier(const struct ut_transport *transport);

/* Hands each rank's piece to `consume` on the root. A rank holds one piece at a time. */
void ut_tree_gather(const struct ut_transport *transport, const struct ut_bytes *piece,
                    void (*consume)(const struct ut_bytes *piece, void *context), void *context);

#endif
