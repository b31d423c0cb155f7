/* Makes a wrapped call from each kind of frame that a processor's port must know. */
#include "check.h"

#include <alloca.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unitrace.h>

#define APART __attribute__((noinline))

static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static volatile int sink;

/* Something follows each call, so that none becomes a jump. */
APART static void leaf(volatile char *memory)
{
    // NOLINTNEXTLINE(bugprone-signal-handler): the program raises the signal itself
    sink = pthread_cond_signal(&condition) + (memory ? *memory = 0 : 0);
}

APART static void huge(void)
{
    char memory[1 << 20];

    leaf(memory);
}

APART static void variable(size_t size)
{
    leaf(alloca(size));
}

APART static void aligned(void)
{
    _Alignas(256) char memory[256];

    leaf(memory);
}

APART static void handler(int number)
{
    leaf(NULL);
    sink = number;
}

APART static void interrupted(void)
{
    signal(SIGUSR1, handler);
    sink = raise(SIGUSR1);
}

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

/* The vector is kept on the stack, so the frame's size depends on the processor. */
APART static void vectors(void)
{
    svint32_t numbers = svindex_s32(sink, 1);

    leaf(NULL);
    sink = (int)svaddv_s32(svptrue_b32(), numbers);
}
#else
APART static void vectors(void)
{
    leaf(NULL);
    sink = 0;
}
#endif

APART static void stacks(void)
{
    unitrace_enter(unitrace_region_define("region", NULL, 0));
    unitrace_leave(unitrace_region_define("region", NULL, 0));
    huge();
    variable(100);
    aligned();
    interrupted();
    vectors();
    sink = 0;
}

static jmp_buf landing;

APART static void small_jumper(void)
{
    longjmp(landing, 1);
}

APART static void large_jumper(void)
{
    volatile char memory[4000];

    memory[0] = 1;
    longjmp(landing, memory[0]);
}

/* What follows a jump has a larger frame than what was left, and then a smaller one. */
APART static void jumps(void)
{
    if (!setjmp(landing))
        small_jumper();
    aligned();
    if (!setjmp(landing))
        small_jumper();
    pthread_cond_signal(&condition);
    if (!setjmp(landing))
        large_jumper();
    leaf(NULL);
    sink = 0;
}

/* The library's sum of this counter overflows, and is inexact. */
static void floats(void)
{
    CHECK(fesetround(FE_UPWARD) == 0);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    for (int i = 0; i < 2; i++)
        unitrace_counter_record(unitrace_counter_define("diverging", NULL), DBL_MAX);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO && fegetround() == FE_UPWARD);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(stacks), SCENARIO(jumps),
                                                 SCENARIO(floats) };

    (void)argc;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
