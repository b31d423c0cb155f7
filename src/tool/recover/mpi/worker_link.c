#include "tool/recover/worker_link.h"

#include "base/compiler.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

struct message {
    MPI_Request request;
    struct message *next;
    char bytes[];
};

static struct message *oldest, **newest = &oldest;

static void free_sent(void)
{
    for (int is_sent = 1; oldest && is_sent;) {
        struct message *message = oldest;

        PMPI_Test(&message->request, &is_sent, MPI_STATUS_IGNORE);
        if (is_sent) {
            oldest = message->next;
            newest = oldest ? newest : &oldest;
            free(message);
        }
    }
}

static void send_to(uint32_t to, const void *data, size_t size)
{
    struct message *message = malloc(sizeof *message + size);

    if (!message) {
        PMPI_Abort(MPI_COMM_WORLD, 1);
        return;
    }
    memcpy(message->bytes, data, size);
    message->next = NULL;
    PMPI_Isend(message->bytes, (int)size, MPI_BYTE, (int)to, 0, MPI_COMM_WORLD, &message->request);
    *newest = message;
    newest = &message->next;
    free_sent();
}

/* It leaves the core to a worker that has more to do. */
static void wait_for(MPI_Request *request, MPI_Status *status)
{
    for (int is_done = 0; PMPI_Test(request, &is_done, status) == MPI_SUCCESS && !is_done;)
        sched_yield();
}

static size_t receive(void *data, size_t room)
{
    MPI_Request request;
    MPI_Status status;
    int size = 0;

    PMPI_Irecv(data, (int)room, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    wait_for(&request, &status);
    PMPI_Get_count(&status, MPI_BYTE, &size);
    return (size_t)size;
}

/* As signed numbers, whose order every MPI gets right. */
static void maximum(uint64_t *values, size_t count)
{
    MPI_Request request;
    MPI_Status status;

    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPI's own constant
    PMPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD,
                    &request);
    wait_for(&request, &status);
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

static void end(void)
{
    while (oldest)
        free_sent();
    PMPI_Finalize();
}

UT_EXPORT const struct ut_worker_link *unitrace_link_start(void)
{
    static struct ut_worker_link link = { 0, 1, send_to, receive, maximum, end };
    int rank = 0, size = 1;

    PMPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    link.worker = (uint32_t)rank;
    link.workers = (uint32_t)size;
    return &link;
}
