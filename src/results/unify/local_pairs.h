/* Goes through the events of a process in a cut trace. It settles the pairs of records that lie
 * within the process: the two ends of a request, an I/O operation or a thread's creation. The
 * records of sequences pair with those of other locations, and are left to the caller. */
#ifndef UT_LOCAL_PAIRS_H
#define UT_LOCAL_PAIRS_H

#include "results/unify/unify.h"

struct ut_sequence_record {
    uint64_t key;
    uint32_t tag;
    enum ut_trace_part part;
    uint32_t location;
    uint64_t position; /* as in struct ut_parted_event */
    uint64_t start;    /* the position of its beginning if it has one, and else its own */
    uint64_t request;  /* or 0 */
    uint64_t order;    /* in which the process has started them; 0 if that was before the tail */
    bool is_overtaken; /* one with the order 0 has ended after a later one had started */
};

/* Fills the edits of the process's cut. False if memory has run out. */
bool ut_local_pairs_settle(struct ut_unified *unified,
                           void (*take)(const struct ut_sequence_record *record, void *context),
                           void *context);

#endif
