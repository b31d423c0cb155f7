/* Plays a file system that lacks some calls: lacking CALL=ERRNO... COMMAND...
 * The command's calls of that kind then fail so, also those that bypass the C library. With 0 they
 * succeed and do nothing, as a lock seems to that no other node sees. */
#include "check.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY = -1 };

static const struct call {
    const char *kind;
    unsigned number;
    int second_argument;
} calls[] = {
    { "fallocate", SYS_fallocate, ANY }, { "flock", SYS_flock, ANY },
    { "lockf", SYS_fcntl, F_SETLK },     { "lockf", SYS_fcntl, F_GETLK },
    { "sendfile", SYS_sendfile, ANY },   { "sendfile", SYS_copy_file_range, ANY },
    { "statfs", SYS_statfs, ANY },       { "statfs", SYS_fstatfs, ANY },
    { "sync", SYS_fdatasync, ANY },      { "sync", SYS_fsync, ANY },
    { "truncate", SYS_truncate, ANY },   { "truncate", SYS_ftruncate, ANY },
    { "utime", SYS_utimensat, ANY },     { "mknod", SYS_mknodat, ANY },
    { "link", SYS_symlinkat, ANY },      { "link", SYS_linkat, ANY },
#ifdef SYS_symlink
    { "mknod", SYS_mknod, ANY },         { "link", SYS_symlink, ANY },
    { "link", SYS_link, ANY },
#endif
};

static void refuse(const struct call *call, unsigned error)
{
    unsigned char jump_if_other = call->second_argument == ANY ? 0 : 1;
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)call->second_argument, 0, jump_if_other),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { sizeof code / sizeof *code, code };

    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char **argv)
{
    int first = 1;

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    for (char *sign; first < argc && (sign = strchr(argv[first], '=')) && *argv[first] != '/';
         first++) {
        int known = 0;

        *sign = '\0';
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
            if (strcmp(calls[i].kind, argv[first]) == 0) {
                refuse(&calls[i], (unsigned)strtoul(sign + 1, NULL, 10));
                known++;
            }
        }
        CHECK(known > 0);
    }
    CHECK(first < argc);
    execvp(argv[first], argv + first);
    return 127;
}
