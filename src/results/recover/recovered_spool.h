/* Opens a rank's state, or else its checkpoint, and makes it look like the spool of a process that
 * has stopped recording. A rank that has neither gets an empty spool, so no rank is renumbered. */
#ifndef UT_RECOVERED_SPOOL_H
#define UT_RECOVERED_SPOOL_H

#include "results/recover/descendants.h"
#include "results/recover/liveness.h"
#include "results/recover/spool_files.h"
#include "results/unify/tree.h"

struct ut_recovered_spool {
    struct ut_spool_reader spool;
    struct ut_descendants descendants;
    const char *journal_copies;      /* as for those */
    struct ut_process_spools spools; /* the rank's own and theirs */
    bool is_usable;                  /* false only if memory has run out */
    bool is_missing, lacks_library, is_running, had_stopped;
    bool may_have_more; /* events may lie elsewhere or in a damaged file, so delete nothing */
    bool is_final;      /* its process is known to record no more than this */
    struct ut_bytes placeholder, warnings;
};

/* Without `reads_journal` it is quick, but its end is less exact and its events are not checked. */
void ut_recovered_open(struct ut_recovered_spool *recovered,
                       const struct ut_spool_files *spool_files, uint32_t rank, bool reads_journal);

/* The two halves of that for a job that still runs. A rank on this machine ends at the instant,
 * which comes between them. */
void ut_recovered_copy_state(struct ut_recovered_spool *recovered,
                             const struct ut_spool_files *spool_files, uint32_t rank);
void ut_recovered_end_at(struct ut_recovered_spool *recovered,
                         const struct ut_spool_files *spool_files, uint32_t rank,
                         struct ut_instant instant);
/* Collective. Makes the lowest rank with a spool the root. False if there is none. */
bool ut_recovered_choose_root(struct ut_recovered_spool *recovered, struct ut_transport *transport);
void ut_recovered_close(struct ut_recovered_spool *recovered);

#endif
