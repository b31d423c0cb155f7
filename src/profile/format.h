/* The tagged sections that follow the header of profile.unitrace. docs/reference/formats.md
 * describes them. A reader skips unknown sections, and unknown bytes at the end of a section or a
 * row. */
#ifndef UT_PROFILE_FORMAT_H
#define UT_PROFILE_FORMAT_H

#include "base/bytes.h"
#include "model/packed.h"
#include "model/quantity.h"
#include "model/records.h"
#include "model/statistics.h"

#define UT_NO_PARENT UINT32_MAX
#define UT_NO_SITE UINT32_MAX

/* Texts are UTF-8 and end in a NUL. Each kind of definition is numbered in file order. */
enum ut_section_tag {
    UT_SECTION_JOB = 1, /* ut_profile_job, then texts: program, run id, creator */
    UT_SECTION_REGION,  /* u32 line, u32 class, texts: name, file; and the group if it has one */
    UT_SECTION_PATH,    /* u32 parent, u32 region; and u32 site if it has one */
    UT_SECTION_COUNTER, /* texts: name, unit; and if it is the monitor's, u32 1, u32 UT_QUANTITY */
    UT_SECTION_PROCESS, /* ut_profile_process, text: host; and i64 exit status if known and not 0 */
    UT_SECTION_METADATA, /* of the last process; texts: key, value */
    UT_SECTION_LOCATION, /* of the last process; ut_profile_location, then its rows */
    UT_SECTION_TOTALS, /* of the last location; ut_profile_totals, then perhaps a double: the sum of
                          squares */
    UT_SECTION_WARNING, /* text; may also follow the end */
    UT_SECTION_END,
    UT_SECTION_SITE,      /* u32 line, u32 the site that it is inlined at, texts: function, place */
    UT_SECTION_METRIC,    /* u32 enum ut_metric_type, texts: name, unit; and u32 UT_QUANTITY */
    UT_SECTION_CELLS,     /* of the last location; ut_profile_cell[] */
    UT_SECTION_RESOURCES, /* of the last process; ut_profile_resources, then text: affinity */
    UT_SECTION_LAST_PLACE, /* of the last location, if it did not end; u32 path, text: its waits */
    UT_SECTION_COST,       /* of the last location; ut_profile_cost */
    UT_SECTION_FILE,       /* text: its path */
    UT_SECTION_TRANSFERS,  /* of the last location; ut_profile_transfers[] */
    UT_SECTION_LINES,      /* of the last location; ut_profile_line[] */
    UT_SECTION_DESCENDANT, /* begins a process; ut_profile_descendant, texts: host, command */
    UT_SECTION_JOB_START,  /* of the last rank; u64 start_real_ns of the job by that rank's clock */
    UT_SECTION_THREAD,     /* of the next location; u32 enum ut_location_flag */
    UT_SECTION_BINS,       /* of the last location; ut_profile_bin[], in the order of time */
    UT_SECTION_BIN_ROWS,   /* follows those; ut_profile_bin_row[], bin after bin */
    UT_SECTION_LOOP,       /* follows those; ut_profile_loop, then its points and its stalls */
};

struct ut_section_header {
    uint32_t tag, reserved;
    uint64_t size;
};

struct ut_profile_job {
    uint32_t ranks;
    uint32_t complete;
    uint64_t start_real_ns, wall_ns;
    uint64_t clock_error_ns; /* 0 on one host */
};

struct ut_profile_process {
    uint32_t rank;
    uint32_t mode; /* enum ut_mode */
    uint32_t gaps; /* enum ut_gap */
    uint32_t uses_mpi;
    uint64_t pid;
};

enum ut_process_end {
    UT_PROCESS_EXITED,
    UT_PROCESS_VANISHED, /* by a signal or an exec, some time after its last sign of life */
    UT_PROCESS_RUNNING,
    UT_PROCESS_UNKNOWN, /* and so are its id and times, as in a profile made from an archive */
};

/* A process that a rank has started. A rank's descendants follow it in the file. */
struct ut_profile_descendant {
    uint32_t rank;
    uint32_t number; /* from 1 */
    uint32_t parent; /* a lower number; 0 is the rank */
    uint32_t end;    /* enum ut_process_end */
    uint32_t mode, gaps;
    uint64_t pid;
    uint64_t key; /* the same in every profile that has this process */
    uint64_t start_ns, end_ns;
    int64_t exit_status; /* if it has exited; UT_NO_EXIT_STATUS if unknown */
};

struct ut_profile_location {
    uint32_t thread;
    uint32_t row_size, row_count;
    uint32_t kind; /* enum ut_location_kind; 0 for any thread in older files */
};

/* One call path on one location. */
struct ut_profile_row {
    uint32_t path, throttled;
    uint64_t visits, inclusive_ns;
    uint64_t min_ns, max_ns;        /* of a timed visit; min > max if there is none */
    uint64_t overhead_ns;           /* our own part of the inclusive time */
    uint64_t sampled_ns;            /* the CPU time that samples have found, inclusive */
    struct ut_thread_states states; /* parts of the exclusive time */
    struct ut_statistics statistics;
};

struct ut_profile_rows UT_VECTOR(struct ut_profile_row);

/* A stored row has the fields up to max_ns, the first four statistics, overhead_ns, sampled_ns, the
 * states, and then the other statistics. It may end anywhere after the first four; the rest then
 * reads as 0. */
enum {
    UT_FIRST_STATISTICS = 4,
    UT_ROW_HEAD_SIZE = offsetof(struct ut_profile_row, overhead_ns),
    UT_ROW_LEAST_SIZE = UT_ROW_HEAD_SIZE + UT_FIRST_STATISTICS * sizeof(uint64_t),
    UT_ROW_WORDS = (sizeof(struct ut_profile_row) - UT_ROW_HEAD_SIZE) / sizeof(uint64_t),
};

