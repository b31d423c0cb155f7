/* The __wrap_ names for references that the linker meets after it has passed the archive of the
 * wrap_*.c files. It counts those of shared libraries too, such as MPICH's Fortran bindings, and
 * would refuse to link. A __real_ name exists here only in a static link with its --wrap option;
 * in any other, the plain name is the real function. */
#include "late_wrap.h"

#include "finalize.h"

#include <csc_perfmon.h>

#define WEAK __attribute__((weak))
#define REAL(function, arguments)                                                                  \
    (__real_##function ? __real_##function arguments : function arguments)

/* The adapter is linked to no MPI, and gets the program's. */
WEAK int MPI_Init(int *argc, char ***argv);
WEAK int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
WEAK int MPI_Finalize(void);

WEAK int __real_MPI_Init(int *argc, char ***argv);
WEAK int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
WEAK int __real_MPI_Finalize(void);

const char ut_perfmon_late_wrap = 0;

static int begin_after(int result)
{
    if (result == 0)
        csc_perfmon_begin();
    return result;
}

UT_EXPORT WEAK int __wrap_MPI_Init(int *argc, char ***argv)
{
    return begin_after(REAL(MPI_Init, (argc, argv)));
}

UT_EXPORT WEAK int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return begin_after(REAL(MPI_Init_thread, (argc, argv, required, provided)));
}

UT_EXPORT WEAK int __wrap_MPI_Finalize(void)
{
    unitrace_perfmon_finalize();
    return REAL(MPI_Finalize, ());
}
