/* Writers of other tools' formats. Each says why if it fails, and then leaves no file behind. */
#ifndef UT_EXPORT_H
#define UT_EXPORT_H

#include "profile/reader.h"

struct ut_export_options {
    const char *output;
    uint32_t callpath_depth;
    bool has_callpath_depth;
    bool keeps_frames; /* even beside TAU's timers */
};

bool ut_export_tau(const struct ut_profile *profile, const struct ut_export_options *options);
bool ut_export_folded(const struct ut_profile *profile, const struct ut_export_options *options);
bool ut_export_pprof(const struct ut_profile *profile, const struct ut_export_options *options);
bool ut_export_cubex(const struct ut_profile *profile, const struct ut_export_options *options);

#endif
