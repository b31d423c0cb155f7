/* Takes one thread's events in the order of their times, and makes its call tree, its totals and
 * its journal, as the library would have. */
#ifndef UT_RECORDER_H
#define UT_RECORDER_H

#include "results/recover/builder.h"

struct ut_recorder {
    struct ut_builder *builder;
    struct ut_builder_track track;
    uint64_t now; /* the caller moves it forward */
    bool has_begun;
    struct UT_VECTOR(struct ut_spool_node) nodes;
    struct UT_VECTOR(struct ut_spool_counter) counters;
    uint32_t current, previous; /* nodes */
    struct ut_map numbers;
    struct {
        enum ut_event_type type;
        uint32_t region; /* 0 if there is none */
        uint64_t ticks;
    } held; /* an enter or leave, which the journal must get after its readings */
};

struct ut_recorded_message {
    enum ut_event_type type;
    uint32_t communicator; /* 0 keeps it out of the trace */
    uint32_t peer, tag;
    uint64_t bytes;
};

void ut_recorder_start(struct ut_recorder *recorder, struct ut_builder *builder,
                       enum ut_location_kind kind, uint32_t root_region);

/* False if `ticks` lie before the thread's last event, whose time then stays. */
bool ut_recorder_advance(struct ut_recorder *recorder, uint64_t ticks);

void ut_recorder_enter(struct ut_recorder *recorder, uint32_t region);

/* False if the region was not the innermost. If it was open, those inside it are left too. */
bool ut_recorder_leave(struct ut_recorder *recorder, uint32_t region);

void ut_recorder_sample(struct ut_recorder *recorder, uint32_t counter, double value);
void ut_recorder_message(struct ut_recorder *recorder, const struct ut_recorded_message *message);

/* A metric's total, as of the enter or leave that has just been recorded. */
static inline bool ut_recorder_takes_readings(const struct ut_recorder *recorder)
{
    return recorder->held.region != 0;
}

void ut_recorder_reading(struct ut_recorder *recorder, uint32_t metric, uint64_t total);

/* Leaves what is open, hands all to the builder, and frees the recorder. */
void ut_recorder_finish(struct ut_recorder *recorder);

#endif
