/* What the findings about the main loop's iterations share. */
#ifndef UT_FINDINGS_OF_ITERATIONS_H
#define UT_FINDINGS_OF_ITERATIONS_H

#include "tool/report/findings/findings.h"

/* Whether the report has a main loop that is long enough, and was recorded without a pause. */
bool ut_iterations_can_be_judged(const struct ut_report *report);

/* Whether so much extra time is worth a finding: that share of the loop, or much in any loop. */
bool ut_extra_time_matters(const struct ut_report *report, double ns, double share);

/* Adds a finding whose remedy gains the extra time, and that blames what has grown. */
struct ut_finding *ut_finding_of_growth(const struct ut_report *report,
                                        struct ut_findings *findings, const char *kind,
                                        const struct ut_growth *growth, double extra_ns);

/* Such as "iteration 20 of 500". A report on a range does not know the total. */
void ut_put_iteration(struct ut_bytes *text, const struct ut_report *report, uint64_t number);

/* Such as "solve > assemble on rank 3". */
void ut_put_grown_path(struct ut_bytes *text, const struct ut_report *report,
                       const struct ut_growth *growth);

#endif
