/* Call paths, wait states and times in words. The functions named ut_put append to a text. */
#ifndef UT_WORDING_H
#define UT_WORDING_H

#include "base/text.h"
#include "tool/analysis/analysis.h"

/* Such as "1.25ms" and "4.10kB". The texts last until the end of the enclosing block. */
#define UT_DURATION_TEXT(ns) ut_text_duration((char[UT_NUMBER_SIZE]){ 0 }, ns)
#define UT_SIZE_TEXT(bytes) ut_text_size((char[UT_NUMBER_SIZE]){ 0 }, bytes)

extern const struct ut_wait_name {
    const char *key;   /* in JSON */
    const char *title; /* in sentences */
} ut_wait_names[UT_WAIT_STATES];

static inline const struct ut_region *ut_region_on(const struct ut_profile *profile, uint32_t path)
{
    return &profile->regions.items[profile->paths.items[path].region];
}

/* A call in a system header, such as that of std::mutex, is shown where it was inlined. */
const struct ut_site *ut_site_in_program(const struct ut_profile *profile,
                                         const struct ut_site *site);

/* Such as "MPI_Recv at halo.c:41". */
void ut_put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path);

/* Likewise, with its nearest callers: "solve > exchange > MPI_Recv at halo.c:41". */
void ut_put_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path);

/* Likewise, but a root is "its own code". The next call says where in that, and may be UT_NONE. */
void ut_put_cause(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                  uint32_t next_call);

/* Such as "rank 3", "ranks 2-3" or "thread 1 of rank 0". */
void ut_put_culprit(struct ut_bytes *text, const struct ut_profile *profile,
                    const struct ut_wait *wait);

/* The name of a file without its directory. */
void ut_put_file(struct ut_bytes *text, const struct ut_profile *profile, uint32_t file);

/* Such as "1.20s (30% of all time)". */
void ut_put_loss(struct ut_bytes *text, const struct ut_analysis *analysis, uint64_t ns,
                 bool of_threads);

/* A whole sentence: who waits where, for whom, and what that one does meanwhile. */
void ut_put_wait(struct ut_bytes *text, const struct ut_analysis *analysis,
                 const struct ut_wait *wait, const char *title);

#endif
