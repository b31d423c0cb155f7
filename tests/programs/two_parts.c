/* Usage: two_parts LARGE SMALL PAGES [die]. Sleeps so many milliseconds in two regions, and touches
 * so many new pages in a third. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unitrace.h>

static void sleep_in(const char *region, const char *milliseconds)
{
    unitrace_begin(region);
    usleep(1000 * (useconds_t)strtol(milliseconds, NULL, 10));
    unitrace_end(region);
}

static void touch(size_t pages)
{
    UNITRACE_FUNCTION();
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    unitrace_metric_add(unitrace_metric_define("pages", NULL), (double)pages);
    unitrace_counter_record(unitrace_counter_define("Mapped memory", "B"), (double)pages * 4096);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    sleep_in("large", argv[1]);
    sleep_in("small", argv[2]);
    touch(strtoul(argv[3], NULL, 10));
    if (argc > 4)
        (void)raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
