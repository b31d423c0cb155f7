/* Usage: pairs PAIRS REGIONS [BUSY]. Does nothing but enter and leave: all regions once, and then
 * the last BUSY of them, or all. With -DWITH_MPI, each rank of an MPI job does that. */
#include <stdlib.h>
#include <unitrace.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { MOST_REGIONS = 1000 };

int main(int argc, char **argv)
{
    unitrace_region regions[MOST_REGIONS];
    long count = argc >= 3 ? strtol(argv[2], NULL, 10) : 0;
    long first_busy = argc > 3 ? count - strtol(argv[3], NULL, 10) : 0;

    if (count < 1 || count > MOST_REGIONS || first_busy < 0 || first_busy >= count)
        return 2;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    for (int i = 0; i < count; i++)
        regions[i] = unitrace_region_define("region", __FILE__, i + 1);
    for (long left = strtol(argv[1], NULL, 10), i = 0; left > 0; left--) {
        unitrace_enter(regions[i]);
        unitrace_leave(regions[i]);
        i = i + 1 < count ? i + 1 : first_busy;
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
