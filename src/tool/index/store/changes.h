/* The column of a location's changes of path, of the values of its metrics, and of the notes from
 * which any range of time can be added up. */
#ifndef UT_INDEX_CHANGES_H
#define UT_INDEX_CHANGES_H

#include "tool/index/store/shard.h"

enum ut_timeline_type {
    UT_TIMELINE_LEAVE,
    UT_TIMELINE_MARK,  /* the first event, and the last */
    UT_TIMELINE_ENTER, /* with a path */
    UT_TIMELINE_VALUE, /* with a metric; a double follows */
    UT_TIMELINE_NOTE,  /* stored as a value with an odd id; an amount follows */
};

enum ut_note_kind {
    UT_NOTE_MESSAGE,          /* key: the receiver; amount: bytes */
    UT_NOTE_SENT,             /* key: the path plus 1, or 0 for the current one; amount: bytes */
    UT_NOTE_RECEIVED,         /* likewise */
    UT_NOTE_READ,             /* key: the archive's handle of the file; amount: bytes */
    UT_NOTE_WRITTEN,          /* likewise */
    UT_NOTE_FILE_USED,        /* key: likewise */
    UT_NOTE_SPINNING,         /* amount: the time between two polls, which has just ended */
    UT_NOTE_WITHOUT_PARTNERS, /* key: a path; amount: the time of its call, which has just ended */
    UT_NOTE_KINDS
};

UT_INLINE void ut_timeline_put(struct ut_column_writer *column, enum ut_timeline_type type,
                               uint64_t after_ns, uint32_t id)
{
    char *at =
        ut_put_number(ut_column_room(column, (size_t)2 * UT_NUMBER_BYTES), after_ns << 2 | type);

    column->at = type == UT_TIMELINE_ENTER   ? ut_put_number(at, id)
                 : type == UT_TIMELINE_VALUE ? ut_put_number(at, 2 * (uint64_t)id)
                                             : at;
}

UT_INLINE void ut_timeline_put_note(struct ut_column_writer *column, enum ut_note_kind kind,
                                    uint64_t after_ns, uint32_t key, uint64_t amount)
{
    char *at = ut_put_number(ut_column_room(column, (size_t)3 * UT_NUMBER_BYTES),
                             after_ns << 2 | UT_TIMELINE_VALUE);

    at = ut_put_number(at, 2 * ((uint64_t)key * UT_NOTE_KINDS + kind) + 1);
    column->at = ut_put_number(at, UT_MIN(amount, UT_LARGEST_NUMBER));
}

struct ut_timeline_entry {
    enum ut_timeline_type type;
    enum ut_note_kind note;
    uint64_t ns;
    uint32_t id; /* of a note: its key */
    double value;
    uint64_t amount;
};

/* Replaces an entry by the next. Start with a zeroed one. False at the end. */
UT_INLINE bool ut_timeline_take_any(struct ut_column_reader *column,
                                    struct ut_timeline_entry *entry)
{
    if (!ut_column_has(column, (size_t)3 * UT_NUMBER_BYTES))
        return false;

    uint64_t head = ut_take_number(&column->at);

    entry->type = head % 4;
    entry->ns += head >> 2;
    if (entry->type < UT_TIMELINE_ENTER)
        return true;

    uint64_t id = ut_take_number(&column->at);

    if (entry->type == UT_TIMELINE_ENTER) {
        entry->id = (uint32_t)id;
    } else if (id % 2) {
        entry->type = UT_TIMELINE_NOTE;
        entry->note = id / 2 % UT_NOTE_KINDS;
        entry->id = (uint32_t)(id / 2 / UT_NOTE_KINDS);
        entry->amount = ut_take_number(&column->at);
    } else {
        entry->id = (uint32_t)(id / 2);
        ut_column_take(column, &entry->value, sizeof entry->value);
    }
    return true;
}

/* Likewise, but it skips the notes. */
UT_INLINE bool ut_timeline_take(struct ut_column_reader *column, struct ut_timeline_entry *entry)
{
    while (ut_timeline_take_any(column, entry)) {
        if (entry->type != UT_TIMELINE_NOTE)
            return true;
    }
    return false;
}

/* A place from which a location's timeline and absences can be read. In its column, the open paths
 * follow it, from the root on. */
struct ut_bookmark {
    uint64_t timeline_position, timeline_ns;
    uint64_t absences_position, absences_ns;
    uint64_t depth;
};

#endif
