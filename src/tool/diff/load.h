/* How long a run's threads had no core, and how much of their waiting that has caused. */
#ifndef UT_DIFF_LOAD_H
#define UT_DIFF_LOAD_H

#include "tool/diff/runs.h"

struct ut_load {
    /* Times without a core, from the profile. */
    double no_core_ns;              /* summed over the threads */
    double at_work_ns, in_calls_ns; /* parts of that; the calls are those that may wait */
    double main_at_work_ns;         /* the mean over the main threads */
    double most_no_core_ns;         /* of one thread */
    double most_waking_ns;          /* of one thread, on paths that sleep */
    double most_work_ns;            /* not such a time, but the work of the busiest thread */
    double longest_work_ns;         /* of one thread, with its time without a core */

    /* How long a main thread was held up by any thread's lack of a core. */
    double likely_delay_ns, most_delay_ns;

    bool is_traced;  /* the trace has told the delay */
    uint32_t cause;  /* if so, the path of the program that causes the most waiting */
    double cause_ns; /* that waiting per thread; 0 without such a path */
};

/* Sets the delays from the times without a core. The profile cannot tell a thread that holds others
 * up from one that is waiting anyway, so the two may lie far apart. */
void ut_load_bound_delay(struct ut_load *load);

/* Narrows the delays by an analysis of the run's trace, if that shows all waiting. */
void ut_load_trace_delay(struct ut_load *load, const struct ut_compared_run *run);

#endif
