/* The lines around a place in the program's source. */
#ifndef UT_SERVER_SOURCE_LINES_H
#define UT_SERVER_SOURCE_LINES_H

#include "tool/report/report.h"

/* A request names no file, but only a place that the profile has; see UT_PLACE_OF_SITE. Gives a
 * null for any other number. */
struct ut_field ut_source_lines_field(const struct ut_profile *profile, uint64_t place);

#endif
