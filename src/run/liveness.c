#include "run/liveness.h"

#include "base/mappings.h"
#include "model/identity.h"
#include "model/run_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANY_INODE UINT64_MAX

const struct ut_process_identity *ut_this_process(void)
{
    static struct ut_process_identity identity;

    if (identity.pid != (uint64_t)getpid()) {
        identity = (struct ut_process_identity){ 0 };
        ut_identity_read(&identity);
    }
    return &identity;
}

bool ut_is_this_machine(const struct ut_process_identity *identity)
{
    return strcmp(identity->boot_id, ut_this_process()->boot_id) == 0;
}

static bool is_wanted(const struct ut_mapping *line, void *context)
{
    const struct ut_mapping *wanted = context;

    return strstr(line->name, wanted->name) &&
           (wanted->inode == ANY_INODE || line->inode == wanted->inode);
}

bool ut_process_maps(uint64_t pid, uint64_t start_time, const char *name, const char *path)
{
    struct ut_mapping wanted = { .inode = ANY_INODE, .name = name };
    char entry[64];
    struct stat status;

    if (start_time == 0 || ut_identity_start_time(pid) != start_time)
        return false;
    if (path)
        wanted.inode = stat(path, &status) == 0 ? status.st_ino : 0;
    snprintf(entry, sizeof entry, "/proc/%" PRIu64 "/maps", pid);

    enum ut_mappings_result result = ut_mappings_search(entry, is_wanted, &wanted);

    /* A process of another user keeps its mappings secret. The list is also empty once the main
     * thread has ended, while others may run on. */
    snprintf(entry, sizeof entry, "/proc/%" PRIu64 "/task", pid);
    return result == UT_MAPPING_FOUND || result == UT_MAPPINGS_UNREADABLE ||
           (result == UT_MAPPINGS_EMPTY && stat(entry, &status) == 0 && status.st_nlink > 3);
}

bool ut_state_is_locked(const char *state)
{
    struct flock lock = { .l_type = F_RDLCK };
    int fd = state ? open(state, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW) : -1;
    bool is_locked = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

    if (fd >= 0)
        close(fd);
    return is_locked;
}

bool ut_process_lives(const struct ut_process_identity *identity, const char *state)
{
    return ut_state_is_locked(state) ||
           (ut_is_this_machine(identity) &&
            ut_process_maps(identity->pid, identity->start_time, UT_STATE_SUFFIX, state));
}
