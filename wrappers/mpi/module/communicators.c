#include "communicators.h"

#include "base/guest.h"
#include "base/vector.h"
#include "identities.h"
#include "lifecycle.h"
#include "sessions.h"

struct rank_runs UT_VECTOR(struct ut_rank_run);

enum { RANKS_AT_ONCE = 256 };

struct ut_trie ut_mpi_comms_by_handle;
const struct ut_mpi_comm ut_mpi_unknown_comm;

struct ut_topology *ut_mpi_comm_topology(MPI_Comm handle)
{
    struct ut_mpi_known_comm *known = ut_trie_find(&ut_mpi_comms_by_handle, UT_HANDLE_KEY(handle));

    if (!known || known->comm.id == 0)
        return NULL;
    if (UT_UNLIKELY(!known->topology.is_read))
        ut_topology_read(&known->topology, handle, known->comm.rank);
    return &known->topology;
}

static void remember(MPI_Comm handle, struct ut_mpi_comm comm)
{
    struct ut_mpi_known_comm *known =
        ut_trie_obtain(&ut_mpi_comms_by_handle, UT_HANDLE_KEY(handle), sizeof *known);

    comm.tally = ut_mpi_identity_tally(comm.id);
    if (!known)
        return;
    ut_lock_take(&known->lock);
    known->comm = comm;
    known->topology.is_read = false;
    ut_lock_drop(&known->lock);
}

void ut_mpi_comm_forget(MPI_Comm handle, uint32_t id)
{
    struct ut_mpi_known_comm *known = ut_trie_find(&ut_mpi_comms_by_handle, UT_HANDLE_KEY(handle));

    if (!known || id == 0)
        return;
    ut_lock_take(&known->lock);
    if (known->comm.id == id) /* or another thread has got the same handle since */
        known->comm = (struct ut_mpi_comm){ 0 };
    ut_lock_drop(&known->lock);
    ut_mpi_identity_release(id);
}

static void add_member(struct rank_runs *runs, int rank)
{
    struct ut_rank_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;

    if (last && last->count == 1)
        last->stride = rank - last->first;
    if (last && rank == last->first + (int64_t)last->count * last->stride)
        last->count++;
    else
        UT_PUSH(runs, (struct ut_rank_run){ rank, 1, 1 });
}

/* False if a member is of another job. */
static bool list_members(MPI_Group group, struct rank_runs *runs)
{
    int ranks[RANKS_AT_ONCE], world_ranks[RANKS_AT_ONCE];
    MPI_Group world;
    int size = 0;
    bool all_ours = true;

    if (!ut_mpi_world_group(&world))
        return false;
    PMPI_Group_size(group, &size);
    for (int first = 0; all_ours && first < size; first += RANKS_AT_ONCE) {
        int count = UT_MIN(size - first, RANKS_AT_ONCE);

        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        PMPI_Group_translate_ranks(group, count, ranks, world, world_ranks);
        for (int i = 0; all_ours && i < count; i++) {
            all_ours = world_ranks[i] != MPI_UNDEFINED;
            add_member(runs, world_ranks[i]);
        }
    }
    PMPI_Group_free(&world);
    return all_ours;
}

static uint32_t define_runs(const void *runs, size_t size)
{
    return ut_id_of(ut_define((struct ut_definition_key){ .kind = UT_KIND_GROUP }, runs, size));
}

uint32_t ut_mpi_group_define(MPI_Group group)
{
    static const struct ut_rank_run nobody;
    struct rank_runs runs = { 0 };
    struct ut_guest guest;
    uint32_t id = 0;

    ut_guest_begin_long(&guest);
    if (!list_members(group, &runs))
        ut_mpi_warn_of_other_job();
    else if (!runs.failed)
        id = runs.count > 0 ? define_runs(runs.items, runs.count * sizeof *runs.items)
                            : define_runs(&nobody, sizeof nobody);
    UT_VECTOR_FREE(&runs);
    ut_guest_end(&guest);
    return id;
}

static uint32_t define_group(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm handle)
{
    MPI_Group group;

    get_group(handle, &group);

    uint32_t id = ut_mpi_group_define(group);

    PMPI_Group_free(&group);
    return id;
}

static int32_t first_member(uint32_t group)
{
    struct ut_rank_run run;

    memcpy(&run, ut_definition_of(group, UT_KIND_GROUP)->stored->bytes, sizeof run);
    return run.first;
}

