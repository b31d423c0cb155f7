#include "metrics/usage.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_SIZE = 16384 };

static const char *field(const char *status, const char *label)
{
    const char *found = strstr(status, label);

    return found ? found + strlen(label) + strspn(found + strlen(label), " \t") : "";
}

static uint64_t number(const char *status, const char *label)
{
    return strtoull(field(status, label), NULL, 10);
}

static bool read_status(int fd, char status[STATUS_SIZE])
{
    ssize_t length = pread(fd, status, STATUS_SIZE - 1, 0);

    status[UT_MAX(length, 0)] = '\0';
    return number(status, "\nTgid:") != 0;
}

void ut_usage_read(struct ut_usage *usage, int *kept_fd)
{
    int fd = kept_fd ? *kept_fd : -1;
    char *pages = ut_pages_alloc(STATUS_SIZE); /* the stack may be smaller than this */
    const char *status = pages ? pages : "";
    struct timespec cpu = { 0 };
    struct sysinfo node = { 0 };

    /* The program may have closed the descriptor, and the number may be its own now. */
    if (pages && !read_status(fd, pages))
        read_status(fd = ut_open_high("/proc/self/status", O_RDONLY), pages);
    if (kept_fd)
        *kept_fd = fd;
    else if (fd >= 0)
        close(fd);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    sysinfo(&node);

    const char *affinity = field(status, "\nCpus_allowed_list:");

    *usage = (struct ut_usage){
        .resident_bytes = number(status, "\nVmRSS:") * 1024,
        .peak_bytes = number(status, "\nVmHWM:") * 1024,
        .virtual_bytes = number(status, "\nVmSize:") * 1024,
        .peak_virtual_bytes = number(status, "\nVmPeak:") * 1024,
        .node_free_bytes = (uint64_t)node.freeram * node.mem_unit,
        .cpu_ns = (uint64_t)cpu.tv_sec * 1000000000 + (uint64_t)cpu.tv_nsec,
        .live_threads = number(status, "\nThreads:") - (*field(status, "\nState:") == 'Z'),
    };
    snprintf(usage->affinity, sizeof usage->affinity, "%.*s", (int)strcspn(affinity, "\n"),
             affinity);
    ut_pages_free(pages, STATUS_SIZE);
}

bool ut_affinity_is_one_core(const char *affinity)
{
    char path[80], siblings[64];

    if (!strpbrk(affinity, ",-"))
        return *affinity != '\0';
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%ld/topology/thread_siblings_list",
             strtol(affinity, NULL, 10));
    ut_read_start(path, siblings, sizeof siblings);
    siblings[strcspn(siblings, "\n")] = '\0';
    /* On a machine of one core, nobody has bound anything. */
    return strcmp(affinity, siblings) == 0 && sysconf(_SC_NPROCESSORS_ONLN) > 2;
}
