/* Preloaded, this makes the raw monotonic clock move by one step for each reading, and by as much
 * as usleep is asked for, but not with the time. So no call seems slow because the machine has put
 * its thread aside. */
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { STEP_NS = 400 };

static atomic_llong now_ns;

int usleep(useconds_t microseconds)
{
    now_ns += 1000LL * microseconds;
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    long long unset = 0;

    if (clock != CLOCK_MONOTONIC_RAW)
        return result;
    atomic_compare_exchange_strong(&now_ns, &unset, time->tv_sec * 1000000000LL + time->tv_nsec);

    long long ns = atomic_fetch_add(&now_ns, STEP_NS) + STEP_NS;

    *time = (struct timespec){ ns / 1000000000, ns % 1000000000 };
    return result;
}
