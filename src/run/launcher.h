/* What launchers and batch systems tell a process through its environment. */
#ifndef UT_LAUNCHER_H
#define UT_LAUNCHER_H

#include <stdbool.h>

/* The rank and job size that MPI_Init will give; 0 and 1 with no launcher. */
long ut_launcher_rank(void);
long ut_launcher_size(void);

/* The batch job's id, or NULL. It is safe inside a file name. */
const char *ut_launcher_job_id(void);

/* Whether an executable of this name only starts other programs: a launcher, shell or prefix. */
bool ut_launcher_is_named(const char *name);

#endif
