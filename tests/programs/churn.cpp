// Three threads load libraries, allocate and throw, for 0.15 s of processor time each.
#include "check.h"

#include <ctime>
#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>
#include <thread>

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
        bool has_caught = false;

        CHECK(library);
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            CHECK(blocks[i] = malloc(1 + i * 53 % 4000));
        for (void *block : blocks)
            free(block);
        try {
            ((void (*)(pthread_rwlock_t *))dlsym(library, "enter"))(&lock);
        } catch (const std::runtime_error &) {
            has_caught = true;
        }
        CHECK(has_caught && dlclose(library) == 0);
    }
}

int main()
{
    std::thread threads[] = { std::thread(churn, 0), std::thread(churn, 1), std::thread(churn, 2) };

    for (std::thread &thread : threads)
        thread.join();
    return 42;
}
