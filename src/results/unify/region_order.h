/* Gives the most visited regions the lowest numbers, which OTF2 stores in fewer bytes. */
#ifndef UT_RANKING_H
#define UT_RANKING_H

#include "results/unify/unify.h"

/* On the root, before the exchange: renumbers its regions by how often its trace has them. */
void ut_rank_regions(struct ut_unified *unified);

#endif
