/* Makes samples, readings of metrics and metadata of a thread's records that carry a value. */
#ifndef UT_TAU_VALUES_H
#define UT_TAU_VALUES_H

#include "tool/import/tau/node.h"

struct ut_tau_values {
    struct ut_tau_node *node;
    struct ut_recorder *recorder;
    /* A sample is three records: 0, its value, 0. These have come so far. */
    const struct ut_edf_event *pending;
    bool has_value;
    int64_t value;
    int64_t message_size; /* the newest sample of TAU's own events for that; 0 once it is used */
    /* Events that are metadata, unless they come again. */
    struct UT_VECTOR(const struct ut_edf_event *) pairs;
    struct ut_map times_seen;
};

void ut_tau_values_take(struct ut_tau_values *values, const struct ut_edf_event *event,
                        int64_t parameter);

/* Call it before any other event of the thread is recorded. */
void ut_tau_values_settle(struct ut_tau_values *values);

/* A message's record has only the low bits of its length. Gives all of them, if TAU's sample of the
 * size has come before it. */
uint64_t ut_tau_values_whole_length(struct ut_tau_values *values, uint64_t low_bits);

/* Also frees them. */
void ut_tau_values_finish(struct ut_tau_values *values, bool is_cut);

#endif
