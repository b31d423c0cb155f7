/* The column of a location's changes of path, and of the values of its metrics. */
#ifndef UT_INDEX_CHANGES_H
#define UT_INDEX_CHANGES_H

#include "tool/index/store/shard.h"

enum ut_timeline_type {
    UT_TIMELINE_LEAVE,
    UT_TIMELINE_MARK,  /* the first event, and the last */
    UT_TIMELINE_ENTER, /* with a path */
    UT_TIMELINE_VALUE, /* with a metric; a double follows */
};

UT_INLINE void ut_timeline_put(struct ut_column_writer *column, enum ut_timeline_type type,
                               uint64_t after_ns, uint32_t id)
{
    char *at =
        ut_put_number(ut_column_room(column, (size_t)2 * UT_NUMBER_BYTES), after_ns << 2 | type);

    column->at = type >= UT_TIMELINE_ENTER ? ut_put_number(at, id) : at;
}

struct ut_timeline_entry {
    enum ut_timeline_type type;
    uint64_t ns;
    uint32_t id;
    double value;
};

/* Replaces an entry by the next. Start with a zeroed one. False at the end. */
UT_INLINE bool ut_timeline_take(struct ut_column_reader *column, struct ut_timeline_entry *entry)
{
    if (!ut_column_has(column, (size_t)3 * UT_NUMBER_BYTES))
        return false;

    uint64_t head = ut_take_number(&column->at);

    entry->type = head % 4;
    entry->ns += head >> 2;
    if (entry->type >= UT_TIMELINE_ENTER)
        entry->id = (uint32_t)ut_take_number(&column->at);
    if (entry->type == UT_TIMELINE_VALUE)
        ut_column_take(column, &entry->value, sizeof entry->value);
    return true;
}

#endif
