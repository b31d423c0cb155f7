/* Communicators. Members agree on one's identity without a message: it is its parent, its members
 * and how many such communicators there were before. */
#ifndef UT_MPI_COMMUNICATORS_H
#define UT_MPI_COMMUNICATORS_H

#include "common.h"

struct ut_mpi_comm {
    uint32_t id; /* of its definition; 0 if we do not know the communicator */
    int rank, size;
    int peers; /* the size of the group that ranks in its calls name */
    bool is_inter;
    struct ut_spool_tally *tally; /* or NULL */
};

/* The result stays as it is until the communicator is freed. Never NULL. */
const struct ut_mpi_comm *ut_mpi_comm(MPI_Comm handle);

/* Defines MPI_COMM_WORLD and MPI_COMM_SELF. */
void ut_mpi_comms_start(void);

/* Gives the definition of a new communicator, or 0. `tag` tells apart creations that need not
 * come in one order. */
uint32_t ut_mpi_comm_add(MPI_Comm handle, uint32_t parent, uint32_t tag);
uint32_t ut_mpi_comm_add_copy(MPI_Comm handle, const struct ut_mpi_comm *original);

/* Call it before the handle is freed, since another thread may then get the same one. */
struct ut_mpi_comm ut_mpi_comm_forget(MPI_Comm handle);
void ut_mpi_comm_remember(MPI_Comm handle, struct ut_mpi_comm comm);

void ut_mpi_comm_named(int result, MPI_Comm handle);

/* Notes the Cartesian topology of a communicator that has just been made. */
void ut_mpi_comm_has_grid(int result, struct ut_ref made);

/* Gives the definition of a group, or 0. */
uint32_t ut_mpi_group_define(MPI_Group group);

#endif
