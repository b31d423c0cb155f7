/* Reads the spools of the processes that a rank has started. They never take part in writing the
 * results, and nobody waits for them: one that still runs is read as far as it has come. */
#ifndef UT_DESCENDANTS_H
#define UT_DESCENDANTS_H

#include "results/unify/processes.h"

struct ut_descendant {
    struct ut_spool_reader spool;
    char *name; /* of its files, without their suffixes */
    uint64_t start_real_ns;
    bool is_running;
};

/* A zeroed struct has none. */
struct ut_descendants {
    const char *journal_copies; /* a directory, or NULL; see journal_copy.h */
    char *directory;
    struct UT_VECTOR(struct ut_descendant) all; /* in the order of their starts */
    struct UT_VECTOR(struct ut_process_spool) list;
    uint32_t unread; /* spools that are damaged, private, or on another node */
    bool has_passed_limit;
    struct ut_bytes warnings;
};

/* They get the rank, the number of ranks and the run id of `rank`. `reads_journals` is as for
 * ut_spool_find_end. `journal_copies` is NULL unless their job goes on while they are read. */
void ut_descendants_open(struct ut_descendants *descendants, const char *directory,
                         const struct ut_spool_header *rank, bool reads_journals,
                         const char *journal_copies);

/* Lists them after the rank's own spool, which may be NULL. The list is empty if memory has run
 * out. Call it once. */
struct ut_process_spools ut_descendants_list(struct ut_descendants *descendants,
                                             struct ut_spool_reader *own);

/* Once they are in the results: deletes the spools of those that had ended, and the events of the
 * others. The directory goes too if nothing is left in it. */
void ut_descendants_remove(const struct ut_descendants *descendants);
void ut_descendants_close(struct ut_descendants *descendants);

#endif
