#include "lifecycle.h"

#include "base/guest.h"
#include "collectives.h"
#include "completion.h"
#include "requests.h"
#include "results/unify/tree.h"

#include <sched.h>
#include <time.h>

enum { LARGEST_EAGER = 16, TAG = 32767 };

bool ut_mpi_is_started, ut_mpi_has_world;

/* Another tool's MPI_Init may call MPI_Init_thread, and so come through our wrappers again. */
static atomic_int running_inits;
static MPI_Comm private_comm;      /* MPI_COMM_NULL if some ranks may lack the library */
static struct ut_call *finalizing; /* the call of MPI_Finalize, if it came through us */

/* MPICH would spin for a whole time slice, even if the peer is waiting for this very core. */
static void wait_for(MPI_Request *request)
{
    int is_done = 0;

    for (unsigned tests = 1; !is_done; tests++) {
        PMPI_Test(request, &is_done, MPI_STATUS_IGNORE);
        if (!is_done && tests % 32 == 0)
            sched_yield();
    }
}

/* Data is sent synchronously, so that a busy parent is not flooded by its subtree. */
static void send_to(uint32_t rank, const void *data, size_t size)
{
    MPI_Request request;

    (size > LARGEST_EAGER ? PMPI_Issend : PMPI_Isend)(data, (int)size, MPI_BYTE, (int)rank, TAG,
                                                      private_comm, &request);
    wait_for(&request);
}

static void receive_from(uint32_t rank, void *data, size_t size)
{
    MPI_Request request;

    PMPI_Irecv(data, (int)size, MPI_BYTE, (int)rank, TAG, private_comm, &request);
    wait_for(&request);
}

static void sleep_until(uint32_t rank)
{
    int has_come = 0;

    /* A probe also drives MPI's progress, so several in a row see further than one. */
    for (int probes = 1; !has_come; probes++) {
        PMPI_Iprobe((int)rank, TAG, private_comm, &has_come, MPI_STATUS_IGNORE);
        if (!has_come && probes % 4 == 0)
            nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
    }
}

/* The two predefined communicators are made and freed in one collective on the world. */
static void record_predefined(struct ut_call *call, enum ut_event_type type,
                              enum ut_operation operation)
{
    if (call->state != UT_CALL_SHOWN)
        return;

    struct ut_collective collective =
        ut_mpi_collective_begin(call, *ut_mpi_comm(MPI_COMM_WORLD), true);

    ut_call_returned(call);
    if (collective.traced && ut_mpi_comm(MPI_COMM_SELF)->id != 0) {
        ut_call_record(call, type, collective.comm.id, NULL, 0);
        ut_call_record(call, type, ut_mpi_comm(MPI_COMM_SELF)->id, NULL, 0);
    }
    ut_mpi_collective_end(call, MPI_SUCCESS, &collective, operation, UT_NO_BYTES, UT_NO_REF);
}

static void free_private_comm(void)
{
    if (private_comm != MPI_COMM_NULL)
        PMPI_Comm_free(&private_comm);
}

static void warn_of_bypasses(void)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    if (ut_process_wraps(UT_WRAP_MPI))
        ut_mpi_warn_of_bypasses();
    ut_guest_end(&guest);
}

static int copy_nothing(MPI_Comm self, int key, void *extra, void *value, void *copy,
                        int *is_copied)
{
    (void)self, (void)key, (void)extra, (void)value, (void)copy;
    *is_copied = 0;
    return MPI_SUCCESS;
}

/* MPI deletes the attributes of MPI_COMM_SELF last to first, while it still works. Ours is the
 * first, so what libraries such as HDF5 do in their own callbacks is recorded. */
static int finish(MPI_Comm self, int key, void *value, void *extra)
{
    bool muted = ut_mute(true);

    (void)self, (void)key, (void)value, (void)extra;
    if (private_comm != MPI_COMM_NULL)
        PMPI_Barrier(private_comm); /* a rank that is done early is seen to wait for the others */
    if (finalizing) {
        ut_call_insist(finalizing);
        ut_mpi_close_open_requests(finalizing);
        record_predefined(finalizing, UT_EVENT_COMM_DESTROY, UT_OP_DESTROY_HANDLE);
        ut_call_end(finalizing);
    }
    warn_of_bypasses();
    ut_lifecycle.finish();
    free_private_comm();
    ut_mute(muted);
    return MPI_SUCCESS;
}

