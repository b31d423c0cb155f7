/* What the profile tells of the cause of an imbalance. The trace shows only by how much the
 * culprits are late, whatever else they and their partners do. */
#ifndef UT_CAUSE_TIMES_H
#define UT_CAUSE_TIMES_H

#include "tool/analysis/losses.h"

/* By draft and rank: for how long it works within the cause. The caller frees it. */
double *ut_times_in_causes(const struct ut_pass *pass, const struct ut_loss_drafts *drafts);

/* Finds a fixed imbalance's line, its whole excess, and the most that evening it out can gain. The
 * draft has its roles, and `ns` are its times by rank. */
void ut_consult_profile(const struct ut_pass *pass, const struct ut_loss_drafts *drafts,
                        struct ut_loss_draft *draft, const double *ns);

#endif
