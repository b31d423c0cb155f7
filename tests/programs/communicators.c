/* Makes communicators in every way on four ranks. Each is named, and in each every member sends
 * the next one its world rank as the tag, so that a reader can check whom a rank stands for. */
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static int world_rank;

static void use_and_free(const char *name, MPI_Comm *comm)
{
    int rank, size, got;

    if (*comm == MPI_COMM_NULL)
        return;
    MPI_Comm_set_name(*comm, name);
    MPI_Comm_rank(*comm, &rank);
    MPI_Comm_size(*comm, &size);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, world_rank, &got, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, *comm, MPI_STATUS_IGNORE);
    MPI_Barrier(*comm);
    MPI_Comm_free(comm);
}

static MPI_Group group_of(int first, int second)
{
    MPI_Group world, group;

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){ first, second }, &group);
    return group;
}

static void copies(void)
{
    MPI_Request request;
    MPI_Comm comm;

    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(WORLD, &comm);
        use_and_free("dup", &comm);
    }
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comm);
    use_and_free("dup_with_info", &comm);
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free("idup", &comm);
}

static void subsets(void)
{
    MPI_Comm comm, inner;

    MPI_Comm_split(WORLD, world_rank % 2, -world_rank, &comm);
    /* Only one half does this, so later communicators get different local numbers. */
    if (world_rank % 2) {
        MPI_Comm_dup(comm, &inner);
        use_and_free("dup of odd", &inner);
    }
    use_and_free("split", &comm);
    MPI_Comm_split(WORLD, world_rank == 0 ? MPI_UNDEFINED : 0, 0, &comm);
    use_and_free("all but 0", &comm);
    MPI_Comm_split(WORLD, world_rank, 0, &comm);
    use_and_free("alone", &comm);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    use_and_free("split_type", &comm);
    MPI_Comm_create(WORLD, group_of(3, 0), &comm);
    use_and_free("create", &comm);
    if (world_rank == 1 || world_rank == 2) {
        MPI_Comm_create_group(WORLD, group_of(2, 1), 5, &comm);
        use_and_free("create_group", &comm);
    }
}

static void topologies(void)
{
    int next = (world_rank + 1) % 4, previous = (world_rank + 3) % 4, one = 1;
    MPI_Comm comm, row;

    MPI_Cart_create(WORLD, 2, (int[]){ 2, 2 }, (int[]){ 0, 0 }, 0, &comm);
    MPI_Cart_sub(comm, (int[]){ 0, 1 }, &row);
    use_and_free("cart_sub", &row);
    use_and_free("cart", &comm);
    MPI_Graph_create(WORLD, 2, (int[]){ 1, 2 }, (int[]){ 1, 0 }, 0, &comm);
    use_and_free("graph", &comm);
    MPI_Dist_graph_create(WORLD, 1, &world_rank, &one, &next, &one, MPI_INFO_NULL, 0, &comm);
    use_and_free("dist_graph", &comm);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0,
                                   &comm);
    use_and_free("adjacent", &comm);
}

static void bridges(void)
{
    MPI_Comm half, inter, merged;

    MPI_Comm_split(WORLD, world_rank / 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, world_rank < 2 ? 2 : 0, 9, &inter);
    MPI_Intercomm_merge(inter, world_rank < 2, &merged);
    use_and_free("merged", &merged);
    use_and_free("inter", &inter);
    MPI_Comm_set_name(half, "half");
    MPI_Comm_disconnect(&half);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &world_rank);
    copies();
    subsets();
    topologies();
    bridges();
    MPI_Finalize();
    return 0;
}
