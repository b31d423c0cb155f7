/* What the values of a metric or a counter are. Spools and profiles store it as one 32-bit number,
 * which is 0 for the program's own and for PAPI's events of a thread. */
#ifndef UT_QUANTITY_H
#define UT_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Whose activity a value shows. */
enum ut_event_scope { UT_PER_THREAD, UT_PER_PROCESS, UT_PER_HOST };

/* By default, an event's count is unsigned, and all else is a double. */
enum ut_value_type { UT_VALUE_DEFAULT, UT_VALUE_INT64, UT_VALUE_UINT64, UT_VALUE_DOUBLE };

#define UT_QUANTITY(scope, type) ((uint32_t)(scope) | (uint32_t)(type) << 8)
#define UT_QUANTITY_SCOPE(quantity) ((quantity) % 256)
#define UT_QUANTITY_TYPE(quantity) ((quantity) >> 8)

static inline const char *ut_quantity_description(uint32_t quantity)
{
    uint32_t scope = UT_QUANTITY_SCOPE(quantity);

    return scope == UT_PER_HOST      ? "Of the whole host, counted by one rank there"
           : scope == UT_PER_PROCESS ? "Of the whole process"
                                     : "";
}

/* A plain count has the unit "#". */
static inline bool ut_unit_is_named(const char *unit)
{
    return *unit && strcmp(unit, "#") != 0;
}

/* For a counter's value, whose default type is a double. */
static inline double ut_value_as_double(uint32_t type, uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return type == UT_VALUE_INT64    ? (double)(int64_t)bits
           : type == UT_VALUE_UINT64 ? (double)bits
                                     : value;
}

#endif
