#include "run/ancestors.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "run/launcher.h"
#include "run/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct descriptor_search {
    char directory[32], wanted[64];
    int fd;
};

static bool try_descriptor(const char *name, void *context)
{
    struct descriptor_search *search = context;
    char path[64], target[sizeof search->wanted] = "";

    snprintf(path, sizeof path, "%s/%.16s", search->directory, name);
    if (readlink(path, target, sizeof target - 1) > 0 && strcmp(target, search->wanted) == 0)
        search->fd = ut_open_high(path, O_RDWR);
    return search->fd < 0;
}

int ut_process_open_memory(long pid, const char *name)
{
    struct descriptor_search search = { .fd = -1 };

    snprintf(search.directory, sizeof search.directory, "/proc/%ld/fd", pid);
    snprintf(search.wanted, sizeof search.wanted, "/memfd:%s (deleted)", name);
    ut_list_directory(search.directory, try_descriptor, &search);
    return search.fd;
}

/* The commands of a pipeline share a group too, but they have the parent of its leader. */
static int open_in_group_leader(const struct ut_ancestor_search *search, long first_outside)
{
    struct ut_proc leader;

    if (getpgrp() == getpid() || !ut_proc_read(&leader, getpgrp()) ||
        leader.parent == first_outside)
        return -1;
    return ut_process_open_memory(getpgrp(), search->memory_name);
}

int ut_ancestors_open_memory(const struct ut_ancestor_search *search)
{
    long first_outside = 0; /* the nearest ancestor in another process group */
    size_t count = 0;
    struct ut_proc proc;

    for (long pid = getppid(); ut_proc_read(&proc, pid); pid = proc.parent) {
        if (ut_launcher_is_daemon(proc.name) && !search->passes_launchers)
            return -1;

        int fd = ut_process_open_memory(pid, search->memory_name);

        if (search->pids && count < search->most_pids)
            search->pids[count++] = (uint32_t)pid;
        if (fd >= 0)
            return fd;
        if (!first_outside && getpgid((pid_t)pid) != getpgrp())
            first_outside = pid;
    }
    return open_in_group_leader(search, first_outside);
}

bool ut_is_child_of_launcher(void)
{
    struct ut_proc parent;

    return ut_proc_read(&parent, getppid()) && ut_launcher_is_daemon(parent.name);
}
