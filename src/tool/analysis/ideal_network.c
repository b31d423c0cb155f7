/* When each location would be where it is, if MPI took no time. It gains the time of each call, and
 * gives back what would put it ahead of something that it depends on. */
#include "tool/analysis/pass.h"

static void keep_behind_partners(const struct ut_pass *pass, struct ut_pass_location *location)
{
    location->gained_ns =
        UT_MIN(location->gained_ns, ut_minus(pass->now, location->earliest_ideal_ns));
}

void ut_ideal_depend(const struct ut_pass *pass, struct ut_pass_location *location,
                     uint64_t ideal_ns)
{
    location->earliest_ideal_ns = UT_MAX(location->earliest_ideal_ns, ideal_ns);
    if (location->mpi_depth == 0 && !location->has_finalized)
        keep_behind_partners(pass, location);
}

/* No network gives a thread its core back. */
void ut_ideal_leave_mpi(const struct ut_pass *pass, struct ut_pass_location *location)
{
    if (location->has_finalized)
        return;
    keep_behind_partners(pass, location);
    location->gained_ns = ut_minus(location->gained_ns, ut_positive(location->no_core_in_mpi_ns -
                                                                    location->settled_no_core_ns));
    location->settled_no_core_ns = location->no_core_in_mpi_ns;
}

/* Threads also meet in ways that the trace does not show, so one that has gained less proves
 * nothing. */
void ut_ideal_follow_thread(struct ut_pass_location *location, struct ut_arrival arrival,
                            uint64_t waited_ns)
{
    location->gained_ns += UT_MIN(ut_minus(arrival.gained_ns, location->gained_ns), waited_ns);
}
