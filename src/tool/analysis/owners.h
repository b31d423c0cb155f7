/* Which function of the program a path's own time belongs to. A helper that is inlined from a
 * header belongs to the function that it is in. So do the templates of system headers, a language's
 * run-time library, and a short way into any other library if only the caller has source lines. */
#ifndef UT_OWNERS_H
#define UT_OWNERS_H

#include "base/text.h"
#include "profile/reader.h"

/* By path: itself or one of its callers. The caller frees it. */
uint32_t *ut_owners_find(const struct ut_profile *profile);

/* What to name as the cause if time is spent on a path: its owner, or else the region that the user
 * has marked if that holds little else. UT_NO_PARENT stays as it is. */
uint32_t ut_cause_on(const struct ut_profile *profile, const uint32_t *owners, uint32_t path);

/* By path: the first that differs from it only in the frames of its stacks, or as a call from the
 * same line in another kind of thread. The caller frees it. */
uint32_t *ut_calls_find(const struct ut_profile *profile);

/* By path: the innermost parallel region around it, or UT_NO_PARENT. The caller frees it. */
uint32_t *ut_parallel_regions_find(const struct ut_profile *profile);

static inline bool ut_path_is_within(const struct ut_profile *profile, uint32_t path, uint32_t top)
{
    return profile->paths.items[path].position - profile->paths.items[top].position <
           profile->paths.items[top].subtree_size;
}

/* Whether it is a frame of the C library, or of that of C++, Fortran or OpenMP. */
bool ut_region_is_of_runtime(const struct ut_region *region);

bool ut_site_is_in_system_header(const struct ut_site *site);

/* Whether it has a line, and not in a system header. The site may be NULL. */
static inline bool ut_site_is_in_program(const struct ut_site *site)
{
    return site && site->line > 0 && !ut_site_is_in_system_header(site);
}

/* Whether samples have found a call of MPI that was not recorded. */
static inline bool ut_frame_is_of_mpi(const struct ut_region *frame)
{
    return ut_starts_with(frame->name, "PMPI_") || ut_starts_with(frame->name, "MPI_");
}

/* Whether it is a frame that is named after its object and offset. */
static inline bool ut_region_is_unnamed(const struct ut_region *region)
{
    return ut_region_is_frame(region) && strstr(region->name, "+0x");
}

static inline bool ut_region_is_inlined_helper(const struct ut_region *region)
{
    return region->region_class == UT_REGION_CLASS(UT_PARADIGM_STACK, UT_ROLE_WRAPPER);
}

#endif
