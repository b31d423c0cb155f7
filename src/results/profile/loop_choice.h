/* Chooses the main loop among the paths that could mark one. docs/reference/trends.md has the
 * rules.
 */
#ifndef UT_PROFILE_LOOP_CHOICE_H
#define UT_PROFILE_LOOP_CHOICE_H

#include "base/vector.h"
#include "results/profile/path_visits.h"

struct ut_loop_candidate {
    struct ut_path_visits visits; /* with two points or more */
    uint64_t span;                /* ticks */
    uint64_t burst;               /* the visits in one iteration */
    uint64_t iterations;
    uint32_t paradigm, role;
    bool is_region;
    bool is_minor; /* serves the choice */
};

struct ut_loop_candidates UT_VECTOR(struct ut_loop_candidate);

/* May take candidates off the list. NULL if none lasts for enough of the process's working ticks.
 */
const struct ut_loop_candidate *ut_loop_choose(struct ut_loop_candidates *all, uint64_t working);

#endif
