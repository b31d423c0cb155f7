/* A column of intervals that follow each other in time, each with a number that describes it. */
#ifndef UT_INDEX_INTERVALS_H
#define UT_INDEX_INTERVALS_H

#include "tool/index/store/shard.h"

struct ut_interval {
    uint64_t from_ns, to_ns, about;
};

/* What the intervals of UT_ABSENCES_COLUMN are about. */
enum ut_absence {
    UT_ABSENT_WITHOUT_CORE,
    UT_ABSENT_STALLED, /* by unitrace's writing of the spool */
    UT_ABSENT_ASLEEP,
    UT_ABSENT_UNRECORDED
};

/* Either keeps a thread from running, and counts as time without a core in its balance. */
static inline bool ut_absence_holds_up(uint64_t absence)
{
    return absence <= UT_ABSENT_STALLED;
}

struct ut_interval_writer {
    struct ut_column_writer column;
    uint64_t end_ns;
};

/* Leaves out the part that earlier intervals have covered. */
static inline void ut_interval_put(struct ut_interval_writer *writer, struct ut_interval interval)
{
    uint64_t from_ns = UT_MAX(interval.from_ns, writer->end_ns);

    if (interval.to_ns <= from_ns)
        return;

    char *at = ut_column_room(&writer->column, (size_t)3 * UT_NUMBER_BYTES);

    at = ut_put_number(ut_put_number(at, from_ns - writer->end_ns), interval.to_ns - from_ns);
    writer->column.at = ut_put_number(at, interval.about);
    writer->end_ns = interval.to_ns;
}

/* Replaces an interval by the next. Start with a zeroed one; after the last, its times are
 * UINT64_MAX. */
static inline void ut_interval_take(struct ut_column_reader *column, struct ut_interval *interval)
{
    if (!ut_column_has(column, (size_t)3 * UT_NUMBER_BYTES)) {
        interval->from_ns = interval->to_ns = UINT64_MAX;
        return;
    }
    interval->from_ns = interval->to_ns + ut_take_number(&column->at);
    interval->to_ns = interval->from_ns + ut_take_number(&column->at);
    interval->about = ut_take_number(&column->at);
}

#endif
