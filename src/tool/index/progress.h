/* A bar on stderr, if that is a terminal. */
#ifndef UT_PROGRESS_H
#define UT_PROGRESS_H

/* Any thread may call this. The bar never goes back. */
void ut_progress_show(double part);

/* Wipes it out. */
void ut_progress_end(void);

/* The scan has the bar up to here, and the linking of the graph the rest. */
#define UT_PROGRESS_OF_SCAN 0.7

#endif
