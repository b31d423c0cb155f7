/* The run over time. The heartbeat's thread reads the totals that the call trees have anyway, and
 * keeps their growth in the spool, so an event does nothing for this. These are callbacks of the
 * monitor's source; see core/source.h. */
#ifndef UT_MONITOR_TIMESERIES_H
#define UT_MONITOR_TIMESERIES_H

#include "core/source.h"
#include "spool/timeseries.h"

/* What the last reading has found of a node. */
struct ut_read_node {
    const struct ut_spool_node *node;
    uint64_t visits, own_ticks; /* that are in bins */
    uint64_t children_ticks;    /* 0 between readings */
    uint64_t first_ticks;       /* at the start of the first visit that was seen; or 0 */
    uint32_t first_visit;
    uint8_t kind; /* enum ut_entry_kind */
    bool has_loop;
};

/* A block of the spool, or none. */
struct ut_timeseries_room {
    struct ut_spool_timeseries *block;
    size_t size; /* for bins */
};

/* The monitor's state in each location. */
struct ut_thread_timeseries {
    struct ut_read_node *nodes;
    size_t count, capacity;
    const struct ut_spool_nodes *node_block; /* that has the last of those nodes */
    struct ut_timeseries_room current, spare;
    uint64_t read_ticks;      /* of the last reading; or 0 */
    uint64_t recording_ticks; /* that are in bins */
    uint32_t new_bins;        /* since they were last joined */
    bool is_in_call;          /* the last reading has found a wrapped call open */
    atomic_bool was_reset;
};

extern UT_HIDDEN struct ut_source ut_monitor_source;

uint64_t ut_timeseries_tick(void);
void ut_timeseries_stop(bool keeps_results);
void ut_timeseries_resume(void);
void ut_timeseries_reset(struct ut_thread *thread);
void ut_timeseries_fork_child(void);

#endif
