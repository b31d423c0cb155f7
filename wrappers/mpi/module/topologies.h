/* A rank's neighbours in the topology of a communicator. */
#ifndef UT_MPI_TOPOLOGIES_H
#define UT_MPI_TOPOLOGIES_H

#include "base/vector.h"
#include "common.h"

struct ut_neighbour {
    int rank;
    int block; /* its place in the buffers of a neighbourhood collective */
};

struct ut_neighbours UT_VECTOR(struct ut_neighbour);

struct ut_topology {
    bool is_read;
    bool is_whole;        /* false if memory has run out */
    uint32_t collectives; /* the neighbourhood collectives so far; it wraps */
    /* Each is sorted by rank, and lacks MPI_PROC_NULL. A rank is in it once for each edge. */
    struct ut_neighbours sources, destinations;
};

/* Replaces what `topology` held. A communicator without one has no neighbours. It makes only local
 * calls of MPI. */
void ut_topology_read(struct ut_topology *topology, MPI_Comm handle, int own_rank);

#endif
