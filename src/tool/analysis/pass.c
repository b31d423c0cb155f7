#include "tool/analysis/pass.h"

#include "tool/analysis/owners.h"
#include "tool/index/path_finder.h"

static bool is_work(const struct ut_region *region, bool is_called_by_work)
{
    uint32_t role = UT_CLASS_ROLE(region->region_class);

    switch (UT_CLASS_PARADIGM(region->region_class)) {
    case UT_PARADIGM_MPI:
        return role == UT_ROLE_FILE_IO || role == UT_ROLE_FILE_IO_METADATA;
    case UT_PARADIGM_PTHREAD:
        return false;
    case UT_PARADIGM_OPENMP:
        return !ut_role_waits(role);
    case UT_PARADIGM_STACK:
        return is_called_by_work && !ut_frame_is_of_mpi(region);
    default:
        return true;
    }
}

/* The frames of a callback or of a task lie below a call too. */
static void find_work(struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->profile;

    pass->is_work = UT_NEW(bool, profile->paths.count);
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t parent = profile->paths.items[i].parent;

        pass->is_work[i] = is_work(&profile->regions.items[profile->paths.items[i].region],
                                   parent == UT_NO_PARENT || pass->is_work[parent] ||
                                       pass->traced[parent] == parent);
    }
}

/* What the profile lacks counts for its first root, and is never selected. */
static void find_keys(struct ut_pass *pass)
{
    size_t count = pass->index->contents.paths.count;

    pass->paths =
        ut_index_find_paths(pass->index, pass->index->whole ? pass->index->profile : pass->profile);
    pass->traced = ut_profile_find_traced(pass->profile);
    pass->key_count = UT_PIECE_KEY((uint32_t)pass->profile->paths.count, false);
    pass->work_ns = UT_NEW(int64_t, pass->key_count);
    pass->keys = UT_NEW(uint32_t, UT_PIECE_KEY(count, false));
    for (size_t i = 0; i < count; i++) {
        uint32_t path = pass->paths[i] == UT_NONE ? 0 : pass->paths[i];

        pass->keys[UT_PIECE_KEY(i, false)] = UT_PIECE_KEY(path, false);
        pass->keys[UT_PIECE_KEY(i, true)] = UT_PIECE_KEY(path, true);
    }
}

static void find_locations(struct ut_pass *pass, struct ut_selection selection)
{
    pass->location_count = (uint32_t)pass->index->trace.locations.count;
    pass->locations = UT_NEW(struct ut_pass_location, pass->location_count);
    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_trace_location *defined = &pass->index->trace.locations.items[i];
        struct ut_pass_location *location = &pass->locations[i];

        location->times = pass->index->contents.locations.items[i].times;
        location->stored = ut_profile_location_of(pass->profile, defined);
        location->owner = defined->owner;
        if (!location->stored || location->stored->root == UT_NO_PARENT)
            continue;
        location->is_present = location->times.has_events;
        location->is_main =
            location->is_present && defined->kind == UT_LOCATION_MAIN && defined->process == 0;
        location->is_selected =
            ut_selects(selection, defined->rank, defined->process, defined->thread);
        location->is_counted =
            location->is_selected &&
            !(location->stored->flags & UT_LOCATION_IS_IDLE && selection.thread == UT_SELECT_ALL);
        location->late_ns = location->is_main ? ut_late_work_ns(pass, location) : 0;
    }
}

const char *ut_pass_open(struct ut_pass *pass, struct ut_index *index,
                         const struct ut_profile *profile, struct ut_selection selection)
{
    const char *problem = profile->paths.count > 0 ? ut_index_load(index) : "it has no events";

    *pass = (struct ut_pass){ .profile = profile, .index = index };
    if (problem)
        return problem;
    find_keys(pass);
    find_work(pass);
    find_locations(pass, selection);
    return NULL;
}

const char *ut_pass_open_whole(struct ut_pass *pass, const struct ut_analysis *analysis)
{
    struct ut_index *index = analysis->index;

    return index->whole ? ut_pass_open(pass, index->whole, index->profile, UT_EVERYTHING)
                        : ut_pass_open(pass, index, analysis->profile, UT_EVERYTHING);
}

void ut_pass_close(struct ut_pass *pass)
{
    free(pass->locations);
    free(pass->paths);
    free(pass->keys);
    free(pass->work_ns);
    free(pass->traced);
    free(pass->is_work);
}

void ut_read_work_times(const struct ut_profile *profile, const struct ut_location *location,
                        struct ut_path_times *times)
{
    struct ut_location_content content;

    times->count = 0;
    ut_must(ut_location_read(location, &content) ? &content : NULL);
    UT_FOR_EACH(row, content.rows)
        *UT_NEXT(times) =
            (struct ut_path_time){ row->path, ut_minus(row->inclusive_ns, row->states.no_core_ns) };
    UT_VECTOR_SORT(times, ut_ascending);
    UT_FOR_EACH(row, content.rows) {
        struct ut_path_time *parent = bsearch(&profile->paths.items[row->path].parent, times->items,
                                              times->count, sizeof *parent, ut_ascending);

        if (parent)
            parent->ns = ut_minus(parent->ns, row->inclusive_ns);
    }
    ut_location_content_free(&content);
}
