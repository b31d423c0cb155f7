/* Children, descriptors, directories, signal handlers and allocators, beside threads that record.
 */
#include "newer_glibc.h"
#include "steps.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#ifdef IN_JOB
#include <mpi.h>
#endif

enum { WORKERS = 2, FORKS = 20, CHILD_STATUS = 7, HUNG_AFTER_S = 30 };

static char **arguments;
static atomic_bool is_over;
static atomic_int workers_running;

static void await(pid_t child)
{
    int status = 0;

    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == CHILD_STATUS);
}

/* New names keep the library's locks busy. */
static void *work_until_over(void *unused)
{
    workers_running++;
    for (int i = 0; i == 0 || (i < 500 && !is_over); i++) {
        char name[32];

        snprintf(name, sizeof name, "name %d", i);
        unitrace_begin(name);
        unitrace_interval_end(unitrace_interval_begin(unitrace_region_define(name, NULL, 0)));
        take_steps(10);
        unitrace_end(name);
        sched_yield();
    }
    while (!is_over)
        usleep(1000);
    return unused;
}

/* No thread starts or ends during the act: a child would inherit a lock of AddressSanitizer's. */
static void beside_workers(void (*act)(void))
{
    pthread_t workers[WORKERS];

    start_threads(workers, WORKERS, work_until_over);
    while (workers_running < WORKERS)
        sched_yield();
    act();
    is_over = true;
    join_threads(workers, WORKERS);
}

static void *use_all_of_the_api(void *unused)
{
    unitrace_region region = unitrace_region_define("child", NULL, 0);

    take_steps(100);
    unitrace_begin("child");
    unitrace_counter_record(unitrace_counter_define("child", NULL), 1);
    unitrace_metric_add(unitrace_metric_define("child", NULL), 1);
    unitrace_interval_end(unitrace_interval_begin(region));
    unitrace_phase_switch(region);
    unitrace_metadata("child", "child");
    unitrace_message_send(0, 0, 1);
#ifndef UNITRACE_DISABLE
    CHECK(unitrace_path_current() && unitrace_region_totals(region, &(unitrace_totals){ 0 }));
#endif
    unitrace_end("child");
    return unused;
}

static void fork_children(void)
{
    unitrace_begin("parent");
    for (int i = 0; i < FORKS; i++) {
        pthread_t threads[2];
        pid_t child = fork();

        if (child == 0) {
            alarm(HUNG_AFTER_S);
            start_threads(threads, COUNT_OF(threads), use_all_of_the_api);
            use_all_of_the_api(NULL);
            join_threads(threads, COUNT_OF(threads));
            unitrace_pause();
            unitrace_resume();
            unitrace_end("parent");
            exit(CHILD_STATUS);
        }
        await(child);
        take_steps(1);
    }
    unitrace_end("parent");
}

static void forks(void)
{
    beside_workers(fork_children);
}

/* The parent records first, so that whatever the child wrote to its spool would stay. */
static void fork_past_handlers(pid_t (*make_child)(void))
{
    int ends[2];
    char byte;

    CHECK(pipe(ends) == 0);
    take_steps(1);

    pid_t child = make_child();

    if (child == 0) {
        CHECK(read(ends[0], &byte, 1) == 1);
        use_all_of_the_api(NULL);
        _exit(CHILD_STATUS);
    }
    take_steps(10);
    CHECK(write(ends[1], "", 1) == 1);
    await(child);
}

static void forks_without_handlers(void)
{
    fork_past_handlers(_Fork);
}

static pid_t bare_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
}

static void forks_by_system_call(void)
{
    fork_past_handlers(bare_fork);
}

static volatile sig_atomic_t is_child, children;

static void fork_at_signal(int number)
{
    int saved_errno = errno;
    pid_t child = number == SIGALRM && children < 2 * FORKS ? _Fork() : -1;

    is_child = child == 0;
    if (child > 0) {
        await(child);
        children++;
        ualarm(200, 0);
    }
    errno = saved_errno;
}

/* The child returns into whatever event the signal has interrupted. */
static void forks_in_a_handler(void)
{
    take_steps(1);
    CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = fork_at_signal }, NULL) == 0);
    ualarm(200, 0);
    while (!is_child && children < 2 * FORKS)
        take_steps(1);
    if (is_child)
        _exit(CHILD_STATUS);
}

static void *define_until_over(void *unused)
{
    char name[32];
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    workers_running++;
    for (int i = 0; !is_over; i++) {
        snprintf(name, sizeof name, "%d", i % 2);
        unitrace_metadata("key", i < 200000 ? name : "");
    }
    return unused;
}

