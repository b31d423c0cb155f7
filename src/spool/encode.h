/* Turns an event into the words of a window. */
#ifndef UT_SPOOL_ENCODE_H
#define UT_SPOOL_ENCODE_H

#include "base/compiler.h"
#include "spool/decode.h"

#include <string.h>

/* Leaves room for a TIME event, the largest event and the end mark. */
#define UT_JOURNAL_LIMIT                                                                           \
    (UT_WINDOW_WORDS - UT_LONG_EVENT_WORDS(1) - UT_LONG_EVENT_WORDS(UT_MAX_PAYLOAD) -              \
     UT_LONG_EVENT_WORDS(0))

/* A long event's first word has 6 bits for its type, below the void mark, and 24 for its id. */
_Static_assert((UT_EVENT_TYPES - 1) << 1 < UT_WORD_VOID,
               "a 65th type of event needs a new version of the spool");
_Static_assert(UT_MAX_DEFINITIONS <= 1 << 24, "an id must fit into an event");
_Static_assert(UT_ROLES <= 1 << 8, "a role must fit into a region's class");

UT_INLINE uint32_t ut_short_word(enum ut_event_type type, uint32_t id, uint32_t ticks)
{
    return ticks << 16 | id << 2 | (type == UT_EVENT_LEAVE ? UT_WORD_LEAVE : 0) | UT_WORD_SHORT;
}

/* Returns the number of words. */
UT_INLINE size_t ut_journal_encode(uint32_t *words, enum ut_event_type type, uint32_t id,
                                   uint32_t ticks, const uint64_t *payload, unsigned payload_words)
{
    if ((type == UT_EVENT_ENTER || type == UT_EVENT_LEAVE) &&
        UT_LIKELY(id < UT_SHORT_IDS && ticks < UT_SHORT_TICKS)) {
        words[0] = ut_short_word(type, id, ticks);
        return 1;
    }
    words[0] = id << 8 | type << 1;
    words[1] = ticks;
    for (size_t i = 0; i < payload_words; i++)
        memcpy(&words[UT_LONG_EVENT_WORDS(i)], &payload[i], sizeof *payload);
    return UT_LONG_EVENT_WORDS(payload_words);
}

UT_INLINE uint32_t ut_repeat_word(uint32_t distance, uint32_t ticks)
{
    return ticks << UT_REPEAT_TICKS_SHIFT | distance << UT_REPEAT_DISTANCE_SHIFT;
}

/* The same as ut_journal_encode, but a record becomes a repeat if it can. */
static inline size_t ut_journal_encode_compactly(uint32_t *words, struct ut_repeats *repeats,
                                                 enum ut_event_type type, uint32_t id,
                                                 uint32_t ticks, const uint64_t *payload)
{
    unsigned count = ut_payload_words(type);

    if (type == UT_EVENT_ENTER)
        repeats->entered = id;
    else if (type == UT_EVENT_TIME)
        ut_repeats_forget(repeats);
    if (!ut_can_repeat(type))
        return ut_journal_encode(words, type, id, ticks, payload, count);

    struct ut_record_step step = ut_repeats_step(repeats, type, id, payload, count);
    size_t slot = ut_repeats_slot(&step, count);
    uint32_t distance;

    ut_repeats_follow(repeats, type, payload, count);
    if (!ut_repeats_find(repeats, slot, &step, count, &distance) &&
        !ut_repeats_find(repeats, slot ^ 1, &step, count, &distance)) {
        ut_repeats_remember(repeats, slot, step);
        return ut_journal_encode(words, type, id, ticks, payload, count);
    }
    words[0] = ut_repeat_word(distance, UT_MIN(ticks, UT_REPEAT_TICKS_FOLLOW));
    words[1] = ticks;
    return 1 + (ticks >= UT_REPEAT_TICKS_FOLLOW);
}

/* Lets a repeat of one word stand for the leave after it. False if their ticks do not fit. */
UT_INLINE bool ut_repeat_add_leave(uint32_t *word, uint64_t ticks)
{
    if (ticks == 0)
        *word |= UT_REPEAT_AND_LEAVE;
    else if (ticks < UT_REPEAT_TICKS_FOLLOW && *word >> UT_REPEAT_TICKS_SHIFT == 0)
        *word |= (uint32_t)ticks << UT_REPEAT_TICKS_SHIFT | UT_REPEAT_TICKS_THEN_LEAVE;
    else
        return false;
    return true;
}

/* Encodes an event of a recap, which is void, takes no time, and keeps one word. */
static inline size_t ut_journal_encode_void(uint32_t *words, enum ut_event_type type, uint32_t id,
                                            uint64_t word)
{
    const uint64_t payload[UT_MAX_PAYLOAD] = { word };
    size_t count = ut_journal_encode(words, type, id, UINT32_MAX, payload, ut_payload_words(type));

    words[0] |= UT_WORD_VOID;
    words[1] = 0;
    return count;
}

#endif
