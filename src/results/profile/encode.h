/* Makes the sections of a profile from a unified spool. */
#ifndef UT_PROFILE_ENCODE_H
#define UT_PROFILE_ENCODE_H

#include "profile/format.h"
#include "results/unify/unify.h"

/* On the root: the job and its definitions. */
void ut_profile_encode_head(struct ut_bytes *target, const struct ut_unified *unified,
                            bool complete);

/* On each rank: the process and its locations. */
void ut_profile_encode_process(struct ut_bytes *target, const struct ut_unified *unified);

void ut_profile_encode_warning(struct ut_bytes *target, const char *text);
void ut_profile_encode_end(struct ut_bytes *target);

#endif
