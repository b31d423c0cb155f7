/* Usage: many_calls COUNT. Visits a region so many times, and another inside every tenth visit. */
#include <stdlib.h>
#include <unitrace.h>

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

    for (long i = 0; i < count; i++) {
        unitrace_begin("outer");
        if (i % 10 == 0) {
            unitrace_begin("inner");
            unitrace_end("inner");
        }
        unitrace_end("outer");
    }
    return 0;
}
