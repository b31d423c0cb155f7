/* A thread that writes full windows to the journal file, so that a slow file system holds up
 * neither the program nor the heartbeat. A process that never fills half a window has none. */
#ifndef UT_JOURNAL_WRITER_H
#define UT_JOURNAL_WRITER_H

/* In a forked child, and before the heartbeat's thread starts, which alone calls the second. */
void ut_journal_writer_allow(void);
void ut_journal_writer_start_if_due(void);

/* Returns when the thread has ended. No other starts until that is allowed again. */
void ut_journal_writer_stop(void);

#endif
