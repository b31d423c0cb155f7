#include "run/launcher.h"

#include "base/files.h"
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* Ids go into names of files and lines of text. */
static const char *as_id(const char *value)
{
    return value && *value && strlen(value) <= 64 && !strpbrk(value, "/\n") ? value : NULL;
}

const char *ut_launcher_job_id(void)
{
    static const char *const variables[] = { "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", NULL };

    return as_id(first_set(variables));
}

struct ut_batch_ids ut_launcher_batch_ids(void)
{
    return (struct ut_batch_ids){ ut_launcher_job_id(), as_id(getenv("SLURM_STEP_ID")),
                                  as_id(getenv("SLURM_ARRAY_JOB_ID")),
                                  as_id(getenv("SLURM_ARRAY_TASK_ID")) };
}

static long number_in(const char *variable)
{
    const char *value = getenv(variable);

    return value ? strtol(value, NULL, 10) : 0;
}

static size_t read_of_process(long pid, const char *name, char *text, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return ut_read_start(path, text, size);
}

static long parent_of(long pid)
{
    char text[256];

    read_of_process(pid, "stat", text, sizeof text);

    /* The name in parentheses, then a letter for the state. */
    const char *end = strrchr(text, ')');

    return end && strlen(end) > 3 ? strtol(end + 3, NULL, 10) : 0;
}

/* MPICH's launcher tells a rank nothing of its job, but its command lines do. Gives 0 for none. */
static long find_hydra_proxy(void)
{
    char name[32];

    for (long pid = getenv("HYDI_CONTROL_FD") ? getppid() : 0; pid > 1; pid = parent_of(pid)) {
        read_of_process(pid, "comm", name, sizeof name);
        if (strcmp(name, "hydra_pmi_proxy\n") == 0)
            return pid;
    }
    return 0;
}

/* What follows a word on a process's command line, or NULL. It lasts until the next call. */
static const char *argument_after(long pid, const char *word)
{
    static char line[32 * 1024];
    const char *end = line + (pid ? read_of_process(pid, "cmdline", line, sizeof line) : 0);

    for (const char *at = line; at + strlen(at) < end; at += strlen(at) + 1) {
        if (strcmp(at, word) == 0)
            return at + strlen(at) + 1;
    }
    return NULL;
}

static uint64_t hash_of(uint64_t seed, const char *text)
{
    return text ? ut_hash_bytes(seed, text, strlen(text)) | 1 : seed;
}

/* Inside a batch job, mpirun's daemons may be one step, or none on the first node. */
uint64_t ut_launcher_key(void)
{
    long proxy = find_hydra_proxy();

    if (proxy)
        return hash_of(hash_of(0, argument_after(proxy, "--control-port")),
                       argument_after(proxy, "--pgid"));
    if (getenv("PMIX_NAMESPACE"))
        return hash_of(hash_of(0, getenv("PMIX_NAMESPACE")),
                       getenv("OMPI_MCA_orte_precondition_transports"));
    return getenv("SLURM_STEP_ID")
               ? hash_of(hash_of(0, getenv("SLURM_JOB_ID")), getenv("SLURM_STEP_ID"))
               : 0;
}

bool ut_launcher_has_one_host(void)
{
    static const char *const variables[] = { "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                             NULL };
    const char *here = first_set(variables);

    return here ? strtol(here, NULL, 10) == ut_launcher_size()
                : number_in("SLURM_STEP_NUM_NODES") == 1 && number_in("SLURM_HET_SIZE") <= 1;
}

bool ut_launcher_has_several_programs(void)
{
    long proxy = ut_launcher_has_one_host() ? find_hydra_proxy() : 0;

    return number_in("OMPI_NUM_APP_CTX") > 1 || (proxy && argument_after(parent_of(proxy), ":"));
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
