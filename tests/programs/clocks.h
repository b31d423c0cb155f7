/* Lets a test program measure what the library should have seen. */
#ifndef CLOCKS_H
#define CLOCKS_H

#include <time.h>

static inline double seconds(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* By the library's clock. That of MPI_Wtime may be slewed by NTP. */
static inline double now(void)
{
    return seconds(CLOCK_MONOTONIC_RAW);
}

#endif
