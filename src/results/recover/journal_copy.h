/* A process whose trace has reached its size limit overwrites its journal, while results are made
 * by reading that several times. Those of a running job are therefore made from a copy. */
#ifndef UT_JOURNAL_COPY_H
#define UT_JOURNAL_COPY_H

#include "spool/reader.h"

/* A small journal may be overwritten at once, and is copied at once. Call the first function right
 * after the state was read, and the second before any event is. Without room for a copy in the
 * directory, the spool goes on to read the journal itself. */
void ut_journal_copy_if_small(struct ut_spool_reader *spool, const char *directory);
void ut_journal_copy_if_reused(struct ut_spool_reader *spool, const char *directory);
void ut_journal_copy_remove(const struct ut_spool_reader *spool, const char *directory);

#endif
