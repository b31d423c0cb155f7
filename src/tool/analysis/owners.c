#include "tool/analysis/owners.h"

#include "base/must.h"
#include "base/text.h"
#include "symbols/c_library.h"

enum { SHORT_WAY = 2 }; /* frames */
enum { SMALL_PART = 3 };

bool ut_site_is_in_system_header(const struct ut_site *site)
{
    return strstr(site->place, "/include/") &&
           (ut_starts_with(site->place, "/usr/") || strstr(site->place, "/c++/"));
}

bool ut_region_is_of_runtime(const struct ut_region *region)
{
    static const char *const libraries[] = {
        "libgcc_s", "libstdc++", "libc++",  "libgfortran", "libquadmath", "libifcore",
        "libimf",   "libsvml",   "libgomp", "libomp.",     "libiomp",
    };

    if (!ut_region_is_frame(region))
        return false;
    for (size_t i = 0; i < UT_COUNT_OF(libraries); i++) {
        if (ut_starts_with(region->file, libraries[i]))
            return true;
    }
    return ut_is_file_of_c_library(region->file);
}

uint32_t *ut_owners_find(const struct ut_profile *profile)
{
    uint32_t *owners = UT_NEW(uint32_t, profile->paths.count);
    /* How many frames lie between a path and the last one with lines, itself included. */
    uint8_t *ways = UT_NEW(uint8_t, profile->paths.count);
    struct ut_map with_lines = { 0 }; /* name -> whether any of them is outside system headers */

    UT_FOR_EACH(site, profile->sites) {
        if (site->line > 0)
            ut_map_slot(&with_lines, ut_key_of_name(site->function))->number |=
                ut_site_is_in_program(site);
    }
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        const struct ut_region *region = &profile->regions.items[path->region];
        const struct ut_site *site = ut_profile_site(profile, path->site);
        const struct ut_map_slot *lines = ut_map_find(&with_lines, ut_key_of_name(region->name));

        owners[i] = i;
        if (path->parent == UT_NO_PARENT || !ut_region_is_frame(region))
            continue;
        if (!ut_region_is_inlined_helper(region) && !lines)
            ways[i] = site && site->line > 0   ? 1
                      : ways[path->parent] > 0 ? UT_MIN(ways[path->parent] + 1, SHORT_WAY + 1)
                                               : 0;
        if (profile->paths.items[path->parent].parent != UT_NO_PARENT &&
            (ut_region_is_inlined_helper(region) || ut_region_is_of_runtime(region) ||
             (lines && !lines->number) || (ways[i] > 0 && ways[i] <= SHORT_WAY)))
            owners[i] = owners[path->parent];
    }
    ut_map_free(&with_lines);
    free(ways);
    return owners;
}

uint32_t ut_cause_on(const struct ut_profile *profile, const uint32_t *owners, uint32_t path)
{
    if (path == UT_NO_PARENT)
        return path;

    const struct ut_path *paths = profile->paths.items;
    uint32_t owner = owners[path], around = owner;

    while (paths[around].parent != UT_NO_PARENT &&
           ut_region_is_frame(&profile->regions.items[paths[around].region]))
        around = paths[around].parent;

    uint64_t ns = paths[around].sums.inclusive_ns;

    return ut_paradigm(UT_CLASS_PARADIGM(ut_profile_class_of(profile, around)))->is_program_code &&
                   paths[owner].sums.inclusive_ns >= ns - ns / SMALL_PART
               ? around
               : owner;
}

uint32_t *ut_calls_find(const struct ut_profile *profile)
{
    uint32_t *calls = UT_NEW(uint32_t, profile->paths.count);
    uint32_t *recorded = UT_NEW(uint32_t, profile->paths.count); /* the nearest call that is */
    struct ut_map firsts = { 0 };

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        uint32_t above = path->parent == UT_NO_PARENT ? UT_NO_PARENT : recorded[path->parent];
        bool is_in_any_thread = path->site != UT_NO_SITE && above != UT_NO_PARENT &&
                                profile->paths.items[above].depth == 0;
        struct ut_map_slot *slot = ut_map_slot(
            &firsts,
            ut_key_of(UT_PAIR(is_in_any_thread ? UT_NO_PARENT : above, path->region), path->site));

        slot->number = slot->number ? slot->number : i + UINT64_C(1);
        calls[i] = (uint32_t)(slot->number - 1);
        recorded[i] = ut_region_is_frame(&profile->regions.items[path->region]) ? above : calls[i];
    }
    ut_map_free(&firsts);
    free(recorded);
    return calls;
}

uint32_t *ut_parallel_regions_find(const struct ut_profile *profile)
{
    uint32_t *regions = UT_NEW(uint32_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t parent = profile->paths.items[i].parent;

        regions[i] = UT_CLASS_ROLE(ut_profile_class_of(profile, i)) == UT_ROLE_PARALLEL ? i
                     : parent == UT_NO_PARENT ? UT_NO_PARENT
                                              : regions[parent];
    }
    return regions;
}
