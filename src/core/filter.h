/* Applies the filter while the program runs. That only saves work: unification applies it to all
 * that was recorded, such as functions that were called before their names were known. */
#ifndef UT_CORE_FILTER_H
#define UT_CORE_FILTER_H

#include "core/definitions.h"

/* NULL without a filter. */
extern UT_HIDDEN const struct ut_spool_definition *ut_filter_rules;

/* At the start. */
void ut_filter_configure(void);

bool ut_filter_excludes_region(struct ut_definition *region);

#endif
