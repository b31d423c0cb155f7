/* Counters, such as PAPI's, that a source keeps for each thread. The meter stops while we work, so
 * that the program is not charged for that, and its counts go to the path that was current. The
 * steps of an event drive it, so no other source has to. */
#ifndef UT_METER_H
#define UT_METER_H

#include "base/guest.h"
#include "spool/format.h"

struct ut_thread;

/* The source fills this in at the start, and sets UT_THREAD_METERED on the threads that count. */
struct ut_meter {
    /* These two set and clear the thread's `meter_is_stopped`. */
    void (*stop)(struct ut_thread *thread);
    void (*restart)(struct ut_thread *thread);
    /* Gives what has been counted to a node, or to the current one if that is NULL. */
    void (*charge)(struct ut_thread *thread, const struct ut_spool_node *node);
    /* Puts the totals that have been charged into the journal, for the next enter or leave. */
    void (*log)(struct ut_thread *thread);
    /* After a signal handler has jumped out of an event; and after a thread's last event. */
    void (*repair)(struct ut_thread *thread);
    void (*detach)(struct ut_thread *thread);
    /* Like stop and restart, for the calling thread in or outside an event. The second gets the
     * first's result unless that is NULL. */
    struct ut_thread *(*exempt)(void);
    void (*end_exemption)(struct ut_thread *thread);

    uint64_t cost_ticks; /* what metering adds to a visit */
    bool allocates;      /* setting up a thread calls malloc */
};

extern UT_HIDDEN struct ut_meter ut_meter;

/* A ut_guest bracket whose work the program is not charged for. */
struct ut_own_work {
    struct ut_thread *exempted;
    struct ut_guest guest;
};

void ut_own_work_begin(struct ut_own_work *work);
void ut_own_work_begin_long(struct ut_own_work *work);
void ut_own_work_end(const struct ut_own_work *work);

#endif
