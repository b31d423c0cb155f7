#include "spool/size_limit.h"

#include "base/compiler.h"
#include "base/syscalls.h"

#include <linux/quota.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statfs.h>

#define MOST_FOR_PROCESS (UINT64_C(4) << 30)
#define MOST_FOR_JOB (UINT64_C(16) << 30)
#define LEAST_FOR_PROCESS (UINT64_C(256) << 10)

/* The archive takes three times the spool's space for regions and up to eight for MPI, and is
 * written while the spool exists. A twentieth for the spool leaves over half of the room to the
 * program. */
enum { ARCHIVES_PER_SPOOL = 8, SHARE_OF_ROOM = 20 };

/* The same on all processors, and unknown to the headers before Linux 5.14. */
enum { QUOTACTL_FD = 443 };

static uint64_t room_in_quota(int fd, unsigned type, long owner)
{
    struct if_dqblk quota = { 0 };

    if (UT_SYSCALL(QUOTACTL_FD, fd, QCMD((unsigned)Q_GETQUOTA, type), owner, &quota) != 0)
        return UINT64_MAX;

    uint64_t blocks = quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit;
    uint64_t most = blocks * QIF_DQBLKSIZE;

    return blocks ? most - UT_MIN(quota.dqb_curspace, most) : UINT64_MAX;
}

/* A directory's quota shows as the size of its file system. A seccomp filter might kill the process
 * for asking about the others. */
static uint64_t room_on_disk(int fd)
{
    struct statfs disk = { 0 };
    uint64_t room = UT_SYSCALL(SYS_fstatfs, fd, &disk) == 0 && disk.f_blocks > 0
                        ? disk.f_bavail * (uint64_t)disk.f_bsize
                        : UINT64_MAX;

    if (UT_SYSCALL(SYS_prctl, PR_GET_SECCOMP) != 0)
        return room;

    uint64_t of_user = room_in_quota(fd, USRQUOTA, UT_SYSCALL(SYS_geteuid, 0));
    uint64_t of_group = room_in_quota(fd, GRPQUOTA, UT_SYSCALL(SYS_getegid, 0));

    return UT_MIN(room, UT_MIN(of_user, of_group));
}

uint64_t ut_default_size_limit(int fd, uint64_t size, uint64_t processes)
{
    struct rlimit file = { RLIM_INFINITY, RLIM_INFINITY };
    uint64_t room = room_on_disk(fd);
    uint64_t of_disk = room / processes / SHARE_OF_ROOM + size / SHARE_OF_ROOM;
    uint64_t limit = UT_MIN(UT_MIN(MOST_FOR_PROCESS, MOST_FOR_JOB / processes), of_disk);

    UT_SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &file);
    return UT_MAX(UT_MIN(limit, file.rlim_cur / ARCHIVES_PER_SPOOL), LEAST_FOR_PROCESS);
}
