/* The kinds of location, which is a time line with a call tree. The numbers are stored in spools
 * and profiles, so the list may only grow at its end. */
#ifndef UT_MODEL_LOCATIONS_H
#define UT_MODEL_LOCATIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A main thread's call tree starts at the program's name; all others start at one of these. */
#define UT_THREAD_ROOT_NAME "(threads)"
#define UT_INTERVAL_ROOT_NAME "(intervals)"
#define UT_PHASE_ROOT_NAME "(phases)"

/* What is known of one thread. Spools and profiles store these. */
enum ut_location_flag {
    UT_LOCATION_IS_WATCHED = 1 << 0, /* its time asleep and without a core was measured */
    UT_LOCATION_IS_SAMPLED = 1 << 1,
    UT_LOCATION_FRAMES_LACK_VISITS = 1 << 2, /* else a frame has those of the calls below it */
    UT_LOCATION_IS_IDLE = 1 << 3,            /* in a profile: a helper that has hardly ever run */
    UT_LOCATION_IS_WORKER = 1 << 4,          /* in a profile: of OpenMP */
};

struct ut_location_traits {
    const char *noun;         /* in reports and exports */
    const char *archive_name; /* of the OTF2 location */
    const char *root_name;    /* NULL for the program's name */
    uint32_t root_order;      /* of the roots in a report; kinds with one root have one number */
    bool is_numbered;         /* its number follows its name in the archive */
    bool is_thread;           /* it counts among the threads, which are numbered first */
    bool is_system_thread;    /* the kernel runs it, so it can hang in a call */
    bool has_call_tree;       /* otherwise it has only counters */
};

/* X(name, OTF2's name for its type, traits) */
/* clang-format off */
#define UT_THREAD_TRAITS .noun = "thread", .is_thread = true, .has_call_tree = true
#define UT_LATER_THREAD_TRAITS \
    UT_THREAD_TRAITS, .is_numbered = true, .root_name = UT_THREAD_ROOT_NAME, .root_order = 1
#define UT_LOCATION_LIST(X) \
    X(MAIN, CPU_THREAD, UT_THREAD_TRAITS, .archive_name = "Master thread", \
      .is_system_thread = true) \
    X(CREATED, CPU_THREAD, UT_LATER_THREAD_TRAITS, .archive_name = "Pthread thread", \
      .is_system_thread = true) \
    X(UNSEEN, CPU_THREAD, UT_LATER_THREAD_TRAITS, .archive_name = "Orphan thread", \
      .is_system_thread = true) \
    X(TASK, CPU_THREAD, UT_LATER_THREAD_TRAITS, .archive_name = "Task") \
    X(INTERVALS, CPU_THREAD, .noun = "intervals", .archive_name = "Intervals", \
      .is_numbered = true, .has_call_tree = true, \
      .root_name = UT_INTERVAL_ROOT_NAME, .root_order = 3) \
    X(PHASES, CPU_THREAD, .noun = "phases", .archive_name = "Phases", .has_call_tree = true, \
      .root_name = UT_PHASE_ROOT_NAME, .root_order = 2) \
    X(MONITOR, METRIC, .noun = "monitor", .archive_name = "Monitor", .root_name = "(monitor)")
#define UT_LOCATION_ENUMERATOR(name, ...) UT_LOCATION_##name,
#define UT_LOCATION_TRAITS(name, otf2_type, ...) { __VA_ARGS__ },

enum ut_location_kind { UT_LOCATION_LIST(UT_LOCATION_ENUMERATOR) UT_LOCATION_KINDS };
/* clang-format on */

/* The number may come from a later release. */
static inline const struct ut_location_traits *ut_location_kind(uint32_t kind)
{
    static const struct ut_location_traits table[] = { UT_LOCATION_LIST(UT_LOCATION_TRAITS) };
    static const struct ut_location_traits unknown = { .noun = "unknown",
                                                       .archive_name = "Unknown",
                                                       .has_call_tree = true };

    return kind < UT_LOCATION_KINDS ? &table[kind] : &unknown;
}

#define UT_IS_THREAD(kind) (ut_location_kind(kind)->is_thread)

/* Whether a location's time is part of all time, which is the base of every share. */
static inline bool ut_thread_counts(uint32_t kind, uint32_t flags)
{
    return ut_location_kind(kind)->is_system_thread && !(flags & UT_LOCATION_IS_IDLE);
}

/* Where the call trees under a root of this name come in a report; 0 for a program's name. */
static inline uint32_t ut_root_order(const char *name)
{
    for (uint32_t kind = 0; kind < UT_LOCATION_KINDS; kind++) {
        const struct ut_location_traits *traits = ut_location_kind(kind);

        if (traits->root_name && strcmp(name, traits->root_name) == 0)
            return traits->root_order;
    }
    return 0;
}

#endif
