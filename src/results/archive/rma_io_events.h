/* Writes the events of one-sided communication and of files, none of which needs any state. */
#ifndef UT_RMA_IO_EVENTS_H
#define UT_RMA_IO_EVENTS_H

#include "results/archive/encoder.h"
#include "results/archive/ids.h"
#include "spool/replay.h"

void ut_archive_write_rma_or_io(struct ut_encoder *encoder, const struct ut_unified *unified,
                                uint64_t now, const struct ut_event *event);

#endif
