/* Sends items from any rank to any other along the edges of a hypercube, in log P steps. */
#ifndef UT_HYPERCUBE_H
#define UT_HYPERCUBE_H

#include "results/unify/tree.h"

/* Collective. Afterwards `items` holds those, from all ranks, whose destination is this rank. A
 * destination is taken modulo the number of ranks. If memory runs out, some buffer has failed. */
void ut_hypercube_route(const struct ut_transport *transport, struct ut_bytes *items,
                        size_t item_size, uint64_t (*destination_of)(const void *item));

#endif
