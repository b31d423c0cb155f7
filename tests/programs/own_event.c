/* Succeeds if the kernel lets this process count its page faults; with an argument, also those
 * inside the kernel. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct perf_event_attr faults = { .type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof faults,
                                      .config = PERF_COUNT_SW_PAGE_FAULTS,
                                      .exclude_kernel = argc < 2 };

    (void)argv;
    return syscall(SYS_perf_event_open, &faults, 0, -1, -1, 0) < 0;
}
