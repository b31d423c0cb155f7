/* Gives another tool's archive the profile that a run of ours would have. */
#ifndef UT_IMPORT_OTF2_PROFILE_H
#define UT_IMPORT_OTF2_PROFILE_H

#include "tool/index/index.h"

/* Opens the index, and writes the profile into the directory. Says why if it returns false. */
bool ut_trace_to_profile(struct ut_index *index, const char *anchor, const char *directory);

#endif
