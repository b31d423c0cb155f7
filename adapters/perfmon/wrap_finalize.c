/* For --wrap=MPI_Finalize. */
#include "finalize.h"

int __real_MPI_Finalize(void);

UT_EXPORT int __wrap_MPI_Finalize(void)
{
    unitrace_perfmon_finalize();
    return __real_MPI_Finalize();
}
