/* Moves results out of a writer's draft into its run. Each step fails, with errno, once another
 * process has taken the draft away. Nothing here calls malloc. */
#ifndef UT_PUBLISH_H
#define UT_PUBLISH_H

#include "run/draft.h"

/* Replaces the run's earlier profile. */
bool ut_publish_profile(struct ut_draft *draft);

/* Replaces nothing. The anchor file comes last, so a reader finds all of the archive or none. */
bool ut_publish_archive(struct ut_draft *draft);

/* Deletes the archive, whole or not, that an earlier writer has left. Another tool's stays. */
void ut_publish_withdraw_archive(struct ut_draft *draft);

/* Marks the results as complete. Only after this may a spool be deleted. */
bool ut_publish_done(struct ut_draft *draft);

/* Whether the draft can still be published. If not, that is why a step has failed. */
bool ut_publish_is_possible(struct ut_draft *draft);

#endif
