/* Makes the sections of a profile from unified spools. */
#ifndef UT_PROFILE_ENCODE_H
#define UT_PROFILE_ENCODE_H

#include "profile/format.h"
#include "results/unify/unify.h"

/* On the root: the job and its definitions. */
void ut_profile_encode_head(struct ut_bytes *target, const struct ut_unified_rank *rank,
                            bool complete);

/* On each rank: its processes and their locations. */
void ut_profile_encode_rank(struct ut_bytes *target, const struct ut_unified_rank *rank);

/* A profile of this rank alone, without its end. */
void ut_profile_encode_alone(struct ut_bytes *target, const struct ut_unified_rank *rank);

void ut_profile_encode_warning(struct ut_bytes *target, const char *text);
void ut_profile_encode_end(struct ut_bytes *target);

#endif
