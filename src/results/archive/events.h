/* Writes one location's journal as OTF2 events. However the journal ends, what it has begun is
 * ended: regions, locks, a pause and the thread itself. */
#ifndef UT_ARCHIVE_EVENTS_H
#define UT_ARCHIVE_EVENTS_H

#include "results/archive/encoder.h"
#include "results/unify/unify.h"

/* Problems go to the encoder. Several threads may call it at once, for different locations. */
void ut_archive_write_events(struct ut_encoder *encoder, const struct ut_unified *unified,
                             uint32_t thread);

#endif
