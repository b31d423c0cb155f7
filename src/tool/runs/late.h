/* What a run's processes have recorded since its results were written: ranks after MPI_Finalize,
 * and descendants that have outlived their rank's part in the job. */
#ifndef UT_LATE_H
#define UT_LATE_H

#include <stdbool.h>

/* Whether the run may have any. */
bool ut_late_exists(const char *run);

/* Writes the job's profile together with all of that into `directory`, and changes nothing of the
 * run. False if the job's profile cannot be read, or the new one cannot be written. */
bool ut_late_merge(const char *run, const char *profile, const char *directory);

#endif
