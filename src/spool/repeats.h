/* Most records of a loop are repeats, which take one word in place of up to ten.
 *
 * A record's *step* is its type, its id, and by how much each word of its payload differs from that
 * of the previous record of its type. So a message that is sent again has the same step as before,
 * and so has one whose tag or request counts up. A repeat has the step of an earlier long record,
 * which it names by how many long records ago that was. Enters and leaves do not count here.
 *
 * The writer and the reader forget all steps and payloads at a window's start and at a TIME event,
 * and neither takes in a recap. */
#ifndef UT_SPOOL_REPEATS_H
#define UT_SPOOL_REPEATS_H

#include "base/compiler.h"
#include "spool/format.h"

#include <string.h>

struct ut_record_step {
    uint32_t head;   /* the first word of a long record that is not void */
    uint32_t number; /* among the long records */
    uint64_t differences[UT_MAX_PAYLOAD];
};

struct ut_repeats {
    uint32_t count;   /* of the long records */
    uint32_t entered; /* the region of the newest enter, or 0 */
    uint64_t previous[UT_EVENT_TYPES][UT_MAX_PAYLOAD];
    /* The reader keeps each step under its number, and the writer under its hash. */
    struct ut_record_step steps[UT_REPEAT_DISTANCES];
};

UT_INLINE bool ut_can_repeat(enum ut_event_type type)
{
    return type > UT_EVENT_LEAVE;
}

static inline void ut_repeats_forget(struct ut_repeats *repeats)
{
    repeats->count += UT_REPEAT_DISTANCES;
    repeats->entered = 0;
    memset(repeats->previous, 0, sizeof repeats->previous);
}

UT_INLINE struct ut_record_step ut_repeats_step(const struct ut_repeats *repeats,
                                                enum ut_event_type type, uint32_t id,
                                                const uint64_t *payload, unsigned payload_words)
{
    struct ut_record_step step = { .head = id << 8 | type << 1 };

#pragma GCC unroll 4
    for (unsigned i = 0; i < payload_words; i++)
        step.differences[i] = payload[i] - repeats->previous[type][i];
    return step;
}

/* Makes a record the previous one of its type. */
UT_INLINE void ut_repeats_follow(struct ut_repeats *repeats, enum ut_event_type type,
                                 const uint64_t *payload, unsigned payload_words)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < payload_words; i++)
        repeats->previous[type][i] = payload[i];
}

/* The rest is for the writer. A step lies in the slot of its hash, or in the one beside that. */
UT_INLINE size_t ut_repeats_slot(const struct ut_record_step *step, unsigned payload_words)
{
    uint64_t sum = step->head;

#pragma GCC unroll 4
    for (unsigned i = 0; i < payload_words; i++)
        sum = sum * 9 + step->differences[i];
    return sum * UINT64_C(0x9e3779b97f4a7c15) >> 56;
}

_Static_assert(UT_REPEAT_DISTANCES == 1 << (64 - 56), "the hash gives a slot");

/* Whether the slot has this step, and a repeat can still name it. */
UT_INLINE bool ut_repeats_find(const struct ut_repeats *repeats, size_t slot,
                               const struct ut_record_step *step, unsigned payload_words,
                               uint32_t *distance)
{
    const struct ut_record_step *known = &repeats->steps[slot];

#pragma GCC unroll 4
    for (unsigned i = 0; i < payload_words; i++) {
        if (UT_UNLIKELY(known->differences[i] != step->differences[i]))
            return false;
    }
    *distance = repeats->count - known->number;
    return UT_LIKELY(known->head == step->head) && UT_LIKELY(*distance < UT_REPEAT_DISTANCES);
}

/* For a long record. Its step replaces the older one of the two. */
static inline void ut_repeats_remember(struct ut_repeats *repeats, size_t slot,
                                       struct ut_record_step step)
{
    uint32_t age = repeats->count - repeats->steps[slot].number;
    uint32_t other_age = repeats->count - repeats->steps[slot ^ 1].number;

    step.number = repeats->count++;
    repeats->steps[slot ^ (age < UT_REPEAT_DISTANCES && other_age > age)] = step;
}

#endif
