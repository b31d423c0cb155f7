/* The names and groups under which TAU's tools show a profile's regions. */
#ifndef UT_TAU_REGIONS_H
#define UT_TAU_REGIONS_H

#include "profile/reader.h"
#include "tool/export/names.h"

struct ut_tau_regions {
    struct ut_catalog texts;
    struct UT_VECTOR(struct label) labels; /* by region; the last is for all roots */
    bool has_timers;                       /* some region has a group, as TAU's timers do */
};

struct ut_tau_label {
    const char *name, *group;
};

/* False if memory has run out. Free the regions in either case. */
bool ut_tau_regions_name(struct ut_tau_regions *regions, const struct ut_profile *profile);
void ut_tau_regions_free(struct ut_tau_regions *regions);

/* Of the path's last region. */
struct ut_tau_label ut_tau_label_of(const struct ut_tau_regions *regions,
                                    const struct ut_path *path);

#endif
