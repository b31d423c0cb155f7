/* Finds out how far a spool that was read from its files goes. */
#ifndef UT_SPOOL_END_H
#define UT_SPOOL_END_H

#include "spool/reader.h"

/* Whether the process got as far as its first call tree. */
bool ut_spool_has_begun(const struct ut_spool_reader *spool);

/* The ticks of its last sign of life. With `reads_journal`, each trace is also cut where it cannot
 * be read any more, and `problem` then says why. */
uint64_t ut_spool_find_end(struct ut_spool_reader *spool, bool reads_journal, const char **problem);

/* The reader has its own copy of the header, which may be changed. */
static inline struct ut_spool_header *ut_copied_header(struct ut_spool_reader *spool)
{
    return (struct ut_spool_header *)spool->header;
}

#endif
