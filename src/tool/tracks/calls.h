/* The track of a location's calls. Its records are pieces of time that follow each other without a
 * gap. A new piece begins at each enter and leave, and wherever the kind of time changes. */
#ifndef UT_TRACKS_CALLS_H
#define UT_TRACKS_CALLS_H

#include "tool/analysis/time_split.h"
#include "tool/tracks/tree.h"

/* The viewer's model.js lists them in the same order. */
enum ut_time_kind {
    UT_KIND_COMPUTING,
    UT_KIND_IO,
    UT_KIND_ASLEEP,
    UT_KIND_NO_CORE,
    UT_KIND_STALLED,
    UT_KIND_MPI,
    UT_KIND_MPI_WAITING,
    UT_KIND_THREAD_CALL,
    UT_KIND_THREAD_WAITING,
    UT_KIND_MPI_STARTUP,
    UT_KIND_IDLE,
    UT_KIND_UNRECORDED,
    UT_TIME_KINDS,
    UT_ON_CRITICAL_PATH = UT_TIME_KINDS, /* is counted beside the kinds */
};

static inline enum ut_time_kind ut_kind_of_activity(enum ut_activity activity)
{
    static const uint8_t kinds[] = {
        [UT_IN_PROGRAM] = UT_KIND_COMPUTING,
        [UT_IN_MPI] = UT_KIND_MPI,
        [UT_IN_UNRECORDED_MPI] = UT_KIND_MPI,
        [UT_IN_MPI_INIT] = UT_KIND_MPI_STARTUP,
        [UT_IN_MPI_FINALIZE] = UT_KIND_MPI_STARTUP,
        [UT_IN_THREAD_CALL] = UT_KIND_THREAD_CALL,
        [UT_IN_IO] = UT_KIND_IO,
    };

    return kinds[activity];
}

static inline bool ut_kind_is_waiting(enum ut_time_kind kind)
{
    return kind == UT_KIND_MPI_WAITING || kind == UT_KIND_THREAD_WAITING;
}

enum ut_stack_change {
    UT_STACK_STAYS,
    UT_STACK_GROWS,
    UT_STACK_SHRINKS,
    UT_STACK_RESUMES, /* it grows by a visit that has begun before the end of the gap */
};

struct ut_time_piece {
    uint64_t from_ns, ns;
    enum ut_stack_change change; /* at its start */
    uint32_t path;               /* the profile's, after that change */
    enum ut_time_kind kind;
    bool is_critical;
    uint32_t wait_state, awaited; /* of waiting: how, and for which location or UT_NONE */
};

extern const struct ut_track_type ut_calls_track;

void ut_time_piece_put(struct ut_track_writer *writer, const struct ut_time_piece *piece);

/* The keys of the totals are the kinds, which have only a time, and then the paths. */
#define UT_KEY_OF_PATH(path) ((uint64_t)(path) + UT_TIME_KINDS)
enum { UT_EXCLUSIVE_NS, UT_ENTERS, UT_WAITING_NS, UT_CRITICAL_NS };

/* One piece, or several that are too short to tell apart. */
struct ut_time_span {
    uint64_t from_ns, ns;
    bool is_mixed;
    uint64_t of[UT_TIME_KINDS + 1];
    struct ut_time_piece sample; /* each instant of the span is as likely to have chosen it */
};

struct ut_enter_or_leave {
    uint64_t ns;
    uint32_t path; /* UT_NONE for a leave */
};

struct ut_enters_and_leaves UT_VECTOR(struct ut_enter_or_leave);

struct ut_resolution {
    struct ut_time_range range;
    uint64_t cell_ns; /* pieces that are shorter are mixed, about one span for each such time */
};

/* What a location does in a range. Its calls are those that are open at the spans' samples, with
 * their true times even beyond the range. */
struct ut_lane {
    struct UT_VECTOR(struct ut_time_span) spans;
    struct ut_enters_and_leaves calls;
    uint64_t work; /* about how many records' worth of reading it took */
};

/* Replaces the lane's contents. Calls that are nested deeper than `depth` are left out. */
void ut_lane_read(struct ut_lane *lane, struct ut_track track, struct ut_resolution resolution,
                  uint32_t depth);
void ut_lane_free(struct ut_lane *lane);

/* When one of the wanted paths is first entered within the range; else the range's end. */
uint64_t ut_calls_find_enter(struct ut_track track, struct ut_time_range range,
                             const bool *is_wanted);

#endif
