/* Reads a spool: of this process, of a live one or of a dead one. It checks all that it reads,
 * and shows each location as far as it was published when the spool was opened. */
#ifndef UT_SPOOL_READER_H
#define UT_SPOOL_READER_H

#include "base/bytes.h"
#include "base/map.h"
#include "spool/format.h"
#include "spool/throttled.h"
#include "spool/timeseries.h"

struct ut_definition_view {
    struct ut_definition_key key;
    const char *bytes; /* terminated */
    const char *value; /* terminated; NULL if there is none */
    uint32_t size, value_size;
};

struct ut_location_view {
    const struct ut_spool_location *live;
    const struct ut_spool_window *window;   /* NULL if all its events are in the journal file */
    const struct ut_spool_waiting *waiting; /* NULL if it has made no blocking MPI call */
    uint64_t position, dismissed;
    uint32_t node_count;
    struct UT_VECTOR(const struct ut_spool_node *) nodes;
    struct UT_VECTOR(const struct ut_spool_counter *) counters;
    /* A block in these four lists may name a node past `node_count`. */
    struct UT_VECTOR(const struct ut_spool_cells *) cells;
    struct UT_VECTOR(const struct ut_spool_samples *) samples;
    struct UT_VECTOR(const struct ut_spool_transfers *) transfers;
    struct UT_VECTOR(const struct ut_spool_entry *) entries;
    struct UT_VECTOR(const struct ut_spool_sequence *) sequences;
    struct UT_VECTOR(const struct ut_spool_timeseries *) timeseries;
    struct ut_map untimed;   /* node -> its untimed polls */
    struct ut_map retracted; /* the positions of void events, each plus 1 */
};

struct ut_spool_reader {
    const struct ut_spool_header *header;
    struct UT_VECTOR(struct ut_definition_view) definitions; /* by id; id 0 has kind 0 */
    struct UT_VECTOR(struct ut_location_view) locations;     /* the threads come first */
    struct ut_spool_costs costs;                             /* zero if there are none */
    /* Each of these five is NULL if the spool has no such block. */
    const struct ut_spool_resources *resources;
    const struct ut_spool_launch *launch;
    const struct ut_spool_checkpoint *checkpoint;
    const struct ut_spool_ancestors *ancestors;
    const char *home;
    struct UT_VECTOR(const struct ut_spool_tally *) tallies;
    struct UT_VECTOR(const struct ut_spool_window *) spares;
    struct UT_VECTOR(const struct ut_spool_loop *) loops; /* of the main thread */
    uint64_t heartbeat_ticks;                             /* or 0 */
    struct ut_clock_reading first_reading, last_reading;
    struct ut_clock_offset first_offset, last_offset; /* zero if there is none */
    struct ut_journal_index *index;                   /* see journal_index.h */
    int journal_fd;
    /* Thousands of readers of files may be open, so none keeps a descriptor or a mapping. */
    char *journal_path;
    struct ut_spool_extent copy;
};

/* These return NULL, or why the spool cannot be read. Close the reader in either case. */
const char *ut_spool_read_files(struct ut_spool_reader *reader, const char *state_path,
                                const char *journal_path);
const char *ut_spool_read_extents(struct ut_spool_reader *reader,
                                  const struct ut_spool_extent *extents, size_t count,
                                  int journal_fd);

/* After ut_spool_read_files, if the writer still runs: finds out which windows it has flushed and
 * reused while they were being copied, so that those are read from a spare or the journal. */
void ut_spool_recheck_windows(struct ut_spool_reader *reader, const char *state_path);

/* Adds a list of terminated texts as warnings. The list must outlive the reader. */
bool ut_spool_add_warnings(struct ut_spool_reader *reader, const struct ut_bytes *texts);

/* Reads only the header and the launch block, which is quick. */
const char *ut_spool_read_start(struct ut_spool_reader *reader, const char *state_path);
void ut_spool_reader_close(struct ut_spool_reader *reader);

static inline bool ut_spool_defines(const struct ut_spool_reader *reader, uint32_t id,
                                    uint32_t kind)
{
    return id < reader->definitions.count && reader->definitions.items[id].key.kind == kind;
}

/* The offset in its object of a definition of kind CODE. */
static inline uint64_t ut_code_offset(const struct ut_definition_key *key)
{
    return UT_PAIR(key->code.offset_high, key->code.offset_low);
}

/* The block is shorter in older spools. */
static inline struct ut_thread_states ut_spool_states_of(const struct ut_spool_samples *samples)
{
    const struct ut_spool_block *block = (const struct ut_spool_block *)(const void *)samples - 1;

    return block->size >= sizeof *samples ? samples->states : (struct ut_thread_states){ 0 };
}

static inline uint64_t ut_spool_unsampled_ns(const struct ut_spool_samples *samples)
{
    const struct ut_spool_block *block = (const struct ut_spool_block *)(const void *)samples - 1;

    return block->size >= sizeof *samples ? samples->unsampled_ns : 0;
}

/* This leaves out the visits of a throttled lock that were timed again because they had to wait. */
static inline uint64_t ut_spool_timed_visits(const struct ut_spool_node *node)
{
    uint32_t throttled = node->throttled;

    return throttled == 0 || throttled == UT_STILL_TIMED
               ? node->visits
               : UT_MIN(node->visits, throttled % UT_UNDER_REVIEW - 1);
}

/* A function, or an OpenMP construct: unification gives it its name. */
static inline bool ut_region_is_named_by_code(const struct ut_definition_key *key)
{
    return key->region.entry ||
           (UT_CLASS_PARADIGM(key->region.region_class) == UT_PARADIGM_OPENMP &&
            UT_CLASS_ROLE(key->region.region_class) != UT_ROLE_WRAPPER);
}

/* The path under which a worker's parallel region belongs; 0 for any other region. */
static inline uint32_t ut_spool_forking_path(const struct ut_spool_reader *reader, uint32_t region)
{
    uint32_t stack = reader->definitions.items[region].key.region.stack;

    return ut_spool_defines(reader, stack, UT_KIND_PATH) ? stack : 0;
}

/* Whether an open node has ended with its thread's team. */
static inline bool ut_spool_ended_with_team(const struct ut_location_view *location,
                                            const struct ut_spool_node *node)
{
    return node->index > 0 && location->dismissed != 0 && node->entered <= location->dismissed;
}

#endif
