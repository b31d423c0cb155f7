/* Lets the call trees go on after the results have been written, without a trace. The gate is
 * closed in all of these. */
#ifndef UT_RESUMPTION_H
#define UT_RESUMPTION_H

#include <stdint.h>

/* The time between the two counts for no path. */
void ut_threads_resume(uint64_t stopped_ticks, uint64_t now);

/* The newest time at which the program has entered a region. Calls of pthreads, and a rank's of
 * MPI, do not count, since libraries also make them while they are unloaded. Neither does I/O
 * that nobody has asked for, since many programs print a last line. */
uint64_t ut_threads_last_work(void);

/* The readings of all counters so far. */
uint64_t ut_threads_count_readings(void);

#endif
