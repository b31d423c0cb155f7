/* If any process has overwritten a part of its journal, all leave the same time out of the archive.
 * What comes before that gap is the head of the trace, and what comes after it the tail. */
#ifndef UT_CUT_H
#define UT_CUT_H

#include "base/map.h"
#include "base/vector.h"

enum ut_trace_part { UT_HEAD, UT_GAP, UT_TAIL, UT_TRACE_PARTS };

/* What becomes of records whose partners lie in the gap. */
enum ut_edit {
    UT_KEEP,
    UT_DROP,
    UT_DROP_TASKS,   /* of a team, since they may have been created in the gap */
    UT_END_AT_START, /* a send whose request has ended in the gap or later */
    UT_START_AT_END, /* a request that has started before the tail */
};

/* Which of a thread's records remain. */
enum { UT_HAS_CREATION = 1 << 0, UT_HAS_BEGINNING = 1 << 1 };

/* One process's share. It is all zero if nothing is left out. */
struct ut_cut {
    bool exists;
    bool has_own_tail; /* the process was killed, and its last events precede the others' tail */
    uint64_t head_end_ticks;   /* UINT64_MAX if the process has lived only on one side of the gap */
    uint64_t tail_start_ticks; /* UINT64_MAX if it has ended in the gap */
    uint64_t from_ns, to_ns;   /* of the gap in the archive, within the process's life */
    uint64_t job_from_ns, job_to_ns;

    struct UT_VECTOR(struct ut_map) positions; /* by location: position -> enum ut_edit */
    struct ut_map requests[UT_TRACE_PARTS];    /* id -> enum ut_edit */
    struct ut_map threads;                     /* sequence number + 1 -> UT_HAS_... */
};

struct ut_unified_rank;
struct ut_transport;

/* Collective. Chooses the gap, and gives whether there is one. */
bool ut_cut_agree(struct ut_unified_rank *rank, const struct ut_transport *transport);

/* Collective. Sets the gap's times, once the hosts' clocks have their final offsets. */
void ut_cut_set_times(struct ut_unified_rank *rank, const struct ut_transport *transport);

void ut_cut_free(struct ut_cut *cut);

#endif
