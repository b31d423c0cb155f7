/* What the passes over a trace's graph share: the graph, and its paths and locations as the profile
 * has them. */
#ifndef UT_PASS_H
#define UT_PASS_H

#include "tool/analysis/analysis.h"
#include "tool/index/graph.h"

struct ut_pass_location {
    struct ut_location_times times;
    const struct ut_location *stored; /* or NULL */
    uint32_t owner;                   /* as in the trace */
    bool is_present;                  /* it has events, and is in the profile */
    bool is_main;                     /* of a rank */
    bool is_selected;
    bool is_counted;  /* its waiting: it is selected, and no idle helper */
    uint64_t late_ns; /* what a main thread has done after MPI_Finalize, if that is notable */
};

struct ut_pass {
    struct ut_analysis *analysis; /* that it fills, or NULL */
    const struct ut_profile *profile;
    struct ut_index *index;
    struct ut_graph *graph; /* NULL without an analysis */
    struct ut_pass_location *locations;
    uint32_t location_count;

    uint32_t *paths;  /* by the index's path; see ut_index_find_paths */
    uint32_t *keys;   /* by the key of a piece on such a path: the key on the profile's */
    uint32_t *traced; /* by path; see ut_profile_find_traced */
    bool *is_work;    /* by path: its own time is the program's, and not spent on meeting others */
    int64_t *work_ns; /* by key: the sum of all pieces, once the waits have been found */
    uint32_t key_count;
};

/* Loads the index. Returns NULL, or why there is none. */
const char *ut_pass_open(struct ut_pass *pass, struct ut_index *index,
                         const struct ut_profile *profile, struct ut_selection selection);
/* For all locations, and the whole trace even if the analysis is of a range. */
const char *ut_pass_open_whole(struct ut_pass *pass, const struct ut_analysis *analysis);
void ut_pass_close(struct ut_pass *pass);

/* A location's keys, for the two functions after it. */
static inline const uint32_t *ut_keys_of(const struct ut_pass *pass, uint32_t location)
{
    return pass->keys + 2 * (size_t)pass->index->contents.locations.items[location].first_path;
}

UT_INLINE uint32_t ut_take_key(const uint32_t *keys, const char **at)
{
    uint64_t key = ut_take_count(at);

    return key < UT_PATHLESS_KEYS ? (uint32_t)key : keys[key];
}

UT_INLINE uint32_t ut_path_by(const uint32_t *keys, uint32_t path)
{
    return UT_PIECE_PATH(keys[UT_PIECE_KEY(path, false)]);
}

static inline const struct ut_process_times *ut_process_of(const struct ut_pass *pass,
                                                           const struct ut_pass_location *location)
{
    size_t first = (size_t)(location - pass->locations) - location->times.thread.thread;

    return &pass->index->contents.locations.items[first].process;
}

/* The time between MPI_Init and MPI_Finalize, as far as the trace covers it. */
static inline uint64_t ut_traced_span_ns(const struct ut_pass *pass,
                                         const struct ut_location_times *times)
{
    return ut_minus(times->ended_ns, times->began_ns) -
           ut_range_overlap(pass->index->contents.facts.gap, times->began_ns, times->ended_ns);
}

/* Whether the profile has time that the trace lacks, apart from pauses. */
static inline bool ut_pass_lacks_time(const struct ut_pass *pass)
{
    const struct ut_index_facts *facts = &pass->index->contents.facts;

    return facts->cut_ns != UINT64_MAX || ut_range_length(facts->gap) > 0;
}

/* An arrival at this time is the end of a rank. UINT64_MAX for other than its main thread. */
static inline uint64_t ut_end_of_rank(const struct ut_pass_location *location)
{
    return location->is_main ? location->times.ended_ns : UINT64_MAX;
}

struct ut_path_times UT_VECTOR(struct ut_path_time);

/* A path's exclusive time in the profile. The pieces of a trace leave out time without a core, so
 * this does too. */
static inline uint64_t ut_work_time_of(const struct ut_path *path)
{
    return ut_minus(path->sums.exclusive_ns, path->sums.states.no_core_ns);
}

/* Those times for one location, ordered by path. */
void ut_read_work_times(const struct ut_profile *profile, const struct ut_location *location,
                        struct ut_path_times *times);

uint64_t ut_late_work_ns(const struct ut_pass *pass, const struct ut_pass_location *main);

/* These fill the analysis once it has the waits, in this order. */
void ut_find_efficiency(struct ut_pass *pass);
void ut_find_critical_path(struct ut_pass *pass);
void ut_find_parallel_times(struct ut_pass *pass, const uint32_t *owners);
void ut_find_gaps(struct ut_pass *pass);

/* Shows the critical path's stays on each location, from the end of the run to its start. */
typedef void ut_stay_listener(void *context, uint32_t location, uint64_t from_ns, uint64_t to_ns);
void ut_trace_critical_path(const struct ut_pass *pass, ut_stay_listener *listener, void *context);

#endif
