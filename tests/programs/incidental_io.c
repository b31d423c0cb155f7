/* Usage: incidental_io SCENARIO. I/O in places where recording it could do harm. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void write_file(const char *name)
{
    int fd = creat(name, 0600);

    CHECK(write(fd, "abc", 3) == 3 && close(fd) == 0);
}

static void wait_for(pid_t child)
{
    int status;

    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* It tells whether it has stayed below the CPU time from which it may be recorded. */
static void brief_child(void)
{
    write_file("parent");

    pid_t child = fork();

    if (child == 0) {
        write_file("child");
        execlp("echo", "echo", clock() < CLOCKS_PER_SEC / 100 ? "brief" : "long", (char *)NULL);
        _exit(1);
    }
    wait_for(child);
}

static void working_child(void)
{
    pid_t child = fork();

    if (child == 0) {
        while (clock() < CLOCKS_PER_SEC / 50)
            continue;
        write_file("child");
        _exit(0);
    }
    wait_for(child);
}

static void locking_child(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pid_t child = fork();

    if (child == 0) {
        pthread_mutex_lock(&mutex);
        write_file("child");
        _exit(0);
    }
    wait_for(child);
}

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
static void write_after_vfork(int fd)
{
    pid_t child = vfork();

    if (child == 0) {
        int other = creat("child", 0600);

        _exit(fd >= 0 ? dup2(other, fd) != fd || write(fd, "a", 1) != 1
                      : write(other, "a", 1) != 1);
    }
    wait_for(child);
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)

/* The first comes before recording has started. */
static void vforked_children(void)
{
    write_after_vfork(-1);

    int fd = creat("parent", 0600);

    write_after_vfork(fd);
    CHECK(write(fd, "abc", 3) == 3);
}

static sem_t done;

static void notified(union sigval unused)
{
    (void)unused;
    write_file("helper");
    sem_post(&done);
}

/* The C library makes this thread without the pthread_create that programs see. */
static void helper_thread(void)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified };
    struct itimerspec soon = { .it_value.tv_nsec = 1 };
    timer_t timer;

    write_file("parent");
    sem_init(&done, 0, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &soon, NULL) == 0 && sem_wait(&done) == 0);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

/* A time limit that ends whatever the program is doing. */
static void jumps(void)
{
    static volatile int count;
    struct itimerval often = { { 0, 200 }, { 0, 200 } };
    sigset_t mask;
    int state;

    write_file("before");
    signal(SIGALRM, jump_out);
    if (sigsetjmp(way_out, 1) == 0)
        setitimer(ITIMER_REAL, &often, NULL);
    if (++count < 200) {
        for (;;)
            close(open("before", O_RDONLY));
    }
    signal(SIGALRM, SIG_IGN);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
    CHECK(state == PTHREAD_CANCEL_ENABLE && !sigismember(&mask, SIGPIPE));
    write_file("after");
}

static void say_last_words(int number)
{
    _exit(write(STDOUT_FILENO, "last words", 10) == 10 ? 0 : number);
}

static void crash_handler(void)
{
    size_t page = (size_t)getpagesize(), size = (size_t)MINSIGSTKSZ + 6144;
    char *room =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = { .sa_handler = say_last_words, .sa_flags = SA_ONSTACK };

    CHECK(mprotect(room, page, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = room + page, .ss_size = size }, NULL) == 0);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static void late_crash_handler(void)
{
    write_file("before");
    crash_handler();
}

static void *scan_for_ever(void *stream)
{
    char word[8];

    CHECK(fscanf(stream, "%7s", word) == 1);
    sem_post(&done);
    CHECK(fscanf(stream, "%7s", word) != EOF);
    return NULL;
}

static void cancelled(void)
{
    int ends[2];
    pthread_t thread;
    void *result;

    CHECK(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == 0 && write(ends[1], "one ", 4) == 4);
    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, scan_for_ever, stdin);
    CHECK(sem_wait(&done) == 0 && pthread_cancel(thread) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(ftrylockfile(stdin) == 0);
    funlockfile(stdin);
}

enum { FILES = 250, COPIES = 210 };

static void many_descriptors(void)
{
    for (int file = 0; file < FILES; file++) {
        char name[32];

        snprintf(name, sizeof name, "file-%d", file);

        int fd = creat(name, 0600);

        for (int copy = 20; copy < 20 + COPIES; copy++)
            CHECK(dup2(fd, copy) == copy && write(copy, "a", 1) == 1);
        close(fd);
    }
}

#define FOUR(statement) statement statement statement statement

static void many_paths_and_files(void)
{
    for (int file = 0; file < 1600; file++) {
        char name[32];

        snprintf(name, sizeof name, "file-%d", file);

        int fd = creat(name, 0600);

        FOUR(FOUR(FOUR(CHECK(write(fd, "a", 1) == 1);)))
        close(fd);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(brief_child),      SCENARIO(working_child),        SCENARIO(locking_child),
        SCENARIO(vforked_children), SCENARIO(helper_thread),        SCENARIO(jumps),
        SCENARIO(crash_handler),    SCENARIO(late_crash_handler),   SCENARIO(cancelled),
        SCENARIO(many_descriptors), SCENARIO(many_paths_and_files),
    };

    CHECK(argc == 2);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
