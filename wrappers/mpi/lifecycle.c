#include "lifecycle.h"

#include "base/guest.h"
#include "collectives.h"
#include "completion.h"
#include "core/linkage.h"
#include "unify/tree.h"

const bool ut_has_mpi_wrappers = true;

static MPI_Comm private_comm;
static struct ut_call *finalizing; /* the call of MPI_Finalize, if it came through us */

/* Synchronous, so that a busy parent is not flooded by its subtree. */
static void send_to(uint32_t rank, const void *data, size_t size)
{
    PMPI_Ssend(data, (int)size, MPI_BYTE, (int)rank, 0, private_comm);
}

static void receive_from(uint32_t rank, void *data, size_t size)
{
    PMPI_Recv(data, (int)size, MPI_BYTE, (int)rank, 0, private_comm, MPI_STATUS_IGNORE);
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
    ut_mpi_collective_end(call, MPI_SUCCESS, &collective, operation, UT_NO_TRAFFIC, NULL);
}

/* MPI deletes the attributes of MPI_COMM_SELF last to first, while it still works. Ours is the
 * first, so what libraries such as HDF5 do in their own callbacks is recorded. */
static int finish(MPI_Comm self, int key, void *value, void *extra)
{
    bool muted = ut_event_mute(true);

    (void)self, (void)key, (void)value, (void)extra;
    PMPI_Barrier(private_comm); /* a rank that is done early is seen to wait for the others */
    if (finalizing) {
        ut_call_insist(finalizing);
        ut_mpi_close_open_requests(finalizing);
        record_predefined(finalizing, UT_EVENT_COMM_DESTROY, UT_OP_DESTROY_HANDLE);
        ut_call_end(finalizing);
    }
    ut_process_finish();
    PMPI_Comm_free(&private_comm);
    ut_event_mute(muted);
    return MPI_SUCCESS;
}

static void warn_of_rivals(void)
{
    for (const char *const *name = ut_mpi_wrapped_names; *name; name++) {
        const char *rival = ut_linkage_rival(*name);

        if (rival) {
            ut_warn("%s is defined by %s, so its calls may bypass unitrace, and their messages be "
                    "missing. Link with -lunitrace before any other code that wraps MPI",
                    *name, rival);
            ut_event_lost(UT_GAP_MESSAGES);
            return;
        }
    }
}

/* Every rank takes part, whatever its settings, or the others would wait for ever. */
static void join_job(void)
{
    struct ut_transport transport = { .send = send_to, .receive = receive_from };
    int rank = 0, size = 1, key;

    PMPI_Comm_dup(MPI_COMM_WORLD, &private_comm);
    PMPI_Comm_rank(private_comm, &rank);
    PMPI_Comm_size(private_comm, &size);
    transport.rank = (uint32_t)rank;
    transport.size = (uint32_t)size;
    if (!ut_process_join_job(&transport)) {
        PMPI_Comm_free(&private_comm);
        return;
    }
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
    if (ut_process_wraps(UT_WRAP_MPI)) {
        ut_mpi_comms_start();
        warn_of_rivals();
    }
}

static bool before_init(void)
{
    ut_linkage_go_global();
    return ut_event_mute(true);
}

static int after_init(struct ut_call *call, bool muted, int result)
{
    struct ut_guest guest;

    if (result == MPI_SUCCESS) {
        ut_guest_begin_long(&guest);
        join_job();
        ut_guest_end(&guest);
        ut_call_insist(call);
        record_predefined(call, UT_EVENT_COMM_CREATE, UT_OP_CREATE_HANDLE);
    }
    ut_event_mute(muted);
    return result;
}

/* Unlike the generated wrappers, these have work to do even when MPI calls are not recorded. */
#define LIFE_CALL(call, name)                                                                      \
    static struct ut_wrapped function = { name,                                                    \
                                          UT_REGION_CLASS(UT_PARADIGM_MPI, UT_ROLE_FUNCTION), 0 }; \
    struct ut_call call __attribute__((cleanup(ut_call_end))) = { .state = UT_CALL_UNSEEN };       \
                                                                                                   \
    if (ut_process_records(UT_SOURCE_PROGRAM) && ut_process_wraps(UT_WRAP_MPI))                    \
    ut_call_begin(&(call), &function, UT_ALWAYS, __builtin_frame_address(0))

UT_EXPORT int MPI_Init(int *argc, char ***argv)
{
    LIFE_CALL(call, "MPI_Init");
    bool muted = before_init();

    return after_init(&call, muted, PMPI_Init(argc, argv));
}

UT_EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    LIFE_CALL(call, "MPI_Init_thread");
    bool muted = before_init();

    return after_init(&call, muted, PMPI_Init_thread(argc, argv, required, provided));
}

UT_EXPORT int MPI_Finalize(void)
{
    LIFE_CALL(call, "MPI_Finalize");
    bool muted = ut_event_mute(true);

    ut_call_admit_callbacks(&call);
    finalizing = &call;

    int result = PMPI_Finalize();

    finalizing = NULL;
    ut_event_mute(muted);
    return result;
}
