/* Times enter and leave pairs beside pairs of bare time stamp reads, in alternating rounds.
 * Usage: pairs KIND ROUNDS PAIRS. Prints the nanoseconds of both for each round. */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unitrace.h>
#include <x86intrin.h>

enum { SIBLINGS = 64 };

static unitrace_region regions[SIBLINGS];
static volatile unsigned long long sink;

static void bare(long pairs)
{
    for (long i = 0; i < pairs; i++) {
        sink = __rdtsc();
        sink = __rdtsc();
    }
}

static void one_region(long pairs)
{
    for (long i = 0; i < pairs; i++) {
        unitrace_enter(regions[0]);
        unitrace_leave(regions[0]);
    }
}

/* Goes through all 4096 paths of two levels. */
static void many_paths(long pairs)
{
    for (long i = 0; i < pairs / 2; i++) {
        unitrace_enter(regions[i % SIBLINGS]);
        unitrace_enter(regions[i / SIBLINGS % SIBLINGS]);
        unitrace_leave(regions[i / SIBLINGS % SIBLINGS]);
        unitrace_leave(regions[i % SIBLINGS]);
    }
}

static void by_name(long pairs)
{
    for (long i = 0; i < pairs; i++) {
        unitrace_begin("a region's name");
        unitrace_end("a region's name");
    }
}

static double time_per_pair(void (*loop)(long), long pairs)
{
    struct timespec start, end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    loop(pairs);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           (double)pairs;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    void (*loop)(long) = strcmp(argv[1], "paths") == 0  ? many_paths
                         : strcmp(argv[1], "name") == 0 ? by_name
                                                        : one_region;
    long pairs = strtol(argv[3], NULL, 10);

    for (int i = 0; i < SIBLINGS; i++)
        regions[i] = unitrace_region_define("region", __FILE__, i + 1);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        double clock_only = time_per_pair(bare, pairs);

        printf("%f %f\n", clock_only, time_per_pair(loop, pairs));
    }
    return 0;
}
