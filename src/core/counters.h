/* Readings of the program's own counters. */
#ifndef UT_COUNTERS_H
#define UT_COUNTERS_H

#include <stdint.h>

void ut_counter_record(uint32_t counter, double value);

#endif
