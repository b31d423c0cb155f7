// A function, or with -DTIMERS a timer of TAU's, that is throttled and then takes longer. The
// program prints the time that it has itself measured around the slow calls.
#include "check.h"

#include <time.h>
#include <unistd.h>
#ifdef TIMERS
#include <TAU.h>
#else
#define TAU_PROFILE(name, type, group)
#endif

#define KEPT extern "C" __attribute__((noinline))

enum { QUICK_CALLS = 300000 };

static double slow_s;

UNSEEN static double now()
{
    timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

KEPT void update(double seconds)
{
    TAU_PROFILE("update", "", TAU_DEFAULT);
    if (seconds < -1) {
        puts("waiting to be killed");
        fflush(stdout);
        pause();
    } else if (seconds < 0) {
        usleep(500000);
        exit(0);
    } else if (seconds >= 0.01) {
        usleep((useconds_t)(seconds * 1e6));
    } else if (seconds > 0) {
        for (double end = now() + seconds; now() < end;)
            continue;
    }
}

KEPT void outer(double seconds)
{
    TAU_PROFILE("outer", "", TAU_DEFAULT);
    update(seconds);
}

UNSEEN static void call(void (*function)(double), long times, double seconds)
{
    double start = now();

    for (long i = 0; i < times; i++)
        function(seconds);
    slow_s += seconds > 0 ? now() - start : 0;
}

UNSEEN static void for_good()
{
    call(update, QUICK_CALLS, 0);
    call(update, 10, 0.05);
}

UNSEEN static void once()
{
    call(update, QUICK_CALLS, 0);
    call(update, 1, 0.5);
    call(update, QUICK_CALLS, 0);
}

// Each call is far shorter than a step of the kernel's coarse clock.
UNSEEN static void a_little()
{
    call(update, QUICK_CALLS, 0);
    call(update, 8000, 100e-6);
}

UNSEEN static void nested()
{
    call(outer, QUICK_CALLS, 0);
    call(outer, 5, 0.1);
}

UNSEEN static void and_back()
{
    for_good();
    call(update, 10L * QUICK_CALLS, 0);
}

UNSEEN static void exits()
{
    call(update, QUICK_CALLS, 0);
    update(-1);
}

UNSEEN static void is_killed()
{
    call(update, QUICK_CALLS, 0);
    update(-2);
}

int main(int, char **argv)
{
    static const scenario scenarios[] = { SCENARIO(for_good), SCENARIO(once),
                                          SCENARIO(a_little), SCENARIO(nested),
                                          SCENARIO(and_back), SCENARIO(exits),
                                          SCENARIO(is_killed) };
    TAU_PROFILE("main", "", TAU_DEFAULT);

    play(scenarios, COUNT_OF(scenarios), argv);
    printf("%f\n", slow_s);
}
