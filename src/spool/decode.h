/* Turns the words of a window back into events. */
#ifndef UT_SPOOL_DECODE_H
#define UT_SPOOL_DECODE_H

#include "base/compiler.h"
#include "spool/format.h"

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
