/* The bytes that one member moves in a collective. A block counts once for each destination,
 * oneself included unless the call is in place, so that over all members sent equals received.
 * These run only after a call has succeeded, and read no argument that MPI ignores. */
#ifndef UT_MPI_TRAFFIC_H
#define UT_MPI_TRAFFIC_H

#include "communicators.h"

struct ut_traffic {
    uint32_t root;
    uint64_t sent, received;
};

#define UT_NO_TRAFFIC ((struct ut_traffic){ .root = UT_ROOT_NONE })

/* One block for each peer: all alike, or as the arrays say. */
struct ut_blocks {
    MPI_Count count;
    MPI_Datatype type;
    const void *counts;
    size_t count_size; /* MPI 4 has arrays of MPI_Count */
    struct ut_ref types;
};

#define UT_ALIKE(n, datatype) ((struct ut_blocks){ .count = (n), .type = (datatype) })
#define UT_VARIED(n, datatype)                                                                     \
    ((struct ut_blocks){ .counts = (n), .count_size = sizeof *(n), .type = (datatype) })
#define UT_MIXED(n, datatypes)                                                                     \
    ((struct ut_blocks){ .counts = (n), .count_size = sizeof *(n), .types = UT_REF(datatypes) })

/* `own` is a member's one block, and `all` the root's blocks. */
struct ut_traffic ut_traffic_from_root(const struct ut_mpi_comm *comm, int root, bool in_place,
                                       struct ut_blocks own, struct ut_blocks all);
struct ut_traffic ut_traffic_to_root(const struct ut_mpi_comm *comm, int root, bool in_place,
                                     struct ut_blocks own, struct ut_blocks all);
struct ut_traffic ut_traffic_gather_all(const struct ut_mpi_comm *comm, bool in_place,
                                        struct ut_blocks own, struct ut_blocks all);
struct ut_traffic ut_traffic_exchange(const struct ut_mpi_comm *comm, bool in_place,
                                      struct ut_blocks sent, struct ut_blocks received);
struct ut_traffic ut_traffic_reduce_scatter(const struct ut_mpi_comm *comm, bool in_place,
                                            struct ut_blocks results);

/* `to_self` is whether a member's own block is part of its result and has to be copied there. */
struct ut_traffic ut_traffic_scan(const struct ut_mpi_comm *comm, bool to_self,
                                  struct ut_blocks own);

#endif
