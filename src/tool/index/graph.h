/* The steps of all locations in one order, in which each comes after all that it depends on. A
 * step is two records: its arrival and its departure. */
#ifndef UT_INDEX_GRAPH_H
#define UT_INDEX_GRAPH_H

#include "tool/index/index.h"

#include <pthread.h>

struct ut_graph_block {
    uint64_t offset, size;
    uint64_t base_ns;          /* from which its times count */
    struct ut_time_range span; /* of its steps, with the work before them */
};

struct ut_graph_facts {
    uint64_t scan, seal; /* of the shards that it was made from, and of its own file */
    uint32_t slot_count;
    bool is_paired;                /* every message and collective has found its partners */
    struct ut_time_range unpaired; /* around those that have not */
    uint64_t faults[UT_FAULTS];
};

/* One thread may read it while another writes it. If the reader is waiting for a block, it is
 * handed that block, and saves the writer the time of storing it. */
struct ut_graph {
    struct ut_large_file file;
    bool is_complete;
    struct ut_graph_facts facts;
    struct UT_VECTOR(struct ut_graph_block) blocks;
    struct ut_graph_reader *waiting; /* or NULL */
    pthread_mutex_t lock;
    pthread_cond_t has_grown;
};

/* Opens the stored graph, which is then complete, or else an empty one. */
void ut_graph_open(struct ut_graph *graph, const struct ut_index *index);
void ut_graph_close(struct ut_graph *graph);

/* An arrival can be kept in a slot, from which departures take it. A slot that is added to keeps
 * the latest of its arrivals. */
#define UT_SLOT_USE(slot, adds) ((slot) << 1 | (adds))

/* A list that is still encoded. */
struct ut_numbers {
    const char *at, *end;
};

struct ut_graph_arrival {
    uint64_t ns;
    uint32_t path;
    struct ut_encoded_work work;
    struct ut_numbers uses;
};

/* Beside the flags of steps. */
enum {
    UT_AWAITS_SLOT = 256,       /* the awaited arrival is in one of its slots too */
    UT_AWAITS_OTHER_TIME = 512, /* than the end of its waiting */
    UT_HAS_OTHERS = 1024,
};

enum { UT_KIND_SHIFT = 11, UT_DEPARTURE_FLAG_BYTES = 2 };

struct ut_graph_departure {
    uint64_t ns; /* of the whole step; the times in `awaited` and `others` count from its start */
    uint32_t flags;
    uint64_t waited_ns;
    enum ut_wait_state kind;
    uint32_t awaited;
    int64_t awaited_after_ns;
    uint64_t entered; /* for those who read backwards */
    uint64_t since;

    uint32_t poll_path;
    struct ut_poll_times polls;
    uint64_t waiting_no_core_ns, later_no_core_ns;
    uint64_t waiting_stalled_ns, later_stalled_ns; /* parts of those */
    uint32_t group;                                /* of those who have met */
    int64_t met_after_ns;                          /* when the last of them came */
    struct ut_numbers slots;
    struct ut_numbers
        others; /* further arrivals that it needs: a location and a signed time each */
};

/* For how long its polls have slept on after its partner had come. */
static inline uint64_t ut_overslept_ns(const struct ut_graph_departure *departure)
{
    const struct ut_poll_times *polls = &departure->polls;

    return departure->flags & UT_STEP_HAS_POLLS && departure->waited_ns > 0
               ? ut_share_of(polls->asleep_ns, ut_minus(polls->ns, departure->waited_ns), polls->ns)
               : 0;
}

/* It starts with only its graph set. */
struct ut_graph_writer {
    struct ut_graph *graph; /* NULL if nothing is to be written */
    struct ut_bytes buffer;
    char *at, *end;
    char *content; /* of the open record */
    bool is_wide;  /* its size */
    uint64_t base_ns, now;
    struct ut_time_range span; /* of the block so far */
};

#define UT_NO_SPAN ((struct ut_time_range){ UINT64_MAX, 0 })

UT_INLINE void ut_span_widen(struct ut_time_range *span, uint64_t from_ns, uint64_t to_ns)
{
    span->from_ns = UT_MIN(span->from_ns, from_ns);
    span->to_ns = UT_MAX(span->to_ns, to_ns);
}

void ut_graph_next_block(struct ut_graph_writer *writer, size_t size);

/* A record starts with the size of its content, and with twice its location, plus 1 for a
 * departure. Readers can then decode the next record at the same time, or skip this one. */
UT_INLINE char *ut_graph_begin_record(struct ut_graph_writer *writer, size_t most_bytes,
                                      uint32_t location, bool is_departure)
{
    most_bytes += 2 * (size_t)UT_MOST_FIELD_BYTES;
    if (UT_UNLIKELY((size_t)(writer->end - writer->at) < most_bytes))
        ut_graph_next_block(writer, most_bytes);
    writer->is_wide = most_bytes >= UT_WIDE_COUNT;
    return writer->content = ut_put_count(ut_put_count_as(writer->at, 0, writer->is_wide),
                                          2 * (uint64_t)location + is_departure);
}

UT_INLINE void ut_graph_end_record(struct ut_graph_writer *writer, char *end)
{
    char *start = writer->at;

    writer->at = end;
    ut_put_count_as(start, (size_t)(end - writer->content), writer->is_wide);
}

