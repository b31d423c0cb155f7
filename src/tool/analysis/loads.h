/* How a thread has spent a stretch of iterations, by its time series. */
#ifndef UT_LOADS_H
#define UT_LOADS_H

#include "tool/analysis/iterations.h"

/* These add up to the thread's time. It is held up while it has no core, or writes the trace. */
struct ut_load {
    double working_ns; /* on a core in the program's code, or in file I/O */
    double asleep_ns;  /* in the program's code */
    double waiting_ns; /* in MPI, between polls, or for other threads */
    double held_in_work_ns, held_in_waiting_ns;
    double uncertain_ns; /* a part of those, which may have been work instead */
};

/* Fills in one load for each stretch. */
void ut_loads_measure(const struct ut_iterations *iterations, const struct ut_location *location,
                      const struct ut_loop_stretch *stretches, size_t count, struct ut_load *loads);

/* Whether the thread waits for others while a path is its current one. */
bool ut_path_waits(const struct ut_iterations *iterations, const struct ut_location *location,
                   uint32_t path);

/* A helper thread that sleeps is taken to have nothing to do. An OpenMP worker holds up its team.
 */
static inline double ut_load_own_ns(const struct ut_load *load, const struct ut_location *location)
{
    bool is_helper =
        location->kind != UT_LOCATION_MAIN && !(location->flags & UT_LOCATION_IS_WORKER);

    return load->working_ns + (is_helper ? 0 : load->asleep_ns);
}

#endif
