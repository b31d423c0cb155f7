/* The list of the sources of events. */
#ifndef UT_SOURCES_H
#define UT_SOURCES_H

#include "core/source.h"

/* It ends in NULL. */
extern UT_HIDDEN struct ut_source *const ut_sources[];

#endif
