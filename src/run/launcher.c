/* A process inherits the variables of every launcher above it, such as those of the srun that has
 * started mpirun's daemons. Only the innermost launcher's count, and none is mixed with another's.
 */
#include "run/launcher.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "base/text.h"
#include "run/proc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct launcher {
    const char *daemons[5]; /* how the name of the process that starts a host's ranks begins */
    const char *rank, *size, *local_size;
    const char *local_rank;
    const char *hosts;    /* their number, for a launcher that has no local size */
    const char *required; /* must be set too, since other launchers also set the rank */
    const char *key[3];   /* together, these differ from launch to launch */
    const char *mpi_abi;
    enum ut_launcher_kind kind;
    /* Adds what the table cannot say. `daemon` is 0 if that process cannot be seen. */
    void (*refine)(struct ut_launch *launch, long daemon);
};

static const struct ut_launch not_launched = { .size = 1,
                                               .local_size = 1,
                                               .is_first_on_host = true };

/* Gives -1 unless the variable holds a number. */
static long number_in(const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    char *end = NULL;
    long number = value ? strtol(value, &end, 10) : -1;

    return end != value && number >= 0 && number < INT32_MAX ? number : -1;
}

static uint64_t hash_of(uint64_t seed, const char *text)
{
    return text ? ut_hash_bytes(seed, text, strlen(text)) | 1 : seed;
}

/* Intel's Hydra has variables for the key. MPICH's has none, but its proxy's command line has. */
static void refine_hydra(struct ut_launch *launch, long proxy)
{
    uint64_t port = proxy ? hash_of(0, ut_proc_argument_after(proxy, "--control-port")) : 0;

    if (port)
        launch->key = hash_of(port, ut_proc_argument_after(proxy, "--pgid"));
    /* A later launch may get the same port. */
    if (port && ut_launch_has_one_host(launch))
        launch->key = ut_hash_bytes(launch->key, &proxy, sizeof proxy) | 1;
}

/* 'srun --pty' gives its first task a terminal, and a shell there gives each command a process
 * group. A step started from that shell inherits SLURM_PTY_PORT, but its tasks have no terminal. */
static bool is_typed_into_slurm_task(void)
{
    long task = number_in("SLURM_TASK_PID");
    struct ut_proc proc;

    return getenv("SLURM_PTY_PORT") && getpgrp() != task &&
           (ut_proc_read(&proc, task) || ut_proc_read(&proc, getpid())) && proc.has_terminal;
}

/* A batch script has the variables of the step in which sbatch was called, if there was one. */
static void refine_slurm(struct ut_launch *launch, long daemon)
{
    if (is_typed_into_slurm_task() || (daemon && ut_proc_title_has(daemon, ".batch")))
        *launch = not_launched;
    else if (number_in("SLURM_HET_SIZE") > 1)
        launch->local_size = 0;
}

/* Where no daemon can be seen, as in a container, the first that fits counts. So MPI's launchers
 * come before those of batch systems, and last come the protocols that several launchers speak. */
static const struct launcher launchers[] = {
    { { "mpirun", "mpiexec", "orte", "prte" },
      "OMPI_COMM_WORLD_RANK",
      "OMPI_COMM_WORLD_SIZE",
      "OMPI_COMM_WORLD_LOCAL_SIZE",
      .local_rank = "OMPI_COMM_WORLD_LOCAL_RANK",
      .key = { "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports" },
      .mpi_abi = UT_ABI_OPEN_MPI,
      .kind = UT_LAUNCHER_OPEN_MPI },
    { { "hydra_pmi_proxy" },
      "PMI_RANK",
      "PMI_SIZE",
      "MPI_LOCALNRANKS",
      .required = "MPI_LOCALNRANKS",
      .local_rank = "MPI_LOCALRANKID",
      .key = { "I_MPI_HYDRA_UUID", "HYDRA_BSTRAP_PGID" },
      .mpi_abi = UT_ABI_MPICH,
      .kind = UT_LAUNCHER_HYDRA,
      .refine = refine_hydra },
    { { "hydra_pmi_proxy" }, /* with -pmi-port */
      "PMI_ID",
      .local_size = "MPI_LOCALNRANKS",
      .required = "MPI_LOCALNRANKS",
      .local_rank = "MPI_LOCALRANKID",
      .mpi_abi = UT_ABI_MPICH,
      .kind = UT_LAUNCHER_HYDRA,
      .refine = refine_hydra },
    { { "mpispawn" }, /* MVAPICH2's mpirun_rsh */
      "MV2_COMM_WORLD_RANK",
      "MV2_COMM_WORLD_SIZE",
      "MV2_COMM_WORLD_LOCAL_SIZE",
      .local_rank = "MV2_COMM_WORLD_LOCAL_RANK",
      .key = { "MPIRUN_ID" },
      .mpi_abi = UT_ABI_MPICH },
    { { "mpispawn" }, /* from MVAPICH 3 on */
      "MVP_COMM_WORLD_RANK",
      "MVP_COMM_WORLD_SIZE",
      "MVP_COMM_WORLD_LOCAL_SIZE",
      .local_rank = "MVP_COMM_WORLD_LOCAL_RANK",
      .key = { "MPIRUN_ID" },
      .mpi_abi = UT_ABI_MPICH },
    { { "flux-shell" },
      "FLUX_TASK_RANK",
      "FLUX_JOB_SIZE",
      .hosts = "FLUX_JOB_NNODES",
      .local_rank = "FLUX_TASK_LOCAL_ID",
      .key = { "FLUX_JOB_ID", "FLUX_JOB_ID_PATH", "FLUX_ENCLOSING_ID" },
      .kind = UT_LAUNCHER_FLUX },
    { { "slurmstepd" },
      "SLURM_PROCID",
      "SLURM_STEP_NUM_TASKS",
      .hosts = "SLURM_STEP_NUM_NODES",
      .local_rank = "SLURM_LOCALID",
      .required = "SLURM_STEP_NUM_TASKS",
      .key = { "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" },
      .kind = UT_LAUNCHER_SLURM,
      .refine = refine_slurm },
    { { "palsd" },
      "PALS_RANKID",
      .local_size = "PALS_LOCAL_SIZE",
      .local_rank = "PALS_LOCAL_RANKID",
      .key = { "PALS_APID" },
      .kind = UT_LAUNCHER_PALS },
    { { "mpiexec" }, "PMI_RANK", "PMI_SIZE", .key = { "PMI_JOBID" } },
    { { "prte" }, "PMIX_RANK", .key = { "PMIX_NAMESPACE" } },
};

