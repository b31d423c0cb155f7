/* A bar on stderr, if that is a terminal. */
#ifndef UT_PROGRESS_H
#define UT_PROGRESS_H

void ut_progress_show(double part);

/* Wipes it out. */
void ut_progress_end(void);

#endif
