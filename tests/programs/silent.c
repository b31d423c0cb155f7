/* Does what its first argument says. With a second, it then prints a line and makes no event until
 * it is killed. */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unitrace.h>

#define IS(name) (strcmp(argv[1], name) == 0)

static nlink_t count_threads(void)
{
    struct stat tasks;

    CHECK(stat("/proc/self/task", &tasks) == 0);
    return tasks.st_nlink - 2;
}

/* Entering a mount namespace needs privileges, which a new user namespace gives. */
static void enter_namespaces(int by_number)
{
    errno = EDOM;
    CHECK((by_number ? syscall(SYS_unshare, CLONE_NEWUSER) : unshare(CLONE_NEWUSER)) == 0);
    CHECK(errno == EDOM && unshare(CLONE_NEWNS) == 0);
    CHECK(unshare(1) == -1 && errno == EINVAL);

    int fd = open("/proc/thread-self/ns/mnt", O_RDONLY);

    CHECK((by_number ? syscall(SYS_setns, fd, 0) : setns(fd, CLONE_NEWNS)) == 0);
}

int main(int argc, char **argv)
{
    unitrace_begin("silent");
    if (IS("namespaces") || IS("by_number"))
        enter_namespaces(IS("by_number"));
    if (IS("pid_namespace"))
        CHECK(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    if (IS("serial"))
        CHECK(__libc_single_threaded);
    if (IS("thread_exit"))
        syscall(SYS_exit, 42);
    if (IS("setuid")) {
        CHECK(setuid(65534) == 0);
        while (count_threads() > 1)
            usleep(10000);
        _exit(0);
    }
    if (IS("other_user"))
        CHECK(setuid(65534) == 0);
    if (argc < 3) {
        unitrace_end("silent");
        return 0;
    }
    puts("silent");
    fflush(stdout);
    for (;;) {
        if (!IS("compute"))
            CHECK(usleep(50000) == 0);
    }
}
