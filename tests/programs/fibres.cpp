// Two fibres take turns. Built with -DREGIONS it has manual regions, and otherwise it is meant for
// -finstrument-functions. With -DBOOST it switches by Boost.Context, which cannot be wrapped.
#include "check.h"

#include <pthread.h>
#include <stdexcept>
#include <ucontext.h>
#include <unistd.h>
#include <unitrace.h>

#ifdef REGIONS
#define MEASURED UNITRACE_FUNCTION()
#else
#define MEASURED (void)0
#endif
#define KEPT extern "C" __attribute__((noinline))

enum { STACK = 128 * 1024, TURNS = 5 };

#ifdef BOOST
#include <boost/context/detail/fcontext.hpp>

namespace boosted = boost::context::detail;

static boosted::fcontext_t home, fibres[2];
static void (*bodies[2])();

UNSEEN static void go_home(int)
{
    home = boosted::jump_fcontext(home, nullptr).fctx;
}

UNSEEN static void go_to(int fibre)
{
    fibres[fibre] = boosted::jump_fcontext(fibres[fibre], &bodies[fibre]).fctx;
}

UNSEEN static void start(boosted::transfer_t from)
{
    home = from.fctx;
    (*(void (**)())from.data)();
    go_home(0);
}

UNSEEN static void make(int fibre, char *stack, void (*body)())
{
    bodies[fibre] = body;
    fibres[fibre] = boosted::make_fcontext(stack + STACK, STACK, start);
}
#else
static ucontext_t home, fibres[2];

UNSEEN static void go_home(int fibre)
{
    CHECK(swapcontext(&fibres[fibre], &home) == 0);
}

UNSEEN static void go_to(int fibre)
{
    CHECK(swapcontext(&home, &fibres[fibre]) == 0);
}

UNSEEN static void make(int fibre, char *stack, void (*body)())
{
    CHECK(getcontext(&fibres[fibre]) == 0);
    fibres[fibre].uc_stack = { stack, 0, STACK };
    fibres[fibre].uc_link = &home;
    makecontext(&fibres[fibre], body, 0);
}
#endif

static char stacks[2][STACK];

KEPT void work(useconds_t microseconds)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    MEASURED;
    pthread_mutex_lock(&mutex);
    usleep(microseconds);
    pthread_mutex_unlock(&mutex);
}

// Both fibres are in here while they are suspended.
KEPT void yield(int fibre)
{
    MEASURED;
    go_home(fibre);
}

KEPT void first()
{
    MEASURED;
    for (int i = 0; i < TURNS; i++) {
        work(10000);
        yield(0);
    }
}

KEPT void second()
{
    MEASURED;
    for (int i = 0; i < TURNS; i++) {
        work(30000);
        yield(1);
    }
}

KEPT void idle()
{
    MEASURED;
    usleep(20000);
}

KEPT void schedule()
{
    MEASURED;
    for (int i = 0; i <= TURNS; i++) {
        go_to(0);
        go_to(1);
        idle();
    }
}

UNSEEN static void take_turns_on(char (*memory)[STACK])
{
    make(0, memory[0], first);
    make(1, memory[1], second);
    schedule();
    idle();
}

UNSEEN static void take_turns()
{
    take_turns_on(stacks);
}

UNSEEN static void on_the_main_stack()
{
    char memory[2][STACK];

    take_turns_on(memory);
}

UNSEEN static void *run(void *function)
{
    ((void (*)())function)();
    return nullptr;
}

UNSEEN static void in_a_thread(void (*function)())
{
    pthread_t thread;

    CHECK(pthread_create(&thread, nullptr, run, (void *)function) == 0);
    CHECK(pthread_join(thread, nullptr) == 0);
}

UNSEEN static void on_another_thread()
{
    in_a_thread(take_turns);
}

KEPT void one_turn()
{
    MEASURED;
    go_to(0);
}

UNSEEN static void from_thread_to_thread()
{
    make(0, stacks[0], first);
    for (int i = 0; i <= TURNS; i++)
        in_a_thread(one_turn);
}

// Each fibre is left for good at its first yield, and the next one gets its stack.
UNSEEN static void abandoned()
{
    for (int i = 0; i < TURNS; i++) {
        make(0, stacks[0], first);
        one_turn();
    }
}

KEPT void thrower()
{
    MEASURED;
    yield(0);
    throw std::runtime_error("thrown");
}

KEPT void catcher()
{
    MEASURED;
    try {
        thrower();
    } catch (const std::runtime_error &) {
        idle();
    }
}

UNSEEN static void throws()
{
    make(0, stacks[0], catcher);
    one_turn();
    one_turn();
}

UNSEEN static void paused()
{
    make(0, stacks[0], first);
    for (int i = 0; i <= TURNS; i++) {
        (i == 1 || i == 2 ? unitrace_pause : unitrace_resume)();
        one_turn();
    }
}

#ifndef BOOST
static volatile int landings;

UNSEEN static void bounce()
{
    setcontext(&home);
}

// A context that swapcontext has saved may be resumed again after that call has returned.
UNSEEN static void resumed_twice()
{
    make(0, stacks[0], bounce);
    swapcontext(&home, &fibres[0]);
    idle();
    landings = landings + 1;
    if (landings < 3)
        setcontext(&home);
}
#endif

UNSEEN int main(int, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(take_turns),
        SCENARIO(on_the_main_stack),
        SCENARIO(on_another_thread),
        SCENARIO(abandoned),
        SCENARIO(throws),
        SCENARIO(from_thread_to_thread),
        SCENARIO(paused),
#ifndef BOOST
        SCENARIO(resumed_twice),
#endif
    };

    play(scenarios, COUNT_OF(scenarios), argv);
}
