/* What the iterations of the main loop take over the run. It needs only the profile.
 * docs/reference/trends.md has the definitions. */
#ifndef UT_ITERATIONS_H
#define UT_ITERATIONS_H

#include "profile/timeseries.h"
#include "tool/analysis/time_split.h"

/* Some iterations that follow each other. */
struct ut_loop_stretch {
    uint64_t from_ns, to_ns;
    uint64_t first, count;
    /* What they would have taken if no thread had been held up by the system or by recording. */
    double net_ns;
    double waiting_ns; /* the part of that which every rank has waited */
    /* The busiest thread's work alone: that in the net time, and the most that it can have been,
     * with the sleep that the net time leaves out. */
    double least_work_ns, most_work_ns;
};

struct ut_loop_stretches UT_VECTOR(struct ut_loop_stretch);

struct ut_long_iteration {
    struct ut_loop_stretch stretch;
    double least_net_ns;           /* if all that may lie outside it does */
    struct ut_loop_stretch nearby; /* typical ones; their count is 0 if there are none */
};

struct ut_iterations {
    const struct ut_profile *profile;
    const struct ut_time_split *time;
    bool *polls;                        /* by path */
    const struct ut_location *location; /* whose loop counts; NULL if there is none */
    struct ut_profile_loop loop;
    uint32_t loop_count;               /* the locations that have one */
    uint64_t from_ns, to_ns;           /* of the whole loop */
    double typical_ns, typical_net_ns; /* of one iteration: the medians */
    struct ut_loop_stretches stretches;
    struct UT_VECTOR(struct ut_long_iteration) longest; /* first the one with the most extra time */
};

void ut_iterations_find(struct ut_iterations *iterations, const struct ut_profile *profile,
                        const struct ut_time_split *time);
void ut_iterations_free(struct ut_iterations *iterations);

static inline uint64_t ut_whole_ns(double ns)
{
    return ns > 0 ? (uint64_t)UT_MIN(ns, 0x1p62) : 0;
}

static inline double ut_stretch_pace(const struct ut_loop_stretch *stretch)
{
    return stretch->net_ns / (double)UT_MAX(stretch->count, 1);
}

static inline double ut_stretch_elapsed_pace(const struct ut_loop_stretch *stretch)
{
    return (double)(stretch->to_ns - stretch->from_ns) / (double)UT_MAX(stretch->count, 1);
}

/* The net time has too little waiting while threads lack a core, so it also grows when a host calms
 * down. A growth is real if the elapsed time shows it too, or if it is mostly work. */
static inline bool ut_growth_is_real(const struct ut_loop_stretch *before,
                                     const struct ut_loop_stretch *after, double least_factor)
{
    double work_ns =
        after->least_work_ns / (double)after->count - before->most_work_ns / (double)before->count;

    return ut_stretch_elapsed_pace(after) >= least_factor * ut_stretch_elapsed_pace(before) ||
           work_ns >= 0.7 * (ut_stretch_pace(after) - ut_stretch_pace(before));
}

static inline double ut_extra_ns(const struct ut_long_iteration *iteration)
{
    return iteration->stretch.net_ns - ut_stretch_pace(&iteration->nearby);
}

static inline bool ut_is_twice_as_long(const struct ut_long_iteration *iteration)
{
    return iteration->nearby.count > 0 &&
           iteration->least_net_ns >= 2 * ut_stretch_pace(&iteration->nearby);
}

static inline void ut_stretch_extend(struct ut_loop_stretch *stretch,
                                     const struct ut_loop_stretch *next)
{
    stretch->to_ns = next->to_ns;
    stretch->count += next->count;
    stretch->net_ns += next->net_ns;
    stretch->waiting_ns += next->waiting_ns;
    stretch->least_work_ns += next->least_work_ns;
    stretch->most_work_ns += next->most_work_ns;
}

/* Where an iteration of one stretch takes longer than one of another. */
struct ut_growth {
    const struct ut_location *location; /* on which it does the most */
    bool is_on_all_ranks;               /* about as much, and there are several */
    uint32_t path;                      /* that holds most of it; or UT_NONE */
};

/* `owners` is from ut_owners_find. */
struct ut_growth ut_growth_find(const struct ut_iterations *iterations, const uint32_t *owners,
                                const struct ut_loop_stretch *before,
                                const struct ut_loop_stretch *after);

/* A path's time with its callees in one iteration of a stretch, apart from that without a core. */
double ut_path_ns_in(const struct ut_iterations *iterations, const struct ut_location *location,
                     uint32_t path, const struct ut_loop_stretch *stretch);

/* The part of a bin that lies between two times. */
static inline double ut_bin_part(const struct ut_timeseries_bin *bin, uint64_t from_ns,
                                 uint64_t to_ns)
{
    return (double)ut_minus(UT_MIN(bin->to_ns, to_ns), UT_MAX(bin->from_ns, from_ns)) /
           (double)(bin->to_ns - bin->from_ns);
}

#endif
