/* A jump stub for each function of OTF2 that the library calls. The build lists them. */
#ifndef UT_ARCHIVE_LOADED_H
#define UT_ARCHIVE_LOADED_H

#include "base/compiler.h"

extern UT_HIDDEN const char *const ut_otf2_functions[]; /* the list ends in NULL */
extern UT_HIDDEN void *ut_otf2_targets[];

#endif
