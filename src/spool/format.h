/* The layout of a spool: a state file that the process maps, and a journal file to which it
 * appends full windows. docs/reference/formats.md describes it. */
#ifndef UT_SPOOL_FORMAT_H
#define UT_SPOOL_FORMAT_H

#include "model/identity.h"
#include "model/records.h"
#include "model/run_files.h"
#include "model/statistics.h"

#include <stdatomic.h>
#include <stddef.h>

#define UT_SPOOL_MAGIC "UTSPOOL"
enum { UT_SPOOL_VERSION = 3, UT_RUN_ID_SIZE = 40 };

/* Three clocks read at one instant. */
struct ut_clock_reading {
    uint64_t counter;      /* the time stamp counter; 0 where there is none */
    uint64_t monotonic_ns; /* CLOCK_MONOTONIC_RAW, which NTP does not steer */
    uint64_t real_ns;      /* since 1970 */
};

/* What to add to this host's monotonic clock, at that time of it, to get the leading rank's. */
struct ut_clock_offset {
    uint64_t monotonic_ns;
    int64_t offset_ns;
    uint64_t error_ns;
};

struct ut_spool_header {
    char magic[8];
    uint32_t version, header_size;
    _Atomic uint64_t used;      /* bytes of the file that hold whole blocks */
    _Atomic uint32_t gaps;      /* enum ut_gap */
    uint32_t mode;              /* enum ut_mode */
    uint32_t ticks_are_counter; /* else they are monotonic nanoseconds */
    uint32_t uses_mpi;
    uint32_t rank, ranks;        /* the launcher's, until the spool has joined a run */
    char run_id[UT_RUN_ID_SIZE]; /* empty until the spool has joined a run */
    struct ut_process_identity identity;
    uint64_t start_ticks;
    _Atomic uint64_t end_ticks; /* 0 until recording has stopped */
    int64_t exit_status;        /* UT_NO_EXIT_STATUS if unknown */
};

#define UT_SEAL_MAGIC "UTSEAL1"

/* The last bytes of a state file that is a copy, and so never changes. They follow `used`. */
struct ut_spool_seal {
    char magic[8];
    uint64_t checksum; /* of all before it */
};

enum ut_block_tag {
    UT_BLOCK_PADDING = 1,
    UT_BLOCK_DEFINITION, /* ut_spool_definition; ids count from 1 in file order */
    UT_BLOCK_VALUE,      /* ut_spool_value; the last one for an id holds */
    UT_BLOCK_CLOCK,      /* ut_clock_reading */
    UT_BLOCK_LOCATION,   /* ut_spool_location */
    UT_BLOCK_WINDOW,     /* ut_spool_window */
    UT_BLOCK_NODES,      /* ut_spool_nodes; continues its location's earlier ones */
    UT_BLOCK_COUNTER,    /* ut_spool_counter */
    UT_BLOCK_OFFSET,     /* ut_clock_offset */
    UT_BLOCK_CELLS,      /* ut_spool_cells */
    UT_BLOCK_RESOURCES,  /* ut_spool_resources; the last one holds */
    UT_BLOCK_LAUNCH,     /* ut_spool_launch */
    UT_BLOCK_HOME,      /* text: the path that a copy of this file should get; the last one holds */
    UT_BLOCK_HEARTBEAT, /* ut_spool_heartbeat */
    UT_BLOCK_CHECKPOINT, /* ut_spool_checkpoint; ends a copy that was made of a running process */
    UT_BLOCK_WAITING,    /* ut_spool_waiting */
    UT_BLOCK_TALLY,      /* ut_spool_tally */
    UT_BLOCK_COSTS,      /* ut_spool_costs */
    UT_BLOCK_SAMPLES,    /* ut_spool_samples */
    UT_BLOCK_TRANSFERS,  /* ut_spool_transfers */
    UT_BLOCK_RETRACTION, /* ut_spool_retraction */
    UT_BLOCK_ANCESTORS,  /* ut_spool_ancestors */
    UT_BLOCK_ENTRY,      /* ut_spool_entry */
    UT_BLOCK_SEQUENCE,   /* ut_spool_sequence */
    UT_BLOCK_TIMESERIES, /* ut_spool_timeseries; see timeseries.h */
    UT_BLOCK_LOOP,       /* ut_spool_loop; likewise */
    UT_BLOCK_UNTIMED,    /* ut_spool_untimed */
    UT_BLOCK_SPARE,      /* ut_spool_window; if it has a checksum, the journal file may lack it */
};

/* Blocks follow the header without gaps. A reader skips tags that it does not know. */
struct ut_spool_block {
    uint32_t tag;
    uint32_t size; /* of the body that follows; a multiple of 8 */
};

struct ut_spool_definition {
    struct ut_definition_key key;
    uint32_t size;
    char bytes[]; /* followed by a NUL */
};

struct ut_spool_value {
    uint32_t id, size;
    char bytes[]; /* followed by a NUL */
};