/* The field that is stored as that word after the head. */
static inline uint64_t *ut_row_word(struct ut_profile_row *row, unsigned word)
{
    uint64_t *const times[] = { &row->overhead_ns, &row->sampled_ns, &row->states.kernel_ns,
                                &row->states.asleep_ns, &row->states.no_core_ns };

    if (word < UT_FIRST_STATISTICS)
        return &row->statistics.of[word];
    return word - UT_FIRST_STATISTICS < UT_COUNT_OF(times)
               ? times[word - UT_FIRST_STATISTICS]
               : &row->statistics.of[word - UT_COUNT_OF(times)];
}

/* What recording has cost a thread, by estimate. */
struct ut_profile_cost {
    uint64_t timed_visits, timed_ns;
    uint64_t counted_visits, counted_ns;
    uint64_t unwinding_ns;
};

static inline uint64_t ut_profile_cost_ns(const struct ut_profile_cost *cost)
{
    return cost->timed_ns + cost->counted_ns + cost->unwinding_ns;
}

struct ut_profile_totals {
    uint32_t counter;
    uint32_t not_finite; /* how many of the readings are not; it stops at UINT32_MAX */
    uint64_t count;
    double sum, min, max; /* of the finite values; min > max if there is none */
};

static inline void ut_totals_add_not_finite(struct ut_profile_totals *totals, uint64_t count)
{
    totals->not_finite += (uint32_t)UT_MIN(count, UINT32_MAX - totals->not_finite);
}

/* The readings that a mean is taken over. */
static inline uint64_t ut_totals_finite_count(const struct ut_profile_totals *totals)
{
    return totals->count - UT_MIN(totals->not_finite, totals->count);
}

/* What a path got of a metric, without its children. A location that has counted an event has at
 * least one cell of it. */
struct ut_profile_cell {
    uint32_t path, metric;
    uint64_t bits; /* an event's count, or a double */
};

/* What a path's calls have done with a file. */
struct ut_profile_transfers {
    uint32_t path, file;
    uint64_t ns;
    struct ut_file_counts counts;
};

/* The CPU time that samples have found on a source line. */
struct ut_profile_line {
    uint32_t site, reserved;
    uint64_t ns;
};

/* A stretch of a location's time series. Its times count from the job's start. */
struct ut_profile_bin {
    uint64_t from_ns, to_ns;
    ut_packed cpu_ns;       /* of a main thread; 0 if unknown */
    ut_packed recording_ns; /* spent on writing the journal and on unwinding */
    uint32_t row_count, reserved;
};

/* What a path has gained in a bin, without its children. */
struct ut_profile_bin_row {
    uint32_t path;
    ut_packed visits, ns;
    ut_packed asleep_ns, no_core_ns; /* parts of that time */
};

/* A main thread's main loop. Its iterations count from 0. */
struct ut_profile_loop {
    uint32_t path;
    uint8_t is_region; /* each visit holds an iteration; else each burst of visits ends one */
    uint8_t was_paused;
    uint16_t burst; /* the visits in one iteration */
    uint32_t point_count, stall_count;
    uint64_t first, end; /* its first iteration, and the one after its last */
};

/* When a visit of the loop's path has begun. Visits count from 1, and a burst as one. */
struct ut_profile_loop_point {
    uint64_t visit, ns;
};

/* An iteration that took far longer than those before it. */
struct ut_profile_stall {
    uint64_t iteration, from_ns, to_ns;
};

struct ut_profile_resources {
    uint64_t peak_bytes; /* 0 if unknown */
    uint32_t has_one_core;
    uint16_t host_processors; /* 0 if unknown */
    uint16_t launcher;        /* enum ut_launcher_kind */
};

static inline void ut_profile_row_add(struct ut_profile_row *sum, const struct ut_profile_row *part)
{
    sum->throttled |= part->throttled;
    sum->visits += part->visits;
    sum->inclusive_ns += part->inclusive_ns;
    sum->overhead_ns += part->overhead_ns;
    sum->sampled_ns += part->sampled_ns;
    ut_thread_states_add(&sum->states, &part->states);
    sum->min_ns = UT_MIN(sum->min_ns, part->min_ns);
    sum->max_ns = UT_MAX(sum->max_ns, part->max_ns);
    ut_statistics_combine(&sum->statistics, &part->statistics);
}

struct ut_section {
    uint32_t tag;
    struct ut_cursor body;
};

/* False at the end of the data; if that cuts a section short, the cursor has failed. */
static inline bool ut_section_next(struct ut_cursor *cursor, struct ut_section *section)
{
    struct ut_section_header header;

    if (cursor->left == 0)
        return false;
    ut_cursor_copy(cursor, &header, sizeof header);
    section->tag = header.tag;
    section->body = (struct ut_cursor){ ut_cursor_take(cursor, header.size), header.size, false };
    return !cursor->failed;
}

/* Reads the next row of a location's section. */
static inline bool ut_section_row(struct ut_cursor *body, struct ut_profile_location *location,
                                  struct ut_profile_row *row)
{
    if (location->row_count == 0)
        return false;
    location->row_count--;
    body->failed |= location->row_size < UT_ROW_LEAST_SIZE;

    const char *start = ut_cursor_take(body, location->row_size);
    struct ut_cursor stored = { start, location->row_size, body->failed };

    ut_cursor_copy(&stored, row, UT_ROW_HEAD_SIZE);
    for (unsigned word = 0; word < UT_ROW_WORDS; word++)
        ut_cursor_copy(&stored, ut_row_word(row, word), sizeof(uint64_t));
    return !body->failed;
}

#endif
