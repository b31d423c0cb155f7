/* Splits each rank's time into useful work and MPI. */
#include "tool/analysis/pass.h"

#include <math.h>

static uint64_t stretched(uint64_t ns, double stretch, uint64_t most)
{
    return (uint64_t)fmin((double)ns * stretch, (double)most);
}

/* A pause is taken to be like the rest of the rank's time. */
static struct ut_rank_times times_of(const struct ut_lane *lane, const struct ut_rank_state *rank)
{
    uint64_t whole = lane->ended_ns - UT_MIN(lane->began_ns, lane->ended_ns);
    uint64_t seen = whole - UT_MIN(rank->paused_ns, whole);
    double stretch = (double)whole / (double)UT_MAX(seen, 1);
    uint64_t mpi_ns = stretched(lane->mpi_ns, stretch, whole);

    return (struct ut_rank_times){
        .rank = lane->location->rank,
        .useful_ns = whole - mpi_ns,
        .mpi_ns = mpi_ns,
        .waiting_ns = stretched(lane->mpi_waiting_ns, stretch, mpi_ns),
        .thread_waiting_ns = stretched(lane->thread_waiting_ns, stretch, whole - mpi_ns),
        .critical_ns = rank->critical_ns,
    };
}

void ut_find_efficiency(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    uint64_t began = UINT64_MAX, ended = 0;
    long double useful = 0;

    for (const struct ut_lane *lane = pass->lanes; lane < pass->lanes + pass->lane_count; lane++) {
        bool is_main = lane->location->kind == UT_LOCATION_MAIN;

        if (!lane->top || (!is_main && !lane->has_waited))
            continue;
        if (lane->is_selected &&
            !(lane->is_worker && pass->request->selection.thread == UT_SELECT_ALL))
            analysis->capacity_ns += lane->ended_ns - UT_MIN(lane->began_ns, lane->ended_ns);
        if (!is_main || !pass->trace->uses_mpi)
            continue;

        struct ut_rank_times times = times_of(lane, ut_rank_of(pass, lane));

        *UT_APPEND(&analysis->ranks) = times;
        analysis->most_useful_ns = UT_MAX(analysis->most_useful_ns, times.useful_ns);
        useful += times.useful_ns;
        began = UT_MIN(began, lane->began_ns);
        ended = UT_MAX(ended, lane->ended_ns);
    }
    analysis->runtime_ns = ended - UT_MIN(began, ended);
    analysis->mean_useful_ns = (uint64_t)(useful / UT_MAX(analysis->ranks.count, 1));
}

bool ut_analysis_efficiency(const struct ut_analysis *analysis, struct ut_efficiency *efficiency)
{
    double mean = (double)analysis->mean_useful_ns, most = (double)analysis->most_useful_ns;
    double runtime = (double)analysis->runtime_ns;

    if (analysis->most_useful_ns == 0)
        return false;
    *efficiency = (struct ut_efficiency){ mean / runtime, mean / most, most / runtime };
    return true;
}
