#include "source.h"

#include "claims.h"
#include "code/imports.h"
#include "code/linkage.h"
#include "code/symbol_table.h"
#include "core/source.h"
#include "core/warn.h"
#include "dispatch.h"
#include "layers.h"
#include "run/launcher.h"
#include "spool/writer.h"

/* MPI's Fortran bindings import some of these, whether or not the program calls them. */
bool ut_mpi_is_used(void)
{
    static const char *const starters[] = { "MPI_Init",
                                            "MPI_Init_thread",
                                            "MPI_Session_init",

                                            "mpi_init_",
                                            "mpi_init_thread_",
                                            "mpi_session_init_",
                                            "mpi_init_f08_",
                                            "mpi_init_thread_f08_",
                                            "mpi_session_init_f08_",
                                            NULL };

    return ut_imports_any(starters, ut_linkage_find("pmpi_init_"));
}

bool ut_mpi_warn_if_it_ran(void)
{
    int (*initialized)(int *) = __extension__(int (*)(int *)) ut_mpi_find("PMPI_Initialized");
    int flag = 0;

    if (ut_spool_header->uses_mpi) /* by a session */
        return false;
    if (ut_mpi_lacks_module())
        return true;
    if (ut_launcher_may_have_others() && ut_symbol_table_has("PMPI_Init")) {
        ut_warn("MPI calls were not recorded, since the program is linked with a static MPI. Link "
                "it with MPI's shared library");
        return true;
    }
    if (ut_mpi_warn_of_noted_bypass() || !initialized || initialized(&flag) != 0 || !flag)
        return false;
    ut_warn("MPI was started past the wrappers, by a library that calls PMPI_Init or looks up "
            "MPI_Init before main, so its calls were not recorded");
    return true;
}

/* MPI's hooks of munmap and brk take locks outside all MPI calls, whenever memory is freed. Its
 * libraries also start threads as they are loaded. */
static unsigned classify_caller(UT_UNUSED const void *returns_to, const char *path)
{
    return path && ut_mpi_is_part_of_mpi(path) ? UT_CALLER_IS_RUNTIME | UT_CALLER_OWNS_THREADS : 0;
}

struct ut_source ut_mpi_source = { .classify_caller = classify_caller };