/* A time line with a call tree, used by one thread at a time. */
struct ut_spool_location {
    uint32_t index; /* counts from 0, the main thread, in file order */
    uint32_t kind;  /* enum ut_location_kind */
    _Atomic uint32_t nodes;
    _Atomic uint32_t trace_cut;
    uint64_t unused;
    uint64_t writing_ticks;   /* lost to flushing windows, also while another thread wrote them */
    uint64_t unwinding_ticks; /* spent on unwinding whole stacks */
    uint64_t sampling_ticks, sample_period_ns;
    /* An OpenMP worker sleeps through the end of its team, so the forking thread stores here when
     * that was, and in `team` which team it was. It is 0 once the worker has recorded the end. */
    _Atomic uint64_t dismissed;
    uint32_t team, is_worker;
    uint32_t flags;        /* enum ut_location_flag */
    uint32_t head_windows; /* that are never overwritten; 0 while that holds for all */
    uint32_t padding_before[2];
    _Atomic uint64_t position; /* words journalled: the next goes to that place of the windows */
    /* The start of a sleep that goes on, and that the journal does not have yet; or 0. */
    uint64_t asleep_since_ticks;
    uint64_t asleep_in;        /* 1 + which of the blocks of samples has that sleep's stack; or 0 */
    uint64_t padding_after[5]; /* no other thread's data shares the cache line */
};

enum { UT_WINDOW_BYTES = 64 * 1024, UT_WINDOW_WORDS = (UT_WINDOW_BYTES - 64) / 4 };

/* A window holds 32-bit words. From the lowest bit, an event is one of:
 *   short   1, is a leave (1 bit), region (14), ticks (16)
 *   long    0, type (6), is void (1), id (24); a word of ticks; two words for each of the payload
 *   repeat  0 (7 bits), is void (1), leave (2), distance (8), ticks (14); a word of ticks if those
 *           14 bits are all set. From version 3 on; repeats.h explains it.
 * Writing to disk is much of an event's cost, and frequent events have few ticks between them. */
enum {
    UT_WORD_SHORT = 1,
    UT_WORD_LEAVE = 2,
    UT_WORD_VOID = 0x80, /* the event's call failed afterwards */
    UT_SHORT_IDS = 1 << 14,
    UT_SHORT_TICKS = 1 << 16,
};

/* A repeat may also stand for the leave of the region that was entered last, which follows it. */
enum {
    UT_REPEAT_TICKS_THEN_LEAVE = 1 << 8, /* the ticks lie between the record and the leave */
    UT_REPEAT_AND_LEAVE = 1 << 9,        /* the ticks lie before both */
    UT_REPEAT_DISTANCE_SHIFT = 10,
    UT_REPEAT_DISTANCES = 1 << 8,
    UT_REPEAT_TICKS_SHIFT = 18,
    UT_REPEAT_TICKS_FOLLOW = (1 << 14) - 1,
};

#define UT_LONG_EVENT_WORDS(payload_words) (2 + 2 * (size_t)(payload_words))

/* In the state file, a location's newest window. The journal file is an array of full ones, in any
 * order. A window after its location's head starts with a recap; see recap.h. */
struct ut_spool_window {
    uint32_t location;
    uint16_t recap_words;
    uint16_t has_overwritten; /* its slot in the journal file has held another window */
    uint64_t sequence;        /* its number in its location; set when it is flushed */
    uint64_t earlier_ticks;   /* with a recap: the latest time that an earlier window tells of */
    struct ut_clock_reading flushed;
    uint64_t checksum; /* 0 if it has none */
    uint64_t reserved;
    uint32_t words[UT_WINDOW_WORDS];
};

/* Makes a long event void after its window has gone to the journal file. */
struct ut_spool_retraction {
    uint32_t location, reserved;
    uint64_t position;
};

/* How many records of one sequence a location has flushed after its head. See sequences.h. */
struct ut_spool_sequence {
    uint32_t location, tag;
    uint64_t key;
    _Atomic uint64_t progress; /* the count, and the position after the last; see ut_progress */
};

#define UT_STILL_TIMED UINT32_MAX

/* A call path. Node 0 of a location is its root; parents come before their children. */
struct ut_spool_node {
    uint32_t region, parent;
    uint32_t index;
    uint32_t throttled; /* 0; or 1 + its timed visits; or UT_STILL_TIMED. See throttled.h */
    struct ut_spool_node *parent_address; /* the writer's own; a reader uses `parent` */
    uint64_t visits;
    /* The ticks of finished visits, less the start of the open one: negative while open.
     * So one store opens or closes a visit, and a kill never finds it half done. */
    _Atomic int64_t ticks;
    uint64_t entered;  /* ticks at the start of the newest visit */
    uint64_t min, max; /* ticks of a finished, timed visit; min > max if there is none */
    struct ut_statistics statistics;
};

struct ut_spool_nodes {
    uint32_t location, count;
    struct ut_spool_node nodes[];
};

struct ut_spool_counter {
    uint32_t location, counter;
    uint64_t count;
    double sum, min, max;
    double sum_of_squares; /* from version 2 on */
    uint64_t not_finite;   /* the readings that are only counted; from version 3 on */
};

