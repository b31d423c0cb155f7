/* KERNEL defines a function that takes so many milliseconds of processor time. */
#include <time.h>

static const char *volatile running; /* keeps the compiler from making the kernels one */

static inline __attribute__((always_inline)) void compute(double ms)
{
    struct timespec start, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 10000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((double)(now.tv_sec - start.tv_sec) * 1e3 +
                 (double)(now.tv_nsec - start.tv_nsec) / 1e6 <
             ms);
}

#define KERNEL(name)                                                                               \
    static __attribute__((noinline)) void name(double ms)                                          \
    {                                                                                              \
        running = #name;                                                                           \
        compute(ms);                                                                               \
    }