/* The child goes on to a lock of the library's, which another thread often holds. */
static void forks_in_a_handler_beside_threads(void)
{
    pthread_t other;

    take_steps(1);
    start_threads(&other, 1, define_until_over);
    while (!workers_running)
        sched_yield();
    CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = fork_at_signal }, NULL) == 0);
    ualarm(200, 0);
    while (!is_child && children < 2 * FORKS)
        unitrace_metadata("other key", "");
    if (is_child)
        _exit(CHILD_STATUS);
    is_over = true;
    join_threads(&other, 1);
}

static void *step_once(void *unused)
{
    take_steps(1);
    return unused;
}

static void (*use_plug_in)(void);

/* This alone never takes the lock on the list of objects, which a child would inherit. */
static void *close_handles_until_over(void *unused)
{
    for (int i = 0; i == 0 || (i < 20000 && !is_over); i++) {
        CHECK(dlclose(dlopen(NULL, RTLD_NOW)) == 0);
        use_plug_in();
        take_steps(1);
    }
    return unused;
}

static int stop_at_once(struct dl_phdr_info *info, size_t size, void *unused)
{
    return info && size && !unused;
}

static void forks_children_that_use_the_loader(void)
{
    pthread_t workers[WORKERS];

    CHECK(use_plug_in = (void (*)(void))dlsym(dlopen("./handlers.so", RTLD_NOW), "use"));
    start_threads(workers, WORKERS, close_handles_until_over);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();

        if (child == 0) {
            alarm(HUNG_AFTER_S);
            _exit(dl_iterate_phdr(stop_at_once, NULL) ? CHILD_STATUS : 1);
        }
        await(child);
    }
    is_over = true;
    join_threads(workers, WORKERS);
}

/* What a command inherits must not depend on the library. */
#define COMMAND "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; exit 7"

static void run_commands(void)
{
    char *const words[] = { "sh", "-c", COMMAND, NULL };
    char line[100];
    pid_t child;

    CHECK(WEXITSTATUS(system(COMMAND)) == CHILD_STATUS); // NOLINT(cert-env33-c)

    FILE *output = popen(COMMAND, "r"); // NOLINT(cert-env33-c)

    while (output && fgets(line, sizeof line, output))
        CHECK(write(STDOUT_FILENO, line, strlen(line)) > 0);
    CHECK(output && WEXITSTATUS(pclose(output)) == CHILD_STATUS);
    CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, words, environ) == 0);
    await(child);
    if ((child = fork()) == 0) {
        execv("/bin/sh", words);
        _exit(1);
    }
    await(child);
    if ((child = vfork()) == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execv("/bin/sh", words);
        _exit(1);
    }
    await(child);
    if ((child = vfork()) == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execv("/missing", words);
        _exit(CHILD_STATUS);
    }
    await(child);
    take_steps(1);
}

static void runs_commands(void)
{
    beside_workers(run_commands);
}

static __attribute__((noinline)) void become_shell(void)
{
    closefrom(3);
    execl("/bin/sh", "sh", "-c", "exit 7", NULL);
    _exit(1);
}

/* The child shares the parent's memory, and never leaves the function. */
static void vforks_into_a_function(void)
{
    for (int i = 0; i < FORKS; i++) {
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

        if (child == 0)
            become_shell(); // NOLINT(clang-analyzer-unix.Vfork)
        await(child);
        take_steps(1);
    }
}

static void replaces_itself(void)
{
    take_steps(5);
    execl(arguments[0], arguments[0], "steps", NULL);
    CHECK(false);
}

static void steps(void)
{
    take_steps(4000);
}

static void *step_much(void *unused)
{
    steps();
    return unused;
}

/* The standard three go too, and each time its own file gets the numbers that were ours. */
static void closes_everything(void)
{
    int output = fcntl(STDOUT_FILENO, F_DUPFD, 250);
    pthread_t workers[WORKERS];
    struct stat status;

    take_steps(1);
    for (int round = 0; round < 3; round++) {
        CHECK(close_range(0, output - 1, 0) == 0);
        closefrom(output + 1);
        for (int fd = 0; fd < 200; fd++)
            CHECK(open("mine", O_RDWR | O_CREAT, 0666) == fd);
        start_threads(workers, WORKERS, step_much);
        join_threads(workers, WORKERS);
        for (int fd = 0; fd < 200; fd++)
            CHECK(fstat(fd, &status) == 0 && status.st_size == 0 && lseek(fd, 0, SEEK_CUR) == 0);
    }
    CHECK(dup2(output, STDOUT_FILENO) == STDOUT_FILENO);
}

