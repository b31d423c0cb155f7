/* Records until the library's writer has started, and then does what its argument says. A step is
 * one value of a counter, which counts up from 0. */
#include "check.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unitrace.h>

/* A step takes one word, or two on a slow machine. A window has about 16,000. */
enum { STEPS_AT_ONCE = 9000, OWN_STATUS = 42 };

static int steps;

static void take_steps(void)
{
    unitrace_counter counter = unitrace_counter_define("step", "");

    for (int i = 0; i < STEPS_AT_ONCE; i++)
        unitrace_counter_record(counter, steps++);
}

/* Plain system calls are not recorded. */
static bool is_idle_writer(const char *thread)
{
    char path[300], text[64] = "";

    snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread);

    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);

    syscall(SYS_read, fd, text, sizeof text - 1);
    syscall(SYS_close, fd);
    return strstr(text, "(unitrace-write) S");
}

/* The writer sleeps once it has made its spare windows, and has written all that were full. */
static void await_idle_writer(void)
{
    for (bool is_found = false; !is_found;) {
        DIR *threads = opendir("/proc/self/task");

        CHECK(threads);
        for (struct dirent *entry; !is_found && (entry = readdir(threads));)
            is_found = is_idle_writer(entry->d_name);
        closedir(threads);
        syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 }, NULL);
    }
}

static void print_steps(void)
{
    printf("%d\n", steps);
    fflush(stdout);
}

static void awaits_a_kill(void)
{
    take_steps();
    take_steps();
    take_steps();
    printf("%d ", getpid());
    print_steps();
    pause();
}

/* The child has neither of its parent's threads, and must get a writer of its own. */
static void forks(void)
{
    int status;

    take_steps();

    pid_t child = fork();

    take_steps();
    if (child == 0) {
        await_idle_writer();
        take_steps();
        exit(OWN_STATUS);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    print_steps();
    exit(WEXITSTATUS(status));
}

static void ends_its_thread(void)
{
    take_steps();
    print_steps();
    pthread_exit(NULL);
}

static void ends_its_thread_by_number(void)
{
    take_steps();
    print_steps();
    syscall(SYS_exit, OWN_STATUS);
}

static void becomes_a_shell(void)
{
    take_steps();
    CHECK(execl("/nowhere", "nothing", NULL) == -1 && errno == ENOENT);
    take_steps();
    print_steps();
    execl("/bin/sh", "sh", "-c", "exit 42", NULL);
}

/* Entering a mount namespace needs privileges, which a new user namespace gives. */
static void enters_namespaces(void)
{
    take_steps();
    errno = EDOM;
    CHECK(unshare(CLONE_NEWUSER) == 0 && errno == EDOM && unshare(CLONE_NEWNS) == 0);
    await_idle_writer();
    take_steps();
    CHECK(setns(open("/proc/thread-self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
    await_idle_writer();
    take_steps();
    print_steps();
    exit(OWN_STATUS);
}

/* No thread can start after this, so the program's own writes the windows. */
static void loses_the_writer(void)
{
    take_steps();
    CHECK(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    for (int i = 0; i < 2; i++)
        take_steps();
    print_steps();
    exit(OWN_STATUS);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(awaits_a_kill),    SCENARIO(forks),
        SCENARIO(ends_its_thread),  SCENARIO(ends_its_thread_by_number),
        SCENARIO(becomes_a_shell),  SCENARIO(enters_namespaces),
        SCENARIO(loses_the_writer),
    };

    (void)argc;
    take_steps();
    await_idle_writer();
    play(scenarios, COUNT_OF(scenarios), argv);
    return 1;
}