/* Every rank takes part, whatever its settings, or the others would wait for ever. */
static void join_job(void)
{
    int rank = 0, size = 1, level = MPI_THREAD_MULTIPLE, key;

    PMPI_Query_thread(&level);
    ut_requests_take_turns = level < MPI_THREAD_MULTIPLE && !ut_mpi_is_started;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);

    struct ut_transport transport = { (uint32_t)rank, (uint32_t)size, 0,
                                      send_to,        receive_from,   sleep_until };

    private_comm = MPI_COMM_WORLD;
    if (ut_lifecycle.finds_all_ranks(&transport)) {
        PMPI_Comm_dup(MPI_COMM_WORLD, &private_comm);
    } else {
        private_comm = MPI_COMM_NULL;
        transport = (struct ut_transport){ .rank = transport.rank, .size = transport.size };
    }
    if (!ut_lifecycle.join_job(&transport)) {
        free_private_comm();
        return;
    }
    PMPI_Comm_create_keyval(copy_nothing, finish, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
    if (ut_process_wraps(UT_WRAP_MPI)) {
        if (!ut_mpi_is_started) /* threads may be in the calls of a session */
            ut_mpi_sizes_start();
        ut_mpi_is_started = ut_mpi_has_world = true;
        ut_mpi_comms_start();
    }
}

bool ut_mpi_before_init(void)
{
    bool muted = ut_mute(true);
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    if (running_inits++ == 0)
        ut_lifecycle.announce();
    ut_guest_end(&guest);
    return muted;
}

/* A serial build of a Fortran program may bring stubs that only pretend to start MPI. */
void ut_mpi_after_init(struct ut_call *call, int result, bool muted)
{
    struct ut_guest guest;
    int is_running = 0;

    if (--running_inits == 0) {
        ut_guest_begin_long(&guest);
        if (result == MPI_SUCCESS && PMPI_Initialized(&is_running) == MPI_SUCCESS && is_running)
            join_job();
        else
            ut_lifecycle.finds_all_ranks(NULL);
        ut_guest_end(&guest);
    }
    if (is_running) {
        ut_call_insist(call);
        record_predefined(call, UT_EVENT_COMM_CREATE, UT_OP_CREATE_HANDLE);
    }
    ut_mute(muted);
}

bool ut_mpi_before_finalize(struct ut_call *call)
{
    ut_call_wait_for(
        call, (struct ut_spool_wait){ UT_WAIT_FINALIZE, ut_mpi_comm(MPI_COMM_WORLD)->id, 0, 0 });
    if (!finalizing)
        finalizing = call;
    return ut_mute(true);
}

void ut_mpi_after_finalize(bool muted)
{
    finalizing = NULL;
    ut_mpi_has_world = false;
    ut_lifecycle.resume();
    ut_mute(muted);
}

bool ut_mpi_before_spawn(int root, MPI_Comm comm)
{
    const struct ut_mpi_comm *known = ut_mpi_comm(comm);
    bool is_root = known->id == 0 || known->rank == root;

    ut_mpi_warn_of_other_job();
    if (is_root)
        ut_lifecycle.begin_spawn();
    return is_root;
}

void ut_mpi_after_spawn(bool is_root)
{
    if (is_root)
        ut_lifecycle.end_spawn();
}

void ut_mpi_warn_of_other_job(void)
{
    static atomic_bool has_warned;

    ut_note_gap(UT_GAP_MESSAGES | UT_GAP_EXPLAINED);
    if (!has_warned && !atomic_exchange(&has_warned, true))
        ut_warn(
            "messages to and from another job (MPI_Comm_spawn, connect, accept or join) are not "
            "recorded, nor are those among spawned processes; the calls are only timed");
}
