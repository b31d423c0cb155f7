/* Fits the time of an iteration over the run: it is level, changes evenly, and is level again. Each
 * of the three parts may be empty, so this covers a steady drift as well as a step. */
#ifndef UT_RAMP_H
#define UT_RAMP_H

#include "tool/analysis/iterations.h"

struct ut_ramp {
    double before_ns, after_ns; /* of one iteration */
    double scatter;             /* of the stretches around the fit, as a share of it */
    double extra_ns;            /* of all iterations, beyond `before_ns` each */
    uint64_t from_ns;           /* where the change begins */
    uint64_t iteration;         /* likewise */
    bool is_step;
    struct ut_loop_stretch early,
        late; /* to compare: before the change and after it, or at its ends */
};

/* False if there are too few stretches. */
bool ut_ramp_fit(struct ut_ramp *ramp, const struct ut_iterations *iterations);

#endif
