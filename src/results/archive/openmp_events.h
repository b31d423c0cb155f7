/* One location's records of OpenMP's forks, teams and tasks. */
#ifndef UT_ARCHIVE_TEAM_EVENTS_H
#define UT_ARCHIVE_TEAM_EVENTS_H

#include "results/archive/ids.h"
#include "spool/replay.h"

/* A team's members are only known at its end, so a second reader runs ahead. A team that never
 * ended has its regions, but no records of its own or of its tasks. The struct starts zeroed. */
struct ut_team_pen {
    OTF2_EvtWriter *writer;
    const struct ut_unified *unified;
    uint32_t thread;
    struct ut_ids open;  /* OTF2_CommRef of each open team; or a mark for a fork */
    struct ut_ids ahead; /* OTF2_CommRef of each team that the look-ahead has seen begin */
    size_t next_ahead;
    struct ut_replay *scout;
};

OTF2_ErrorCode ut_team_pen_write(struct ut_team_pen *pen, uint64_t now,
                                 const struct ut_event *event);

/* Ends all that is open. */
OTF2_ErrorCode ut_team_pen_end(struct ut_team_pen *pen, uint64_t now);
void ut_team_pen_free(struct ut_team_pen *pen);

#endif
