/* Usage: paced_pairs PAIRS NANOSECONDS. Enters and leaves a region at that interval, and prints the
 * nanoseconds of the longest pair. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unitrace.h>

static long now_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    unitrace_region region = unitrace_region_define("region", __FILE__, __LINE__);
    long interval = strtol(argv[2], NULL, 10), longest = 0;

    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        long began = now_ns();

        unitrace_enter(region);
        unitrace_leave(region);

        long took = now_ns() - began;

        longest = took > longest ? took : longest;
        while (now_ns() < began + interval)
            continue;
    }
    printf("%ld\n", longest);
    return 0;
}
