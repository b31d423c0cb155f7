// The profiler's three modes, and the one that this build has chosen.
#pragma once

// Without Itoyori's tree on the include path, the program has to include these first.
#if __has_include("ityr/common/util.hpp")
#include "ityr/common/mpi_util.hpp"
#include "ityr/common/options.hpp"
#include "ityr/common/topology.hpp"
#include "ityr/common/util.hpp"
#include "ityr/common/wallclock.hpp"
#endif

#include <type_traits>

// Keeps a function out of the call tree under -finstrument-functions. For the same reason these
// headers do without std::forward and containers.
#define UNITRACE_ITYR_NO_HOOKS_ __attribute__((no_instrument_function))

namespace ityr::common::profiler
{

struct mode_disabled {
    using interval_begin_data = void *;
};

struct mode_stats {
    using interval_begin_data = wallclock::wallclock_t;
};

struct mode_trace {
    using interval_begin_data = void *;
};

using mode = ITYR_CONCAT(mode_, ITYR_PROFILER_MODE);
using interval_begin_data = mode::interval_begin_data;

namespace adapter
{

// Every call into the library depends on this, so that `disabled` links without it.
inline constexpr bool is_on = !std::is_same_v<mode, mode_disabled>;

} // namespace adapter
} // namespace ityr::common::profiler
