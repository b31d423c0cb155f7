#include "base/descriptors.h"

#include "base/compiler.h"
#include "base/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int moved_high(int fd)
{
    int high = fd < 0 ? -1 : (int)UT_SYSCALL(SYS_fcntl, fd, F_DUPFD_CLOEXEC, UT_LOWEST_DESCRIPTOR);

    if (high < 0)
        return fd;
    ut_sys_close(fd);
    return high;
}

int ut_open_high(const char *path, int flags)
{
    return ut_open_high_at(AT_FDCWD, path, flags);
}

int ut_open_high_at(int directory, const char *path, int flags)
{
    return moved_high((int)UT_SYSCALL(SYS_openat, directory, path, flags | O_CLOEXEC, 0600));
}

long ut_descriptor_limit(void)
{
    struct rlimit limit = { 0 };

    UT_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    return (long)UT_MIN(limit.rlim_cur, INT_MAX);
}

/* A file that only we have. Callers that hold descriptors do so one at a time. */
static struct {
    int fd;
    dev_t device;
    ino_t inode;
    atomic_bool exists, is_lost;
} token;

static bool is_token(int fd)
{
    struct stat status;

    return ut_sys_fstat(fd, &status) == 0 && status.st_dev == token.device &&
           status.st_ino == token.inode;
}

static void make_token(void)
{
    struct stat status;

    token.fd = moved_high(memfd_create("unitrace", MFD_CLOEXEC));
    if (fstat(token.fd, &status) == 0) {
        token.device = status.st_dev;
        token.inode = status.st_ino;
        token.exists = true;
    }
}

bool ut_descriptors_are_intact(void)
{
    int saved_errno = errno;

    if (token.exists && !token.is_lost && !is_token(token.fd))
        token.is_lost = true;
    errno = saved_errno;
    return !token.is_lost;
}

void ut_hold_low_descriptors(struct ut_low_descriptors *low)
{
    size_t found = 0;

    *low = (struct ut_low_descriptors){ 0 };
    if (!token.exists)
        make_token();
    /* Under a tight limit, another thread's open() could fail meanwhile. */
    if (!token.exists || !ut_descriptors_are_intact() ||
        ut_descriptor_limit() <= 2L * UT_LOWEST_DESCRIPTOR)
        return;
    for (int fd, least = 0;
         found < UT_COUNT_OF(low->next_free) &&
         (fd = (int)UT_SYSCALL(SYS_fcntl, token.fd, F_DUPFD_CLOEXEC, least)) >= 0;
         least = fd + 1) {
        if (fd < UT_LOWEST_DESCRIPTOR) {
            low->held[fd] = true;
        } else {
            low->next_free[found++] = fd;
            ut_sys_close(fd);
        }
    }
}

static bool is_counter(int fd)
{
    char path[32], target[32] = "";

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return ut_sys_readlink(path, target, sizeof target - 1) > 0 &&
           strcmp(target, "anon_inode:[perf_event]") == 0;
}

/* Another thread may have put a file of its own on one of the numbers, with dup2. */
void ut_release_low_descriptors(const struct ut_low_descriptors *low)
{
    for (int fd = 0; fd < UT_LOWEST_DESCRIPTOR; fd++) {
        if (low->held[fd] && is_token(fd))
            ut_sys_close(fd);
    }
    for (size_t i = 0; i < UT_COUNT_OF(low->next_free) && low->next_free[i]; i++) {
        if ((int)UT_SYSCALL(SYS_fcntl, low->next_free[i], F_GETFD) == 0 &&
            is_counter(low->next_free[i]))
            UT_SYSCALL(SYS_fcntl, low->next_free[i], F_SETFD, FD_CLOEXEC);
    }
}
