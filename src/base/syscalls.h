/* System calls that go straight to the kernel. Code that an event can reach makes no others.
 *
 * An event may come from inside another library's hook, which holds a lock. UCX rewrites the C
 * library's mmap and munmap, I/O tools replace its file calls, and libfaketime even its syscall().
 * Calling one of those again would wait for that lock for ever.
 *
 * Each function takes, returns and sets errno like the C library's of the same name. None is a
 * cancellation point. */
#ifndef UT_SYSCALLS_H
#define UT_SYSCALLS_H

#include "base/arch/arch.h"
#include "base/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Like syscall(): UT_SYSCALL(SYS_close, fd). */
#define UT_SYSCALL(...) UT_SYSCALL_PADDED(ut_syscall, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define UT_SYSCALL_PADDED(function, number, a, b, c, d, e, f, ...)                                 \
    function(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The kernel's signal set, which is the start of the C library's. */
enum { UT_KERNEL_SIGSET_SIZE = _NSIG / 8 };

/* Only with UT_ARCH_HAS_BARE_SYSCALL. Returns an error as its negative number. */
#define UT_BARE_SYSCALL(...) UT_SYSCALL_PADDED(ut_bare_syscall, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline long ut_syscall(long number, long a, long b, long c, long d, long e, long f)
{
/* Clang's analyzer cannot see what the kernel writes. */
#if UT_ARCH_HAS_BARE_SYSCALL && !defined __clang_analyzer__
    enum { LARGEST_ERRNO = 4095 };
    long result = ut_bare_syscall(number, a, b, c, d, e, f);

    if (UT_LIKELY(result >= 0 || result < -LARGEST_ERRNO))
        return result;
    errno = (int)-result;
    return -1;
#else
    return syscall(number, a, b, c, d, e, f);
#endif
}

static inline void *ut_sys_mmap(void *address, size_t size, int protection, int flags, int fd,
                                uint64_t offset)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)UT_SYSCALL(SYS_mmap, address, size, protection, flags, fd, offset);
}

static inline int ut_sys_open(const char *path, int flags, mode_t mode)
{
    return (int)UT_SYSCALL(SYS_openat, AT_FDCWD, path, flags, mode);
}

static inline int ut_sys_close(int fd)
{
    return (int)UT_SYSCALL(SYS_close, fd);
}

static inline ssize_t ut_sys_read(int fd, void *buffer, size_t size)
{
    return UT_SYSCALL(SYS_read, fd, buffer, size);
}

static inline ssize_t ut_sys_readlink(const char *path, char *buffer, size_t size)
{
    return UT_SYSCALL(SYS_readlinkat, AT_FDCWD, path, buffer, size);
}

/* On 64-bit machines, the kernel's struct stat is the C library's. */
static inline int ut_sys_fstat(int fd, struct stat *status)
{
    *status = (struct stat){ 0 };
    return (int)UT_SYSCALL(SYS_fstat, fd, status);
}

static inline int ut_sys_stat(const char *path, struct stat *status)
{
    *status = (struct stat){ 0 };
    return (int)UT_SYSCALL(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

static inline int ut_sys_unlink(const char *path)
{
    return (int)UT_SYSCALL(SYS_unlinkat, AT_FDCWD, path, 0);
}

static inline pid_t ut_sys_getpid(void)
{
    return (pid_t)UT_SYSCALL(SYS_getpid);
}

static inline pid_t ut_sys_gettid(void)
{
    return (pid_t)UT_SYSCALL(SYS_gettid);
}

static inline void ut_sys_sched_yield(void)
{
    UT_SYSCALL(SYS_sched_yield);
}

#endif
