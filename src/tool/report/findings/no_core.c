/* Threads are ready to work, and have no core. The CPUs that each rank may use tell why. */
#include "model/launchers.h"
#include "tool/report/findings/findings.h"

#define MUCH_OF_A_RANK 0.1

/* Each option with a # takes a number there. */
static const struct launcher {
    const char *ranks_per_host, *cores_per_rank, *own_core;
} launchers[UT_LAUNCHER_KINDS] = {
    [UT_LAUNCHER_OPEN_MPI] = { "mpirun --map-by ppr:#:node",
                               "mpirun --map-by slot:PE=# --bind-to core",
                               "mpirun --map-by core --bind-to core" },
    [UT_LAUNCHER_HYDRA] = { "mpiexec -ppn #", "mpiexec -bind-to core:#", "mpiexec -bind-to core" },
    [UT_LAUNCHER_SLURM] = { "srun --ntasks-per-node=#", "srun --cpus-per-task=#",
                            "srun --cpu-bind=cores" },
    [UT_LAUNCHER_PALS] = { "mpiexec --ppn #", "mpiexec --depth # --cpu-bind depth",
                           "mpiexec --cpu-bind core" },
    [UT_LAUNCHER_FLUX] = { "flux run --tasks-per-node=#", "flux run --cores-per-task=#",
                           "flux run -o cpu-affinity=per-task" },
};

/* Of a rank and its children. */
struct demand {
    uint64_t ns, no_core_ns, running_ns;
    uint32_t busy_threads;
};

/* Of the ranks on one host, or of those there that may use the same CPUs. */
struct crowd {
    struct ut_ids ranks;
    uint32_t busy_threads, cpus;
    uint64_t running_ns;
};

/* In the order of the profile's processes, which is that of the threads too. A thread is busy if it
 * wants a core for a good part of its rank's life. */
static struct demand *find_demands(const struct ut_report *report)
{
    const struct ut_process *processes = report->profile->processes.items;
    size_t count = report->profile->processes.count, place = 0;
    struct demand *demands = UT_NEW(struct demand, count);
    uint64_t longest_ns = 0;

    UT_FOR_EACH(thread, report->time.threads)
        longest_ns = UT_MAX(longest_ns, thread->ns);
    UT_FOR_EACH(thread, report->time.threads) {
        while (place + 1 < count && processes[place].rank < thread->location->rank)
            place++;
        if (processes[place].rank != thread->location->rank)
            continue;

        struct demand *demand = &demands[place];

        demand->ns += thread->ns;
        demand->no_core_ns += thread->no_core_ns;
        demand->running_ns += thread->running_ns;
        demand->busy_threads += thread->awake_ns > longest_ns / 4;
    }
    return demands;
}

/* Of a list such as "0-3,8". */
static uint32_t count_cpus(const char *list)
{
    uint32_t count = 0;

    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        count += last >= first ? (uint32_t)(last - first + 1) : 0;
    }
    return count;
}

static struct crowd crowd_around(const struct ut_profile *profile, const struct demand *demands,
                                 const struct ut_process *victim, bool is_of_host)
{
    struct crowd crowd = { .cpus = is_of_host ? victim->host_processors
                                              : count_cpus(victim->affinity) };

    UT_FOR_EACH(process, profile->processes) {
        if (strcmp(process->host, victim->host) == 0 &&
            (is_of_host || strcmp(process->affinity, victim->affinity) == 0)) {
            *UT_APPEND(&crowd.ranks) = process->rank;
            crowd.busy_threads += demands[process - profile->processes.items].busy_threads;
            crowd.running_ns += demands[process - profile->processes.items].running_ns;
        }
    }
    return crowd;
}

/* The CPUs are the main thread's. Threads that have run for longer than those allow have others. */
static bool is_cramped(const struct ut_profile *profile, const struct crowd *crowd)
{
    return crowd->cpus > 0 && crowd->busy_threads > crowd->cpus &&
           (double)crowd->running_ns < 1.1 * crowd->cpus * (double)profile->job.wall_ns;
}

static void put_option(struct ut_bytes *text, const char *option, uint32_t number)
{
    if (!option)
        return;

    int length = (int)strcspn(option, "#");

    ut_bytes_printf(text, ", with '%.*s", length, option);
    if (option[length])
        ut_bytes_printf(text, "%" PRIu32 "%s", number, option + length + 1);
    ut_bytes_printf(text, "'");
}

static void explain_full_host(struct ut_finding *finding, const struct ut_process *victim,
                              const struct launcher *launcher, const struct crowd *host)
{
    uint32_t ranks = (uint32_t)host->ranks.count;

    ut_bytes_printf(&finding->sentence,
                    " Host %.100s runs %" PRIu32 " busy threads on %" PRIu32 " CPU%s.",
                    victim->host, host->busy_threads, host->cpus, host->cpus > 1 ? "s" : "");
    if (ranks > host->cpus) {
        ut_bytes_printf(&finding->advice, "Start at most %" PRIu32 " rank%s on each host",
                        host->cpus, host->cpus > 1 ? "s" : "");
        put_option(&finding->advice, launcher->ranks_per_host, host->cpus);
    } else {
        ut_bytes_printf(&finding->advice,
                        "Run fewer threads in each rank, for OpenMP with OMP_NUM_THREADS=%" PRIu32,
                        host->cpus / ranks);
    }
    ut_bytes_printf(&finding->advice, ".");
}

