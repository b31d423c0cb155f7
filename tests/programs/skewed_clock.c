/* Preloaded, this shows unitrace, and nothing else, another host with another clock.
 * SKEW is "HOST OFFSET_S DRIFT_PPM BEND_US [LAG_US]": the clock is ahead by the offset and gains by
 * the drift. The bend is a further lead that lasts while the program has set skew_is_bent. The lag
 * delays the readings of the first measurement as a busy machine would: after they are made. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int skew_is_bent, skew_is_started;

static char host[32];
static double offset_s, drift_ppm, bend_us, lag_us, first_ns;

static int is_unitrace(const void *caller)
{
    static _Thread_local const void *last_yes;
    Dl_info info;

    if (caller != last_yes && dladdr(caller, &info) && strstr(info.dli_fname, "libunitrace"))
        last_yes = caller;

    char *rest = host[0] ? NULL : getenv("SKEW");

    if (rest) {
        snprintf(host, sizeof host, "%.*s", (int)strcspn(rest, " "), rest);
        offset_s = strtod(rest + strlen(host), &rest);
        drift_ppm = strtod(rest, &rest);
        bend_us = strtod(rest, &rest);
        lag_us = strtod(rest, NULL);
    }
    return caller == last_yes;
}

int gethostname(char *name, size_t size)
{
    int (*real)(char *, size_t) = dlsym(RTLD_NEXT, "gethostname");

    return is_unitrace(__builtin_return_address(0)) ? snprintf(name, size, "%s", host) < 0
                                                    : real(name, size);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int (*real)(clockid_t, struct timespec *);
    int is_skewed = (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME) &&
                    is_unitrace(__builtin_return_address(0));

    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");

    int result = real(clock, time);

    if (!is_skewed)
        return result;

    if (!skew_is_started && lag_us > 0)
        usleep((useconds_t)lag_us);

    long long ns = time->tv_sec * 1000000000LL + time->tv_nsec;

    if (clock == CLOCK_MONOTONIC_RAW) {
        first_ns = first_ns > 0 ? first_ns : (double)ns;
        ns += (long long)(((double)ns - first_ns) * drift_ppm / 1e6 + skew_is_bent * bend_us * 1e3);
    }
    ns += (long long)(offset_s * 1e9);
    *time = (struct timespec){ ns / 1000000000, ns % 1000000000 };
    return result;
}
