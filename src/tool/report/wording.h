/* Paths and findings in words. All of these append to a text. */
#ifndef UT_WORDING_H
#define UT_WORDING_H

#include "tool/analysis/analysis.h"

/* As JSON names them, and as a person does. */
extern const struct ut_wait_name {
    const char *key, *title;
} ut_wait_names[UT_WAIT_STATES];

/* A call in a system header, such as that of std::mutex, is shown where it was inlined. */
const struct ut_site *ut_site_in_program(const struct ut_profile *profile,
                                         const struct ut_site *site);

/* Such as "MPI_Recv at halo.c:41". */
void ut_put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path);

/* Likewise, with its nearest callers: "solve > exchange > MPI_Recv at halo.c:41". */
void ut_put_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path);

/* Such as "rank 3", "ranks 2-3" or "thread 1 of rank 0". */
void ut_put_culprit(struct ut_bytes *text, const struct ut_profile *profile,
                    const struct ut_wait *wait);

void ut_put_finding(struct ut_bytes *text, const struct ut_profile *profile,
                    const struct ut_analysis *analysis, const struct ut_finding *finding);

/* For a run without findings. */
void ut_put_verdict(struct ut_bytes *text, const struct ut_analysis *analysis);

#endif
