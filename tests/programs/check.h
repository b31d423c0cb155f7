/* Ends a test program that has seen a wrong result. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(!!(condition), #condition, __LINE__)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define UNSEEN __attribute__((no_instrument_function))

UNSEEN static inline void check(int holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s does not hold\n", line, text);
        abort();
    }
}

struct scenario {
    const char *name;
    void (*play)(void);
};

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

/* Plays the scenario that the first argument names. */
UNSEEN static inline void play(const struct scenario *scenarios, size_t count, char **argv)
{
    size_t i = 0;

    CHECK(argv[1]);
    while (i < count && strcmp(scenarios[i].name, argv[1]) != 0)
        i++;
    CHECK(i < count);
    scenarios[i].play();
}

#endif
