/* Arithmetic on a running sum of PAPI's, which is kept as the bits of its type. */
#ifndef UT_METRICS_SUMS_H
#define UT_METRICS_SUMS_H

#include "base/floats.h"
#include "model/quantity.h"

static inline uint64_t ut_sum_add(enum ut_value_type type, uint64_t one, uint64_t other)
{
    if (type != UT_VALUE_DOUBLE)
        return one + other;

    unsigned control = ut_floats_begin();
    volatile double sum = ut_value_as_double(UT_VALUE_DOUBLE, one);

    sum += ut_value_as_double(UT_VALUE_DOUBLE, other);
    ut_floats_end(control);
    return ut_bits_of(sum);
}

/* A sum that has fallen has wrapped around or was reset, and has started from 0 again. The bits of
 * doubles that are not negative have the order of their values. */
static inline uint64_t ut_sum_growth(enum ut_value_type type, uint64_t before, uint64_t after)
{
    const uint64_t sign = UINT64_C(1) << 63;

    if ((type != UT_VALUE_UINT64 && (before | after) & sign) ||
        (type == UT_VALUE_DOUBLE && !ut_is_finite(ut_value_as_double(UT_VALUE_DOUBLE, after))))
        return 0;
    if (after < before)
        return after;
    return ut_sum_add(type, after, type == UT_VALUE_DOUBLE ? before ^ sign : -before);
}

#endif
