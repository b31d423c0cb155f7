/* Chooses the few things that are worth a sentence. */
#include "tool/analysis/pass.h"

enum { MOST_FINDINGS = 5, LEAST_NS = 20000000 };

/* Of all the time that the ranks had. */
#define UNHEALTHY 0.05
#define WORTH_NAMING 0.02
#define MUCH_IDLING 0.1
#define MUCH_MPI 0.2

static bool reaches(const struct ut_analysis *analysis, uint64_t ns, double part)
{
    return ns >= LEAST_NS && (double)ns >= part * (double)analysis->capacity_ns;
}

static void add(struct ut_analysis *analysis, struct ut_finding finding)
{
    *UT_APPEND(&analysis->findings) = finding;
}

static const struct ut_rank_times *times_of(const struct ut_analysis *analysis, uint32_t rank)
{
    UT_FOR_EACH(times, analysis->ranks) {
        if (times->rank == rank)
            return times;
    }
    return NULL;
}

static const struct ut_wait *longest_wait_in_mpi(const struct ut_analysis *analysis)
{
    UT_FOR_EACH(wait, analysis->waits) {
        if (!wait->is_of_threads)
            return wait;
    }
    return NULL;
}

/* The longest wait in MPI, if its culprit is nearer to the busiest rank than to the mean. */
static const struct ut_wait *wait_from_imbalance(const struct ut_analysis *analysis)
{
    const struct ut_wait *wait = longest_wait_in_mpi(analysis);
    const struct ut_rank_times *culprit = wait ? times_of(analysis, wait->culprit.rank) : NULL;

    return culprit && reaches(analysis, wait->ns, WORTH_NAMING) &&
                   2 * culprit->useful_ns > analysis->most_useful_ns + analysis->mean_useful_ns
               ? wait
               : NULL;
}

static uint32_t paradigm_of(const struct ut_profile *profile, uint32_t path)
{
    return UT_CLASS_PARADIGM(ut_profile_class_of(profile, path));
}

static const struct ut_wait *find_imbalance(const struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    struct ut_finding finding = { UT_FOUND_IMBALANCE, 0, wait_from_imbalance(analysis), UT_NONE,
                                  .rank = 0 };
    uint32_t selected = pass->request->selection.rank;

    UT_FOR_EACH(times, analysis->ranks) {
        if (selected == UT_SELECT_ALL || selected == times->rank)
            finding.ns += analysis->most_useful_ns - times->useful_ns;
        if (times->useful_ns == analysis->most_useful_ns)
            finding.rank = times->rank;
    }
    UT_FOR_EACH(part, analysis->critical) {
        if (finding.path == UT_NONE &&
            paradigm_of(pass->request->profile, part->path) != UT_PARADIGM_MPI)
            finding.path = part->path;
    }
    /* A long wait that it explains only a part of stands for itself. */
    if (finding.wait && finding.ns < finding.wait->ns / 2)
        finding.wait = NULL;
    if (!reaches(analysis, finding.ns, UNHEALTHY))
        return NULL;
    add(analysis, finding);
    return finding.wait;
}

/* The calls that take the most time in MPI that is not waiting. */
static void find_transfers(const struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    const struct ut_profile *profile = pass->request->profile;
    uint64_t *waited = UT_NEW(uint64_t, profile->paths.count);
    struct ut_finding longest = { UT_FOUND_TRANSFER, 0, NULL, UT_NONE, .rank = UT_NONE };
    size_t found_before = analysis->findings.count;

    UT_FOR_EACH(wait, analysis->waits)
        waited[wait->path] += wait->ns;
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        uint64_t ns = path->sums.exclusive_ns - UT_MIN(waited[i], path->sums.exclusive_ns);
        struct ut_finding finding = { pass->unrecorded_ns[i] > ns / 2 ? UT_FOUND_UNEXPLAINED
                                                                      : UT_FOUND_TRANSFER,
                                      ns, NULL, i, .rank = UT_NONE };

        if (paradigm_of(profile, i) != UT_PARADIGM_MPI ||
            ut_region_starts_or_ends_mpi(&profile->regions.items[path->region]))
            continue;
        if (reaches(analysis, ns, UNHEALTHY))
            add(analysis, finding);
        if (ns > longest.ns)
            longest = finding;
    }
    if (analysis->findings.count == found_before && longest.ns > 0)
        add(analysis, longest);
    free(waited);
}

