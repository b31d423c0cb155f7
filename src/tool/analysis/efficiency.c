/* Splits each rank's time into useful work and MPI. */
#include "tool/analysis/pass.h"

#include <math.h>

static uint64_t stretched(uint64_t ns, double stretch, uint64_t most)
{
    return (uint64_t)fmin((double)ns * stretch, (double)most);
}

/* A pause is taken to be like the rest of the rank's time. */
static struct ut_rank_times times_of(const struct ut_pass_location *location,
                                     const struct ut_pass_process *process)
{
    uint64_t whole = location->ended_ns - UT_MIN(location->began_ns, location->ended_ns);
    uint64_t seen = whole - UT_MIN(process->paused_ns, whole);
    double stretch = (double)whole / (double)UT_MAX(seen, 1);
    uint64_t mpi_ns = stretched(location->mpi_ns, stretch, whole);

    return (struct ut_rank_times){
        .rank = location->rank,
        .useful_ns = whole - mpi_ns,
        .mpi_ns = mpi_ns,
        .waiting_ns = stretched(location->mpi_waiting_ns, stretch, mpi_ns),
        .thread_waiting_ns = stretched(location->thread_waiting_ns, stretch, whole - mpi_ns),
        .critical_ns = process->critical_ns,
    };
}

void ut_find_efficiency(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    uint64_t began = UINT64_MAX, ended = 0;
    long double useful = 0;

    for (const struct ut_pass_location *location = pass->locations;
         location < pass->locations + pass->location_count; location++) {
        bool is_main = ut_is_main_of_rank(location);
        /* Idle helpers of a rank would make its waiting in MPI look small. */
        bool counts = location->kind == UT_LOCATION_MAIN &&
                      (is_main || !pass->trace->uses_mpi || location->mpi_ns > 0);

        if (!location->top || (!counts && !location->has_waited))
            continue;
        if (location->is_selected &&
            !(location->is_worker && pass->analysis->selection.thread == UT_SELECT_ALL))
            analysis->capacity_ns +=
                location->ended_ns - UT_MIN(location->began_ns, location->ended_ns);
        if (!is_main || !pass->trace->uses_mpi)
            continue;

        struct ut_rank_times times = times_of(location, ut_process_of(pass, location));

        *UT_APPEND(&analysis->ranks) = times;
        analysis->most_useful_ns = UT_MAX(analysis->most_useful_ns, times.useful_ns);
        useful += times.useful_ns;
        began = UT_MIN(began, location->began_ns);
        ended = UT_MAX(ended, location->ended_ns);
    }
    analysis->runtime_ns = ended - UT_MIN(began, ended);
    analysis->mean_useful_ns = (uint64_t)(useful / UT_MAX(analysis->ranks.count, 1));
}
