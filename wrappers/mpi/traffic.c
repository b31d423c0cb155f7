#include "traffic.h"

static MPI_Count count_for(struct ut_blocks blocks, int peer)
{
    if (!blocks.counts)
        return blocks.count;
    return blocks.count_size == sizeof(int) ? ((const int *)blocks.counts)[peer]
                                            : ((const MPI_Count *)blocks.counts)[peer];
}

static uint64_t block(struct ut_blocks blocks, int peer)
{
    MPI_Count count = count_for(blocks, peer);

    return ut_mpi_bytes(count, count > 0 && blocks.types.address ? ut_ref_type(blocks.types, peer)
                                                                 : blocks.type);
}

static uint64_t total(struct ut_blocks blocks, int peers)
{
    uint64_t sum = 0;

    if (!blocks.counts)
        return (uint64_t)peers * block(blocks, 0);
    for (int peer = 0; peer < peers; peer++)
        sum += blocks.types.address ? block(blocks, peer) : (uint64_t)count_for(blocks, peer);
    return blocks.types.address ? sum : ut_mpi_bytes((MPI_Count)sum, blocks.type);
}

static struct ut_traffic rootless(uint64_t sent, uint64_t received)
{
    return (struct ut_traffic){ UT_ROOT_NONE, sent, received };
}

struct ut_traffic ut_traffic_from_root(const struct ut_mpi_comm *comm, int root, bool in_place,
                                       struct ut_blocks own, struct ut_blocks all)
{
    if (comm->is_inter && root == MPI_ROOT)
        return (struct ut_traffic){ UT_ROOT_SELF, total(all, comm->peers), 0 };
    if (comm->is_inter && root == MPI_PROC_NULL)
        return (struct ut_traffic){ UT_ROOT_THIS_GROUP, 0, 0 };
    if (comm->is_inter || root != comm->rank)
        return (struct ut_traffic){ (uint32_t)root, 0, block(own, 0) };
    if (in_place)
        return (struct ut_traffic){ (uint32_t)root, total(all, comm->peers) - block(all, root), 0 };
    return (struct ut_traffic){ (uint32_t)root, total(all, comm->peers), block(own, 0) };
}

struct ut_traffic ut_traffic_to_root(const struct ut_mpi_comm *comm, int root, bool in_place,
                                     struct ut_blocks own, struct ut_blocks all)
{
    struct ut_traffic reverse = ut_traffic_from_root(comm, root, in_place, own, all);

    return (struct ut_traffic){ reverse.root, reverse.received, reverse.sent };
}

struct ut_traffic ut_traffic_gather_all(const struct ut_mpi_comm *comm, bool in_place,
                                        struct ut_blocks own, struct ut_blocks all)
{
    if (!in_place)
        return rootless(total(own, comm->peers), total(all, comm->peers));

    uint64_t kept = block(all, comm->rank);

    return rootless((uint64_t)(comm->peers - 1) * kept, total(all, comm->peers) - kept);
}

struct ut_traffic ut_traffic_exchange(const struct ut_mpi_comm *comm, bool in_place,
                                      struct ut_blocks sent, struct ut_blocks received)
{
    if (!in_place)
        return rootless(total(sent, comm->peers), total(received, comm->peers));

    uint64_t moved = total(received, comm->peers) - block(received, comm->rank);

    return rootless(moved, moved);
}

struct ut_traffic ut_traffic_reduce_scatter(const struct ut_mpi_comm *comm, bool in_place,
                                            struct ut_blocks results)
{
    uint64_t own = block(results, comm->rank);
    uint64_t senders = (uint64_t)(results.counts ? comm->peers : comm->size);
    uint64_t kept = in_place ? own : 0;

    return rootless(total(results, comm->size) - kept, senders * own - kept);
}

struct ut_traffic ut_traffic_scan(const struct ut_mpi_comm *comm, bool to_self,
                                  struct ut_blocks own)
{
    return rootless(total(own, comm->size - comm->rank - 1 + to_self),
                    total(own, comm->rank + to_self));
}
