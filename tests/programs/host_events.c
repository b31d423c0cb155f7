/* Makes the activity that the stand-in for PAPI counts for hosts and processes. Each rank adds 10
 * bytes to its host's in "setup", and in "solve" 20 from each of three threads. Each thread also
 * adds one byte to its process's.
 *
 * Before MPI_Init, the argument "early" adds 5; with "off_main", another thread calls it.
 * Before MPI_Finalize, "wraps" adds 40 ten times without any event, and "killed" ends the job. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>
#include <unitrace_tools.h>

static char host[256], process[32];

static void add(const char *name, size_t bytes)
{
    static const char zeros[64];
    char path[4096];

    snprintf(path, sizeof path, "%s/%s", getenv("STAND_IN_HOSTS"), name);

    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);

    CHECK(write(fd, zeros, bytes) == (ssize_t)bytes);
    close(fd);
}

static void *work(void *unused)
{
    UNITRACE_FUNCTION();
    add(host, 20);
    add(process, 1);
    return unused;
}

/* A read that follows another at once is left out, so every rank waits before it goes on. */
static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(50000);
}

static void *run(void *how)
{
    pthread_t threads[2];
    int provided;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    meet();
    unitrace_begin("setup");
    meet();
    add(host, 10);
    meet();
    unitrace_end("setup");
    unitrace_begin("solve");
    meet();
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    meet();
    unitrace_end("solve");
    meet();
    for (int i = 0; strcmp(how, "wraps") == 0 && i < 10; i++) {
        add(host, 40);
        usleep(250000);
    }
    if (strcmp(how, "killed") == 0)
        raise(SIGKILL);

    unitrace_usage usage;

    unitrace_usage_read(&usage);
    for (uint32_t i = 0; i < usage.event_count; i++)
        printf("%s %llu\n", usage.events[i].name, (unsigned long long)usage.events[i].count);
    MPI_Finalize();
    return NULL;
}

int main(int argc, char **argv)
{
    char *how = argc > 1 ? argv[1] : "";
    pthread_t thread;

    gethostname(host, sizeof host);
    snprintf(process, sizeof process, "%d", getpid());
    if (strcmp(how, "early") == 0)
        add(host, 5);
    if (strcmp(how, "off_main") == 0)
        return pthread_create(&thread, NULL, run, how) || pthread_join(thread, NULL);
    run(how);
    return 0;
}
