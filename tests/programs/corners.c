/* Corners of MPI on two ranks. Those of MPI 4 say "absent" where it is older. */
#include "tally.h"

#include <pthread.h>

#define WORLD MPI_COMM_WORLD

enum { THREADS = 4, EACH = 3000 };

static int rank, peer, out[8], in[8];
static char **arguments;

static void start_with(int level)
{
    int provided;

    COUNTED(0, 0, MPI_Init_thread, NULL, NULL, level, &provided);
    COUNTED(0, 0, MPI_Comm_rank, WORLD, &rank);
    CHECK(provided >= level);
    peer = 1 - rank;
}

static void start(void)
{
    start_with(MPI_THREAD_SINGLE);
}

static void finish(void)
{
    MPI_Finalize();
    tally("MPI_Finalize", 1, 0, 0);
    save_tallies(rank, 0);
}

static MPI_Request handed_over[THREADS][2 * EACH];
static pthread_barrier_t barrier;

/* Each thread completes, through a copy of the handles, what its neighbour has started. */
static void *start_and_hand_over(void *argument)
{
    static int received[THREADS][EACH];
    int thread = *(int *)argument;

    pthread_barrier_wait(&barrier);
    for (int i = 0; i < EACH; i++) {
        MPI_Irecv(&received[thread][i], 1, MPI_INT, peer, thread, WORLD, &handed_over[thread][i]);
        MPI_Isend(out, 1, MPI_INT, peer, thread, WORLD, &handed_over[thread][EACH + i]);
    }
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 2 * EACH; i++) {
        MPI_Request copy = handed_over[(thread + 1) % THREADS][i];

        MPI_Wait(i % 2 ? &copy : &handed_over[(thread + 1) % THREADS][i], MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void requests_cross_threads(void)
{
    static int numbers[THREADS] = { 0, 1, 2, 3 };
    pthread_t threads[THREADS];

    start_with(MPI_THREAD_MULTIPLE);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, start_and_hand_over, &numbers[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Finalize();
}

static void print_class(int error)
{
    int error_class;

    MPI_Error_class(error, &error_class);
    CHECK(error_class != MPI_SUCCESS);
    if (rank == 0)
        printf("%d\n", error_class);
}

static void calls_that_fail(void)
{
    MPI_Request request;
    MPI_Comm comm;
    MPI_File file, absent;
    MPI_Win window;

    start();
    MPI_File_open(WORLD, "present", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    print_class(MPI_File_write(file, out, 1, MPI_Type_f2c(12345), MPI_STATUS_IGNORE));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    print_class(MPI_Send(out, 1, MPI_INT, peer, 0, MPI_COMM_NULL));
    print_class(MPI_Irecv(in, 1, MPI_INT, peer, -7, WORLD, &request));
    print_class(
        MPI_Sendrecv(out, 1, MPI_INT, peer, 0, in, -1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE));
    print_class(MPI_Iallreduce(out, in, 1, MPI_INT, MPI_OP_NULL, WORLD, &request));
    print_class(MPI_Cart_create(WORLD, 1, (int[]){ 99 }, (int[]){ 0 }, 0, &comm));
    print_class(MPI_Win_create(in, -1, 1, MPI_INFO_NULL, WORLD, &window));
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    print_class(MPI_Win_lock(77, peer, 0, window));
    MPI_Win_fence(0, window);
    print_class(MPI_Put(out, 1, MPI_INT, 99, 0, 1, MPI_INT, window));
    print_class(MPI_Put(out, -1, MPI_INT, peer, 0, 1, MPI_INT, window));
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    print_class(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &absent));
    print_class(MPI_File_read(file, in, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
    MPI_Finalize();
}

static int free_inner(MPI_Comm outer, int key, void *inner, void *extra)
{
    (void)outer, (void)key, (void)extra;
    COUNTED(0, 0, MPI_Comm_free, inner);
    return MPI_SUCCESS;
}

/* A communicator that goes with another, as in PETSc; and a file of which a rank sees nothing. */
static void inner_workings(void)
{
    MPI_Comm outer, inner;
    MPI_Datatype view;
    MPI_File file;
    int key;

    start();
    COUNTED(0, 0, MPI_Comm_dup, WORLD, &outer);
    COUNTED(0, 0, MPI_Comm_dup, WORLD, &inner);
    COUNTED(0, 0, MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
    COUNTED(0, 0, MPI_Comm_set_attr, outer, key, &inner);
    COUNTED(0, 0, MPI_Comm_free, &outer);
    COUNTED(0, 0, MPI_Type_contiguous, 1 - rank, MPI_INT, &view);
    COUNTED(0, 0, MPI_Type_commit, &view);
    COUNTED(0, 0, MPI_File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
            &file);
    COUNTED(0, 0, MPI_File_set_view, file, 0, MPI_INT, view, "native", MPI_INFO_NULL);
    COUNTED(0, 0, MPI_File_write_all, file, out, 1 - rank, MPI_INT, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_File_close, &file);
    finish();
}

static void exchange(void)
{
    COUNTED(4, 4, MPI_Sendrecv_replace, in, 1, MPI_INT, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

static void exchange_and_finish(void)
{
    exchange();
    finish();
}

static void finalize_at_exit(void)
{
    start();
    atexit(exchange_and_finish);
}

static void finalize_in_destructor(void)
{
    start();
}

__attribute__((destructor)) static void destruct(void)
{
    if (strcmp(arguments[1], "finalize_in_destructor") == 0)
        exchange_and_finish();
}

/* The second argument may name another build of this program to spawn. */
static void spawn(void)
{
    MPI_Comm other, merged;

    start();
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(arguments[2] ? arguments[2] : arguments[0], arguments + 1, 2, MPI_INFO_NULL,
                       0, WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Sendrecv_replace(in, 1, MPI_INT, rank, 0, rank, 0, other, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(other, 0, &merged);
    MPI_Barrier(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&other);
    exchange_and_finish();
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void persistent_collective(void)
{
    MPI_Request request;

    start();
    COUNTED(0, 0, MPI_Allreduce_init, out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        COUNTED(24, 24, MPI_Start, &request);
        COUNTED(0, 0, MPI_Wait, &request, MPI_STATUS_IGNORE);
    }
    COUNTED(0, 0, MPI_Request_free, &request);
#if MPI_VERSION >= 4
    COUNTED(8, 8, MPI_Sendrecv_c, out, 2, MPI_INT, peer, 0, in, 8, MPI_INT, peer, 0, WORLD,
            MPI_STATUS_IGNORE);
    COUNTED(8L * (rank + 1), 12, MPI_Allgatherv_c, out, rank + 1, MPI_INT, in,
            ((MPI_Count[]){ 1, 2 }), ((MPI_Aint[]){ 0, 1 }), MPI_INT, WORLD);
#endif
    finish();
}
#else
static void persistent_collective(void)
{
    puts("absent");
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(requests_cross_threads), SCENARIO(calls_that_fail),
        SCENARIO(inner_workings),         SCENARIO(finalize_at_exit),
        SCENARIO(finalize_in_destructor), SCENARIO(spawn),
        SCENARIO(persistent_collective),
    };

    (void)argc;
    arguments = argv;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
