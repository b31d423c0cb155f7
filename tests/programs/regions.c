/* Uses and misuses of the manual API, without MPI. */
#include "check.h"

#include <math.h>
#include <setjmp.h>
#include <unistd.h>
#include <unitrace.h>

static char **arguments;
static jmp_buf escape;

static void visit(const char *name)
{
    unitrace_begin(name);
    unitrace_end(name);
}

static int returns_early(int when)
{
    UNITRACE_FUNCTION();
    for (int i = 0;; i++) {
        UNITRACE_SCOPE("loop");
        if (i == when)
            return i;
    }
}

static void nested(void)
{
    unitrace_region outer = unitrace_region_define("outer", "solver.c", 12);
    char buffer[16];

    CHECK(outer == unitrace_region_define("outer", "solver.c", 12));
    for (int i = 0; i < 3; i++) {
        unitrace_enter(outer);
        snprintf(buffer, sizeof buffer, "step %d", i % 2);
        visit(buffer);
        returns_early(i);
        unitrace_leave(outer);
    }
    for (int i = 0; i < 2; i++) {
        snprintf(buffer, sizeof buffer, "scope %d", i);
        UNITRACE_SCOPE(buffer);
    }
}

/* The second sleep is longer than the ticks that one event can hold. */
static void sleeps(void)
{
    UNITRACE_SCOPE("outer");
    usleep(100000);
    {
        UNITRACE_SCOPE("inner");
        usleep(2200000);
    }
}

static void counters(void)
{
    unitrace_counter residual = unitrace_counter_define("residual", "m/s");
    unitrace_counter odd = unitrace_counter_define("odd", NULL);

    for (int i = 1; i <= 4; i++)
        unitrace_counter_record(residual, 1.0 / (1 << i));
    unitrace_counter_record(odd, NAN);
    unitrace_metadata("mesh", "coarse");
    unitrace_metadata("mesh", "fine");
}

static void diverging(void)
{
    unitrace_counter error = unitrace_counter_define("error", NULL);
    const double values[] = { 10, 30, INFINITY, NAN };

    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        unitrace_counter_record(error, values[i]);
}

static void pauses(void)
{
    unitrace_begin("across");
    unitrace_pause();
    visit("hidden");
    unitrace_end("across");
    unitrace_begin("begun in pause");
    unitrace_resume();
    visit("shown");
    unitrace_end("begun in pause");
    unitrace_pause();
}

static void stray_leave(void)
{
    unitrace_begin("open");
    for (int i = 0; i < 100; i++)
        unitrace_end("stray");
    unitrace_end("open");
}

static void crossed(void)
{
    for (int i = 0; i < 100; i++) {
        unitrace_begin("first");
        unitrace_begin("second");
        unitrace_end("first");
        unitrace_end("second");
    }
}

static void null_name(void)
{
    for (int i = 0; i < 100; i++)
        visit(NULL);
}

static void bad_handle(void)
{
    for (int i = 0; i < 100; i++)
        unitrace_enter(123456789);
}

static void jumps(void)
{
    for (volatile int i = 0; i < 100; i++) {
        unitrace_begin("catcher");
        if (setjmp(escape) == 0) {
            unitrace_begin("thrower");
            longjmp(escape, 1);
        }
        unitrace_end("catcher");
    }
}

static void exits_inside(void)
{
    unitrace_begin("unfinished");
    exit(3);
}

static void deep(void)
{
    for (int i = 0; i < 100000; i++)
        unitrace_begin("level");
    for (int i = 0; i < 100000; i++)
        unitrace_end("level");
}

static void wide(void)
{
    char name[32];

    for (int i = 0; i < 100000; i++) {
        snprintf(name, sizeof name, "region %d", i % 50000);
        visit(name);
    }
}

static void named_by_arguments(void)
{
    for (char **name = arguments + 2; *name; name++) {
        visit(*name);
        unitrace_counter_record(unitrace_counter_define(*name, *name), 1);
        unitrace_metadata(*name, *name);
    }
}

static void at_exit(void)
{
    visit("exit handler");
}

static void outside_main(void)
{
    atexit(at_exit);
}

__attribute__((constructor)) static void before_main(void)
{
    if (getenv("OUTSIDE_MAIN"))
        visit("constructor");
}

__attribute__((destructor)) static void after_main(void)
{
    if (getenv("OUTSIDE_MAIN"))
        visit("destructor");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(nested),       SCENARIO(sleeps),
        SCENARIO(counters),     SCENARIO(diverging),
        SCENARIO(pauses),       SCENARIO(stray_leave),
        SCENARIO(crossed),      SCENARIO(null_name),
        SCENARIO(bad_handle),   SCENARIO(jumps),
        SCENARIO(exits_inside), SCENARIO(deep),
        SCENARIO(wide),         SCENARIO(named_by_arguments),
        SCENARIO(outside_main),
    };

    (void)argc;
    arguments = argv;
    play(scenarios, COUNT_OF(scenarios), argv);
    puts("done");
    return 0;
}
