/* A part of a trace. */
#ifndef UT_EXTRACT_H
#define UT_EXTRACT_H

#include "base/must.h"
#include "tool/index/store/time_range.h"

struct ut_rank_range {
    uint32_t first, last;
};

/* Which part of a run some results are of. */
struct ut_coverage {
    struct ut_time_range range;
    struct ut_time_range analysed; /* the longest part of it that the trace has; may be empty */
    uint64_t run_ns;
    bool is_range;        /* and not the whole run */
    bool is_estimated;    /* the range's profile comes from the time series, and not the trace */
    bool is_running;      /* the job, so that the run is what there is so far */
    bool has_uneven_ends; /* the ranks of such a job are shown up to different times */
    bool has_own_metrics; /* the run, and so not its range */
    bool has_throttled;   /* the run, so that a range lacks calls */
};

/* What the figures of a range lack, as a warning; NULL if they lack nothing notable. */
static inline const char *ut_coverage_warning(const struct ut_coverage *coverage)
{
    if (coverage->is_estimated)
        return "the trace lacks some or all of this range, so its call paths are estimated from "
               "the profile's time series, without bytes, files or metrics";
    return coverage->has_own_metrics ? "a range lacks the program's own metrics" : NULL;
}

struct ut_extract {
    uint64_t from_ns, to_ns;
    struct UT_VECTOR(struct ut_rank_range) ranks; /* none means all */
    struct ut_coverage coverage;                  /* of the results that go with it */
};

#define UT_WHOLE_TRACE ((struct ut_extract){ .to_ns = UINT64_MAX })

static inline bool ut_extract_has_rank(const struct ut_extract *extract, uint32_t rank)
{
    UT_FOR_EACH(range, extract->ranks) {
        if (rank >= range->first && rank <= range->last)
            return true;
    }
    return extract->ranks.count == 0;
}

static inline bool ut_extract_has_time(const struct ut_extract *extract, uint64_t ns)
{
    return ns >= extract->from_ns && ns <= extract->to_ns;
}

#endif
