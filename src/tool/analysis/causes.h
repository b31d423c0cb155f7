/* Names who and what has caused each wait, and lists the causes. */
#ifndef UT_CAUSES_H
#define UT_CAUSES_H

#include "tool/analysis/costs.h"
#include "tool/analysis/waits.h"

void ut_find_causes(const struct ut_costs *costs, const struct ut_wait_sums *sums);

#endif
