/* A report of a run's results with all that it points to, for `report` and `view`. */
#ifndef UT_PREPARED_REPORT_H
#define UT_PREPARED_REPORT_H

#include "tool/report/findings/findings.h"
#include "tool/runs/results.h"

struct ut_prepared_report {
    struct ut_report report; /* the caller sets its selection and flags */
    struct ut_extract extract;
    struct ut_findings findings;
    struct ut_tracks tracks;
};

void ut_prepared_report_make(struct ut_prepared_report *prepared, struct ut_results *results,
                             bool wants_analysis);
void ut_prepared_report_free(struct ut_prepared_report *prepared);

#endif
