/* For -finstrument-functions: recursion, hot functions, and ways of not returning. */
#include "check.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>
#include <unitrace_tools.h>

// NOLINTBEGIN(misc-no-recursion)
#define KEPT __attribute__((noinline)) static

static volatile long sink;
static long amount;
static jmp_buf landing;

KEPT void tiny(void)
{
    sink = 1;
}

KEPT void nap(void)
{
    usleep(20000);
}

KEPT void mostly_tiny(int naps)
{
    if (naps)
        nap();
}

static void hot(void)
{
    for (long i = 0; i < amount; i++)
        tiny();
    for (int i = 0; i < 30000; i++)
        mostly_tiny(i == 29999);
}

KEPT void sleep_down(int depth)
{
    usleep(10000);
    if (depth > 1)
        sleep_down(depth - 1);
}

static void recursion(void)
{
    sleep_down(5);
}

KEPT void down(long depth)
{
    if (depth > 1)
        down(depth - 1);
    else
        tiny();
    sink = depth;
}

static void deep(void)
{
    down(amount);
    nap();
}

KEPT void right(int depth);

KEPT void left(int depth)
{
    if (depth > 1) {
        left(depth - 1);
        right(depth - 1);
    }
}

KEPT void right(int depth)
{
    if (depth > 1) {
        left(depth - 1);
        right(depth - 1);
    }
}

/* Each call has a path of its own. */
static void wide(void)
{
    left((int)amount);
}

KEPT void jump(int depth)
{
    if (depth == 1)
        longjmp(landing, 1);
    if (depth > 1)
        jump(depth - 1);
    sink = 0;
}

static void jumps(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    for (volatile int round = 0; round < 2000; round++) {
        if (!setjmp(landing))
            jump(round == 0 ? 1500 : 2);
        if (round % 2 && pthread_mutex_lock(&mutex) == 0)
            pthread_mutex_unlock(&mutex);
        tiny();
    }
}

KEPT void start_timer(void)
{
    unitrace_begin("timer");
}

KEPT void stop_timer(void)
{
    unitrace_end("timer");
}

static void timers(void)
{
    for (int i = 0; i < 3; i++) {
        start_timer();
        nap();
        stop_timer();
    }
}

KEPT void resume(void)
{
    tiny();
    unitrace_resume();
    tiny();
}

static void paused(void)
{
    unitrace_pause();
    nap();
    resume();
    tiny();
}

static void on_signal(int number)
{
    sink = number;
}

KEPT void interrupted(void)
{
    raise(SIGUSR1);
    tiny();
}

/* The handler's stack lies above the functions that it interrupts. */
static void signal_stack(void)
{
    char room[65536];
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

    CHECK(sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room }, NULL) == 0);
    sigaction(SIGUSR1, &action, NULL);
    interrupted();
    sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static sigjmp_buf timeout;

static void on_alarm(int number)
{
    sink = number;
    if (--amount >= 0)
        siglongjmp(timeout, 1);
}

/* Most of the signals come in the middle of an event. A longer time would only add events. */
static void timeouts(void)
{
    signal(SIGALRM, on_alarm);
    sigsetjmp(timeout, 1);
    if (amount > 0)
        ualarm(10 + amount % 32, 0);
    while (*(volatile long *)&amount > 0)
        tiny();
    nap();
}

KEPT void with_large_frame(void)
{
    volatile unsigned char room[16384];

    room[0] = 1;
    sink = room[0];
}

/* The first event after each jump lies as deep on the stack as a handler's would. */
static void deep_timeouts(void)
{
    signal(SIGALRM, on_alarm);
    if (sigsetjmp(timeout, 1) != 0)
        with_large_frame();
    if (amount > 0)
        ualarm(10 + amount % 32, 0);
    while (*(volatile long *)&amount > 0)
        tiny();
}

/* Likewise in the middle of a warning that has been given before. */
static void warned_timeouts(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    unitrace_warn("again");
    signal(SIGALRM, on_alarm);
    sigsetjmp(timeout, 1);
    if (amount > 0)
        ualarm(300, 0);
    while (*(volatile long *)&amount > 0)
        unitrace_warn("again");
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void *work(void *unused)
{
    for (long i = 0; i < amount; i++)
        tiny();
    pthread_exit(unused);
}

static void threads(void)
{
    pthread_t workers[3];

    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(hot),      SCENARIO(recursion),       SCENARIO(deep),
        SCENARIO(wide),     SCENARIO(jumps),           SCENARIO(timers),
        SCENARIO(paused),   SCENARIO(signal_stack),    SCENARIO(threads),
        SCENARIO(timeouts), SCENARIO(warned_timeouts), SCENARIO(deep_timeouts),
    };

    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
// NOLINTEND(misc-no-recursion)
