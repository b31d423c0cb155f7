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

/* Returns the number of words. */
UT_INLINE size_t ut_journal_encode(uint32_t *words, enum ut_event_type type, uint32_t id,
                                   uint32_t ticks, const uint64_t *payload, unsigned payload_words)
{
    if ((type == UT_EVENT_ENTER || type == UT_EVENT_LEAVE) &&
        UT_LIKELY(id < UT_SHORT_IDS && ticks < UT_SHORT_TICKS)) {
        words[0] =
            ticks << 16 | id << 2 | (type == UT_EVENT_LEAVE ? UT_WORD_LEAVE : 0) | UT_WORD_SHORT;
        return 1;
    }
    words[0] = id << 8 | type << 1;
    words[1] = ticks;
    for (size_t i = 0; i < payload_words; i++)
        memcpy(&words[UT_LONG_EVENT_WORDS(i)], &payload[i], sizeof *payload);
    return UT_LONG_EVENT_WORDS(payload_words);
}

/* The same for an event of a recap, which is void, takes no time, and keeps one word. */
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
