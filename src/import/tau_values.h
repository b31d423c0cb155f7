/* Makes samples, readings of metrics and metadata of a thread's records that carry a value. */
#ifndef UT_TAU_VALUES_H
#define UT_TAU_VALUES_H

#include "import/tau_node.h"

struct ut_tau_values {
    struct ut_tau_node *node;
    struct ut_recorder *recorder;
    /* A sample is three records: 0, its value, 0. These have come so far. */
    const struct ut_edf_event *pending;
    bool has_value;
    int64_t value;
    /* Events that are metadata, unless they come again. */
    struct ut_bytes pairs;
    struct ut_map times_seen;
};

void ut_tau_values_take(struct ut_tau_values *values, const struct ut_edf_event *event,
                        int64_t parameter);

/* Call it before any other event of the thread is recorded. */
void ut_tau_values_settle(struct ut_tau_values *values);

/* Also frees them. */
void ut_tau_values_finish(struct ut_tau_values *values, bool is_cut);

#endif
