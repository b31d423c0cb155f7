/* The ids that Slurm, PBS, LSF and Flux give to the batch job that this process is part of. */
#ifndef UT_BATCH_H
#define UT_BATCH_H

#include <stdbool.h>

/* Each is NULL if there is none, is safe inside a file name, and lasts until the next call. */
struct ut_batch_ids {
    const char *job; /* no two tasks of an array have the same */
    const char *step;
    const char *array, *array_task;
};

struct ut_batch_ids ut_batch_ids(void);

/* Whether `wanted`, as a user types it, names that job or step. `task` is like "120_3". */
bool ut_batch_id_matches(const char *wanted, const char *job, const char *step, const char *task);

#endif
