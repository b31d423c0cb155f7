#include "tool/runs/link_module.h"

#include "base/say.h"
#include "run/launcher.h"
#include "run/mpi_modules.h"
#include "tool/recover/worker_link.h"

#include <dlfcn.h>
#include <limits.h>

const struct ut_worker_link *ut_worker_link_start(void)
{
    char path[PATH_MAX];

    if (!ut_launcher_may_have_others())
        return NULL;

    bool has_mpi = ut_mpi_modules_load_mpi(ut_launch()->mpi_abi, NULL, UT_MPI_C_LIBRARY, path);
    void *module = has_mpi ? dlopen(path, RTLD_NOW) : NULL;
    __typeof__(&unitrace_link_start) start =
        module ? __extension__(__typeof__(start)) dlsym(module, "unitrace_link_start") : NULL;

    if (!start && ut_launch()->rank == 0)
        ut_say("warning: one process does all the work: %s",
               has_mpi ? dlerror() : "no MPI that unitrace was built for suits this launcher");
    return start ? start() : NULL;
}
