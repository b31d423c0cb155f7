#include "run/launcher.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

static const char *first_set(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);

        if (value && *value)
            return value;
    }
    return NULL;
}

/* The batch system's variables come last: an mpirun inside a job leaves them stale. */
long ut_launcher_rank(void)
{
    static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                             "SLURM_PROCID", NULL };
    const char *value = first_set(variables);

    return value ? strtol(value, NULL, 10) : 0;
}

long ut_launcher_size(void)
{
    static const char *const variables[] = { "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS", NULL };
    const char *value = first_set(variables);

    return value ? strtol(value, NULL, 10) : 1;
}

const char *ut_launcher_job_id(void)
{
    static const char *const variables[] = { "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", NULL };
    const char *value = first_set(variables);

    return value && strlen(value) <= 64 && !strchr(value, '/') ? value : NULL;
}

bool ut_launcher_is_named(const char *name)
{
    /* clang-format off */
    static const char *const names[] = {
        "mpirun", "mpiexec", "orterun", "orted", "prterun", "prte", "prted", "prun",
        "hydra_pmi_proxy", "hydra_bstrap_proxy", "srun", "salloc", "sbatch", "aprun", "jsrun",
        "ssh", "rsh", "sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "bsd-csh", "fish",
        "busybox", "make", "env", "time", "timeout", "nice", "nohup", "setsid", "stdbuf", "xargs",
        "taskset", "numactl", "hwloc-bind", "chrt", "ionice", "prlimit", "setarch", "setpriv",
        "unshare", "strace", "perf", "gdb", "unitrace",
    };
    /* clang-format on */
    /* As in mpiexec.hydra. */
    size_t length = strncmp(name, "mpi", 3) == 0 ? strcspn(name, ".") : strlen(name);

    for (size_t i = 0; i < UT_COUNT_OF(names); i++) {
        if (strlen(names[i]) == length && strncmp(names[i], name, length) == 0)
            return true;
    }
    return false;
}
