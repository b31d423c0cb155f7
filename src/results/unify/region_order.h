/* Gives the most visited regions the lowest numbers, which OTF2 stores in fewer bytes. */
#ifndef UT_REGION_ORDER_H
#define UT_REGION_ORDER_H

#include "results/unify/unify.h"

/* On the root, before the exchange: renumbers its regions by how often its trace has them. */
void ut_order_regions_by_visits(struct ut_unified *unified);

#endif
