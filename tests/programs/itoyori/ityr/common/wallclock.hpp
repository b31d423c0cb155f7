#pragma once

#include <cstdint>
#include <ctime>

namespace ityr::common::wallclock
{

using wallclock_t = uint64_t;

#ifdef REAL_CLOCK
inline wallclock_t gettime_ns()
{
    timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    static const time_t first_second = now.tv_sec;
    return (now.tv_sec - first_second) * 1000000000 + now.tv_nsec;
}
#else
// Only the program moves it, so that every time is known exactly.
inline wallclock_t scripted_ns;

inline wallclock_t gettime_ns()
{
    return scripted_ns;
}
#endif

} // namespace ityr::common::wallclock
