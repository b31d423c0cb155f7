#include "vendor.h"

#include "base/say.h"
#include "code/imports.h"
#include "common.h"
#include "run/launcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIX "Use a unitrace that was configured with -DMPI_C_COMPILER= set to the program's mpicc"

#ifdef OPEN_MPI
#define OUR_VENDOR "Open MPI"
#else
#define OUR_VENDOR "MPICH"
#endif

/* This call has no handles, and is allowed before MPI_Init. */
static bool runs_on_ours(void)
{
    static char version[16384];
    int length = 0;

    PMPI_Get_library_version(version, &length);
    return !strstr(version, "Open MPI") == !strstr(OUR_VENDOR, "Open MPI");
}

/* The MPI that a library was linked to, if the one that we have brought along hides it. */
static const char *hidden_mpi_of(const void *caller)
{
    Dl_info info;
    void *library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *wanted = library ? dlsym(library, "PMPI_Init") : NULL;
    bool is_hidden = wanted && wanted != __extension__(void *) PMPI_Init && dladdr(wanted, &info);

    if (library)
        dlclose(library);
    dlerror();
    return is_hidden ? info.dli_fname : NULL;
}

/* Once we define all that a relinked program calls, the linker drops its MPI. But code that was
 * compiled for Open MPI names the world's communicator by a symbol. Its C++ header calls these
 * queries even if the program does not. */
static bool lacks_our_handles(void)
{
#ifdef OPEN_MPI
    static const char *const queries[] = { "MPI_Comm_rank", "MPI_Comm_size", NULL };
    static const char *const sources[] = { "ompi_mpi_comm_world",       "ompi_mpi_comm_self",
                                           "ompi_mpi_cxx_op_intercept", "MPI_Comm_f2c",
                                           "MPI_Comm_get_parent",       NULL };

    return ut_imports_of_executable(queries) && !ut_imports_of_executable(sources) &&
           ut_imports_of_executable((const char *const[]){ "MPI_Init", "MPI_Init_thread", NULL });
#else
    return false;
#endif
}

static _Noreturn void end_process(void)
{
    if (!ut_speaks_for_job)
        sleep(2); /* or the launcher may end the rank that speaks before it has */
    ut_lifecycle.abandon();
    _exit(1);
}

void ut_mpi_end_if_hidden(const void *code)
{
    const char *hidden = hidden_mpi_of(code);

    if (hidden && ut_speaks_for_job)
        ut_say("the program needs %s, but this unitrace has brought in " OUR_VENDOR
               ", so it cannot run. " FIX,
               hidden);
    if (hidden)
        end_process();
}

/* Whether `unitrace run` was given this process or its launcher, and not a script around them. */
static bool was_asked_to_record(void)
{
    const char *named = getenv(UT_PROGRAM_VARIABLE);

    return named && (strtol(named, NULL, 10) == getpid() || ut_launcher_is_named(basename(named)));
}

bool ut_mpi_is_our_vendor(const void *caller)
{
    if (!runs_on_ours() && was_asked_to_record()) {
        if (ut_speaks_for_job)
            ut_say("%s uses another MPI, but this unitrace was built for " OUR_VENDOR ". " FIX,
                   program_invocation_name);
        end_process();
    }
    if (!runs_on_ours()) {
        ut_warn("nothing is recorded, since this unitrace was built for " OUR_VENDOR
                " and the program uses another MPI. " FIX);
        return false;
    }
    ut_mpi_end_if_hidden(caller);
    if (lacks_our_handles())
        ut_warn("the program seems to be compiled for another MPI than " OUR_VENDOR
                ", for which this unitrace was built, and will then fail. " FIX);
    return true;
}
