/* PAPI's events of a whole host or process. One process counts each, and charges a sum to the paths
 * of its main thread. The monitor's thread records the readings of sensors, and reads the sums
 * often enough that none wraps around unseen. */
#ifndef UT_SHARED_METER_H
#define UT_SHARED_METER_H

#include "core/thread.h"
#include "metrics/papi.h"
#include "results/unify/tree.h"

/* At the start. A host's events count at once if the launcher makes this its first rank there. */
void ut_shared_meter_configure(const struct ut_papi_event *events, size_t count);

/* Collective, in MPI_Init: settles which rank counts each event of each host. */
void ut_shared_meter_elect(const struct ut_transport *transport, bool has_spool);
bool ut_shared_meter_is_counting(void);

/* Whether this process has events to charge, or may be elected for some. */
bool ut_shared_meter_has_sums(void);

/* For the main thread's meter. Unless `is_last`, a read is left out if the one before was so recent
 * that reading would slow this rank down. */
void ut_shared_meter_charge(struct ut_thread *main, const struct ut_spool_node *node, bool is_last);
void ut_shared_meter_log(struct ut_thread *main);
void ut_shared_meter_reset(const struct ut_spool_node *node);

/* For the monitor's thread. */
void ut_shared_meter_sample(uint64_t ticks, bool with_rates);

struct ut_shared_count {
    const char *name;
    uint64_t count;
};

/* The integer sums that this process counts: a path's without its children, or with NULL all so
 * far. Returns how many there are. */
size_t ut_shared_meter_counts(const struct ut_spool_node *node,
                              struct ut_shared_count counts[UT_MAX_EVENTS]);

/* In a forked child, which counts none of them. */
void ut_shared_meter_forget(void);

#endif
