/* Communicators, by their handles. identities.h says how members agree on their definitions. */
#ifndef UT_MPI_COMMUNICATORS_H
#define UT_MPI_COMMUNICATORS_H

#include "base/trie.h"
#include "common.h"
#include "topologies.h"

struct ut_mpi_comm {
    uint32_t id; /* of its definition; 0 if we do not know the communicator */
    int rank, size;
    int peers; /* the size of the group that ranks in its calls name */
    bool is_inter;
    struct ut_spool_tally *tally; /* or NULL */
};

struct ut_mpi_known_comm {
    struct ut_trie_entry entry;
    struct ut_mpi_comm comm;
    struct ut_lock lock; /* held for changing it */
    struct ut_topology topology;
};

extern UT_MPI_HIDDEN struct ut_trie ut_mpi_comms_by_handle;
extern UT_MPI_HIDDEN const struct ut_mpi_comm ut_mpi_unknown_comm;

/* The result stays as it is until the communicator is freed. Never NULL. */
static inline const struct ut_mpi_comm *ut_mpi_comm(MPI_Comm handle)
{
    const struct ut_mpi_known_comm *known =
        ut_trie_find(&ut_mpi_comms_by_handle, UT_HANDLE_KEY(handle));

    return UT_LIKELY(known) ? &known->comm : &ut_mpi_unknown_comm;
}

/* NULL if we do not know the communicator. Only its collectives may call this, which MPI does not
 * allow on two threads at once. */
struct ut_topology *ut_mpi_comm_topology(MPI_Comm handle);

/* Defines MPI_COMM_WORLD and MPI_COMM_SELF. */
void ut_mpi_comms_start(void);

/* Gives the definition of a new communicator, or 0. `tag` tells apart creations that need not
 * come in one order. */
uint32_t ut_mpi_comm_add(MPI_Comm handle, uint32_t parent, uint32_t tag);
uint32_t ut_mpi_comm_add_copy(MPI_Comm handle, const struct ut_mpi_comm *original);

/* Call it after the handle is freed, since the attributes' callbacks may still use it. */
void ut_mpi_comm_forget(MPI_Comm handle, uint32_t id);

void ut_mpi_comm_named(int result, MPI_Comm handle);

/* Notes the Cartesian topology of a communicator that has just been made. */
void ut_mpi_comm_has_grid(int result, struct ut_ref made);

/* Gives the definition of a group, or 0. */
uint32_t ut_mpi_group_define(MPI_Group group);

#endif
