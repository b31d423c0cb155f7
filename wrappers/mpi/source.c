#include "source.h"

#include "base/text.h"
#include "code/imports.h"
#include "code/linkage.h"
#include "core/source.h"
#include "core/warn.h"

#include <string.h>

#pragma weak ut_has_mpi_wrappers

static const char *const mpi_starters[] = {
    "MPI_Init",         "MPI_Init_thread", "MPI_Session_init",     "mpi_init_",
    "mpi_init_thread_", "mpi_init_f08_",   "mpi_init_thread_f08_", NULL
};

/* MPICH's Fortran bindings call MPI_Init, and we have brought them into every process. */
static bool program_imports(const char *const *symbols)
{
    return ut_imports_any(symbols, ut_linkage_find("pmpi_init_"));
}

/* A rival other than MPI itself may be a tool that hands the call on to us. */
static const char *mpi_that_wins(const char *symbol, const char *profiling_symbol)
{
    const char *rival = program_imports((const char *const[]){ symbol, NULL })
                            ? ut_linkage_rival(symbol, NULL)
                            : NULL;

    return rival && ut_linkage_is_same_object(symbol, profiling_symbol) ? rival : NULL;
}

static const char *find_winning_mpi(void)
{
    static const char *const pairs[][2] = {
        { "MPI_Init", "PMPI_Init" },           { "MPI_Init_thread", "PMPI_Init" },
        { "mpi_init_", "pmpi_init_" },         { "mpi_init_thread_", "pmpi_init_" },
        { "mpi_init_f08_", "pmpi_init_f08_" }, { "mpi_init_thread_f08_", "pmpi_init_f08_" },
        { "mpi_init_f08_", "pmpi_init_" },     { "mpi_init_thread_f08_", "pmpi_init_" },
    };
    const char *rival = NULL;

    for (size_t i = 0; !rival && i < UT_COUNT_OF(pairs); i++)
        rival = mpi_that_wins(pairs[i][0], pairs[i][1]);
    return rival;
}

bool ut_mpi_warn_if_bypassed(void)
{
    const char *rival = find_winning_mpi();

    if (UT_BUILT_WITH_MPI && !&ut_has_mpi_wrappers) {
        ut_warn("MPI calls are not recorded, since the linker left the wrappers out. Link with "
                "libunitrace.a after your objects and before -lmpi");
        return true;
    }
    if (!rival)
        return false;
    if (UT_BUILT_WITH_MPI)
        ut_warn("MPI calls go straight to %s and are not recorded. Link with -lunitrace after your "
                "objects and before -lmpi, or start the program with 'unitrace run'",
                rival);
    else
        ut_warn("MPI calls are not recorded, since this libunitrace was built without MPI. Use one "
                "that was configured with -DUNITRACE_MPI=ON");
    return true;
}

bool ut_mpi_warn_if_it_ran(void)
{
    int (*initialized)(int *) = __extension__(int (*)(int *)) ut_linkage_find("PMPI_Initialized");
    int flag = 0;

    if (!initialized || initialized(&flag) != 0 || !flag)
        return false;
    ut_warn("MPI was started past the wrappers, by PMPI_Init or another MPI tool, so its calls "
            "were not recorded. Call MPI_Init, and link no other tool that wraps MPI");
    return true;
}

bool ut_mpi_is_used(void)
{
    return program_imports(mpi_starters) || (&ut_has_mpi_wrappers && ut_linkage_is_static());
}

/* MPI's hooks of munmap and brk take locks outside all MPI calls, whenever memory is freed. */
static unsigned classify_caller(UT_UNUSED const void *returns_to, const char *path)
{
    static const char *const starts[] = { "libmpi.",    "libmpich.", "libopen-pal.", "mca_",
                                          "libucm.",    "libucs.",   "libuct",       "libucp.",
                                          "libfabric.", "libpsm",    "libpmix." };

    for (size_t i = 0; path && i < UT_COUNT_OF(starts); i++) {
        if (ut_starts_with(basename(path), starts[i]))
            return UT_CALLER_IS_RUNTIME;
    }
    return 0;
}

struct ut_source ut_mpi_source = { .classify_caller = classify_caller };
