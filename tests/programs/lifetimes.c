/* Makes and frees as many things of one kind as the second argument says, on each rank. Rank 0
 * prints its peak memory in KiB. */
#include "check.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, step, steps, value;

static void exchange(MPI_Comm comm)
{
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                         comm, MPI_STATUS_IGNORE);
}

static void communicators(void)
{
    MPI_Comm comm;
    char name[32];

    MPI_Comm_dup(WORLD, &comm);
    snprintf(name, sizeof name, "of step %d", step);
    MPI_Comm_set_name(comm, name);
    exchange(comm);
    MPI_Comm_free(&comm);
}

static void nested_communicators(void)
{
    MPI_Comm outer, inner, grid;

    MPI_Comm_split(WORLD, 0, 0, &outer);
    MPI_Comm_dup(outer, &inner);
    MPI_Cart_create(inner, 1, &size, &(int){ 1 }, 0, &grid);
    exchange(grid);
    MPI_Comm_free(&outer);
    MPI_Comm_free(&grid);
    MPI_Comm_free(&inner);
}

static void tagged_communicators(void)
{
    MPI_Group group;
    MPI_Comm comm;

    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_group(WORLD, group, step % 30000, &comm);
    exchange(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
}

/* One communicator lives throughout, and odd ranks free each other one 100 steps late. Messages on
 * the two cross, so they would pair wrongly if the two shared a definition. */
static void overlapping_communicators(void)
{
    static MPI_Comm lasting, recent[100];
    MPI_Comm *comm = &recent[step % 100];
    MPI_Request requests[2];
    int out[2] = { 0 }, in[2], left = (rank + size - 1) % size, right = (rank + 1) % size;

    if (step == 0)
        MPI_Comm_dup(WORLD, &lasting);
    if (rank % 2 && step >= 100)
        MPI_Comm_free(comm);
    MPI_Comm_dup(WORLD, comm);
    MPI_Isend(out, 1, MPI_INT, right, 0, lasting, &requests[0]);
    MPI_Isend(out, 2, MPI_INT, right, 0, *comm, &requests[1]);
    MPI_Recv(in, 2, MPI_INT, left, 0, *comm, MPI_STATUS_IGNORE);
    MPI_Recv(in, 1, MPI_INT, left, 0, lasting, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (rank % 2 == 0)
        MPI_Comm_free(comm);
    for (int i = 0; rank % 2 && step == steps - 1 && i < 100; i++)
        MPI_Comm_free(&recent[i]);
}

static void windows(void)
{
    MPI_Group group;
    MPI_Win window;
    int *memory;

    MPI_Win_allocate(4, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_get_group(window, &group);
    MPI_Win_post(group, 0, window);
    MPI_Win_start(group, 0, window);
    MPI_Put(&value, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&group);
    MPI_Win_free(&window);
}

static void open_file(const char *path)
{
    MPI_File file;

    CHECK(MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                        MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_write_at(file, rank, &value, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void file_handles(void)
{
    open_file("data");
}

static void file_names(void)
{
    char path[32];

    snprintf(path, sizeof path, "data-%d", step);
    open_file(path);
}

static void combine(void *in, void *result, int *count, MPI_Datatype *type)
{
    (void)in, (void)result, (void)count, (void)type;
}

static void ignore(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
}

static void local_objects(void)
{
    MPI_Errhandler handler;
    MPI_Datatype type;
    MPI_Group group, part;
    MPI_Info info;
    MPI_Op operation;
    int key;

    MPI_Comm_group(WORLD, &group);
    MPI_Group_incl(group, 1, &rank, &part);
    MPI_Type_contiguous(step + 1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(combine, 1, &operation);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_create_errhandler(ignore, &handler);
    MPI_Info_create(&info);
    MPI_Info_free(&info);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free_keyval(&key);
    MPI_Op_free(&operation);
    MPI_Type_free(&type);
    MPI_Group_free(&part);
    MPI_Group_free(&group);
}

static void requests(void)
{
    MPI_Request made[3];
    MPI_Message message;
    static int in;

    MPI_Recv_init(&in, 1, MPI_INT, rank, 0, WORLD, &made[0]);
    MPI_Start(&made[0]);
    MPI_Request_free(&made[0]);
    MPI_Isend(&value, 1, MPI_INT, rank, 0, WORLD, &made[0]);
    MPI_Request_free(&made[0]);
    MPI_Isend(&value, 1, MPI_INT, rank, 0, WORLD, &made[0]);
    MPI_Mprobe(rank, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(&(int){ 0 }, 1, MPI_INT, &message, &made[1]);
    MPI_Ibarrier(WORLD, &made[2]);
    MPI_Waitall(3, made, MPI_STATUSES_IGNORE);
}

/* Each lies at a new address, as in a heap that is in use. A timed call is never throttled. */
static void locks(void)
{
    enum { SPACING = 64, PAGE = 1 << 16 };
    static char *space;

    if (!space)
        space = mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    CHECK(space && space != MAP_FAILED);

    size_t offset = (size_t)step * SPACING;
    pthread_mutex_t *mutex = (void *)(space + offset);
    pthread_cond_t condition;

    if (offset > 0 && offset % PAGE == 0)
        madvise(space + offset - PAGE, PAGE, MADV_DONTNEED);
    pthread_mutex_init(mutex, NULL);
    pthread_cond_init(&condition, NULL);
    pthread_mutex_timedlock(mutex, &(struct timespec){ 0 });
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(mutex);
    pthread_cond_destroy(&condition);
    pthread_mutex_destroy(mutex);
}

static void *lock_once(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void threads(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, lock_once, NULL) == 0);
    pthread_join(thread, NULL);
}

static void posix_files(void)
{
    char path[32];

    snprintf(path, sizeof path, "data-%d-%d", rank, step);

    FILE *stream = fopen(path, "w");

    CHECK(stream && fputs("text", stream) >= 0 && fclose(stream) == 0 && unlink(path) == 0);
}

/* The library lands at a new address each time. */
static void libraries(void)
{
    void *library = dlopen("./work.so", RTLD_NOW);

    CHECK(library);

    void (*work)(void) = (void (*)(void))dlsym(library, "work");

    work();
    dlclose(library);
    CHECK(mmap((char *)work - (uintptr_t)work % 4096, 4096, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
}

/* getrusage would give the launcher's peak, if that is higher. */
static void print_peak(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];

    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            printf("%ld\n", strtol(line + strlen("VmHWM:"), NULL, 10));
    }
    fclose(status);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(communicators),
        SCENARIO(nested_communicators),
        SCENARIO(tagged_communicators),
        SCENARIO(overlapping_communicators),
        SCENARIO(windows),
        SCENARIO(file_handles),
        SCENARIO(file_names),
        SCENARIO(local_objects),
        SCENARIO(requests),
        SCENARIO(locks),
        SCENARIO(threads),
        SCENARIO(posix_files),
        SCENARIO(libraries),
    };

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (steps = (int)strtol(argv[2], NULL, 10); step < steps; step++)
        play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    if (rank == 0)
        print_peak();
    return 0;
}
