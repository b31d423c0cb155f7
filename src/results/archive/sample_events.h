/* Turns one location's samples into enters and leaves, which every viewer can draw, and which may
 * stand beside those of instrumented regions. A sample's frames last for its span, or on to the
 * next sample. A frame stays open across a wrapped call if that call's stack has it too. The times
 * asleep and without a core become the values of two metrics, and the stalls that unitrace has
 * caused become buffer flushes. */
#ifndef UT_ARCHIVE_SAMPLE_EVENTS_H
#define UT_ARCHIVE_SAMPLE_EVENTS_H

#include "results/archive/encoder.h"
#include "results/archive/ids.h"
#include "spool/replay.h"

/* A record that the journal has before its time. */
struct ut_early_record {
    uint64_t ns; /* the middle of a span, the start of a stall, and else the end */
    uint64_t length_ns;
    uint32_t type; /* SPAN, NO_CORE or ASLEEP */
    uint32_t block;
    bool is_stall; /* of type NO_CORE */
};

struct ut_sample_writer {
    const struct ut_unified *unified;
    const struct ut_location_view *location;
    const uint32_t *paths;                          /* of its nodes */
    const struct ut_unified_samples *samples;       /* of its blocks */
    struct UT_VECTOR(struct ut_early_record) early; /* by time */
    size_t next_early;
    struct ut_ids open;      /* paths of the entered frames, outermost first */
    struct ut_ids wanted;    /* paths of the new sample's frames, innermost first */
    uint64_t until_ns;       /* to which the open ones are known to last */
    uint64_t off_core_ns[2]; /* the totals, in the order of their class */

    /* The caller sets the rest. The functions write a frame's record; the path is an ordinal. */
    void (*enter)(void *context, uint32_t region, uint32_t path);
    void (*leave)(void *context, uint32_t region);
    void *context;
    struct ut_encoder *encoder;
    uint64_t *now;   /* the time of the location's newest record */
    bool is_in_call; /* a wrapped call is open, inside all open frames */
    bool takes_frames;
};

void ut_sample_writer_start(struct ut_sample_writer *writer, const struct ut_unified *unified,
                            uint32_t thread);

static inline bool ut_is_early_record(enum ut_event_type type)
{
    return type == UT_EVENT_SAMPLE || ut_tells_own_time(type);
}

/* Keeps such a record until its time has come. */
void ut_sample_writer_take(struct ut_sample_writer *writer, const struct ut_event *event);

/* After the last event of a process that has not come to its end: takes the sleep that was under
 * way. `last_ticks` is the time of that event. */
void ut_sample_writer_take_open_sleep(struct ut_sample_writer *writer, uint64_t last_ticks);

static inline bool ut_sample_writer_has_work(const struct ut_sample_writer *writer)
{
    return writer->early.count > 0 || (writer->open.count > 0 && !writer->is_in_call);
}

/* Comes before any other record, whose time is `ns`. `call` is the path that it enters, as an id
 * in the catalog, if that is a wrapped call with a stack; and else 0. */
void ut_sample_writer_advance(struct ut_sample_writer *writer, uint64_t ns, uint32_t call);
void ut_sample_writer_free(struct ut_sample_writer *writer);

#endif
