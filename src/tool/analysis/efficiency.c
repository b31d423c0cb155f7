/* Splits each rank's time into useful work, MPI and time without a core, and sums up the job. */
#include "tool/analysis/pass.h"

#include <math.h>

static uint64_t stretched(uint64_t ns, double stretch, uint64_t most)
{
    return (uint64_t)fmin((double)ns * stretch, (double)most);
}

/* A pause is taken to be like the rest of the rank's time. */
static double stretch_of(const struct ut_pass *pass, const struct ut_pass_location *main)
{
    uint64_t span_ns = ut_traced_span_ns(pass, &main->times);

    return (double)span_ns /
           (double)UT_MAX(ut_minus(span_ns, ut_process_of(pass, main)->paused_ns), 1);
}

static struct ut_rank_times own_times(const struct ut_pass *pass,
                                      const struct ut_pass_location *location, double stretch)
{
    uint64_t whole = ut_traced_span_ns(pass, &location->times),
             mpi_ns = stretched(location->times.mpi_ns, stretch, whole);
    uint64_t waiting_ns = stretched(location->times.thread.mpi_waiting_ns, stretch, mpi_ns);
    uint64_t thread_waiting_ns =
        stretched(location->times.thread_waiting_ns, stretch, whole - mpi_ns);
    uint64_t no_core_in_mpi_ns =
        stretched(ut_positive(location->times.no_core_in_mpi_ns), stretch, mpi_ns - waiting_ns);
    uint64_t no_core_outside_ns = stretched(ut_positive(location->times.no_core_outside_ns),
                                            stretch, whole - mpi_ns - thread_waiting_ns);

    return (struct ut_rank_times){
        .rank = location->times.thread.rank,
        .useful_ns = whole - mpi_ns - no_core_outside_ns,
        .mpi_ns = mpi_ns - no_core_in_mpi_ns,
        .no_core_ns = no_core_in_mpi_ns + no_core_outside_ns,
        .waiting_ns = waiting_ns,
        .thread_waiting_ns = thread_waiting_ns,
    };
}

/* Another thread's time in MPI is the rank's as far as the main thread has waited for that thread.
 * Several may be in MPI at once, so together they count for no more than the longest. */
static void add_mpi_of_threads(const struct ut_pass *pass, const struct ut_pass_location *main,
                               struct ut_rank_times *times)
{
    double stretch = stretch_of(pass, main);
    uint64_t mpi_ns = 0, waiting_ns = 0, longest_ns = 0;

    for (const struct ut_pass_location *other = main + 1;
         other < pass->locations + pass->location_count && other->owner == main->owner; other++) {
        struct ut_rank_times own = own_times(pass, other, stretch);
        uint64_t ns = stretched(other->times.held_up_main_ns, stretch, own.mpi_ns);

        mpi_ns += ns;
        waiting_ns += ut_share_of(own.waiting_ns, ns, own.mpi_ns);
        longest_ns = UT_MAX(longest_ns, ns > 0 ? own.mpi_ns : 0);
    }

    uint64_t moved_ns = UT_MIN(UT_MIN(mpi_ns, longest_ns), times->thread_waiting_ns);

    times->mpi_ns += moved_ns;
    times->waiting_ns += UT_MIN(ut_share_of(waiting_ns, moved_ns, mpi_ns), moved_ns);
    times->useful_ns -= moved_ns;
    times->thread_waiting_ns -= moved_ns;
}

/* Of a main thread, by the profile. */
struct profiled_times {
    uint64_t span_ns; /* between MPI_Init and MPI_Finalize */
    uint64_t mpi_ns, no_core_outside_ns;
};

static struct profiled_times profiled_times_of(const struct ut_pass *pass,
                                               const struct ut_pass_location *main)
{
    const struct ut_profile *profile = pass->profile;
    struct ut_location_content content;
    struct profiled_times sums = { 0 };
    uint64_t init_ns = 0, finalize_ns = 0;

    ut_must(ut_location_read(main->stored, &content) ? &content : NULL);
    UT_FOR_EACH(row, content.rows) {
        const struct ut_path *path = &profile->paths.items[row->path];
        const struct ut_region *region = &profile->regions.items[path->region];

        if (path->parent == UT_NO_PARENT)
            sums.span_ns += row->inclusive_ns;
        if (ut_region_starts_mpi(region))
            init_ns += row->inclusive_ns;
        else if (ut_region_ends_mpi(region))
            finalize_ns += row->inclusive_ns;
        else if (UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_MPI)
            sums.mpi_ns += row->inclusive_ns;
        else if (pass->is_work[row->path])
            sums.no_core_outside_ns += row->states.no_core_ns;
    }
    ut_location_content_free(&content);
    sums.span_ns =
        ut_minus(sums.span_ns,
                 finalize_ns + UT_MAX(init_ns, main->times.began_ns - main->times.thread.first_ns));
    return sums;
}

/* A run's own profile tells how much of the time that the trace lacks was spent in MPI. Gives that
 * time. Another tool's archive has its figures only for the time that it covers. */
static uint64_t add_untraced(const struct ut_pass *pass, const struct ut_pass_location *main,
                             struct ut_rank_times *times)
{
    if (!ut_pass_lacks_time(pass) || !*pass->profile->run_id)
        return 0;

