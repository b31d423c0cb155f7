#include "topologies.h"

#include "base/guest.h"

static void add(struct ut_neighbours *neighbours, const int *ranks, int count, int first_block)
{
    for (int i = 0; i < count; i++) {
        if (ranks[i] != MPI_PROC_NULL)
            UT_PUSH(neighbours, (struct ut_neighbour){ ranks[i], first_block + i });
    }
}

static void add_both_ways(struct ut_topology *topology, const int *ranks, int count,
                          int first_block)
{
    add(&topology->sources, ranks, count, first_block);
    add(&topology->destinations, ranks, count, first_block);
}

static void read_grid(struct ut_topology *topology, MPI_Comm handle)
{
    int dimensions = 0, sides[2];

    PMPI_Cartdim_get(handle, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        PMPI_Cart_shift(handle, dimension, 1, &sides[0], &sides[1]);
        add_both_ways(topology, sides, 2, 2 * dimension);
    }
}

static bool read_graph(struct ut_topology *topology, MPI_Comm handle, int own_rank)
{
    int count = 0;

    PMPI_Graph_neighbors_count(handle, own_rank, &count);

    int *ranks = calloc((size_t)count + 1, sizeof *ranks);

    if (!ranks)
        return false;
    PMPI_Graph_neighbors(handle, own_rank, count, ranks);
    add_both_ways(topology, ranks, count, 0);
    free(ranks);
    return true;
}

static bool read_distributed_graph(struct ut_topology *topology, MPI_Comm handle)
{
    int in = 0, out = 0, is_weighted;

    PMPI_Dist_graph_neighbors_count(handle, &in, &out, &is_weighted);

    size_t edges = (size_t)in + (size_t)out;
    int *ranks = calloc(2 * edges + 1, sizeof *ranks);

    if (!ranks)
        return false;

    int *weights = ranks + edges;

    PMPI_Dist_graph_neighbors(handle, in, ranks, weights, out, ranks + in, weights + in);
    add(&topology->sources, ranks, in, 0);
    add(&topology->destinations, ranks + in, out, 0);
    free(ranks);
    return true;
}

static int by_rank(const void *one, const void *other)
{
    const struct ut_neighbour *a = one, *b = other;

    return UT_COMPARE(a->rank, b->rank);
}

void ut_topology_read(struct ut_topology *topology, MPI_Comm handle, int own_rank)
{
    struct ut_topology found = { .is_read = true, .is_whole = true };
    struct ut_guest guest;
    int kind = MPI_UNDEFINED;

    ut_guest_begin_long(&guest);
    PMPI_Topo_test(handle, &kind);
    if (kind == MPI_CART)
        read_grid(&found, handle);
    else if (kind == MPI_GRAPH)
        found.is_whole = read_graph(&found, handle, own_rank);
    else if (kind == MPI_DIST_GRAPH)
        found.is_whole = read_distributed_graph(&found, handle);
    found.is_whole &= !found.sources.failed && !found.destinations.failed;
    UT_VECTOR_SORT(&found.sources, by_rank);
    UT_VECTOR_SORT(&found.destinations, by_rank);
    UT_VECTOR_FREE(&topology->sources);
    UT_VECTOR_FREE(&topology->destinations);
    *topology = found;
    ut_guest_end(&guest);
}
