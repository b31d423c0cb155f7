/* Judges functions and regions by a filter's rules: the last one that matches holds. */
#ifndef UT_FILTER_H
#define UT_FILTER_H

#include "base/map.h"

#include <stdbool.h>

/* A zeroed struct excludes nothing. Generated files list thousands of names, so those are hashed.
 */
struct ut_filter {
    struct ut_map by_pattern; /* the last rule with that pattern */
    const char **wildcards;   /* the rules that have some */
    size_t wildcard_count, wildcard_bytes;
    bool needs_files;
};

/* The rules must outlast the filter. False if memory has run out; free it either way. */
bool ut_filter_init(struct ut_filter *filter, const char *rules, size_t size);
void ut_filter_free(struct ut_filter *filter);

/* `symbol` and `file` are empty if unknown. */
bool ut_filter_excludes(const struct ut_filter *filter, const char *name, const char *symbol,
                        const char *file);

#endif