    const struct ut_location_times *traced = &main->times;
    const struct ut_index_facts *facts = &pass->index->contents.facts;
    struct profiled_times all = profiled_times_of(pass, main);
    uint64_t ns = facts->cut_ns == UINT64_MAX
                      ? ut_range_overlap(facts->gap, traced->began_ns, traced->ended_ns)
                      : ut_minus(all.span_ns, ut_traced_span_ns(pass, traced));
    uint64_t mpi_ns = UT_MIN(ut_minus(all.mpi_ns, traced->mpi_ns), ns);
    uint64_t no_core_ns = UT_MIN(
        ut_minus(all.no_core_outside_ns, ut_positive(traced->no_core_outside_ns)), ns - mpi_ns);

    times->mpi_ns += mpi_ns;
    times->no_core_ns += no_core_ns;
    times->useful_ns += ns - mpi_ns - no_core_ns;
    return ns;
}

/* Over the ranks. */
struct job_sums {
    uint64_t began_ns, ended_ns;
    uint64_t late_ns;     /* the longest work after MPI_Finalize, which all ranks leave together */
    uint64_t untraced_ns; /* the longest that a rank's times have */
    long double useful_ns;
    long double teams_ns, teams_useful_ns; /* of all their threads, outside MPI */
};

static void add_teams(const struct ut_pass *pass, const struct ut_pass_location *main,
                      const struct ut_rank_times *times, struct job_sums *sums)
{
    const struct ut_process_times *process = ut_process_of(pass, main);
    long double whole = (long double)times->useful_ns * UT_MAX(process->most_members, 1);
    long double useful = (long double)(times->useful_ns - times->thread_waiting_ns) +
                         (long double)process->workers_useful_ns * stretch_of(pass, main);

    sums->teams_ns += whole;
    sums->teams_useful_ns += process->most_members > 1 ? fminl(useful, whole) : whole;
}

static void add_rank(struct ut_pass *pass, const struct ut_pass_location *main,
                     struct job_sums *sums)
{
    struct ut_analysis *analysis = pass->analysis;
    struct ut_rank_times times = own_times(pass, main, stretch_of(pass, main));
    uint64_t late_ns = main->late_ns;

    add_mpi_of_threads(pass, main, &times);
    times.useful_ns += late_ns;
    add_teams(pass, main, &times, sums);

    uint64_t untraced_ns = add_untraced(pass, main, &times);

    analysis->untraced_ns += main->is_counted ? untraced_ns : 0;
    sums->untraced_ns = UT_MAX(sums->untraced_ns, untraced_ns);
    *UT_APPEND(&analysis->ranks) = times;
    analysis->most_useful_ns = UT_MAX(analysis->most_useful_ns, times.useful_ns);
    sums->useful_ns += times.useful_ns;
    sums->began_ns = UT_MIN(sums->began_ns, main->times.began_ns);
    sums->ended_ns = UT_MAX(sums->ended_ns, main->times.ended_ns);
    sums->late_ns = UT_MAX(sums->late_ns, late_ns);
}

/* One record may stand for more time than the call that it falls into, so only sums are limited. */
static struct ut_thread_times limit_parts(struct ut_thread_times times)
{
    uint64_t between_ns = UT_MIN(times.waiting_between_polls_ns, times.mpi_waiting_ns);
    uint64_t asleep_ns = UT_MIN(times.waiting_asleep_ns, between_ns);

    times.waiting_between_polls_ns = between_ns;
    times.waiting_asleep_ns = asleep_ns;
    times.waiting_no_core_ns = UT_MIN(times.waiting_no_core_ns, times.mpi_waiting_ns - asleep_ns);
    times.between_polls_no_core_ns = UT_MIN(times.between_polls_no_core_ns, between_ns - asleep_ns);
    times.thread_waiting_no_core_ns =
        UT_MIN(times.thread_waiting_no_core_ns, times.thread_waiting_ns);
    return times;
}

void ut_find_efficiency(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    struct job_sums sums = { .began_ns = UINT64_MAX };

    for (const struct ut_pass_location *location = pass->locations;
         location < pass->locations + pass->location_count; location++) {
        bool is_main = location->is_main;
        /* Idle helpers of a rank would make its waiting in MPI look small. */
        bool counts = location->times.thread.kind == UT_LOCATION_MAIN &&
                      (is_main || !pass->index->trace.uses_mpi || location->times.mpi_ns > 0);

        if (location->is_present && UT_IS_THREAD(location->times.thread.kind))
            *UT_APPEND(&analysis->threads) = limit_parts(location->times.thread);
        if (!location->is_present || (!counts && !location->times.has_waited))
            continue;
        if (location->is_counted && !(location->times.thread.is_worker &&
                                      pass->analysis->selection.thread == UT_SELECT_ALL))
            analysis->capacity_ns += ut_traced_span_ns(pass, &location->times);
        if (is_main && pass->index->trace.uses_mpi)
            add_rank(pass, location, &sums);
    }
    analysis->runtime_ns =
        ut_traced_span_ns(pass, &(struct ut_location_times){ .began_ns = sums.began_ns,
                                                             .ended_ns = sums.ended_ns }) +
        sums.untraced_ns + sums.late_ns;
    analysis->mean_useful_ns = (uint64_t)(sums.useful_ns / UT_MAX(analysis->ranks.count, 1));
    analysis->openmp_efficiency =
        sums.teams_ns > 0 ? (double)(sums.teams_useful_ns / sums.teams_ns) : 1;
}
