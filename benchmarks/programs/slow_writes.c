/* Usage: slow_writes COMMAND... Runs the command, and delays each pwrite and pwritev of it by 20
 * ms, one after the other. A tracer such as strace would also stop the command at each signal. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DELAY_US = 20000 };

static int listen_to_writes(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pwrite64, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pwritev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &filter);
}

int main(int argc, char **argv)
{
    int listener = argc > 1 ? listen_to_writes() : -1;
    pid_t child = listener >= 0 ? fork() : -1;

    if (child == 0)
        execvp(argv[1], argv + 1);
    if (child <= 0) {
        perror("slow_writes");
        return 2;
    }

    struct pollfd news[] = { { listener, POLLIN, 0 },
                             { (int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0 } };
    long writes = 0;
    int status = 0;

    while (poll(news, 2, -1) > 0 && !news[1].revents) {
        struct seccomp_notif call = { 0 };

        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;

        struct seccomp_notif_resp answer = { .id = call.id,
                                             .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

        usleep(DELAY_US);
        writes += ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0;
    }
    printf("%ld\n", writes);
    return waitpid(child, &status, 0) != child || status != 0;
}
