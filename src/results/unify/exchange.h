/* Catalogs merge up the tree of ranks and answers go back down, so a rank only ever holds its
 * subtree's set. */
#ifndef UT_EXCHANGE_H
#define UT_EXCHANGE_H

#include "results/unify/catalog.h"
#include "results/unify/tree.h"

/* Collective. Each entry gets the root's ordinal, and those of the kind `answered` their value from
 * above. Unless it is NULL, `answer` may then add values, before they go on to the ranks below. */
void ut_exchange(struct ut_catalog *catalog, const struct ut_transport *transport,
                 enum ut_kind answered, void (*answer)(struct ut_catalog *catalog, void *context),
                 void *context);

#endif
