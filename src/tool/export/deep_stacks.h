/* pprof's samples, folded stacks and TAU's call paths each spell out a stack, so their size grows
 * with the square of a call tree's depth. This finds the depth at which to cut them, so that it
 * does not. */
#ifndef UT_DEEP_STACKS_H
#define UT_DEEP_STACKS_H

#include "profile/reader.h"

/* A cut stack has the outermost frames, a frame of this name, and its innermost frame. */
#define UT_STACK_GAP_NAME "(deeper calls)"

struct ut_deep_stacks {
    uint32_t kept_frames; /* the outermost of a cut stack */
    uint32_t cut_paths;
    uint32_t *last_kept; /* by path: the innermost of those frames */
};

/* False if memory has run out. Free the stacks in either case; their numbers stay. */
bool ut_deep_stacks_find(struct ut_deep_stacks *deep, const struct ut_profile *profile);
void ut_deep_stacks_free(struct ut_deep_stacks *deep);

/* Says so if any stack is cut. */
void ut_deep_stacks_warn(const struct ut_deep_stacks *deep);

static inline uint64_t ut_stack_frames(const struct ut_deep_stacks *deep,
                                       const struct ut_path *path)
{
    return UT_MIN(path->depth + UINT64_C(1), deep->kept_frames + UINT64_C(2));
}

static inline bool ut_stack_is_cut(const struct ut_deep_stacks *deep, const struct ut_path *path)
{
    return ut_stack_frames(deep, path) <= path->depth;
}

#endif
