/* The blocks in which a spool keeps the run over time. A location's time series is a list of bins,
 * each of which tells what the call tree has gained in one stretch of time. A loop tells when one
 * node of the main thread has been entered. docs/reference/trends.md describes both. */
#ifndef UT_SPOOL_TIMESERIES_H
#define UT_SPOOL_TIMESERIES_H

#include "model/packed.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Time never moves from a node of one of these kinds to a node of another. */
enum ut_entry_kind {
    UT_ENTRY_OF_ROOT,
    UT_ENTRY_OF_PROGRAM,
    UT_ENTRY_OF_MPI,
    UT_ENTRY_OF_IO,
    UT_ENTRY_OF_THREAD_CALL,
    UT_ENTRY_OF_SAMPLES, /* plus the number of a block of samples */
};

/* What a node has gained without its children, or what one stack has been seen with under it. */
struct ut_bin_entry {
    uint32_t node, kind;
    union {
        ut_packed visits;     /* of a node */
        uint32_t stack_order; /* of samples; it is close for stacks that end in the same function */
    };
    ut_packed time; /* a node's ticks, or the nanoseconds that samples stand for */
    /* Parts of that time. They may be counted a few bins later than it. */
    ut_packed asleep_ns, no_core_ns;
};

enum { UT_MOST_BIN_ENTRIES = 48 };

struct ut_bin {
    uint64_t from, to;         /* ticks */
    ut_packed cpu_ns;          /* of a main thread; 0 if unknown */
    ut_packed recording_ticks; /* spent on writing the journal and on unwinding */
    uint32_t count, reserved;
    struct ut_bin_entry entries[]; /* by node; a node's own comes before those of its samples */
};

/* Bins are only appended. To join them, the writer fills another block, and then gives that a
 * higher generation. So the block with the highest is whole at any instant. */
struct ut_spool_timeseries {
    uint32_t location, reserved;
    _Atomic uint64_t generation;
    _Atomic uint64_t used; /* bytes of bins */
    uint64_t bins[];
};

enum { UT_LOOP_POINTS = 96, UT_LOOP_STALLS = 8, UT_LONGEST_BURST = 32 };

/* When the visit with that number, from 1, has begun. */
struct ut_loop_point {
    uint64_t visit, ticks;
};

/* A long time from the start of one visit to that of the next. */
struct ut_loop_stall {
    struct ut_loop_point start; /* zero in a slot that is free */
    uint64_t end;               /* ticks at the start of the next visit that was seen */
    uint64_t ticks;             /* up to that of the very next one, by estimate */
    uint64_t usual_ticks;       /* from one visit to the next, shortly before */
    uint64_t is_inside;         /* the node was open for most of it */
};

/* Tells whether a call comes several times in a row, as for each neighbour of a rank. A reading
 * that finds the thread in the program's code is likely to lie between two such bursts. */
struct ut_loop_bursts {
    uint16_t readings; /* of that kind; the counts stop together with this one */
    uint16_t late;     /* those that came longer after the last visit than visits are apart */
    /* By length minus 1: those that have found a multiple of it as the number of visits. */
    uint16_t in_step[UT_LONGEST_BURST];
    uint32_t reserved;
};

/* A reader skips the points that are out of order, as a kill may leave them. */
struct ut_spool_loop {
    _Atomic uint32_t node; /* 0 while the block is free */
    _Atomic uint16_t point_count;
    uint16_t was_paused;
    struct ut_loop_bursts bursts;
    struct ut_loop_point points[UT_LOOP_POINTS];
    struct ut_loop_stall stalls[UT_LOOP_STALLS];
};

static inline uint64_t ut_stall_excess(const struct ut_loop_stall *stall)
{
    return stall->ticks > stall->usual_ticks ? stall->ticks - stall->usual_ticks : 0;
}

static inline bool ut_entry_is_of_samples(const struct ut_bin_entry *entry)
{
    return entry->kind >= UT_ENTRY_OF_SAMPLES;
}

static inline size_t ut_bin_size(size_t count)
{
    return sizeof(struct ut_bin) + count * sizeof(struct ut_bin_entry);
}

_Static_assert(sizeof(struct ut_bin) == 32 && sizeof(struct ut_bin_entry) == 24, "stored layout");

#endif
