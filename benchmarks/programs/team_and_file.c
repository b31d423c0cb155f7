/* Usage: team_and_file KIND ROUNDS TIMES. Each round prints the nanoseconds of the floor and of the
 * work. */
#include "timing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void parallel_region(long times)
{
    for (long i = 0; i < times; i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

/* To where the kernel has the least to do, and so adds the least noise. */
static void write_byte(long times)
{
    int fd = open("/dev/null", O_WRONLY);

    for (long i = 0; i < times; i++) {
        if (write(fd, "", 1) != 1)
            abort();
    }
    close(fd);
}

static void print_byte(long times)
{
    FILE *stream = fopen("/dev/null", "w");

    for (long i = 0; i < times; i++)
        fputc('x', stream);
    fclose(stream);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    loop_function *work = strcmp(argv[1], "write") == 0   ? write_byte
                          : strcmp(argv[1], "fputc") == 0 ? print_byte
                                                          : parallel_region;
    long times = strtol(argv[3], NULL, 10);

    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        double floor_ns = nanoseconds_each(floor_loop, times);

        printf("%f %f\n", floor_ns, nanoseconds_each(work, times));
    }
    return 0;
}
