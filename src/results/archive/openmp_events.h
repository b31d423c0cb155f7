/* One location's records of OpenMP's forks, teams and tasks. */
#ifndef UT_OPENMP_EVENTS_H
#define UT_OPENMP_EVENTS_H

#include "results/archive/encoder.h"
#include "results/archive/ids.h"
#include "results/unify/kept_events.h"

/* A team's members are only known at its end, so a second reader runs ahead. A team that never
 * ended has its regions, but no records of its own or of its tasks. The struct starts zeroed. */
struct ut_openmp_writer {
    struct ut_encoder *encoder;
    const struct ut_unified *unified;
    uint32_t thread;
    struct ut_ids open;  /* OTF2_CommRef of each open team; or a mark for a fork */
    struct ut_ids ahead; /* OTF2_CommRef of each team that the look-ahead has seen begin */
    size_t next_ahead;
    struct ut_kept_events *lookahead;
};

void ut_openmp_writer_write(struct ut_openmp_writer *writer, uint64_t now,
                            const struct ut_event *event);

/* Ends all that is open. */
void ut_openmp_writer_end(struct ut_openmp_writer *writer, uint64_t now);
void ut_openmp_writer_free(struct ut_openmp_writer *writer);

#endif
