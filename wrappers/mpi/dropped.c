#include "dropped.h"

#include "code/linkage.h"
#include "modules.h"
#include "run/launcher.h"
#include "run/mpi_modules.h"

/* Fortran code has its own copies of the sentinels. C code for Open MPI names a variable of its
 * library, and so keeps that, unless it does no more than start and end. */
static const char *likeliest_abi(void)
{
    if (ut_mpi_find("mpi_fortran_in_place_"))
        return UT_ABI_OPEN_MPI;
    if (ut_mpi_find("mpipriv1_") || ut_mpi_find("MPIR_F08_MPI_IN_PLACE"))
        return UT_ABI_MPICH;
    return ut_launch()->mpi_abi ? ut_launch()->mpi_abi : UT_ABI_MPICH;
}

bool ut_mpi_load_dropped(bool for_fortran, const void *caller)
{
    void *init = ut_mpi_find("PMPI_Init");
    char module[PATH_MAX];
    Dl_info mpi;

    /* The bindings must get a plug-in's copies of the sentinels. */
    if (for_fortran)
        ut_linkage_make_global(caller);
    if (init)
        return for_fortran && dladdr(init, &mpi) && ut_mpi_abi_of(init) &&
               ut_mpi_modules_load_mpi(ut_mpi_abi_of(init), mpi.dli_fname, UT_MPI_FORTRAN_LIBRARIES,
                                       module);

    unsigned libraries = UT_MPI_C_LIBRARY | (for_fortran ? UT_MPI_FORTRAN_LIBRARIES : 0);

    return ut_mpi_modules_load_mpi(likeliest_abi(), NULL, libraries, module) ||
           ut_mpi_modules_load_mpi(NULL, NULL, libraries, module);
}
