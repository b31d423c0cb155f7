/* Writes one location's journal as OTF2 events. However the journal ends, what it has begun is
 * ended: regions, locks, a pause and the thread itself. */
#ifndef UT_ARCHIVE_EVENTS_H
#define UT_ARCHIVE_EVENTS_H

#include "results/archive/output.h"
#include "results/unify/unify.h"

/* Returns the number of events. Problems go to the output. */
uint64_t ut_archive_write_location(struct ut_output *output, const struct ut_unified *unified,
                                   uint32_t thread);

#endif
