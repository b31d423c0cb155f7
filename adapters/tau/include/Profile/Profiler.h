/* TAU's instrumentation interface, on libunitrace, for C89 and C++98 onwards. PROFILING_ON,
 * TRACING_ON or TAU_ENABLED turns it on; without them it vanishes and needs no library. */
#ifndef UNITRACE_TAU_PROFILER_H
#define UNITRACE_TAU_PROFILER_H

#if (defined(PROFILING_ON) || defined(TRACING_ON)) && !defined(TAU_ENABLED)
#define TAU_ENABLED
#endif

#define TAU_VERSION "unitrace"
#ifndef TAU_MAX_THREADS
#define TAU_MAX_THREADS 1024
#endif
#ifndef TAU_MAX_COUNTERS
#define TAU_MAX_COUNTERS 25
#endif

typedef unsigned long TauGroup_t;
enum TauFork_t { TAU_EXCLUDE_PARENT_DATA, TAU_INCLUDE_PARENT_DATA };

#include "unitrace/groups.h"
#include "unitrace/ignored.h"

#ifdef TAU_ENABLED
#include "unitrace/functions.h"
#include "unitrace/on.h"
#ifdef __cplusplus
#include "unitrace/on_cxx.h"
#else
#include "unitrace/on_c.h"
#endif
#else
#include "unitrace/off.h"
#endif

/* Old codes use this name all over; newer ones may have it for something of their own. */
#ifndef TAU_NO_CT
#define CT(object) TAU_CT(object)
#endif

#endif
