/* What the graph and the linker tell in the order of the whole run, sorted by location into
 * columns of a temporary file. */
#ifndef UT_TRACKS_DRAFTS_H
#define UT_TRACKS_DRAFTS_H

#include "tool/analysis/pass.h"

enum ut_draft {
    UT_DRAFT_OF_WAITS,    /* intervals; see UT_ABOUT_WAIT */
    UT_DRAFT_OF_CRITICAL, /* intervals on the critical path */
    UT_DRAFT_OF_MESSAGES, /* ends, each with the base 0 */
    UT_DRAFTS
};

#define UT_ABOUT_WAIT(awaited, state, is_of_threads) UT_PAIR(2 * (state) + (is_of_threads), awaited)
#define UT_WAIT_AWAITED(about) ((uint32_t)(about))
#define UT_WAIT_STATE(about) ((uint32_t)((about) >> 33))
#define UT_WAIT_IS_OF_THREADS(about) ((about) >> 32 & 1)

struct ut_drafts {
    struct ut_large_file file;
    struct ut_draft_columns {
        struct ut_extents extents;
        size_t *firsts; /* by location, and one more: where its extents begin */
    } of[UT_DRAFTS];
};

/* The pass must have a complete graph. A failure leaves its errno in the file. */
void ut_drafts_write(struct ut_drafts *drafts, const struct ut_pass *pass,
                     const struct ut_cache *cache);
void ut_drafts_read(const struct ut_drafts *drafts, enum ut_draft draft, uint32_t location,
                    struct ut_column_reader *reader);
void ut_drafts_free(struct ut_drafts *drafts);

#endif
