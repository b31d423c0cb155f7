#include "model/identity.h"

#include "base/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_TIME_FIELD = 22 };

static uint64_t read_start_time(const char *path, char *text, size_t size)
{
    ut_read_start(path, text, size);

    /* Field 2 is the program's name in parentheses, and may hold spaces. */
    const char *at = strrchr(text, ')');

    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static int64_t read_monotonic_shift(char *text, size_t size)
{
    static const char label[] = "monotonic";

    ut_read_start("/proc/self/timens_offsets", text, size);

    char *at = strstr(text, label);
    int64_t seconds = at ? strtoll(at + strlen(label), &at, 10) : 0;

    return at ? seconds * 1000000000 + strtoll(at, NULL, 10) : 0;
}

void ut_identity_read(struct ut_process_identity *identity)
{
    char text[1024];

    gethostname(identity->host, sizeof identity->host - 1);
    ut_read_start("/proc/sys/kernel/random/boot_id", identity->boot_id, sizeof identity->boot_id);
    identity->boot_id[strcspn(identity->boot_id, "\n")] = '\0';
    identity->pid = (uint64_t)getpid();
    identity->start_time = read_start_time("/proc/self/stat", text, sizeof text);
    identity->monotonic_shift_ns = read_monotonic_shift(text, sizeof text);
}

uint64_t ut_identity_start_time(uint64_t pid)
{
    char path[64], text[1024];

    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
    return read_start_time(path, text, sizeof text);
}
