/* What a program may do or rely on, and must still be able to with the library inside it. */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unitrace.h>

/* Enough to fill many windows. */
static void record_much(void)
{
    for (int i = 0; i < 200000; i++) {
        UNITRACE_SCOPE("step");
    }
}

static void keeps_errno(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    errno = EDOM;
    record_much();
    unitrace_end("stray");
    unitrace_counter_record(unitrace_counter_define("counter", NULL), 1);
    unitrace_metadata("key", "value");
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    CHECK(errno == EDOM);
}

static void keeps_signals(void)
{
    struct sigaction action;
    sigset_t mask;

    record_much();
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < SIGSYS; number++) {
        sigaction(number, NULL, &action);
        printf("%d %d\n", action.sa_handler == SIG_DFL, sigismember(&mask, number));
    }
}

static void traps_floating_point(void)
{
    feenableexcept(FE_ALL_EXCEPT);
    record_much();
}

static void on_timer(int number)
{
    (void)number;
    UNITRACE_SCOPE("handler");
}

static void records_in_handler(void)
{
    struct itimerval often = { { 0, 100 }, { 0, 100 } };

    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_timer }, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    record_much();
    signal(SIGALRM, SIG_IGN);
}

static void forks(void)
{
    int status;

    unitrace_begin("parent");
    if (fork() == 0) {
        record_much();
        unitrace_end("parent");
        exit(7);
    }
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 7);
    unitrace_end("parent");
}

/* Its own files then get the numbers that were ours. */
static void closes_descriptors(void)
{
    for (int fd = 3; fd < 100; fd++)
        close(fd);
    for (int i = 0; i < 8; i++)
        CHECK(open("mine", O_RDWR | O_CREAT, 0666) >= 0);
    record_much();
}

static void changes_directory(void)
{
    CHECK(chdir("/") == 0);
    record_much();
}

static void limits_file_size(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 500000, 500000 }) == 0);
    record_much();
}

static void loses_stderr(void)
{
    int ends[2];

    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    unitrace_end("stray");
    record_much();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(keeps_errno),
        SCENARIO(keeps_signals),
        SCENARIO(traps_floating_point),
        SCENARIO(records_in_handler),
        SCENARIO(forks),
        SCENARIO(closes_descriptors),
        SCENARIO(changes_directory),
        SCENARIO(limits_file_size),
        SCENARIO(loses_stderr),
    };

    (void)argc;
    CHECK(errno == 0);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 42;
}
