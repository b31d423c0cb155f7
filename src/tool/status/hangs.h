/* Who waits for whom in a job: the ranks that collectives lack, and cycles that cannot end. */
#ifndef UT_HANGS_H
#define UT_HANGS_H

#include "tool/status/collectives.h"

/* Each thread waits for the next one's rank, and the last for the first's. */
struct ut_cycle {
    struct ut_ids threads; /* of the job */
    bool is_certain;       /* else a message may be on its way */
};

struct ut_hangs {
    struct ut_awaited_collectives collectives;
    struct UT_VECTOR(struct ut_cycle) cycles;
};

void ut_hangs_find(struct ut_hangs *hangs, const struct ut_job_state *job);
void ut_hangs_free(struct ut_hangs *hangs);

#endif
