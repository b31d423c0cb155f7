/* The profile of a run or of a range of its time, and the analysis of its trace. */
#ifndef UT_RESULTS_H
#define UT_RESULTS_H

#include "tool/analysis/analysis.h"
#include "tool/analysis/extract.h"
#include "tool/runs/locate.h"

/* As the user gives it. A negative time counts from the end of the run, which is INT64_MAX. */
struct ut_wanted_range {
    int64_t from_ns, to_ns;
};

#define UT_WHOLE_RUN ((struct ut_wanted_range){ 0, INT64_MAX })

struct ut_results {
    struct ut_run_paths paths;
    struct ut_coverage coverage;
    struct ut_profile profile; /* of the selected locations */
    struct ut_profile
        whole; /* of all locations, if the analysis needs it and the selection has fewer */
    struct ut_index index; /* of the whole trace */
    struct ut_analysis analysis;
    /* Only for a range. */
    struct ut_profile whole_run; /* of all locations */
    struct ut_index range_index;
};

/* `given` and `job` are as for ut_locate_results. Says why if it returns false. Close the results
 * in either case. */
bool ut_results_open(struct ut_results *results, const char *given, const char *job,
                     struct ut_selection selection, bool will_analyse);
/* Likewise, for a range. This also takes a job that still runs. */
bool ut_results_open_range(struct ut_results *results, const char *given, const char *job,
                           struct ut_selection selection, bool will_analyse,
                           struct ut_wanted_range wanted);
void ut_results_close(struct ut_results *results);
/* Says why if none of the selected locations has recorded anything. */
bool ut_results_have_selection(const struct ut_results *results);
/* Fills the analysis. Returns NULL, or why the trace cannot be analysed. The listener is shown the
 * whole trace, and takes what lies in the range. */
const char *ut_results_analyse(struct ut_results *results, struct ut_listener *listener);

/* The times that the results cover, and all ranks. */
static inline struct ut_extract ut_results_extract(const struct ut_results *results)
{
    const struct ut_coverage *coverage = &results->coverage;

    return (struct ut_extract){ coverage->range.from_ns,
                                coverage->is_range ? coverage->range.to_ns : UINT64_MAX,
                                .coverage = *coverage };
}

#endif
