/* Turns the words of a window back into events. */
#ifndef UT_SPOOL_DECODE_H
#define UT_SPOOL_DECODE_H

#include "spool/repeats.h"

struct ut_event {
    enum ut_event_type type;
    uint32_t id; /* a definition of the kind that the type asks for */
    uint64_t ticks;
    uint64_t payload[UT_MAX_PAYLOAD];
};

UT_INLINE enum ut_event_type ut_short_event_type(uint32_t word)
{
    return word & UT_WORD_LEAVE ? UT_EVENT_LEAVE : UT_EVENT_ENTER;
}

UT_INLINE uint32_t ut_short_event_id(uint32_t word)
{
    return (word >> 2) % UT_SHORT_IDS;
}

UT_INLINE enum ut_event_type ut_long_event_type(uint32_t word)
{
    return word % UT_WORD_VOID >> 1;
}

UT_INLINE uint32_t ut_long_event_id(uint32_t word)
{
    return word >> 8;
}

UT_INLINE unsigned ut_payload_words(enum ut_event_type type)
{
#define UT_PAYLOAD_WORDS(type, words, kind) words,
    static const uint8_t counts[] = { UT_EVENT_LIST(UT_PAYLOAD_WORDS) };

    _Static_assert(sizeof counts == UT_WORD_VOID >> 1, "a stored type needs no check of its range");
    return counts[type];
}

/* What a long record or a repeat says beside its event. */
struct ut_decoded {
    size_t words; /* 0 if it is damaged */
    uint32_t ticks;
    bool is_void;
    uint32_t left; /* the region whose leave follows; or 0 */
    uint32_t ticks_to_leave;
};

UT_INLINE struct ut_decoded ut_decode_repeat(struct ut_repeats *repeats, const uint32_t *words,
                                             size_t available, struct ut_event *event)
{
    uint32_t word = words[0], ticks = word >> UT_REPEAT_TICKS_SHIFT;
    uint32_t distance = (word >> UT_REPEAT_DISTANCE_SHIFT) % UT_REPEAT_DISTANCES;
    uint32_t number = repeats->count - distance;
    const struct ut_record_step *step = &repeats->steps[number % UT_REPEAT_DISTANCES];
    struct ut_decoded decoded = { 1 + (ticks == UT_REPEAT_TICKS_FOLLOW),
                                  .is_void = word & UT_WORD_VOID };

    if (UT_UNLIKELY(decoded.words > available || step->number != number || step->head == 0))
        return (struct ut_decoded){ 0 };
    event->type = ut_long_event_type(step->head);
    event->id = ut_long_event_id(step->head);
    for (size_t i = 0; i < UT_MAX_PAYLOAD; i++)
        event->payload[i] = repeats->previous[event->type][i] += step->differences[i];
    *(word & UT_REPEAT_TICKS_THEN_LEAVE ? &decoded.ticks_to_leave : &decoded.ticks) =
        decoded.words > 1 ? words[1] : ticks;
    if (word & (UT_REPEAT_TICKS_THEN_LEAVE | UT_REPEAT_AND_LEAVE))
        decoded.left = repeats->entered;
    return decoded;
}

/* Decodes an event that is not short, apart from its time. After a short enter, the caller sets
 * `repeats->entered`. */
UT_INLINE struct ut_decoded ut_decode(struct ut_repeats *repeats, const uint32_t *words,
                                      size_t available, bool is_of_recap, struct ut_event *event)
{
    enum ut_event_type type = ut_long_event_type(words[0]);
    unsigned count = ut_payload_words(type);

    if (type == UT_EVENT_WINDOW_END && words[0] != 0)
        return ut_decode_repeat(repeats, words, available, event);
    if (UT_LONG_EVENT_WORDS(count) > available)
        return (struct ut_decoded){ 0 };
    event->type = type;
    event->id = ut_long_event_id(words[0]);
    for (size_t i = 0; i < count; i++)
        memcpy(&event->payload[i], &words[UT_LONG_EVENT_WORDS(i)], sizeof *event->payload);
    if (type == UT_EVENT_ENTER) {
        repeats->entered = event->id;
    } else if (type == UT_EVENT_TIME) {
        ut_repeats_forget(repeats);
    } else if (ut_can_repeat(type) && !is_of_recap) {
        struct ut_record_step *step = &repeats->steps[repeats->count % UT_REPEAT_DISTANCES];

        *step = ut_repeats_step(repeats, type, event->id, event->payload, count);
        step->number = repeats->count++;
        ut_repeats_follow(repeats, type, event->payload, count);
    }
    return (struct ut_decoded){ UT_LONG_EVENT_WORDS(count), words[1],
                                .is_void = words[0] & UT_WORD_VOID };
}

/* Such a record has the ticks of the event before it, and tells its own time in its payload. */
UT_INLINE bool ut_tells_own_time(enum ut_event_type type)
{
    return type >= UT_EVENT_SPAN && type <= UT_EVENT_ASLEEP;
}

UT_INLINE uint64_t ut_event_time(const struct ut_event *event)
{
    return ut_tells_own_time(event->type) ? event->payload[0] : event->ticks;
}

#endif
