// Threads load libraries, catch their exceptions and unload them, all at once.
#include "check.h"

#include <atomic>
#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>

extern "C" void __register_frame(void *frames); // NOLINT(bugprone-reserved-identifier)

enum { THREADS = 4, ROUNDS = 60 };

static std::atomic<int> caught;

static void *load_and_catch(void *first)
{
    static const char *const libraries[] = { "./red.so", "./green.so", "./blue.so" };
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

    for (size_t round = 0; round < ROUNDS; round++) {
        void *library = dlopen(libraries[(*(size_t *)first + round) % 3], RTLD_NOW);

        CHECK(library && !dlopen("./missing.so", RTLD_NOW));
        pthread_rwlock_rdlock(&lock);
        pthread_rwlock_unlock(&lock);

        const char *problem = dlerror();

        CHECK(problem && strstr(problem, "missing.so"));
        try {
            ((void (*)(pthread_rwlock_t *))dlsym(library, "enter"))(&lock);
        } catch (const std::runtime_error &) {
            caught++;
        }
        CHECK(dlclose(library) == 0);
    }
    return nullptr;
}

// As a just-in-time compiler does. From then on, the unwinder takes a mutex for each frame.
static void register_frames()
{
    alignas(8) static unsigned char frames[] = { 12, 0,    0,  0, 0, 0, 0, 0, 1, 0,
                                                 1,  0x78, 16, 0, 0, 0, 0, 0, 0, 0 };

    __register_frame(frames);
}

int main(int argc, char **)
{
    pthread_t threads[THREADS];
    size_t firsts[THREADS];

    if (argc > 1)
        register_frames();
    for (size_t i = 0; i < THREADS; i++) {
        firsts[i] = i;
        CHECK(pthread_create(&threads[i], nullptr, load_and_catch, &firsts[i]) == 0);
    }
    for (pthread_t thread : threads)
        CHECK(pthread_join(thread, nullptr) == 0);
    printf("%d\n", caught.load());
    return 42;
}
