/* Where each window lies in a journal file. Only readers of events need to know, so the file is
 * searched at the first question. */
#ifndef UT_JOURNAL_INDEX_H
#define UT_JOURNAL_INDEX_H

#include "spool/reader.h"

struct ut_stored_window {
    uint32_t location, sequence, slot;
};

struct ut_journal_index {
    bool is_built;
    struct UT_VECTOR(struct ut_stored_window) windows; /* by location, and then by sequence */
    struct ut_map tails; /* location + 1 -> the first window after those that were overwritten */
};

/* Threads that share a reader must call this before they read. */
void ut_journal_index_build(const struct ut_spool_reader *spool);

/* Reads the first `words` of a window and its header. Gives NULL, or why it cannot. */
const char *ut_journal_read_window(const struct ut_spool_reader *spool,
                                   const struct ut_location_view *location, uint64_t sequence,
                                   size_t words, struct ut_spool_window *window);

/* The first window after those that a location has lost to later ones; 0 if it has lost none. All
 * windows before `head_windows` remain, and all from this one on. */
uint64_t ut_journal_tail(const struct ut_spool_reader *spool,
                         const struct ut_location_view *location);

void ut_journal_index_free(struct ut_journal_index *index);

#endif
