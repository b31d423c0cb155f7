#include "metrics/kernel.h"

#include "base/compiler.h"
#include "base/descriptors.h"
#include "base/syscalls.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

/* Under libpfm's names. */
static const struct {
    const char *name, *description;
    int code;
} events[] = {
    { "perf::TASK-CLOCK", "Time on a core", PERF_COUNT_SW_TASK_CLOCK },
    { "perf::CPU-CLOCK", "Time on a core, by the core's own timer", PERF_COUNT_SW_CPU_CLOCK },
    { "perf::PAGE-FAULTS", "Page faults", PERF_COUNT_SW_PAGE_FAULTS },
    { "perf::MINOR-FAULTS", "Page faults that needed no disk", PERF_COUNT_SW_PAGE_FAULTS_MIN },
    { "perf::MAJOR-FAULTS", "Page faults that waited for a disk", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
    { "perf::CONTEXT-SWITCHES", "Context switches", PERF_COUNT_SW_CONTEXT_SWITCHES },
    { "perf::CPU-MIGRATIONS", "Moves to another core", PERF_COUNT_SW_CPU_MIGRATIONS },
};

bool ut_kernel_find(struct ut_papi_event *event)
{
    for (size_t i = 0; i < UT_COUNT_OF(events); i++) {
        if (strcmp(event->name, events[i].name) != 0)
            continue;
        snprintf(event->description, sizeof event->description, "%s", events[i].description);
        snprintf(event->unit, sizeof event->unit, "%s", strstr(event->name, "CLOCK") ? "ns" : "#");
        event->code = events[i].code;
        event->component = UT_KERNEL_COMPONENT;
        event->needs_counter = false;
        return true;
    }
    return false;
}

void ut_kernel_list(void (*visit)(const char *name, void *context), void *context)
{
    for (size_t i = 0; i < UT_COUNT_OF(events); i++)
        visit(events[i].name, context);
}

/* A member that joins a running group may count only from the next context switch on. */
int ut_kernel_add(struct ut_kernel_group *group, const struct ut_papi_event *event)
{
    bool is_in_kernel = event->code == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                        event->code == PERF_COUNT_SW_CPU_MIGRATIONS;
    struct perf_event_attr wanted = { .type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof wanted,
                                      .config = (uint64_t)event->code,
                                      .read_format = PERF_FORMAT_GROUP,
                                      .disabled = group->count == 0,
                                      .exclude_kernel = !is_in_kernel,
                                      .exclude_hv = 1 };

    if (group->count > 0)
        UT_SYSCALL(SYS_ioctl, group->fds[0], PERF_EVENT_IOC_DISABLE, 0);

    int fd = (int)UT_SYSCALL(SYS_perf_event_open, &wanted, 0, -1,
                             group->count > 0 ? group->fds[0] : -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        return errno;
    group->fds[group->count++] = ut_move_high(fd);
    return UT_SYSCALL(SYS_ioctl, group->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 ? 0 : errno;
}

bool ut_kernel_read(const struct ut_kernel_group *group, long long values[UT_MAX_EVENTS])
{
    long long count_and_values[1 + UT_MAX_EVENTS];
    size_t size = group->count * sizeof *values;
    int saved_errno = errno;

    bool is_read = UT_SYSCALL(SYS_read, group->fds[0], count_and_values, sizeof *values + size) ==
                   (long)(sizeof *values + size);

    errno = saved_errno;
    memcpy(values, count_and_values + 1, is_read ? size : 0);
    return is_read;
}

void ut_kernel_stop(struct ut_kernel_group *group)
{
    while (group->count > 0)
        ut_sys_close(group->fds[--group->count]);
}