/* Before the first event, and into a directory that then is gone. */
static void wanders(void)
{
    char name[] = "gone-XXXXXX", path[32];

    CHECK(mkdtemp(name) && chdir(name) == 0);
    snprintf(path, sizeof path, "../%s", name);
    CHECK(rmdir(path) == 0);
    steps();
}

static atomic_long handled;

static void on_signal(int number)
{
    char name[] = "handler a";
    int saved_errno = errno = number + 1000;

    name[sizeof name - 2] = (char)(name[sizeof name - 2] + handled++ % 26);
    unitrace_begin(name);
    unitrace_counter_record(unitrace_counter_define(name, NULL), 1);
    unitrace_end(name);
    CHECK(errno == saved_errno);
}

static void on_signal_keeping_errno(int number)
{
    int saved_errno = errno;

    on_signal(number);
    errno = saved_errno;
}

static void handle(int number)
{
    struct sigaction action = { .sa_handler = on_signal_keeping_errno,
                                .sa_flags = SA_RESTART | SA_ONSTACK };

    CHECK(sigaction(number, &action, NULL) == 0);
}

/* The handler is each thread's first event, and runs on a small stack of its own. */
static void *raise_and_step(void *unused)
{
    char stack[16384];

    CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        CHECK(raise(SIGUSR1) == 0);
        take_steps(1);
    }
    CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
    return unused;
}

static void raises_signals(void)
{
    pthread_t workers[WORKERS];

    handle(SIGUSR1);
    raise_and_step(NULL);
    start_threads(workers, WORKERS, raise_and_step);
    join_threads(workers, WORKERS);
}

static void *allocate_and_step(void *unused)
{
    void *volatile blocks[64];

    for (size_t round = 0; round < 20; round++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            CHECK(blocks[i] = malloc(1 + (i * 977 + round * 31) % 70000));
        take_steps(5);
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            free(blocks[i]);
    }
    return unused;
}

static void allocates(void)
{
    pthread_t workers[4];

    allocate_and_step(NULL);
    for (int round = 0; round < 4; round++) {
        start_threads(workers, COUNT_OF(workers), allocate_and_step);
        join_threads(workers, COUNT_OF(workers));
    }
}

static int nothing(void *unused)
{
    return unused != NULL;
}

/* Once there has been a second thread, malloc takes locks. This kind of thread is no event. */
static void is_first_seen_inside_malloc(void)
{
    static void *volatile block;
    thrd_t thread;

    CHECK(thrd_create(&thread, nothing, NULL) == thrd_success);
    CHECK(thrd_join(thread, NULL) == thrd_success);
    handle(SIGALRM);
    ualarm(1000, 0);
    while (!handled) {
        block = malloc(5000);
        free(block);
    }
    take_steps(1);
}

static void allocates_and_forks(void)
{
    CHECK(dlsym(RTLD_DEFAULT, "mallctl"));
    allocates();
    forks();
}

/* The signals meet threads as they start, record, allocate and end. */
static void is_stormed(void)
{
    struct itimerval often = { { 0, 100 }, { 0, 100 } };
    sigset_t alarms;

    handle(SIGALRM);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    setitimer(ITIMER_REAL, &often, NULL);
    allocates();
    for (int round = 0; round < 50; round++) {
        pthread_t workers[WORKERS];

        start_threads(workers, WORKERS, step_once);
        pthread_sigmask(SIG_BLOCK, &alarms, NULL);
        join_threads(workers, WORKERS);
        pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(forks),
        SCENARIO(forks_without_handlers),
        SCENARIO(forks_by_system_call),
        SCENARIO(forks_in_a_handler_beside_threads),
        SCENARIO(forks_children_that_use_the_loader),
        SCENARIO(forks_in_a_handler),
        SCENARIO(runs_commands),
        SCENARIO(vforks_into_a_function),
        SCENARIO(replaces_itself),
        SCENARIO(steps),
        SCENARIO(closes_everything),
        SCENARIO(wanders),
        SCENARIO(raises_signals),
        SCENARIO(is_stormed),
        SCENARIO(is_first_seen_inside_malloc),
        SCENARIO(allocates_and_forks),
    };

    (void)argc;
    arguments = argv;
#ifdef IN_JOB
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){ 0 });
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    tell_steps();
    return 0; /* on another status, the launcher ends the other ranks */
#else
    play(scenarios, COUNT_OF(scenarios), argv);
    return tell_steps();
#endif
}
