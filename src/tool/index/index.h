/* The index of a trace: what the analysis and the page need of it, in files that are quick to read
 * with little memory. docs/internals/architecture.md describes it. */
#ifndef UT_INDEX_H
#define UT_INDEX_H

#include "tool/index/store/cache.h"
#include "tool/index/store/contents.h"

#define UT_CONTENTS_FILE "contents"

struct ut_index {
    struct ut_cache cache;
    const struct ut_profile *profile; /* the run's own, of all locations; or NULL */
    bool is_open, is_loaded;
    bool wants_graph; /* so that its linking may begin before the analysis does */

    bool is_of_running_job;
    /* NULL unless this is the index of a range, which shares the trace and the paths of that one.
     */
    struct ut_index *whole;

    /* Once it is loaded. */
    struct ut_trace trace;
    struct ut_index_contents contents; /* its locations are in the order of the trace's */
    struct UT_VECTOR(int) shards;
    struct ut_linking *linking; /* or NULL; see link/linking.h */
};

/* Only finds the place of a zeroed index. */
void ut_index_open(struct ut_index *index, const char *anchor, const struct ut_profile *profile);

/* Reads the trace's definitions, and scans its events unless that has been done. Returns NULL, or
 * why there is no index. */
const char *ut_index_load(struct ut_index *index);

/* Gives the index up after a failure to write, so that it is made again in the next place. False if
 * there is none. */
bool ut_index_move_on(struct ut_index *index);

/* The reason why there is none, for an errno. */
const char *ut_index_lacks_room(int error);
void ut_index_close(struct ut_index *index);

void ut_index_read_column(const struct ut_index *index, uint32_t location,
                          enum ut_column_name column, size_t buffer_bytes,
                          struct ut_column_reader *reader);

/* A location's paths, by the numbers that its columns have for them. */
static inline const struct ut_index_path *ut_index_paths_of(const struct ut_index *index,
                                                            uint32_t location)
{
    return index->contents.paths.items + index->contents.locations.items[location].first_path;
}

/* Tells a loaded index from any other scan of the same trace. */
static inline uint64_t ut_index_identity(const struct ut_index *index)
{
    return ut_hash_bytes(0, index->contents.seals.items,
                         index->contents.seals.count * UT_ITEM_SIZE(index->contents.seals));
}

static inline uint64_t ut_index_zero_ticks(const struct ut_index *index)
{
    return UT_MIN(index->trace.first_ticks, index->contents.facts.first_ticks);
}

static inline uint64_t ut_index_length_ns(const struct ut_index *index)
{
    return ut_trace_ns(&index->trace,
                       ut_minus(index->contents.facts.last_ticks, ut_index_zero_ticks(index)));
}

#endif
