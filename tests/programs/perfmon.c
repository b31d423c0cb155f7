/* Uses of CSC's perfmon. Like its callers, this declares the functions itself. */
#include "check.h"
#include "clocks.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void csc_perfmon_begin(void), csc_perfmon_begin_(void), csc_perfmon_begin__(void);
void csc_perfmon_end(void), csc_perfmon_end_(void), csc_perfmon_end__(void);
void CSC_PERFMON_BEGIN(void), CSC_PERFMON_END(void), dummy_Opfla_PERFMOM(void);

/* The original exports these names, and some more. */
int rank, numranks, pid, fp, td, affinity, nodename, init_error;

enum { PAGE = 4096, PAGES = 10000, PRETENDED_CPUS = 1000 };

static bool pretends_cpus;

/* CPUs 0, 1, 4 to 7, and the odd ones from there on. */
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    memset(cpus, 0, size);
    if (!pretends_cpus)
        return syscall(SYS_sched_getaffinity, process, size, cpus) < 0 ? -1 : 0;
    for (int cpu = 0; cpu < PRETENDED_CPUS; cpu++) {
        if (cpu < 8 ? cpu / 2 != 1 : cpu % 2)
            CPU_SET_S(cpu, size, cpus);
    }
    return 0;
}

static void start_mpi(void)
{
    int provided = -1;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

/* A signal would cut it short. */
static void nap(long milliseconds)
{
    CHECK(nanosleep(&(struct timespec){ .tv_nsec = milliseconds * 1000000 }, NULL) == 0);
}

static void touch(size_t pages)
{
    char *memory =
        mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(memory != MAP_FAILED);
    madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++)
        memory[page * PAGE] = 1;
}

static int rows(void)
{
    char name[40];
    int lines = 0;

    snprintf(name, sizeof name, "perfmon_report_%d.dat", rank);

    FILE *file = fopen(name, "r");

    if (!file)
        return -1;
    for (int character; (character = fgetc(file)) != EOF;)
        lines += character == '\n';
    fclose(file);
    return lines - 2;
}

/* Returns at once if there is no file. */
static void await_rows(int more)
{
    for (int wanted = rows() + more; rows() >= 0 && rows() < wanted;)
        nap(5);
}

static double kilobytes(const char *label)
{
    char status[8192] = "";
    FILE *file = fopen("/proc/self/status", "r");

    CHECK(file && fread(status, 1, sizeof status - 1, file) > 0);
    fclose(file);
    return strtod(strstr(status, label) + strlen(label), NULL);
}

/* Rank r touches r + 1 times PAGES pages, and notes bounds of its own for the table's figures. */
static void measured(void)
{
    char name[40];

    start_mpi();
    touch(PAGES / 2); /* before the start, so in the memory but not in the counts */
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);

    double real = seconds(CLOCK_MONOTONIC), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);

    errno = EDOM;
    csc_perfmon_begin();
    CHECK(errno == EDOM);

    double busy_until = seconds(CLOCK_PROCESS_CPUTIME_ID) + 0.05;

    touch((size_t)(rank + 1) * PAGES);
    while (seconds(CLOCK_PROCESS_CPUTIME_ID) < busy_until)
        continue;
    nap(100);
    await_rows(3);
    errno = EDOM;
    csc_perfmon_end();
    CHECK(errno == EDOM);
    fedisableexcept(FE_ALL_EXCEPT);
    snprintf(name, sizeof name, "own-%d", rank);

    FILE *own = fopen(name, "w");

    CHECK(own);
    fprintf(own, "%f %f %f %f %d\n", seconds(CLOCK_MONOTONIC) - real,
            seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu, kilobytes("VmPeak:"), kilobytes("VmHWM:"),
            rows());
    fclose(own);
    nap(60); /* time for rows that must not come */
    MPI_Finalize();
}

static void on_signal(int number)
{
    _exit(number);
}

static void spellings(void)
{
    void (*const begins[])(void) = { csc_perfmon_begin_, csc_perfmon_begin__, CSC_PERFMON_BEGIN };
    void (*const ends[])(void) = { csc_perfmon_end_, csc_perfmon_end__, CSC_PERFMON_END };

    start_mpi();
    signal(SIGUSR1, on_signal); /* not before, since MPICH sets its own */
    pretends_cpus = true;
    dummy_Opfla_PERFMOM();
    for (size_t i = 0; i < COUNT_OF(begins); i++) {
        begins[i]();
        await_rows(2);
        begins[i]();
        ends[i]();
    }
    csc_perfmon_end();
    CHECK(signal(SIGUSR1, SIG_DFL) == on_signal);
    pretends_cpus = false;
    MPI_Finalize();
}

static void in_a_locale(void)
{
    start_mpi();
    CHECK(setlocale(LC_NUMERIC, "comma"));
    csc_perfmon_begin();
    await_rows(1);
    csc_perfmon_end();
    CHECK(*localeconv()->decimal_point == ',');
    MPI_Finalize();
}

static void only_rank_1_begins(void)
{
    start_mpi();
    if (rank == 1)
        csc_perfmon_begin();
    csc_perfmon_end();
    MPI_Finalize();
}

static void out_of_order(void)
{
    csc_perfmon_begin();
    csc_perfmon_end();
    start_mpi();
    csc_perfmon_end();
    csc_perfmon_begin();
    MPI_Finalize();
    csc_perfmon_end();
    csc_perfmon_end();
    csc_perfmon_begin();
}

static void no_calls(void)
{
    start_mpi();
    await_rows(1);
    MPI_Finalize();
}

static void both_calls(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(rows() >= 0);
    await_rows(2);
    csc_perfmon_begin();
    CHECK(rows() >= 2);
    csc_perfmon_end();
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(measured),           SCENARIO(spellings), SCENARIO(in_a_locale),
        SCENARIO(out_of_order),       SCENARIO(no_calls),  SCENARIO(both_calls),
        SCENARIO(only_rank_1_begins),
    };

    CHECK(argc == 2);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
