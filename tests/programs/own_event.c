/* Succeeds if the kernel lets this process count its page faults. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    struct perf_event_attr faults = { .type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof faults,
                                      .config = PERF_COUNT_SW_PAGE_FAULTS,
                                      .exclude_kernel = 1 };

    return syscall(SYS_perf_event_open, &faults, 0, -1, -1, 0) < 0;
}