void ut_graph_finish(struct ut_graph_writer *writer);

/* For a graph that was finished, once its reader is done too. */
void ut_graph_store(struct ut_graph *graph, const struct ut_index *index);

struct ut_graph_reader {
    struct ut_graph *graph;
    struct ut_bytes buffer;
    const char *at, *end, *ahead;
    uint64_t base_ns;
    size_t next_block;
};

/* Waits for the block if the graph is being written. False if there is none. */
bool ut_graph_read_block(struct ut_graph_reader *reader, size_t number);

struct ut_graph_record {
    uint32_t location;
    bool is_departure;
    const char *at, *end; /* after its head */
    uint64_t base_ns;
};

UT_INLINE struct ut_graph_record ut_graph_record_at(const char *at, uint64_t base_ns)
{
    uint64_t size = ut_take_count(&at), location = ut_take_count(&at);

    return (struct ut_graph_record){ (uint32_t)(location / 2), location % 2, at, at + size,
                                     base_ns };
}

/* Runs the statement that follows for each record from the reader's place on. */
#define UT_EACH_RECORD_OF(record, reader)                                                          \
    while (ut_graph_read_block(reader, (reader)->next_block))                                      \
        for (struct ut_graph_record record = { .end = (reader)->at };                              \
             (record).end < (reader)->end &&                                                       \
             ((record) = ut_graph_record_at((record).end, (reader)->base_ns), true);)

/* Gives the location of each departure once, some time before the reader gets there, and otherwise
 * UT_NONE. With many locations, a reader that prefetches their state does not wait for memory. */
UT_INLINE uint32_t ut_graph_look_ahead(struct ut_graph_reader *reader,
                                       struct ut_graph_record record)
{
    enum { DISTANCE = 512 };

    while (reader->ahead < reader->end && reader->ahead - record.at < DISTANCE) {
        struct ut_graph_record ahead = ut_graph_record_at(reader->ahead, 0);

        reader->ahead = ahead.end;
        if (ahead.is_departure)
            return ahead.location;
    }
    return UT_NONE;
}

UT_INLINE void ut_graph_take_arrival(struct ut_graph_record record,
                                     struct ut_graph_arrival *arrival)
{
    const char *at = record.at;

    arrival->path = (uint32_t)ut_take_count(&at);
    arrival->ns = record.base_ns + ut_take_amount(&at);
    arrival->work.size = ut_take_count(&at);
    arrival->work.data = at;
    arrival->uses = (struct ut_numbers){ at + arrival->work.size, record.end };
}

/* Fields whose flag is not set keep their values, except for the lists and the times. */
UT_INLINE void ut_graph_take_departure(struct ut_graph_record record,
                                       struct ut_graph_departure *departure)
{
    const char *at = record.at + UT_DEPARTURE_FLAG_BYTES;
    uint16_t word;

    memcpy(&word, record.at, sizeof word);

    uint32_t flags = departure->flags = word;

    departure->kind = (enum ut_wait_state)(flags >> UT_KIND_SHIFT);
    departure->ns = ut_take_amount(&at);
    departure->waited_ns = departure->waiting_no_core_ns = departure->later_no_core_ns = 0;
    departure->waiting_stalled_ns = departure->later_stalled_ns = 0;
    departure->others = (struct ut_numbers){ 0 };
    if (flags & UT_STEP_AWAITS) {
        departure->awaited = ut_take_reference(&at);
        departure->waited_ns = ut_take_amount(&at);
        departure->awaited_after_ns = (int64_t)departure->waited_ns;
        departure->entered = record.base_ns + ut_take_amount(&at);
        if (UT_UNLIKELY(flags & UT_AWAITS_OTHER_TIME))
            departure->awaited_after_ns = ut_take_difference(&at);
        departure->since = UT_UNLIKELY(departure->kind == UT_AT_LOCK) ? ut_take_amount(&at) : 0;
    }
    if (flags & UT_STEP_IN_GROUP) {
        departure->group = (uint32_t)ut_take_count(&at);
        departure->met_after_ns = ut_take_difference(&at);
    }
    if (UT_UNLIKELY(flags & UT_HAS_OTHERS)) {
        uint64_t count = ut_take_count(&at);

        for (departure->others.at = at; count > 0; count--) {
            ut_take_count(&at);
            ut_take_amount(&at);
        }
        departure->others.end = at;
    }
    if (UT_UNLIKELY(flags & UT_STEP_HAS_POLLS)) {
        const char *polls = at;
        struct ut_poll_times times;

        departure->poll_path = (uint32_t)ut_take_count(&polls);
        ut_poll_times_take(&polls, &times);
        departure->polls = times;
        at = polls;
    }
    if (UT_UNLIKELY(flags & UT_STEP_HAS_NO_CORE)) {
        departure->waiting_no_core_ns = ut_take_amount(&at);
        departure->later_no_core_ns = ut_take_amount(&at);
        departure->waiting_stalled_ns = ut_take_amount(&at);
        departure->later_stalled_ns = ut_take_amount(&at);
    }
    departure->slots = (struct ut_numbers){ at, record.end };
}

/* Runs the statement that follows for each piece of work, which it must take from `at`. */
#define UT_WHILE_PIECES(at, work)                                                                  \
    for (const char *(at) = (work).data; (at) < (work).data + (work).size;)

#endif
