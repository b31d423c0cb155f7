/* What a program may do or rely on, and must still be able to with the library inside it. */
#include "check.h"
#include "newer_glibc.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

/* Enough to fill many windows. */
static void record_much(void)
{
    for (int i = 0; i < 80000; i++) {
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
    for (int i = 0; i < 2; i++)
        unitrace_counter_record(unitrace_counter_define("diverging", NULL), 1.7e308);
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
    closefrom(3);
    for (int i = 0; i < 200; i++)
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

static void reuses_stderr(void)
{
    fclose(stderr);
    CHECK(open("mine", O_RDWR | O_CREAT, 0666) == STDERR_FILENO);
    unitrace_end("stray");
    record_much();
}

static void sets_time_zone(void)
{
    struct tm calendar;

    setenv("TZ", "JST-9", 1);
    printf("%d\n", localtime_r(&(time_t){ 0 }, &calendar)->tm_hour);
    record_much();
}

static void *exit_from_here(void *unused)
{
    (void)unused;
    record_much();
    exit(42);
}

static void exits_on_a_small_stack(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    CHECK(pthread_create(&thread, &small, exit_from_here, NULL) == 0);
    pthread_join(thread, NULL);
}

static void exit_at_signal(int number)
{
    exit(number == SIGALRM ? 42 : 1);
}

static void exits_on_a_signal_stack(void)
{
    static char stack[16384];

    record_much();
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = exit_at_signal, .sa_flags = SA_ONSTACK },
              NULL);
    raise(SIGALRM);
}

static void exits_quickly(void)
{
    record_much();
    quick_exit(42);
}

static void *nothing(void *argument)
{
    return argument;
}

enum { BLOCK_BYTES = 100000 }; /* too few for a mapping of their own */

static void *volatile block;
static char *trap;

static void exit_at_trap(int number)
{
    mprotect(trap, getpagesize(), PROT_READ | PROT_WRITE);
    exit(number == SIGSEGV ? 42 : 1);
}

/* Whoever next touches the allocator's header of `chunk` gets a signal, whose handler exits. */
static void set_trap(char *chunk)
{
    trap = chunk - 1 - (uintptr_t)(chunk - 1) % getpagesize();
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = exit_at_trap }, NULL);
    CHECK(mprotect(trap, getpagesize(), PROT_NONE) == 0);
}

/* Leaves a block between two others. Once there has been a second thread, malloc takes locks. */
static char *allocate(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
    block = malloc(BLOCK_BYTES);

    char *middle = malloc(BLOCK_BYTES);

    block = malloc(BLOCK_BYTES);
    return middle;
}

static void exits_inside_malloc(void)
{
    char *chunk = block = allocate();
    volatile uintptr_t address = (uintptr_t)chunk;

    free(block);
    set_trap((char *)address); // NOLINT: only the address is used
    block = malloc(BLOCK_BYTES);
    abort();
}

/* The trap is on the next block, at which free looks only when it holds the lock. */
static void exits_inside_free(void)
{
    char *volatile chunk = allocate();

    set_trap(block);
    free(chunk);
    abort();
}

static void exits_beside_malloc(void)
{
    set_trap(block = allocate());
    *(volatile char *)trap = 0;
    abort();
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
        SCENARIO(reuses_stderr),
        SCENARIO(sets_time_zone),
        SCENARIO(exits_on_a_small_stack),
        SCENARIO(exits_on_a_signal_stack),
        SCENARIO(exits_quickly),
        SCENARIO(exits_inside_malloc),
        SCENARIO(exits_inside_free),
        SCENARIO(exits_beside_malloc),
    };

    (void)argc;
    CHECK(errno == 0);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 42;
}
