/* Visits with known counts. Each of "work" lasts at least 100 microseconds. */
#include <pthread.h>
#include <time.h>
#include <unitrace.h>

__attribute__((noinline)) static void tiny(void)
{
    __asm__ volatile("");
}

__attribute__((no_instrument_function)) static void on_many_paths(void)
{
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

    for (int i = 0; i < 20; i++) {
        UNITRACE_SCOPE("place");
        unitrace_region region = unitrace_region_define("caller", NULL, i + 1);

        unitrace_enter(region);
        for (int k = 0; k < 20000; k++)
            tiny();
        unitrace_leave(region);
    }
    for (int i = 0; i < 30000; i++)
        pthread_cond_signal(&condition);
}

__attribute__((no_instrument_function)) int main(int argc, char **argv)
{
    if (argc > 1 && *argv[1]) {
        on_many_paths();
        return 0;
    }
    for (int i = 0; i < 10; i++) {
        UNITRACE_SCOPE("step");
        {
            UNITRACE_SCOPE("work");
            nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
        }
        for (int k = 0; k < 100; k++) {
            UNITRACE_SCOPE("empty");
        }
    }
    for (int i = 0; i < 1000000; i++)
        tiny();
    return 0;
}