static bool has_variables(const struct launcher *launcher)
{
    return number_in(launcher->rank) >= 0 && (!launcher->required || getenv(launcher->required));
}

static bool is_daemon_of(const struct launcher *launcher, const char *name)
{
    for (const char *const *start = launcher->daemons; *start; start++) {
        if (ut_starts_with(name, *start))
            return true;
    }
    return false;
}

/* The first launcher whose variables are set and, unless `name` is NULL, that has such a daemon. */
static const struct launcher *find_launcher(const char *name)
{
    for (size_t i = 0; i < UT_COUNT_OF(launchers); i++) {
        if ((!name || is_daemon_of(&launchers[i], name)) && has_variables(&launchers[i]))
            return &launchers[i];
    }
    return NULL;
}

static struct ut_launch read_launch(const struct launcher *launcher, long daemon)
{
    struct ut_launch launch = { .rank = number_in(launcher->rank),
                                .mpi_abi = launcher->mpi_abi,
                                .daemon = daemon,
                                .kind = launcher->kind };
    long size = number_in(launcher->size);
    long local_size = number_in(launcher->hosts) == 1 ? size : number_in(launcher->local_size);

    launch.is_first_on_host = launch.rank == 0 || number_in(launcher->local_rank) == 0;
    launch.size = size > launch.rank ? size : 0;
    launch.local_size = UT_MAX(local_size, 0);
    for (size_t i = 0; i < UT_COUNT_OF(launcher->key) && launcher->key[i]; i++)
        launch.key = hash_of(launch.key, getenv(launcher->key[i]));
    if (launcher->refine)
        launcher->refine(&launch, daemon);
    return launch;
}

/* The innermost launcher is the one whose daemon is the nearest ancestor. */
static struct ut_launch find_launch(void)
{
    const struct launcher *likeliest = find_launcher(NULL);
    struct ut_proc proc;

    if (!likeliest)
        return not_launched;
    for (long pid = getppid(); ut_proc_read(&proc, pid); pid = proc.parent) {
        const struct launcher *nearest = find_launcher(proc.name);

        if (nearest)
            return read_launch(nearest, pid);
    }
    return read_launch(likeliest, 0);
}

const struct ut_launch *ut_launch(void)
{
    static struct ut_launch launch;
    static bool is_known;

    if (!is_known) {
        launch = find_launch();
        is_known = true;
    }
    return &launch;
}

long ut_launcher_least_size(void)
{
    const struct ut_launch *launch = ut_launch();

    return launch->size ? launch->size : UT_MAX(launch->rank + 1, launch->local_size);
}

bool ut_launcher_is_daemon(const char *name)
{
    return find_launcher(name) != NULL;
}

bool ut_launcher_forks_its_program(const char *name)
{
    return strcmp(name, "time") == 0 || strcmp(name, "timeout") == 0 || strcmp(name, "strace") == 0;
}

bool ut_launcher_is_named(const char *name)
{
    /* clang-format off */
    static const char *const names[] = {
        "mpirun", "mpiexec", "orterun", "orted", "prterun", "prte", "prted", "prun",
        "hydra_pmi_proxy", "hydra_bstrap_proxy", "srun", "salloc", "sbatch", "aprun", "jsrun",
        "mpirun_rsh", "mpispawn", "palsd", "flux", "flux-shell", "flux-broker", "flux-job",
        "ssh", "rsh", "sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "bsd-csh", "fish",
        "busybox", "make", "env", "time", "timeout", "nice", "nohup", "setsid", "stdbuf", "xargs",
        "taskset", "numactl", "hwloc-bind", "chrt", "ionice", "prlimit", "setarch", "setpriv",
        "unshare", "strace", "perf", "gdb", "unitrace",
    };
    /* clang-format on */
    /* As in mpiexec.hydra. */
    size_t length = ut_starts_with(name, "mpi") ? strcspn(name, ".") : strlen(name);

    for (size_t i = 0; i < UT_COUNT_OF(names); i++) {
        if (strlen(names[i]) == length && strncmp(names[i], name, length) == 0)
            return true;
    }
    return false;
}
