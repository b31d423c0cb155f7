/* Puts a spool's regions and call paths into the catalog, with names in place of addresses. */
#ifndef UT_UNIFY_PATHS_H
#define UT_UNIFY_PATHS_H

#include "results/unify/names.h"
#include "results/unify/unify.h"

/* The other definitions must be in the catalog. A function that the filter excludes gets no region,
 * and its nodes get their caller's path. */
void ut_unify_paths(struct ut_unified *unified, const struct ut_names *names);

#endif