struct ut_spool_cell {
    uint32_t metric, reserved;
    union {
        uint64_t count; /* of an event */
        double sum;     /* of a user's metric */
    };
};

/* What one call path got of some metrics, without its children. Several blocks add up. */
struct ut_spool_cells {
    uint32_t location, node;
    uint32_t count, reserved;
    struct ut_spool_cell cells[];
};

/* How often a stack was seen while a node was the current one. */
struct ut_spool_samples {
    uint32_t location, node;
    uint32_t code;   /* the innermost, with its callers; or none */
    uint32_t number; /* among the location's, in file order */
    uint64_t periods;
    struct ut_thread_states states; /* from version 3 on */
    uint64_t unsampled_ns;          /* CPU time of threads that have ended before any sample */
};

/* The innermost frames of the stack from which a manual region's node was first entered. */
struct ut_spool_entry {
    uint32_t location, node;
    uint32_t code, reserved;
};

/* About how many of a poll's visits have read no clock. */
struct ut_spool_untimed {
    uint32_t location, node;
    uint64_t polls;
};

struct ut_spool_transfers {
    uint32_t location, node;
    uint32_t file, reserved;
    uint64_t ticks;
    struct ut_file_counts counts;
};

struct ut_spool_resources {
    uint64_t peak_bytes;
    uint32_t has_one_core;
    uint16_t host_processors; /* 0 if unknown */
    uint16_t launcher;        /* enum ut_launcher_kind */
    char affinity[];          /* of the main thread, such as "0-3,8"; terminated */
};

/* Lets the command find all spools of a job that has not agreed on its directory yet. */
struct ut_spool_launch {
    uint64_t key, start_real_ns;
    char output[]; /* the directory that was asked for, or empty; terminated */
};

enum { UT_MOST_ANCESTORS = 16 };

/* Of a rank's descendant: the ids of the processes above it, nearest first, and then zeros. Its
 * parent in the results is the first of them that was recorded. */
struct ut_spool_ancestors {
    uint32_t pids[UT_MOST_ANCESTORS];
};

/* When the process still lived. Older spools have only the ticks. */
struct ut_spool_heartbeat {
    _Atomic uint64_t ticks;
    _Atomic uint64_t newest; /* of the readings; a kill may find the other half written */
    struct ut_clock_reading readings[2];
};

struct ut_spool_checkpoint {
    struct ut_clock_reading reading;
    uint64_t period_ns; /* until the next one */
};

enum ut_wait_kind {
    UT_WAIT_OTHER,
    UT_WAIT_SEND,
    UT_WAIT_RECEIVE,
    UT_WAIT_COLLECTIVE,
    UT_WAIT_FINALIZE
};
enum { UT_WAIT_ANY = -1, UT_MAX_WAITS = 16 };

struct ut_spool_wait {
    uint32_t kind, comm;
    int32_t peer;
    /* For a collective, its number among those of the communicator. The messages of each
     * neighbourhood collective have a neighbour tag of their own here. */
    int32_t tag;
};

/* What a location's newest blocking call waits for, if that call is still open. */
struct ut_spool_waiting {
    uint32_t location;
    _Atomic uint32_t count; /* past the limit if there are more */
    uint64_t entered;       /* like its node's */
    struct ut_spool_wait waits[UT_MAX_WAITS];
};

/* The collectives that the process has begun on a communicator. It wraps. */
struct ut_spool_tally {
    uint32_t comm, count;
};

/* The stack of a costed call has the least number of frames. */
enum { UT_COSTED_VISITS = 1000, UT_LEAST_COSTED_FRAMES = 2, UT_COSTED_FRAMES = 32 };

enum ut_cost_kind {
    UT_COST_OF_REGION,
    UT_COST_OF_COUNTING, /* a function or region; version 2 ends after its `whole` */
    UT_COST_OF_FUNCTION,
    UT_COST_OF_CALL, /* a wrapped one without records */
    UT_COST_OF_MESSAGE,
    UT_COST_OF_COLLECTIVE,
    UT_COST_OF_LOCK, /* or an unlock */
    UT_COST_OF_COUNTED_LOCK,
    UT_COST_OF_UNTIMED_POLL,
    UT_COST_OF_DEEP_CALL, /* whose stack has UT_COSTED_FRAMES more */
    UT_COST_KINDS
};

/* The ticks that UT_COSTED_VISITS visits cost the process. */
struct ut_spool_cost {
    uint64_t whole;
    uint64_t inner; /* the part of that between each one's time stamps */
};

struct ut_spool_costs {
    struct ut_spool_cost of[UT_COST_KINDS];
};

/* A piece of the state file as it lies in memory. Blocks do not cross extents. */
struct ut_spool_extent {
    char *bytes;
    size_t used;
};

_Static_assert(sizeof(struct ut_spool_window) == UT_WINDOW_BYTES, "stored layout");
_Static_assert(sizeof(struct ut_spool_node) == 96,
               "a larger node, as with a new statistic, needs a new version of the spool");
_Static_assert(sizeof(struct ut_spool_location) == 152, "stored layout");
_Static_assert(sizeof(struct ut_spool_header) == 248, "stored layout");

#endif
