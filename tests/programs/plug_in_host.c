/* Loads, calls and unloads each argument in turn, the nth n times. Prints where each lay. */
#include "check.h"

#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char home[4096];

    CHECK(getcwd(home, sizeof home));
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);

        CHECK(library && chdir("/") == 0);

        void *start = dlsym(library, "start");

        printf("%p\n", start);
        ((void (*)(int))start)(i);
        CHECK(dlclose(library) == 0 && chdir(home) == 0);
    }
    return 0;
}
