/* Opens the best that one rank has left, and makes it look like the spool of a process that has
 * stopped recording. A rank without anything gets an empty one, which keeps the others in place. */
#ifndef UT_SALVAGE_H
#define UT_SALVAGE_H

#include "results/unify/tree.h"
#include "tool/recover/remains.h"

struct ut_salvage {
    struct ut_spool_reader spool;
    bool is_usable; /* false only if memory has run out */
    bool is_missing, is_running, had_stopped;
    bool may_have_more; /* elsewhere, or in a damaged file; so nothing should be deleted */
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
