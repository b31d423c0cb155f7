/* What launchers and batch systems tell a process through its environment. */
#ifndef UT_LAUNCHER_H
#define UT_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

/* The rank and job size that MPI_Init will give; 0 and 1 with no launcher. */
long ut_launcher_rank(void);
long ut_launcher_size(void);

/* The batch job's id, or NULL. It is safe inside a file name. */
const char *ut_launcher_job_id(void);

/* Whether an executable of this name only starts other programs: a launcher, shell or prefix. */
bool ut_launcher_is_named(const char *name);

/* What Slurm calls this job step and this task of an array; each NULL if there is none. */
struct ut_batch_ids {
    const char *job, *step, *array, *array_task;
};

struct ut_batch_ids ut_launcher_batch_ids(void);

/* A number that the processes of one launch have in common, and no others; 0 if there is none. */
uint64_t ut_launcher_key(void);

bool ut_launcher_has_one_host(void);

/* Whether it is known that the ranks run different command lines. All ranks get the same answer. */
bool ut_launcher_has_several_programs(void);

#endif
