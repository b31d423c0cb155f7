/* Tells one thread or rank that another is inside the call in which it waits. A sleep could only
 * make that likely. None of this is recorded. For the part on ranks, include mpi.h first. */
#ifndef HANDSHAKES_H
#define HANDSHAKES_H

#include "check.h"

#include <sys/syscall.h>
#include <unistd.h>

/* As /proc has it: 'S' while the thread is blocked, and 'Z' once a main thread has ended. */
static inline char state_of(long thread)
{
    char path[64], text[512] = "";

    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread);

    FILE *file = fopen(path, "r");

    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strrchr(text, ')')[2];
}

struct waiter {
    long thread; /* 0 unless it has announced a wait */
};

/* The next call of this thread must be the one in which it blocks. */
static inline void announce_thread(struct waiter *waiter)
{
    __atomic_store_n(&waiter->thread, syscall(SYS_gettid), __ATOMIC_SEQ_CST);
}

static inline void await_thread(struct waiter *waiter)
{
    long thread;

    while (!(thread = __atomic_exchange_n(&waiter->thread, 0, __ATOMIC_SEQ_CST)))
        usleep(1000);
    while (state_of(thread) != 'S')
        usleep(1000);
}

#ifdef MPI_VERSION
enum { HANDSHAKE_TAG = 32000 };

/* The next MPI call of this rank must be the one in which it waits. */
static inline void announce_rank(int watcher)
{
    MPI_Request probe, news;

    PMPI_Irecv(NULL, 0, MPI_BYTE, watcher, HANDSHAKE_TAG, MPI_COMM_WORLD, &probe);
    PMPI_Request_free(&probe);
    PMPI_Isend(NULL, 0, MPI_BYTE, watcher, HANDSHAKE_TAG, MPI_COMM_WORLD, &news);
    PMPI_Request_free(&news);
}

/* The other rank answers a synchronous send only from inside an MPI call. */
static inline void await_rank(int waiter)
{
    PMPI_Recv(NULL, 0, MPI_BYTE, waiter, HANDSHAKE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    PMPI_Ssend(NULL, 0, MPI_BYTE, waiter, HANDSHAKE_TAG, MPI_COMM_WORLD);
}
#endif

#endif
