/* Times a loop beside as many pairs of bare time stamp reads, which are the floor. */
#ifndef TIMING_H
#define TIMING_H

#include <time.h>
#include <x86intrin.h>

typedef void loop_function(long times);

static void floor_loop(long times)
{
    static _Thread_local volatile unsigned long long sink;

    for (long i = 0; i < times; i++) {
        sink = __rdtsc();
        sink = __rdtsc();
    }
    (void)sink;
}

static double nanoseconds_each(loop_function *loop, long times)
{
    struct timespec start, end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    loop(times);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           (double)times;
}

#endif
