/* Waits for shell commands. A large environment makes each of them slow to start. */
#include "check.h"

#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void run_commands(void)
{
    for (int i = 0; i < 10; i++)
        CHECK(system("sleep 0.05") == 0); // NOLINT(cert-env33-c)
}

int main(void)
{
    static char value[100000];

    memset(value, 'x', sizeof value - 1);
    for (char name[] = "A"; name[0] <= 'H'; name[0]++)
        CHECK(setenv(name, value, 1) == 0);
    run_commands();
    return 0;
}
