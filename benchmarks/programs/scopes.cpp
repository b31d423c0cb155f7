/* Times TAU_PROFILE scopes beside UNITRACE_SCOPE ones, in alternating rounds.
 * Usage: scopes ROUNDS SCOPES. Prints the nanoseconds of ours and of TAU's for each round, and
 * fails if one of TAU's was throttled, since that would hide its cost. */
#define PROFILING_ON
#include <TAU.h>
#include <chrono>
#include <unitrace.h>

__attribute__((noinline)) static void ours(long scopes)
{
    for (long i = 0; i < scopes; i++) {
        UNITRACE_SCOPE("ours");
    }
}

__attribute__((noinline)) static void taus(long scopes)
{
    for (long i = 0; i < scopes; i++) {
        TAU_PROFILE("TAU's", "void (long)", TAU_USER);
    }
}

static double time_per_scope(void (*loop)(long), long scopes)
{
    auto start = std::chrono::steady_clock::now();

    loop(scopes);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
               .count() /
           static_cast<double>(scopes);
}

/* A throttled timer gains no time. */
static bool is_still_timed()
{
    unitrace_totals before, after;

    unitrace_path_totals(unitrace_path_current(), &before);
    taus(100);
    unitrace_path_totals(unitrace_path_current(), &after);
    return after.inclusive_ns - after.exclusive_ns >
           before.inclusive_ns - before.exclusive_ns + 100;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    long scopes = strtol(argv[2], nullptr, 10);

    for (long round = strtol(argv[1], nullptr, 10); round > 0; round--) {
        double plain = time_per_scope(ours, scopes);

        printf("%f %f\n", plain, time_per_scope(taus, scopes));
    }
    return is_still_timed() ? 0 : 1;
}