static uint64_t unexplained_mpi_ns(const struct ut_pass *pass)
{
    uint64_t ns = 0;

    UT_FOR_EACH(times, pass->analysis->ranks) {
        if (ut_selects(pass->request->selection, times->rank, 0))
            ns += times->mpi_ns - times->waiting_ns;
    }
    return reaches(pass->analysis, ns, MUCH_MPI) ? ns : 0;
}

/* An imbalance includes the wait that shows it, and a lone rank holds up all others. */
static double weight_of(const struct ut_pass *pass, const struct ut_finding *finding)
{
    const struct ut_wait *wait = finding->wait;
    bool of_threads = finding->kind == UT_FOUND_IDLE_THREADS || (wait && wait->is_of_threads);
    double share =
        ut_analysis_share(pass->analysis, UT_MAX(finding->ns, wait ? wait->ns : 0), of_threads);

    return finding->kind == UT_FOUND_LONE_IO ? share * pass->request->profile->selected_ranks
                                             : share;
}

static int costliest_first(const void *one, const void *other, void *pass)
{
    const struct ut_finding *a = one, *b = other;
    int order = UT_COMPARE(weight_of(pass, b), weight_of(pass, a));

    return order ? order : UT_COMPARE(a->path, b->path);
}

static void find_waits(const struct ut_pass *pass, const struct ut_wait *told)
{
    struct ut_analysis *analysis = pass->analysis;
    const struct ut_wait *largest = NULL;
    double all = 0, most = 0;

    UT_FOR_EACH(wait, analysis->waits) {
        double share = ut_analysis_share(analysis, wait->ns, wait->is_of_threads);

        largest = share > most ? wait : largest;
        most = UT_MAX(most, share);
        all += share;
    }
    UT_FOR_EACH(wait, analysis->waits) {
        bool is_notable =
            wait->ns >= LEAST_NS &&
            ut_analysis_share(analysis, wait->ns, wait->is_of_threads) >= WORTH_NAMING;

        if (wait != told && analysis->waiting_ns >= LEAST_NS && all >= UNHEALTHY &&
            (wait == largest || is_notable))
            add(analysis,
                (struct ut_finding){ ut_wait_is_at_openmp_barrier(pass->request->profile, wait)
                                         ? UT_FOUND_THREAD_IMBALANCE
                                         : UT_FOUND_WAIT,
                                     wait->ns, wait, wait->path, .rank = UT_NONE });
    }
}

void ut_find_findings(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    struct ut_selection selection = pass->request->selection;

    find_waits(pass, find_imbalance(pass));
    if (analysis->idle_ns >= LEAST_NS &&
        ut_analysis_share(analysis, analysis->idle_ns, true) >= MUCH_IDLING)
        add(analysis, (struct ut_finding){ UT_FOUND_IDLE_THREADS, analysis->idle_ns, NULL,
                                           analysis->idle_path, .rank = UT_NONE });
    analysis->much_mpi_ns = unexplained_mpi_ns(pass);
    /* Which calls those are is only known if all waiting has been found. */
    if (analysis->much_mpi_ns > 0 && analysis->is_paired && !pass->anyone_has_paused &&
        selection.rank == UT_SELECT_ALL && selection.thread == UT_SELECT_ALL)
        find_transfers(pass);
    if (analysis->findings.count > 0)
        qsort_r(analysis->findings.items, analysis->findings.count, sizeof(struct ut_finding),
                costliest_first, pass);
    analysis->findings.count = UT_MIN(analysis->findings.count, MOST_FINDINGS);
}
