/* Call paths, wait states and times in words. The functions named ut_put append to a text. */
#ifndef UT_WORDING_H
#define UT_WORDING_H

#include "base/text.h"
#include "tool/report/report.h"

/* Such as "1.25ms" and "4.10kB". The texts last until the end of the enclosing block. */
#define UT_DURATION_TEXT(ns) ut_text_duration((char[UT_NUMBER_SIZE]){ 0 }, ns)
#define UT_SIZE_TEXT(bytes) ut_text_size((char[UT_NUMBER_SIZE]){ 0 }, bytes)

extern const struct ut_wait_name {
    const char *key;   /* in JSON */
    const char *title; /* in sentences */
    const char *advice;
} ut_wait_names[UT_WAIT_STATES];

static inline const struct ut_region *ut_region_on(const struct ut_profile *profile, uint32_t path)
{
    return &profile->regions.items[profile->paths.items[path].region];
}

/* A call in a system header, such as that of std::mutex, is shown where it was inlined. */
const struct ut_site *ut_site_in_program(const struct ut_profile *profile,
                                         const struct ut_site *site);

/* The path on which the program, as far as it has source lines or regions, has made the call that
 * leads to this one. Without either, it is the last call outside the languages' own libraries. */
uint32_t ut_program_caller_of(const struct ut_profile *profile, uint32_t path);

/* A function's or a region's name, short enough for a sentence. */
void ut_put_name(struct ut_bytes *text, const char *name);

/* Such as "MPI_Recv at halo.c:41". */
void ut_put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path);

/* Likewise, with its nearest callers: "solve > exchange > MPI_Recv at halo.c:41". */
void ut_put_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path);

/* Likewise, for the longest of several paths that end in the same region. It says how much of their
 * time that one has, unless that is nearly all. */
void ut_put_longest_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                         uint64_t path_ns, uint64_t all_ns);

/* Like ut_put_path, but a root is "its own code". The next call says where in that, and may be
 * UT_NONE. */
void ut_put_cause(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                  uint32_t next_call);

/* Such as "ranks 0-3, 7", or "12 ranks" if that would be long. */
void ut_put_ranks(struct ut_bytes *text, const struct ut_ids *ranks);

/* Such as "rank 3", "ranks 2-3" or "thread 1 of rank 0". */
void ut_put_culprit(struct ut_bytes *text, const struct ut_profile *profile,
                    const struct ut_wait *wait);

/* The name of a file without its directory. */
void ut_put_file(struct ut_bytes *text, const struct ut_profile *profile, uint32_t file);

/* Such as "1.20s (30% of all time)". */
void ut_put_loss(struct ut_bytes *text, const struct ut_report *report, uint64_t ns);

/* The same for a time that is known from the trace, which may cover only a part of the run. */
void ut_put_traced_loss(struct ut_bytes *text, const struct ut_report *report, uint64_t ns);

/* Who waits where. `ns` includes the same call's waits under other frames. */
void ut_put_waiting(struct ut_bytes *text, const struct ut_report *report,
                    const struct ut_wait *wait, uint64_t ns, const char *title);

/* Likewise as a whole sentence, with whom they wait for, and what that one does meanwhile. */
void ut_put_wait(struct ut_bytes *text, const struct ut_report *report, const struct ut_wait *wait,
                 uint64_t ns, const char *title);

#endif
