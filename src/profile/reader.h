/* Reads a profile, checks all of it, and sums the rows of the selected ranks and threads. */
#ifndef UT_PROFILE_READER_H
#define UT_PROFILE_READER_H

#include "profile/format.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define UT_SELECT_ALL UINT32_MAX

struct ut_selection {
    uint32_t rank, process, thread;
};

static inline bool ut_selects(struct ut_selection selection, uint32_t rank, uint32_t process,
                              uint32_t thread)
{
    return (selection.rank == UT_SELECT_ALL || selection.rank == rank) &&
           (selection.process == UT_SELECT_ALL || selection.process == process) &&
           (selection.thread == UT_SELECT_ALL || selection.thread == thread);
}

/* Orders locations of any type by rank, process and thread. */
#define UT_COMPARE_LOCATIONS(a, b)                                                                 \
    ((a)->rank != (b)->rank                                                                        \
         ? UT_COMPARE((a)->rank, (b)->rank)                                                        \
         : UT_COMPARE(UT_PAIR((a)->process, (a)->thread), UT_PAIR((b)->process, (b)->thread)))

struct ut_region {
    const char *name;
    const char *file, *group; /* "" if unknown */
    uint32_t line, region_class;
};

/* A function that was found on a stack, and whose calls were not recorded. */
static inline bool ut_region_is_frame(const struct ut_region *region)
{
    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_STACK;
}

/* Other tools write "MPI_Init()" or "mpi_init_". MPI_Init_thread matches too, MPI_Initialized not.
 */
static inline bool ut_names_mpi_call(const char *name, const char *call)
{
    return strncasecmp(name, call, strlen(call)) == 0 &&
           !isalpha((unsigned char)name[strlen(call)]);
}

static inline bool ut_region_starts_mpi(const struct ut_region *region)
{
    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_MPI &&
           ut_names_mpi_call(region->name, "MPI_Init");
}

static inline bool ut_region_ends_mpi(const struct ut_region *region)
{
    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_MPI &&
           ut_names_mpi_call(region->name, "MPI_Finalize");
}

static inline bool ut_region_starts_or_ends_mpi(const struct ut_region *region)
{
    return ut_region_starts_mpi(region) || ut_region_ends_mpi(region);
}

static inline bool ut_region_polls_mpi(const struct ut_region *region)
{
    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_MPI &&
           (strcasestr(region->name, "_test") || strcasestr(region->name, "_iprobe") ||
            strcasestr(region->name, "_improbe") || strcasestr(region->name, "_get_status"));
}

/* Where a call was made. */
struct ut_site {
    const char *function;
    const char *place; /* the file; or without a line, the object and offset */
    uint32_t line;
    uint32_t host;       /* the site at which its function is inlined, or UT_NO_SITE */
    uint64_t sampled_ns; /* on that line itself */
};

/* A long double holds a 64-bit count exactly. */
struct ut_metric_sums {
    long double inclusive, exclusive;
    uint64_t counted_visits; /* those on locations that count the event */
};

struct ut_metric {
    const char *name, *unit;
    uint32_t type;     /* enum ut_metric_type */
    uint32_t quantity; /* UT_QUANTITY */
    struct ut_metric_sums *of_paths, *of_regions;
    const void *last_location; /* of those with a cell of it; NULL if none has one */
};

/* Whether its cells hold counts. Those of the others hold doubles. */
static inline bool ut_metric_is_integer(const struct ut_metric *metric)
{
    return metric->type == UT_METRIC_EVENT && UT_QUANTITY_TYPE(metric->quantity) != UT_VALUE_DOUBLE;
}

static inline long double ut_cell_value(const struct ut_metric *metric,
                                        const struct ut_profile_cell *cell)
{
    return ut_metric_is_integer(metric) ? (long double)cell->bits
                                        : ut_value_as_double(UT_VALUE_DOUBLE, cell->bits);
}

struct ut_process {
    uint32_t rank;
    const char *host;
    const char *affinity;     /* "" if unknown */
    uint64_t peak_bytes;      /* 0 if unknown */
    uint32_t host_processors; /* 0 if unknown */
    uint32_t launcher;        /* enum ut_launcher_kind */
};

/* A process that a rank has started. */
struct ut_child {
    struct ut_profile_descendant stored;
    const char *host, *command;
    uint64_t peak_bytes; /* 0 if unknown */
};

/* How a rank's recording ended. */
struct ut_ending {
    uint32_t rank;
    uint32_t gaps;       /* enum ut_gap */
    int64_t exit_status; /* 0 if unknown, as it is in MPI_Finalize */
    bool was_off, uses_mpi;
};

/* A time over the selected ranks. A rank that was never there counts as 0. */
struct ut_spread {
    uint64_t min_ns, max_ns;
    uint32_t slowest_rank;
    uint32_t ranks_seen;
};

/* Of a call path, or of a region over all its paths. */
struct ut_sums {
    uint64_t visits, inclusive_ns, exclusive_ns;
    uint64_t other_threads_ns; /* of a path's inclusive time, what is not on a rank's main thread */
    uint64_t min_ns, max_ns;   /* of one visit; min > max if none was timed */
    uint64_t overhead_ns;      /* our part of a path's inclusive or a region's exclusive time */
    uint64_t sampled_ns;       /* inclusive */
    uint64_t
        idle_ns; /* the idle helpers' part of a path's inclusive or a region's exclusive time */
    struct ut_thread_states states; /* parts of the exclusive time */
    struct ut_statistics statistics;
    bool throttled;
    struct ut_spread spread; /* of a path's inclusive time, or a region's exclusive time */
};

