/* The two forms of `unitrace status`. Both give false if memory has run out. */
#ifndef UT_STATUS_H
#define UT_STATUS_H

#include "tool/status/hangs.h"

#include <stdio.h>

/* The job is NULL for a run that has finished. */
struct ut_status {
    const char *directory; /* empty if the job has none yet */
    const struct ut_job_state *job;
    const struct ut_hangs *hangs;
    bool shows_all;
};

bool ut_status_write_text(const struct ut_status *status, FILE *stream);
bool ut_status_write_json(const struct ut_status *status, FILE *stream);

#endif