static void explain_binding(struct ut_finding *finding, const struct ut_process *victim,
                            const struct launcher *launcher, const struct crowd *bound)
{
    uint32_t ranks = (uint32_t)bound->ranks.count;
    uint32_t each = UT_ROUND_UP(bound->busy_threads, ranks) / ranks;

    ut_bytes_printf(&finding->sentence, " The %" PRIu32 " busy threads of ", bound->busy_threads);
    ut_put_ranks(&finding->sentence, &bound->ranks);
    ut_bytes_printf(&finding->sentence, " are bound to CPU%s %.100s.", bound->cpus > 1 ? "s" : "",
                    victim->affinity);
    if (each > 1)
        ut_bytes_printf(&finding->advice, "Give each rank %" PRIu32 " cores", each);
    else
        ut_bytes_printf(&finding->advice, "Give each rank a core of its own");
    put_option(&finding->advice, each > 1 ? launcher->cores_per_rank : launcher->own_core, each);
    ut_bytes_printf(&finding->advice, ", and check any taskset, numactl or OMP_PLACES.");
}

static void explain(const struct ut_profile *profile, const struct demand *demands,
                    const struct ut_process *victim, struct ut_finding *finding)
{
    const struct launcher *launcher =
        &launchers[victim->launcher < UT_LAUNCHER_KINDS ? victim->launcher : UT_LAUNCHER_UNKNOWN];
    struct crowd host = crowd_around(profile, demands, victim, true);
    struct crowd bound = crowd_around(profile, demands, victim, false);

    if (is_cramped(profile, &host)) {
        explain_full_host(finding, victim, launcher, &host);
    } else if (is_cramped(profile, &bound)) {
        explain_binding(finding, victim, launcher, &bound);
    } else {
        ut_bytes_printf(&finding->sentence,
                        " The job's threads fit on its CPUs, so other processes or a CPU quota "
                        "are likely to take them.");
        ut_bytes_printf(&finding->advice, "See with top what else runs on host %.100s%s.",
                        victim->host,
                        victim->launcher == UT_LAUNCHER_SLURM
                            ? ", or ask for whole nodes with 'srun --exclusive'"
                            : ", or run on hosts that the job has to itself");
    }
    UT_VECTOR_FREE(&host.ranks);
    UT_VECTOR_FREE(&bound.ranks);
}

static double part_lost(const struct demand *demand)
{
    return (double)demand->no_core_ns / (double)UT_MAX(demand->ns, 1);
}

/* While one thread has no core, each of the others may come to wait for it. */
static double weight_of(const struct ut_time_split *time)
{
    uint64_t ns = time->of[UT_WITHOUT_CORE];
    uint64_t waiting_ns = time->of[UT_MPI_WAITING] + time->of[UT_MPI_UNSPLIT] +
                          ut_minus(time->of[UT_THREAD_WAITING], time->joining_ns);
    double caused_ns = UT_MIN((double)waiting_ns, (double)ns * (double)(time->threads.count - 1));

    return ut_time_weight(time, ns + (uint64_t)caused_ns, true);
}

void ut_detect_no_core(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;
    uint64_t ns = report->time.of[UT_WITHOUT_CORE];

    if (ns < UT_LEAST_HOT_NS || profile->processes.count == 0)
        return;

    struct demand *demands = find_demands(report);
    const struct ut_process *victim = profile->processes.items;

    UT_FOR_EACH(process, profile->processes) {
        if (demands[process - profile->processes.items].no_core_ns >
            demands[victim - profile->processes.items].no_core_ns)
            victim = process;
    }
    if (ut_time_weight(&report->time, ns, true) >= UT_UNHEALTHY ||
        part_lost(&demands[victim - profile->processes.items]) >= MUCH_OF_A_RANK) {
        struct ut_finding *finding =
            ut_finding_add(findings, "no_core", ns, weight_of(&report->time), UT_NONE);

        finding->culprit_rank = victim->rank;
        finding->remedy = "With a core for each thread";
        finding->shortening.gives_cores = true;
        ut_bytes_printf(&finding->sentence,
                        "No core: threads are ready to work but have no core for ");
        ut_put_loss(&finding->sentence, report, ns);
        if (profile->processes.count > 1)
            ut_bytes_printf(&finding->sentence,
                            "; rank %" PRIu32 " loses the most, %.0f%% of its time", victim->rank,
                            100 * part_lost(&demands[victim - profile->processes.items]));
        ut_bytes_printf(&finding->sentence, ".");
        explain(profile, demands, victim, finding);
    }
    free(demands);
}
