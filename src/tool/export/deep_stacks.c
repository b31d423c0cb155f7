#include "tool/export/deep_stacks.h"

#include "base/say.h"

#include <inttypes.h>

/* The stacks of all paths together may have this many frames. */
enum { FRAMES_ALWAYS_ALLOWED = 1 << 23, FRAMES_PER_PATH = 128 };

/* Gives the most frames that one stack may have. */
static uint32_t find_limit(const struct ut_profile *profile, const uint32_t *paths_at_depth)
{
    uint64_t left = FRAMES_ALWAYS_ALLOWED + (uint64_t)FRAMES_PER_PATH * profile->paths.count;
    uint32_t deeper = (uint32_t)profile->paths.count, limit = 0;

    for (; deeper > 0 && deeper <= left; deeper -= paths_at_depth[limit++])
        left -= deeper;
    return UT_MAX(limit, FRAMES_PER_PATH);
}

bool ut_deep_stacks_find(struct ut_deep_stacks *deep, const struct ut_profile *profile)
{
    size_t count = profile->paths.count;
    uint32_t *paths_at_depth = calloc(count + 1, sizeof *paths_at_depth);

    *deep = (struct ut_deep_stacks){ .last_kept = calloc(count + 1, sizeof *deep->last_kept) };
    if (!paths_at_depth || !deep->last_kept) {
        free(paths_at_depth);
        return false;
    }
    UT_FOR_EACH(path, profile->paths)
        paths_at_depth[path->depth]++;
    deep->kept_frames = find_limit(profile, paths_at_depth) - 2;
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_path *path = &profile->paths.items[i];

        deep->last_kept[i] = path->depth < deep->kept_frames ? i : deep->last_kept[path->parent];
        deep->cut_paths += ut_stack_is_cut(deep, path);
    }
    free(paths_at_depth);
    return true;
}

void ut_deep_stacks_free(struct ut_deep_stacks *deep)
{
    free(deep->last_kept);
    deep->last_kept = NULL;
}

void ut_deep_stacks_warn(const struct ut_deep_stacks *deep)
{
    if (deep->cut_paths > 0)
        ut_say("warning: %" PRIu32 " stack%s too deep for this format; each keeps its outermost "
               "%" PRIu32 " frames and its innermost one, with " UT_STACK_GAP_NAME " between them",
               deep->cut_paths, deep->cut_paths == 1 ? " is" : "s are", deep->kept_frames);
}
