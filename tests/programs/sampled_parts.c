/* Two functions that only stacks can show. Each works, and then prints its name. */
#include "check.h"
#include "clocks.h"

#include <sys/mman.h>
#include <unistd.h>
#include <unitrace_tools.h>

static volatile int sink;

/* It causes page faults at an even rate. */
static inline __attribute__((always_inline)) void work(const char *line)
{
    double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.1;

    while (seconds(CLOCK_THREAD_CPUTIME_ID) < end) {
        char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        CHECK(page != MAP_FAILED);
        *page = 1;
        munmap(page, 1);
        for (int i = 0; i < 100000; i++)
            sink++;
    }
    CHECK(write(1, line, strlen(line)) > 0);
}

__attribute__((noinline)) void first_part(void)
{
    work("first\n");
}

__attribute__((noinline)) void second_part(void)
{
    work("second\n");
}

static void both(void)
{
    unitrace_begin("both");
    first_part();
    second_part();
    unitrace_end("both");
}

/* The same stacks, in two regions. */
static void twice(void)
{
    static const char *const names[] = { "one", "other" };

    for (volatile size_t i = 0; i < COUNT_OF(names); i++) {
        unitrace_begin(names[i]);
        first_part();
        second_part();
        unitrace_end(names[i]);
    }
}

static void reset(void)
{
    first_part();
    unitrace_reset();
    second_part();
    sink++;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(both), SCENARIO(twice), SCENARIO(reset) };

    CHECK(argc == 2);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
