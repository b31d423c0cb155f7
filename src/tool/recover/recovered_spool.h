/* Opens a rank's state, or else its checkpoint, and makes it look like the spool of a process that
 * has stopped recording. A rank that has neither gets an empty spool, so no rank is renumbered. */
#ifndef UT_SALVAGE_H
#define UT_SALVAGE_H

#include "results/unify/tree.h"
#include "tool/recover/spool_files.h"

struct ut_salvage {
    struct ut_spool_reader spool;
    bool is_usable; /* false only if memory has run out */
    bool is_missing, is_running, had_stopped;
    bool may_have_more; /* events may lie elsewhere or in a damaged file, so delete nothing */
    bool is_final;      /* its process is known to record no more than this */
    struct ut_bytes stand_in, warnings;
};

/* Without `reads_journal` it is quick, but its end is less exact and its events are not checked. */
void ut_salvage_open(struct ut_salvage *salvage, const struct ut_remains *remains, uint32_t rank,
                     bool reads_journal);

/* Collective. Makes the lowest rank with a spool the root. False if there is none. */
bool ut_salvage_choose_root(const struct ut_salvage *salvage, struct ut_transport *transport);
void ut_salvage_close(struct ut_salvage *salvage);

#endif
