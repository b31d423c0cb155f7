// Three threads load libraries, allocate and throw, for 0.15 s of processor time each.
#include "check.h"

#include <ctime>
#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>
#include <thread>

// A throw is much quicker than a load, and samples must fall into both.
enum { THROWS = 30 };

static bool has_time_left()
{
    timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec == 0 && used.tv_nsec < 150000000;
}

static void churn(size_t round)
{
    static const char *const libraries[] = { "./red.so", "./green.so", "./blue.so" };
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

    while (has_time_left()) {
        void *library = dlopen(libraries[round++ % 3], RTLD_NOW);
        void *volatile blocks[200];
        int caught = 0;

        CHECK(library);
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            CHECK(blocks[i] = malloc(1 + i * 53 % 4000));
        for (void *block : blocks)
            free(block);
        for (int i = 0; i < THROWS; i++) {
            try {
                ((void (*)(pthread_rwlock_t *))dlsym(library, "enter"))(&lock);
            } catch (const std::runtime_error &) {
                caught++;
            }
        }
        CHECK(caught == THROWS && dlclose(library) == 0);
    }
}

int main()
{
    std::thread threads[] = { std::thread(churn, 0), std::thread(churn, 1), std::thread(churn, 2) };

    for (std::thread &thread : threads)
        thread.join();
    return 42;
}
