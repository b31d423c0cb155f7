/* The tables that pprof's samples refer to: texts, functions, and a frame for each region and call
 * site. pprof calls a frame a location. Every failure shows in the buffer that was given. */
#ifndef UT_PPROF_FRAMES_H
#define UT_PPROF_FRAMES_H

#include "tool/export/deep_stacks.h"
#include "tool/export/names.h"

struct ut_pprof_frames {
    const struct ut_profile *profile;
    const struct ut_deep_stacks *deep;
    struct ut_catalog texts;
    struct ut_map functions; /* name and file -> id */
    struct ut_ids names;     /* by frame: the regions, the sites, and perhaps the gap */
};

/* Appends the mapping, the functions and the frames to the profile's message. */
void ut_pprof_frames_define(struct ut_pprof_frames *frames, const struct ut_profile *profile,
                            const struct ut_deep_stacks *deep, struct ut_bytes *target);
void ut_pprof_frames_free(struct ut_pprof_frames *frames);

/* Appends a field that refers to a text. */
void ut_pprof_put_text(struct ut_bytes *target, struct ut_pprof_frames *frames, uint32_t field,
                       const char *text);

/* Appends a path's frames, innermost first, as the elements of a packed list. */
void ut_pprof_put_stack(struct ut_bytes *target, const struct ut_pprof_frames *frames,
                        uint32_t path);

/* Appends the table of all texts so far to the profile's message. */
void ut_pprof_put_text_table(struct ut_bytes *target, const struct ut_pprof_frames *frames);

#endif
