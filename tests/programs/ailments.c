/* Common reasons for a slow job, in a program that knows nothing of unitrace. Each rank writes what
 * its own clocks and the kernel's say to the file clocks.RANK. */
#include "check.h"
#include "clocks.h"

#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

enum phase { COMPUTING, SLEEPING, IO, MPI, PHASES };

static struct {
    double wall, ready;
} phases[PHASES], last;

static int rank, scheduler;
static volatile double sink;

/* How long the thread has been ready to run, and without a core. */
static double ready_seconds(void)
{
    char text[100] = "";

    CHECK(pread(scheduler, text, sizeof text - 1, 0) > 0);
    return strtod(strchr(text, ' '), NULL) / 1e9;
}

static void end_phase(enum phase phase)
{
    double wall, ready;

    /* The two clocks must not be read on either side of a wait for the core. */
    do {
        ready = ready_seconds();
        wall = now();
    } while (ready != ready_seconds());
    phases[phase].wall += wall - last.wall;
    phases[phase].ready += ready - last.ready;
    last.wall = wall;
    last.ready = ready;
}

#define WORK(cpu_seconds)                                                                          \
    do {                                                                                           \
        for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + (cpu_seconds);                        \
             seconds(CLOCK_THREAD_CPUTIME_ID) < end;) {                                            \
            for (int i = 0; i < 100000; i++)                                                       \
                sink = sink + i;                                                                   \
        }                                                                                          \
    } while (0)

OWN_FRAME static void assemble(double cpu_seconds)
{
    WORK(cpu_seconds); /* the hot line */
}

OWN_FRAME static void tidy_up(void)
{
    WORK(0.2);
}

OWN_FRAME static void refine(void)
{
    WORK(0.02);
}

OWN_FRAME static void back_off(long milliseconds)
{
    usleep((useconds_t)(1000 * milliseconds));
    sink = 0;
}

/* A pipe that is read slowly takes as long as a slow disk, on any machine. */
OWN_FRAME static void checkpoint(int fd)
{
    static char block[1 << 17];

    CHECK(write(fd, block, sizeof block) == sizeof block); /* the checkpoint */
}

static int open_slow_file(void)
{
    char name[20];

    snprintf(name, sizeof name, "slow.%d", rank);

    int fd = open(name, O_WRONLY);

    CHECK(fd >= 0);
    return fd;
}

static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    end_phase(MPI);
}

static void mixed(void)
{
    int fd = open_slow_file();

    end_phase(IO);
    for (int step = 0; step < 10; step++) {
        assemble(0.03 + 0.03 * rank);
        end_phase(COMPUTING);
        back_off(20);
        end_phase(SLEEPING);
        checkpoint(fd);
        end_phase(IO);
        meet();
    }
}

static void hot_function(void)
{
    assemble(1);
    tidy_up();
}

static void hot_copies(void)
{
    static char from[1 << 20], to[1 << 20];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;

    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.6;
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        copy(to, from, sizeof to); /* the copy */
}

static void page_faults(void)
{
    enum { SIZE = 1 << 23 };

    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.6;
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
        volatile char *pages = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (int i = 0; i < SIZE; i += 4096)
            pages[i] = 1;
        munmap((void *)pages, SIZE);
    }
}

/* With huge pages, as with faults that a hypervisor serves, hardly a sample is in user code. */
static void slow_page_faults(void)
{
    enum { SIZE = 1 << 25, HUGE_PAGE = 1 << 21 };

    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.6;
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
        char *pages = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        madvise(pages, SIZE, MADV_HUGEPAGE);
        for (int i = 0; i < SIZE; i += HUGE_PAGE)
            ((volatile char *)pages)[i] = 1;
        munmap(pages, SIZE);
    }
}

static void slow_file(void)
{
    int fd = open_slow_file();

    end_phase(COMPUTING);
    for (int step = 0; step < 20; step++)
        checkpoint(fd);
    end_phase(IO);
}

static void sleeps(void)
{
    back_off(600);
}

static void extra_work(void)
{
    for (int step = 0; step < 20; step++) {
        back_off(30);
        if (rank == 1)
            refine();
        meet();
    }
}

OWN_FRAME static void await_input(void)
{
    CHECK(poll(NULL, 0, 30) == 0);
}

static void assemble_and_block(double cpu_seconds)
{
    for (int step = 0; step < 20; step++) {
        assemble(cpu_seconds);
        if (rank == 1)
            await_input();
        meet();
    }
}

static void blocks(void)
{
    assemble_and_block(0.005);
}

static void works_then_blocks(void)
{
    assemble_and_block(0.02);
}

static void closes_late(void)
{
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    if (rank == 1)
        back_off(1000);
    MPI_File_close(&file);
}

static void quick_locks(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.6;
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (int i = 0; i < 10000; i++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    }
}

static void sleeps_between_polls(void)
{
    MPI_Request request;
    int value = 0, is_done = 0;

    if (rank == 1) {
        back_off(600);
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        end_phase(SLEEPING);
        return;
    }
    MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done)
        usleep(2000);
    end_phase(MPI); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test has completed it */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(blocks),
        SCENARIO(works_then_blocks),
        SCENARIO(closes_late),
        SCENARIO(quick_locks),
        SCENARIO(mixed),
        SCENARIO(hot_function),
        SCENARIO(hot_copies),
        SCENARIO(page_faults),
        SCENARIO(slow_file),
        SCENARIO(sleeps),
        SCENARIO(extra_work),
        SCENARIO(sleeps_between_polls),
        SCENARIO(slow_page_faults),
    };
    char name[20];

    scheduler = open("/proc/thread-self/schedstat", O_RDONLY);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    end_phase(MPI);
    memset(phases, 0, sizeof phases);
    play(scenarios, COUNT_OF(scenarios), argv);
    end_phase(COMPUTING);
    meet();
    snprintf(name, sizeof name, "clocks.%d", rank);

    FILE *clocks = fopen(name, "w");

    for (int phase = 0; phase < PHASES; phase++)
        fprintf(clocks, "%.9f %.9f\n", phases[phase].wall, phases[phase].ready);
    fclose(clocks);
    MPI_Finalize();
    return 0;
}
