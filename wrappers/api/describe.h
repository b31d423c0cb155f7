/* Names for a tool that asks while the program runs. */
#ifndef UT_DESCRIBE_H
#define UT_DESCRIBE_H

#include "unitrace_tools.h"

#include <stdbool.h>

bool ut_describe_region(uint32_t region, unitrace_place *place);

#endif
