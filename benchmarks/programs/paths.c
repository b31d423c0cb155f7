/* Usage: paths COUNT. Visits about that many call paths, in three levels. */
#include <stdio.h>
#include <stdlib.h>
#include <unitrace.h>

enum { WIDTH = 100, REGIONS = 1000 };

int main(int argc, char **argv)
{
    unitrace_region regions[REGIONS];
    char name[32];

    for (int i = 0; i < REGIONS; i++) {
        snprintf(name, sizeof name, "function number %d", i);
        regions[i] = unitrace_region_define(name, __FILE__, i + 1);
    }
    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        unitrace_region path[] = { regions[left / WIDTH / WIDTH % REGIONS],
                                   regions[left / WIDTH % WIDTH], regions[left % WIDTH] };

        for (int depth = 0; depth < 3; depth++)
            unitrace_enter(path[depth]);
        for (int depth = 3; depth-- > 0;)
            unitrace_leave(path[depth]);
    }
    return 0;
}
