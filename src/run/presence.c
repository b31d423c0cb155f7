#include "run/presence.h"

#include "model/identity.h"
#include "model/run_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum finding { FOUND, NOT_FOUND, NO_LINES };

const struct ut_process_identity *ut_this_process(void)
{
    static struct ut_process_identity identity;

    if (identity.pid == 0)
        ut_identity_read(&identity);
    return &identity;
}

bool ut_is_this_machine(const struct ut_process_identity *identity)
{
    return strcmp(identity->boot_id, ut_this_process()->boot_id) == 0;
}

static enum finding find_line_with(int fd, const char *one, const char *other)
{
    static char text[2 * PATH_MAX];
    enum finding finding = NO_LINES;
    size_t kept = 0;

    for (ssize_t size; (size = read(fd, text + kept, sizeof text - 1 - kept)) > 0;) {
        char *line = text;

        finding = NOT_FOUND;
        text[kept + (size_t)size] = '\0';
        for (char *end; (end = strchr(line, '\n')); line = end + 1) {
            *end = '\0';
            if (strstr(line, one) && strstr(line, other))
                return FOUND;
        }
        kept = strlen(line) % (sizeof text - 1); /* a line that fills the buffer is dropped */
        memmove(text, line, kept);
    }
    return finding;
}

bool ut_process_maps(uint64_t pid, uint64_t start_time, const char *name, const char *path)
{
    char entry[64], inode[32] = "";
    struct stat status;

    if (start_time == 0 || ut_identity_start_time(pid) != start_time)
        return false;
    if (path)
        snprintf(inode, sizeof inode, " %ju ",
                 stat(path, &status) == 0 ? (uintmax_t)status.st_ino : 0);
    snprintf(entry, sizeof entry, "/proc/%" PRIu64 "/maps", pid);

    /* A process of another user keeps its mappings secret. */
    int fd = open(entry, O_RDONLY | O_CLOEXEC);
    enum finding finding = fd < 0 ? FOUND : find_line_with(fd, name, inode);

    if (fd >= 0)
        close(fd);

    /* The list is also empty once the main thread has ended, while others may run on. */
    snprintf(entry, sizeof entry, "/proc/%" PRIu64 "/task", pid);
    return finding == FOUND ||
           (finding == NO_LINES && stat(entry, &status) == 0 && status.st_nlink > 3);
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