/* The frames of samples, and the paths above a worker's parallel region, have time but no visits.
 */
static inline bool ut_sums_are_empty(const struct ut_sums *sums)
{
    return sums->visits == 0 && sums->inclusive_ns == 0 && sums->sampled_ns == 0;
}

struct ut_path {
    uint32_t parent, region, site;
    uint32_t depth;        /* 0 for a root */
    uint32_t position;     /* in depth-first order, where its descendants follow it */
    uint32_t subtree_size; /* the path and its descendants */
    struct ut_sums sums;
};

struct ut_counter {
    const char *name, *unit;
    bool is_monitor_s;
    uint32_t quantity; /* UT_QUANTITY */
    struct ut_profile_totals totals;
};

static inline bool ut_counter_is_integer(const struct ut_counter *counter)
{
    uint32_t type = UT_QUANTITY_TYPE(counter->quantity);

    return type == UT_VALUE_INT64 || type == UT_VALUE_UINT64;
}

/* A location's time series, as it lies in the file; see profile/timeseries.h. */
struct ut_timeseries {
    struct ut_cursor bins, rows, loop;
};

struct ut_location {
    uint32_t rank, process, thread, kind;
    const char *host;
    struct ut_cursor sections; /* the file from its rows on */
    const char *last_waits;    /* NULL unless it was still running when its process ended early */
    uint32_t last_path;
    uint32_t root;  /* a path; UT_NO_PARENT if it has none */
    uint32_t flags; /* enum ut_location_flag; a thread that is selected by its number is not idle */
    struct ut_timeseries timeseries;
};

struct ut_location_totals {
    struct ut_profile_totals totals;
    double sum_of_squares;
    bool has_squares; /* older profiles lack them */
};

/* What one location has recorded. A counter, or a path and metric, may come more than once. */
struct ut_location_content {
    struct ut_profile_rows rows;
    struct UT_VECTOR(struct ut_profile_cell) cells;
    struct UT_VECTOR(struct ut_location_totals) counters;
    struct UT_VECTOR(struct ut_profile_line) lines;
};

/* Over the selected locations. */
struct ut_file {
    const char *name;
    struct ut_file_counts counts;
    uint64_t ns;
    uint32_t ranks;     /* how many have used the file */
    uint32_t last_rank; /* the last of those in the profile */
};

struct ut_transfers {
    uint32_t rank, process;
    struct ut_profile_transfers of;
};

struct ut_metadata {
    uint32_t rank, process;
    const char *key, *value;
};

/* Over the selected threads that have an estimate. */
struct ut_cost_sums {
    struct ut_profile_cost all;
    uint64_t most_ns;               /* of the thread that has cost the most */
    uint32_t rank, process, thread; /* of that thread */
    bool is_known;
};

/* Texts point into the mapped file. Parents come before their children. */
struct ut_profile {
    struct ut_profile_job job;
    const char *program, *run_id;
    uint32_t selected_ranks; /* those with a selected location */
    uint32_t selected_threads;
    uint32_t stored_ranks; /* up to the last that the file has; a snapshot has only one */
    struct UT_VECTOR(struct ut_region) regions;
    struct UT_VECTOR(struct ut_sums) region_sums; /* by region */
    struct UT_VECTOR(struct ut_path) paths;
    struct UT_VECTOR(struct ut_site) sites;
    struct UT_VECTOR(struct ut_metric) metrics;
    struct UT_VECTOR(struct ut_process) processes; /* of the selected ranks, in order */
    struct UT_VECTOR(struct ut_child) children;    /* selected; by rank and number */
    struct UT_VECTOR(struct ut_ending) endings;    /* of all ranks, in order */
    struct UT_VECTOR(struct ut_counter) counters;
    struct UT_VECTOR(struct ut_location) locations; /* selected; by rank, process and thread */
    struct UT_VECTOR(struct ut_metadata) metadata;  /* of the selected ranks */
    struct UT_VECTOR(struct ut_file) files;
    struct UT_VECTOR(struct ut_transfers) transfers; /* selected; by rank */
    struct ut_strings warnings;
    struct ut_cost_sums cost;
    void *mapping;
    size_t mapping_size;
    struct ut_cursor sections;
    size_t size_to_end; /* of the sections, without the warnings about the archive that follow */
};

/* Returns NULL, or why the file cannot be read. Close the profile in either case. */
const char *ut_profile_read(struct ut_profile *profile, const char *path,
                            struct ut_selection selection);
void ut_profile_close(struct ut_profile *profile);

/* Reads one of an open profile's locations, and no other part of the file. False if memory has run
 * out. Free the content in either case. */
bool ut_location_read(const struct ut_location *location, struct ut_location_content *content);
void ut_location_content_free(struct ut_location_content *content);

/* NULL if the profile lacks the rank. */
const struct ut_ending *ut_profile_ending(const struct ut_profile *profile, uint32_t rank);

static inline uint32_t ut_profile_class_of(const struct ut_profile *profile, uint32_t path)
{
    return profile->regions.items[profile->paths.items[path].region].region_class;
}

/* NULL for UT_NO_SITE. */
static inline const struct ut_site *ut_profile_site(const struct ut_profile *profile, uint32_t site)
{
    return site == UT_NO_SITE ? NULL : &profile->sites.items[site];
}

#endif
