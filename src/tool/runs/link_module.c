#include "tool/runs/link_module.h"

#include "base/say.h"
#include "run/launcher.h"
#include "run/mpi_modules.h"
#include "tool/recover/worker_link.h"
#include "tool/runs/copies.h"

#include <dlfcn.h>
#include <limits.h>

static const struct ut_worker_link *start_link(void)
{
    char path[PATH_MAX];
    bool has_mpi = ut_mpi_modules_load_mpi(ut_launch()->mpi_abi, NULL, UT_MPI_C_LIBRARY, path);
    void *module = has_mpi ? dlopen(path, RTLD_NOW) : NULL;
    __typeof__(&unitrace_link_start) start =
        module ? __extension__(__typeof__(start)) dlsym(module, "unitrace_link_start") : NULL;

    if (!start && ut_launch()->rank == 0)
        ut_say("warning: one process does all the work: %s",
               has_mpi ? dlerror() : "no MPI that unitrace was built for suits this launcher");
    return start ? start() : NULL;
}

struct ut_shared_work ut_share_work(const char *run, uint64_t task)
{
    if (!ut_launcher_may_have_others() || !ut_copies_are_all_there(run, task))
        return (struct ut_shared_work){ .leads = true };

    const struct ut_worker_link *link = start_link();

    return (struct ut_shared_work){ link, link ? link->worker == 0 : ut_launch()->rank == 0 };
}