/* Both sides of an inter-communicator must name its groups in the same order. */
static bool define_groups(MPI_Comm handle, const struct ut_mpi_comm *comm,
                          struct ut_definition_key *key)
{
    bool is_self = !comm->is_inter && comm->size == 1;
    uint32_t local = is_self ? define_runs("", 0) : define_group(PMPI_Comm_group, handle);
    uint32_t remote = local && comm->is_inter ? define_group(PMPI_Comm_remote_group, handle) : 0;
    bool swapped = remote && first_member(remote) < first_member(local);

    key->comm.group = swapped ? remote : local;
    key->comm.other_group = swapped ? local : remote;
    return local && (remote || !comm->is_inter);
}

static struct ut_mpi_comm describe(MPI_Comm handle)
{
    struct ut_mpi_comm comm = { 0 };
    int is_inter = 0;

    PMPI_Comm_rank(handle, &comm.rank);
    PMPI_Comm_size(handle, &comm.size);
    PMPI_Comm_test_inter(handle, &is_inter);
    comm.is_inter = is_inter;
    comm.peers = comm.size;
    if (is_inter)
        PMPI_Comm_remote_size(handle, &comm.peers);
    return comm;
}

uint32_t ut_mpi_comm_add(MPI_Comm handle, uint32_t parent, uint32_t tag)
{
    struct ut_definition_key key = { .kind = UT_KIND_COMM, .comm.parent = parent };

    if (handle == MPI_COMM_NULL || !ut_mpi_is_started)
        return 0;

    struct ut_mpi_comm comm = describe(handle);

    if (define_groups(handle, &comm, &key))
        comm.id = ut_mpi_identity_take(key, parent, tag);
    remember(handle, comm);
    return comm.id;
}

/* Asks MPI nothing: the handle from MPI_Comm_idup may not be used yet. */
uint32_t ut_mpi_comm_add_copy(MPI_Comm handle, const struct ut_mpi_comm *original)
{
    struct ut_mpi_comm copy = *original;

    if (original->id != 0) {
        const struct ut_definition_key *of =
            &ut_definition_of(original->id, UT_KIND_COMM)->stored->key;
        struct ut_definition_key key = { UT_KIND_COMM,
                                         .comm = { .parent = original->id,
                                                   .group = of->comm.group,
                                                   .other_group = of->comm.other_group } };

        copy.id = ut_mpi_identity_take(key, original->id, 0);
    }
    remember(handle, copy);
    return copy.id;
}

void ut_mpi_comm_named(int result, MPI_Comm handle)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length;

    if (result == MPI_SUCCESS && PMPI_Comm_get_name(handle, name, &length) == MPI_SUCCESS)
        ut_mpi_identity_name(ut_mpi_comm(handle)->id, name);
}

void ut_mpi_comm_has_grid(int result, struct ut_ref made)
{
    MPI_Comm handle = result == MPI_SUCCESS ? ut_ref_comm(made, 0) : MPI_COMM_NULL;
    struct ut_definition_key key = { .kind = UT_KIND_GRID, .grid.comm = ut_mpi_comm(handle)->id };
    int sizes[UT_MAX_DIMENSIONS], periodic[UT_MAX_DIMENSIONS], coordinates[UT_MAX_DIMENSIONS];
    struct ut_dimension dimensions[UT_MAX_DIMENSIONS];
    int count = 0;

    if (key.grid.comm != 0)
        PMPI_Cartdim_get(handle, &count);
    if (count <= 0 || count > UT_MAX_DIMENSIONS)
        return;
    PMPI_Cart_get(handle, count, sizes, periodic, coordinates);
    for (int i = 0; i < count; i++)
        dimensions[i] = (struct ut_dimension){ (uint32_t)sizes[i], periodic[i] != 0 };
    ut_define(key, dimensions, (size_t)count * sizeof *dimensions);
}

void ut_mpi_comms_start(void)
{
    struct ut_mpi_comm world = describe(MPI_COMM_WORLD);
    struct ut_rank_run everyone = { 0, 1, world.size };
    struct ut_definition_key key = { .kind = UT_KIND_COMM };

    key.comm.group = define_runs(&everyone, sizeof everyone);
    world.id = key.comm.group ? ut_mpi_identity_take(key, 0, 0) : 0;
    remember(MPI_COMM_WORLD, world);
    ut_mpi_comm_named(MPI_SUCCESS, MPI_COMM_WORLD);
    ut_mpi_comm_add(MPI_COMM_SELF, 0, 0);
    ut_mpi_comm_named(MPI_SUCCESS, MPI_COMM_SELF);
}
