/* What a rank does after MPI_Finalize. The job's results are written by then, and the ranks can no
 * longer talk. So each rank that has something to add writes its whole profile again, into its
 * directory of processes, and the command takes that in place of the rank's part of the job's.
 * Call these inside a ut_guest bracket, while the gate is closed. */
#ifndef UT_LATE_PROFILE_H
#define UT_LATE_PROFILE_H

/* Less time than this after the results, without any region, is only the end of the process. */
enum { UT_LEAST_LATE_NS = 100000000 };

/* Before the gate opens again; and at the end of the process. */
void ut_late_profile_begin(void);
void ut_late_profile_write(void);

#endif
