/* The ways in which a process starts others. With IN_JOB, the first one is an MPI rank. */
#include "check.h"
#include "newer_glibc.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

#ifdef IN_JOB
#include <mpi.h>
#endif

enum { HUNG_AFTER_S = 120 };

static char **arguments;

static void begin_job(void)
{
#ifdef IN_JOB
    MPI_Init(NULL, NULL);
#endif
}

static void end_job(void)
{
#ifdef IN_JOB
    MPI_Finalize();
#endif
}

static void work(const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        unitrace_begin(name);
        unitrace_end(name);
    }
}

static int await(pid_t child)
{
    int status = 0;

    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static void await_file(const char *name)
{
    alarm(HUNG_AFTER_S);
    while (access(name, F_OK) != 0)
        usleep(2000);
}

static void tell_pid(const char *prefix)
{
    char name[64];

    snprintf(name, sizeof name, "%s-%d", prefix, getpid());
    CHECK(close(open(name, O_WRONLY | O_CREAT, 0666)) == 0);
}

static void in_child(void (*act)(void))
{
    pid_t child = fork();

    if (child == 0) {
        act();
        _exit(0);
    }
    CHECK(await(child) == 0);
}

static void run_self(char *scenario)
{
    pid_t child;

    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){ arguments[0], scenario, NULL },
                      environ) == 0);
    CHECK(await(child) == 0);
}

static void work_once(void)
{
    work("work", 1);
}

static void helps(void)
{
    work("helper", 3);
}

static void workers_end_in_each_way(void)
{
    begin_job();
    unitrace_begin("parent");
    for (int way = 0; way < 5; way++) {
        pid_t child = fork();

        if (child > 0) {
            printf("%d ", await(child));
            fflush(stdout);
            continue;
        }
        work("work", 5);
        if (way == 0)
            exit(3);
        if (way == 1)
            _exit(4);
        if (way == 4)
            execl("/bin/true", "true", NULL);
        raise(way == 2 ? SIGTERM : SIGKILL);
    }
    unitrace_end("parent");
    end_job();
}

static void *work_on_thread(void *unused)
{
    work("on thread", 2);
    return unused;
}

static void start_thread_and_child(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, work_on_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    in_child(work_once);
}

static void has_grandchildren(void)
{
    begin_job();
    in_child(start_thread_and_child);
    in_child(work_once);
    end_job();
}

static void forks_before_its_first_event(void)
{
    for (int i = 0; i < 3; i++)
        in_child(work_once);
}

static void runs_commands(void)
{
    begin_job();
    for (char **command = arguments + 2; *command; command++)
        CHECK(system(*command) == 0); // NOLINT(cert-env33-c)
    work_once();
    end_job();
}

static void become_helper(void)
{
    work_once();
    execl(arguments[0], arguments[0], "helps", NULL);
}

static void become_tool(void)
{
    execl("/bin/true", "true", NULL);
}

static void starts_programs(void)
{
    begin_job();
    run_self("helps");
    in_child(become_helper);
    in_child(become_tool);
    end_job();
}

static void starts_children_around_the_job(void)
{
    in_child(work_once);
    run_self("helps");
    begin_job();
    in_child(work_once);
    end_job();
    in_child(work_once);
    run_self("helps");
}

static void serve(void)
{
    CHECK(setsid() > 0);
    work_once();
    if (fork() != 0)
        _exit(0);
    work("early", 2);
    tell_pid("daemon");
    closefrom(0);
    await_file("go");
    work("late", 3);
    exit(0);
}

/* The daemon ends only when the test lets it, which is after this process. */
static void leaves_a_daemon(void)
{
    int ends[2];
    char byte;

    begin_job();
    CHECK(pipe(ends) == 0);
    if (fork() == 0)
        serve();
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 0 && wait(NULL) > 0);
    end_job();
}

static void forks_many(void)
{
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
        in_child(work_once);
}

static void hangs_with_children(void)
{
    begin_job();
    in_child(work_once);
    unitrace_begin(fork() == 0 ? "child hangs" : "parent hangs");
    tell_pid("hung");
    await_file("never");
}

static void works_after_the_job(void)
{
    begin_job();
    unitrace_begin("outer");
    work("work", 2);
    end_job();
    work("work", 3);
    unitrace_begin("late");
    usleep(50000);
    unitrace_end("late");
    unitrace_end("outer");
}

static void idles_after_the_job(void)
{
    begin_job();
    end_job();
    usleep(300000);
}

static void computes_after_the_job(void)
{
    begin_job();
    end_job();
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC * 3 / 10;)
        continue;
}

static __attribute__((noinline)) void burn(void)
{
    while (clock() < CLOCKS_PER_SEC / 10) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

static void write_file(void)
{
    int fd = open("data", O_WRONLY | O_CREAT, 0666);

    CHECK(write(fd, "12345", 5) == 5 && close(fd) == 0);
}

static void has_children_without_regions(void)
{
    work_once();
    in_child(burn);
    in_child(write_file);
}

/* Nothing before the fork is an event, and the parent ends without handlers. */
static void becomes_a_daemon(void)
{
    CHECK(daemon(1, 1) == 0);
    work_once();
}

static void burn_and_die(void)
{
    while (clock() < CLOCKS_PER_SEC / 2)
        continue;
    raise(SIGKILL);
}

static void loses_a_worker_without_events(void)
{
    work_once();

    pid_t child = fork();

    if (child == 0)
        burn_and_die();
    CHECK(WIFSIGNALED(await(child)));
}

static void exit_quickly(void)
{
    work_once();
    quick_exit(0);
}

static void has_a_child_that_exits_quickly(void)
{
    work_once();
    in_child(exit_quickly);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(helps),
        SCENARIO(workers_end_in_each_way),
        SCENARIO(has_grandchildren),
        SCENARIO(forks_before_its_first_event),
        SCENARIO(runs_commands),
        SCENARIO(starts_programs),
        SCENARIO(starts_children_around_the_job),
        SCENARIO(leaves_a_daemon),
        SCENARIO(forks_many),
        SCENARIO(hangs_with_children),
        SCENARIO(works_after_the_job),
        SCENARIO(idles_after_the_job),
        SCENARIO(computes_after_the_job),
        SCENARIO(has_children_without_regions),
        SCENARIO(becomes_a_daemon),
        SCENARIO(loses_a_worker_without_events),
        SCENARIO(has_a_child_that_exits_quickly),
    };

    (void)argc;
    arguments = argv;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
