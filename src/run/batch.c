#include "run/batch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ID = 64 };

/* Ids go into names of files and lines of text. */
static const char *id_in(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value && strlen(value) <= LONGEST_ID && !strpbrk(value, "/\n") ? value : NULL;
}

/* A task of an array has an id like 120[3].server. The second variable is Torque's. */
static struct ut_batch_ids ids_of_pbs(const char *job)
{
    static char array[LONGEST_ID + 1];
    const char *task = id_in("PBS_ARRAY_INDEX") ? id_in("PBS_ARRAY_INDEX") : id_in("PBS_ARRAYID");

    if (!task || !strchr(job, '['))
        return (struct ut_batch_ids){ .job = job };
    snprintf(array, sizeof array, "%.*s", (int)strcspn(job, "["), job);
    return (struct ut_batch_ids){ .job = job, .array = array, .array_task = task };
}

/* All tasks of an array have one job id. They count from 1, and any other job has the index 0. */
static struct ut_batch_ids ids_of_lsf(const char *job)
{
    static char own[LONGEST_ID + 1];
    const char *task = id_in("LSB_JOBINDEX");

    if (!task || strcmp(task, "0") == 0)
        return (struct ut_batch_ids){ .job = job };
    snprintf(own, sizeof own, "%.31s_%.31s", job, task);
    return (struct ut_batch_ids){ .job = own, .array = job, .array_task = task };
}

struct ut_batch_ids ut_batch_ids(void)
{
    const char *job;

    if ((job = id_in("SLURM_JOB_ID")))
        return (struct ut_batch_ids){ job, id_in("SLURM_STEP_ID"), id_in("SLURM_ARRAY_JOB_ID"),
                                      id_in("SLURM_ARRAY_TASK_ID") };
    if ((job = id_in("PBS_JOBID")))
        return ids_of_pbs(job);
    if ((job = id_in("LSB_JOBID")))
        return ids_of_lsf(job);
    /* A batch job is an instance of Flux, and what its script runs are jobs of that instance. */
    if ((job = id_in("FLUX_ENCLOSING_ID")))
        return (struct ut_batch_ids){ .job = job, .step = id_in("FLUX_JOB_ID") };
    return (struct ut_batch_ids){ .job = id_in("FLUX_JOB_ID") };
}

/* Whether `id` is `name`, or goes on after it with the separator. */
static bool begins(const char *id, const char *name, char separator)
{
    size_t length = strlen(name);

    return length > 0 && strncmp(id, name, length) == 0 && (!id[length] || id[length] == separator);
}

/* Slurm writes 123, 123.0, 120_3 and 120_3.0. PBS and LSF write 120[3], and PBS writes 120[] for a
 * whole array and may add its server to either. */
bool ut_batch_id_matches(const char *wanted, const char *job, const char *step, const char *task)
{
    const char *bracket = strchr(wanted, '['), *dot = strrchr(wanted, '.');
    char as_in_slurm[2 * LONGEST_ID + 2];

    if (begins(job, wanted, '.'))
        return true;
    if (bracket) {
        int digits = (int)strcspn(bracket + 1, "]");

        snprintf(as_in_slurm, sizeof as_in_slurm, "%.*s%s%.*s", (int)(bracket - wanted), wanted,
                 digits ? "_" : "", digits, bracket + 1);
        return begins(task, as_in_slurm, '_');
    }
    return begins(task, wanted, '_') || (dot && strcmp(dot + 1, step) == 0 &&
                                         (begins(wanted, job, '.') || begins(wanted, task, '.')));
}
