/* For --wrap=MPI_Init_thread. */
#include "support.h"

#include <csc_perfmon.h>

int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);

UT_EXPORT int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int result = __real_MPI_Init_thread(argc, argv, required, provided);

    if (result == 0)
        csc_perfmon_begin();
    return result;
}
