#include "base/descriptors.h"

#include "base/compiler.h"
#include "base/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOWEST_DESCRIPTOR = 100 };

int ut_move_high(int fd)
{
    int high = fd < 0 ? -1 : (int)UT_SYSCALL(SYS_fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);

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
    return ut_move_high((int)UT_SYSCALL(SYS_openat, directory, path, flags | O_CLOEXEC, 0600));
}

long ut_descriptor_limit(void)
{
    struct rlimit limit = { 0 };

    UT_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    return (long)UT_MIN(limit.rlim_cur, INT_MAX);
}

UT_THREAD_LOCAL bool ut_descriptors_are_private;

/* Before Linux 5.9, the table is copied first. /proc says how large it is. */
static bool close_copies(void)
{
    char status[2048] = "";
    int fd = ut_sys_open("/proc/thread-self/status", O_RDONLY, 0);
    const char *size =
        ut_sys_read(fd, status, sizeof status - 1) > 0 ? strstr(status, "FDSize:") : NULL;

    for (long i = size ? strtol(size + strlen("FDSize:"), NULL, 10) : ut_descriptor_limit();
         i-- > 0;)
        ut_sys_close((int)i);
    return true;
}

void ut_descriptors_go_private(void)
{
    enum { CLOSE_RANGE = 436, UNSHARE = 1 << 1 }; /* older headers lack them */

    ut_descriptors_are_private = UT_SYSCALL(CLOSE_RANGE, 0, UINT_MAX, UNSHARE) == 0 ||
                                 (UT_SYSCALL(SYS_unshare, CLONE_FILES) == 0 && close_copies());
}

/* A file that only we have. */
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

void ut_descriptors_watch(void)
{
    struct stat status;

    token.fd = ut_move_high(memfd_create("unitrace", MFD_CLOEXEC));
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
