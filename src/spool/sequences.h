/* A sequence is a series of records whose nth belongs with the nth on other locations: the sends or
 * receives on a channel, the collectives on a communicator or window, and the ends of a team. When
 * records are overwritten, their number is all that is needed to pair the remaining ones. */
#ifndef UT_SEQUENCES_H
#define UT_SEQUENCES_H

#include "base/hash.h"
#include "spool/decode.h"

enum ut_sequence_kind {
    UT_SENDS = 1,
    UT_RECEIVES,
    UT_COLLECTIVES,
    UT_NON_BLOCKING_COLLECTIVES,
    UT_RMA_COLLECTIVES,
    UT_TEAMS,
};

/* A sequence is named by a key and a tag. A program may use a new tag for each step, so a location
 * counts only so many sequences. Further ones are counted together if they have the same key. */
enum { UT_MOST_SEQUENCES = 16384 };
#define UT_POOLED_TAGS UINT32_MAX

/* A prime, so that tags which are multiples of one number have different keys. */
enum { UT_TAG_CLASSES = 61 };

/* From the highest bit, a key has the kind (3 bits), a class (6), a definition (24) and a peer. */
UT_INLINE uint64_t ut_sequence_key(enum ut_sequence_kind kind, uint32_t class, uint32_t definition,
                                   uint32_t peer)
{
    return (uint64_t)kind << 61 | (uint64_t)(class % UT_TAG_CLASSES) << 55 |
           (uint64_t)(definition % UT_MAX_DEFINITIONS) << 31 | (peer & INT32_MAX);
}

#define UT_SEQUENCE_KIND(key) ((enum ut_sequence_kind)((key) >> 61))
#define UT_SEQUENCE_CLASS(key) ((uint32_t)((key) >> 55) % 64)
#define UT_SEQUENCE_DEFINITION(key) ((uint32_t)((key) >> 31) % UT_MAX_DEFINITIONS)
#define UT_SEQUENCE_PEER(key) ((uint32_t)(key)&INT32_MAX)

/* 0 if the record is in no sequence. `word` is the first of its payload. */
UT_INLINE uint64_t ut_sequence_of(enum ut_event_type type, uint32_t id, uint64_t word)
{
    switch (type) {
    case UT_EVENT_SEND:
    case UT_EVENT_ISEND:
        return ut_sequence_key(UT_SENDS, UT_LOW(word), id, UT_HIGH(word));
    case UT_EVENT_RECV:
    case UT_EVENT_IRECV:
        return ut_sequence_key(UT_RECEIVES, UT_LOW(word), id, UT_HIGH(word));
    case UT_EVENT_COLLECTIVE_END:
        return ut_sequence_key(UT_COLLECTIVES, 0, id, 0);
    case UT_EVENT_ICOLLECTIVE_DONE: /* members may complete different operations in any order */
        return ut_sequence_key(UT_NON_BLOCKING_COLLECTIVES, UT_HIGH(word), id, 0);
    case UT_EVENT_RMA_COLLECTIVE_END:
        return ut_sequence_key(UT_RMA_COLLECTIVES, 0, id, 0);
    case UT_EVENT_TEAM_END:
        return word ? ut_sequence_key(UT_TEAMS, 0, UT_LOW(word), 0) : 0;
    default:
        return 0;
    }
}

UT_INLINE uint32_t ut_sequence_tag(uint64_t key, uint64_t word)
{
    return UT_SEQUENCE_KIND(key) <= UT_RECEIVES ? UT_LOW(word) : 0;
}

/* Never 0. */
UT_INLINE uint64_t ut_sequence_hash(uint64_t key, uint32_t tag)
{
    return (ut_hash_word(key) + 2 * (uint64_t)tag) | 1;
}

/* A sequence's progress is one word, so that a kill or a copy never finds it half set: the position
 * after the last counted record, above the count. Both wrap around. */
enum { UT_COUNT_BITS = 20, UT_COUNT_RANGE = 1 << UT_COUNT_BITS };

UT_INLINE uint64_t ut_progress(uint64_t count, uint64_t position)
{
    return position << UT_COUNT_BITS | count % UT_COUNT_RANGE;
}

UT_INLINE bool ut_progress_includes(uint64_t progress, uint64_t position)
{
    return (int64_t)(progress - (position << UT_COUNT_BITS)) >= 0;
}

/* How far one wrapping count is ahead of another. It is negative if it is behind. */
UT_INLINE int32_t ut_count_lead(uint32_t count, uint32_t other)
{
    return (int32_t)((count - other + UT_COUNT_RANGE / 2) % UT_COUNT_RANGE) - UT_COUNT_RANGE / 2;
}

#endif
