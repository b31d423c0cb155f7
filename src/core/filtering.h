/* Applies the filter while the program runs. That only saves work: unification applies it to all
 * that was recorded, such as functions that were called before their names were known. */
#ifndef UT_FILTERING_H
#define UT_FILTERING_H

#include "core/definitions.h"

struct ut_transport;

/* At the start. If `awaits_job`, no symbols are read until the ranks can share that work. */
void ut_filtering_configure(bool awaits_job);

/* Collective, whether or not a rank has a filter. */
void ut_filtering_join(const struct ut_transport *transport, bool has_spool);

bool ut_filtering_excludes_region(struct ut_definition *region);
bool ut_filtering_excludes_function(uint32_t object, uint64_t offset);

#endif
