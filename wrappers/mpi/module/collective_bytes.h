/* The bytes that one member moves in a collective. A block counts once for each destination,
 * oneself included unless the call is in place, so that over all members sent equals received.
 * These run only after a call has succeeded, and read no argument that MPI ignores. They are
 * inline since passing their structures would cost more than their work. */
#ifndef UT_MPI_COLLECTIVE_BYTES_H
#define UT_MPI_COLLECTIVE_BYTES_H

#include "communicators.h"

struct ut_collective_bytes {
    uint32_t root;
    uint64_t sent, received;
};

#define UT_NO_BYTES ((struct ut_collective_bytes){ .root = UT_ROOT_NONE })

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

UT_INLINE_FOR_SPEED MPI_Count ut_blocks_count(struct ut_blocks blocks, int peer)
{
    if (!blocks.counts)
        return blocks.count;
    return blocks.count_size == sizeof(int) ? ((const int *)blocks.counts)[peer]
                                            : ((const MPI_Count *)blocks.counts)[peer];
}

UT_INLINE_FOR_SPEED uint64_t ut_blocks_one(struct ut_blocks blocks, int peer)
{
    MPI_Count count = ut_blocks_count(blocks, peer);

    return ut_mpi_bytes(count, count > 0 && blocks.types.address ? ut_ref_type(blocks.types, peer)
                                                                 : blocks.type);
}

UT_INLINE_FOR_SPEED uint64_t ut_blocks_total(struct ut_blocks blocks, int peers)
{
    uint64_t sum = 0;

    if (!blocks.counts)
        return (uint64_t)peers * ut_blocks_one(blocks, 0);
    for (int peer = 0; peer < peers; peer++)
        sum += blocks.types.address ? ut_blocks_one(blocks, peer)
                                    : (uint64_t)ut_blocks_count(blocks, peer);
    return blocks.types.address ? sum : ut_mpi_bytes((MPI_Count)sum, blocks.type);
}

UT_INLINE_FOR_SPEED struct ut_collective_bytes ut_collective_bytes_rootless(uint64_t sent,
                                                                            uint64_t received)
{
    return (struct ut_collective_bytes){ UT_ROOT_NONE, sent, received };
}

/* `own` is a member's one block, and `all` the root's blocks. */
UT_INLINE_FOR_SPEED struct ut_collective_bytes
ut_collective_bytes_from_root(const struct ut_mpi_comm *comm, int root, bool in_place,
                              struct ut_blocks own, struct ut_blocks all)
{
    if (comm->is_inter && root == MPI_ROOT)
        return (struct ut_collective_bytes){ UT_ROOT_SELF, ut_blocks_total(all, comm->peers), 0 };
    if (comm->is_inter && root == MPI_PROC_NULL)
        return (struct ut_collective_bytes){ UT_ROOT_THIS_GROUP, 0, 0 };
    if (comm->is_inter || root != comm->rank)
        return (struct ut_collective_bytes){ (uint32_t)root, 0, ut_blocks_one(own, 0) };
    if (in_place)
        return (struct ut_collective_bytes){
            (uint32_t)root, ut_blocks_total(all, comm->peers) - ut_blocks_one(all, root), 0
        };
    return (struct ut_collective_bytes){ (uint32_t)root, ut_blocks_total(all, comm->peers),
                                         ut_blocks_one(own, 0) };
}

UT_INLINE_FOR_SPEED struct ut_collective_bytes
ut_collective_bytes_to_root(const struct ut_mpi_comm *comm, int root, bool in_place,
                            struct ut_blocks own, struct ut_blocks all)
{
    struct ut_collective_bytes reverse =
        ut_collective_bytes_from_root(comm, root, in_place, own, all);

    return (struct ut_collective_bytes){ reverse.root, reverse.received, reverse.sent };
}

UT_INLINE_FOR_SPEED struct ut_collective_bytes
ut_collective_bytes_gather_all(const struct ut_mpi_comm *comm, bool in_place, struct ut_blocks own,
                               struct ut_blocks all)
{
    if (!in_place)
        return ut_collective_bytes_rootless(ut_blocks_total(own, comm->peers),
                                            ut_blocks_total(all, comm->peers));

    uint64_t kept = ut_blocks_one(all, comm->rank);

    return ut_collective_bytes_rootless((uint64_t)(comm->peers - 1) * kept,
                                        ut_blocks_total(all, comm->peers) - kept);
}

UT_INLINE_FOR_SPEED struct ut_collective_bytes
ut_collective_bytes_exchange(const struct ut_mpi_comm *comm, bool in_place, struct ut_blocks sent,
                             struct ut_blocks received)
{
    if (!in_place)
        return ut_collective_bytes_rootless(ut_blocks_total(sent, comm->peers),
                                            ut_blocks_total(received, comm->peers));

    uint64_t moved = ut_blocks_total(received, comm->peers) - ut_blocks_one(received, comm->rank);

    return ut_collective_bytes_rootless(moved, moved);
}

UT_INLINE_FOR_SPEED struct ut_collective_bytes
ut_collective_bytes_reduce_scatter(const struct ut_mpi_comm *comm, bool in_place,
                                   struct ut_blocks results)
{
    uint64_t own = ut_blocks_one(results, comm->rank);
    uint64_t senders = (uint64_t)(results.counts ? comm->peers : comm->size);
    uint64_t kept = in_place ? own : 0;

    return ut_collective_bytes_rootless(ut_blocks_total(results, comm->size) - kept,
                                        senders * own - kept);
}

/* `to_self` is whether a member's own block is part of its result and has to be copied there. */
UT_INLINE_FOR_SPEED struct ut_collective_bytes
ut_collective_bytes_scan(const struct ut_mpi_comm *comm, bool to_self, struct ut_blocks own)
{
    return ut_collective_bytes_rootless(ut_blocks_total(own, comm->size - comm->rank - 1 + to_self),
                                        ut_blocks_total(own, comm->rank + to_self));
}

#endif
