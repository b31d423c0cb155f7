/* TAU's instrumentation interface, on libunitrace. */
#include "Profile/Profiler.h"
