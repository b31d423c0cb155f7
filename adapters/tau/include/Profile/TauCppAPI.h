/* One header has the whole interface. */
#include "Profiler.h"
