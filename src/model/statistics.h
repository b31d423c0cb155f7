/* The statistics that each call path has beside its visits and times. A source of events adds to
 * them in the spool's node. From there on, the profile, the sums and the exports loop over this
 * table. A value belongs to the path itself, without its children.
 *
 * The order is stored, so a new statistic goes at the end. Profiles need no change for it: their
 * rows grow, older readers skip the new value, and it reads as 0 from older files. The spool's node
 * has a fixed size, so it needs a new version of the spool; an assertion there says so. */
#ifndef UT_MODEL_STATISTICS_H
#define UT_MODEL_STATISTICS_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

enum ut_statistic {
    UT_BYTES_SENT,
    UT_BYTES_RECEIVED,
    UT_BYTES_READ,
    UT_BYTES_WRITTEN,
    UT_STATISTICS
};

/* How the values of two paths, threads or ranks become one. */
enum ut_combination { UT_COMBINE_SUM, UT_COMBINE_MAX };

struct ut_statistic_traits {
    const char *key;   /* in JSON, CSV and Cube files */
    const char *title; /* for people, in Cube files */
    const char *unit;
    enum ut_combination combination;
    bool is_moved_data; /* it counts toward the one column of bytes in a report */
    bool is_file_io;    /* JSON leaves these out on a path where all of them are 0 */
};

static inline const struct ut_statistic_traits *ut_statistic(enum ut_statistic statistic)
{
    static const struct ut_statistic_traits table[UT_STATISTICS] = {
        [UT_BYTES_SENT] = { "bytes_sent", "Bytes sent", "bytes", UT_COMBINE_SUM, true, false },
        [UT_BYTES_RECEIVED] = { "bytes_received", "Bytes received", "bytes", UT_COMBINE_SUM, true,
                                false },
        [UT_BYTES_READ] = { "bytes_read", "Bytes read", "bytes", UT_COMBINE_SUM, true, true },
        [UT_BYTES_WRITTEN] = { "bytes_written", "Bytes written", "bytes", UT_COMBINE_SUM, true,
                               true },
    };

    return &table[statistic];
}

/* Where a thread's time has gone, apart from running the program's code. */
struct ut_thread_states {
    uint64_t kernel_ns;  /* a part of the sampled time */
    uint64_t asleep_ns;  /* blocked, for whatever reason */
    uint64_t no_core_ns; /* ready to run */
};

static inline void ut_thread_states_add(struct ut_thread_states *sum,
                                        const struct ut_thread_states *part)
{
    sum->kernel_ns += part->kernel_ns;
    sum->asleep_ns += part->asleep_ns;
    sum->no_core_ns += part->no_core_ns;
}

struct ut_statistics {
    uint64_t of[UT_STATISTICS];
};

static inline void ut_statistics_combine(struct ut_statistics *whole,
                                         const struct ut_statistics *part)
{
    for (unsigned i = 0; i < UT_STATISTICS; i++) {
        if (ut_statistic(i)->combination == UT_COMBINE_MAX)
            whole->of[i] = UT_MAX(whole->of[i], part->of[i]);
        else
            whole->of[i] += part->of[i];
    }
}

static inline uint64_t ut_statistics_moved_bytes(const struct ut_statistics *statistics)
{
    uint64_t bytes = 0;

    for (unsigned i = 0; i < UT_STATISTICS; i++)
        bytes += ut_statistic(i)->is_moved_data ? statistics->of[i] : 0;
    return bytes;
}

#endif
