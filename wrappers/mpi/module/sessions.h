/* MPI 4's sessions. A program may use them beside MPI_Init or instead of it. They are local, so a
 * process that has only sessions sends no message of ours, and joins its run as one without MPI. */
#ifndef UT_MPI_SESSIONS_H
#define UT_MPI_SESSIONS_H

#include "collectives.h"

/* The group of all ranks of the job, which the caller must free. False if MPI is not running. */
bool ut_mpi_world_group(MPI_Group *group);

#if UT_MPI_HAS_SESSIONS
void ut_mpi_session_started(int result, struct ut_ref made);
void ut_mpi_session_ending(struct ut_call *call, struct ut_ref ended);

/* After a communicator has been made from groups alone. */
void ut_mpi_comm_from_groups(struct ut_call *call, int result, struct ut_ref tag, size_t tag_length,
                             struct ut_ref made);
#endif

#endif
