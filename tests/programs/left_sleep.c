/* A signal handler jumps out of a sleep, and the program then waits in another way. It prints how
 * long the sleep has lasted at most. */
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static sigjmp_buf back;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void jump(int number)
{
    siglongjmp(back, number);
}

static __attribute__((noinline)) void nap(void)
{
    ualarm(200000, 0);
    for (;;)
        sleep(100);
}

int main(void)
{
    static double start;

    start = now();
    signal(SIGALRM, jump);
    if (!sigsetjmp(back, 1))
        nap();
    printf("%f\n", now() - start);
    return poll(NULL, 0, 300);
}
