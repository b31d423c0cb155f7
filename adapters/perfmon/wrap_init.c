/* For --wrap=MPI_Init. A __real_ name exists only with its own option, so each entry point has a
 * file to itself, and a program may wrap just the calls that it makes. */
#include "support.h"

#include <csc_perfmon.h>

int __real_MPI_Init(int *argc, char ***argv);

UT_EXPORT int __wrap_MPI_Init(int *argc, char ***argv)
{
    int result = __real_MPI_Init(argc, argv);

    if (result == 0)
        csc_perfmon_begin();
    return result;
}
