/* One location's call tree, with the values of one metric at a time. */
#ifndef UT_LOCATION_TREE_H
#define UT_LOCATION_TREE_H

#include "base/map.h"
#include "profile/reader.h"

#define UT_NO_NODE UINT32_MAX

struct ut_location_node {
    const struct ut_path *path;
    uint32_t parent, first_child, next_sibling;
    uint32_t caller; /* the nearest node above it that is no bare frame */
    uint64_t visits, inclusive_ns;
    uint64_t child_visits;            /* of the nodes whose caller it is */
    bool is_bare_frame;               /* found on a stack, and without visits */
    long double exclusive, inclusive; /* of the metric that was last measured */
};

/* Parents come before their children. A zeroed struct is an empty tree. */
struct ut_location_tree {
    struct ut_location_node *nodes;
    uint32_t count;
    struct ut_map of_paths; /* path + 1 -> node */
};

/* Sorts the content's rows, so that row N is that of node N. False if memory has run out. Free the
 * tree in either case. */
bool ut_location_tree_build(struct ut_location_tree *tree, const struct ut_profile *profile,
                            struct ut_location_content *content);

/* Before the tree is built: leaves out the frames without visits. Their callers get their values.
 */
void ut_location_drop_bare_frames(struct ut_location_content *content,
                                  const struct ut_profile *profile);
void ut_location_tree_free(struct ut_location_tree *tree);

/* In nanoseconds. */
void ut_location_tree_measure_time(struct ut_location_tree *tree);

/* False if the metric is an event that the location did not count. */
bool ut_location_tree_measure(struct ut_location_tree *tree, const struct ut_profile *profile,
                              const struct ut_location_content *content, uint32_t metric);

#endif
