/* Turns one process's ticks into nanoseconds since the job began, on the root's clock. */
#ifndef UT_TIMELINE_H
#define UT_TIMELINE_H

#include "base/compiler.h"
#include "results/unify/tree.h"
#include "spool/reader.h"

/* Ranks on one host use the same readings, so their order of events is exactly the clock's. */
struct ut_host_clock {
    struct ut_clock_reading first, last;
    struct ut_clock_offset first_offset, last_offset;
};

enum { UT_TIMELINE_SHIFT = 48 };

struct ut_timeline {
    uint64_t start_ticks, end_ticks; /* of this process */
    uint64_t ns_per_tick;            /* fixed point */
    uint64_t anchor_ticks;
    int64_t anchor_ns;
    uint64_t job_start_real_ns, job_length_ns;
    uint64_t clock_error_ns; /* the most that a host is off the root, if drift was linear */
};

enum { UT_FIRST_OFFSET, UT_LAST_OFFSET, UT_OFFSETS };

/* A job that was killed has not measured its hosts' offsets twice, or not at all. */
void ut_timeline_find_lacks(const struct ut_host_clock *clock, uint64_t lacks[UT_OFFSETS]);

/* The time of day, which the hosts keep together, stands in for an offset that any host lacks. */
void ut_timeline_fill_offsets(struct ut_host_clock *clock, const uint64_t lacks[UT_OFFSETS]);

/* Collective. `end_ticks` is when the process stopped recording. */
struct ut_timeline ut_timeline_agree(const struct ut_transport *transport,
                                     const struct ut_spool_header *header,
                                     const struct ut_host_clock *clock, uint64_t end_ticks);

/* The time line of another process of the same rank. One with another clock is placed by the time
 * of day. */
struct ut_timeline ut_timeline_follow(const struct ut_timeline *leading,
                                      const struct ut_spool_header *leader,
                                      const struct ut_spool_reader *spool, uint64_t end_ticks);

/* A move to later times that changes linearly from the job's start to its end. */
uint64_t ut_timeline_move_at(uint64_t at_start, uint64_t at_end, uint64_t length_ns, int64_t ns);

/* `largest` is the most that any host moves. */
void ut_timeline_move(struct ut_timeline *timeline, uint64_t at_start, uint64_t at_end,
                      uint64_t largest);

UT_INLINE int64_t ut_timeline_duration(const struct ut_timeline *timeline, int64_t ticks)
{
    return (int64_t)(__extension__(__int128) ticks * timeline->ns_per_tick >> UT_TIMELINE_SHIFT);
}

/* Times outside the process's life are moved to its start or end. */
UT_INLINE uint64_t ut_timeline_ns(const struct ut_timeline *timeline, uint64_t ticks)
{
    ticks = UT_MIN(UT_MAX(ticks, timeline->start_ticks), timeline->end_ticks);
    return (uint64_t)timeline->anchor_ns +
           (uint64_t)ut_timeline_duration(timeline, (int64_t)(ticks - timeline->anchor_ticks));
}

#endif
