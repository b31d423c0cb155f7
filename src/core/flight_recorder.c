#include "core/flight_recorder.h"

#include "core/blocks.h"
#include "spool/encode.h"
#include "spool/sequences.h"
#include "spool/writer.h"

_Static_assert((UT_MOST_RECAP_BRACKETS + 2 * UT_MAX_EVENTS + 1) *
                       UT_LONG_EVENT_WORDS(UT_MAX_PAYLOAD) <
                   UT_JOURNAL_LIMIT,
               "a recap and a stall must leave room in their window");

/* A flush may come from the meter, so this must not stop it as ut_block_add would. */
static bool add_sequence(struct ut_flight_recorder *recorder, const struct ut_spool_sequence *first)
{
    struct ut_map_slot *slot =
        ut_map_obtain(&recorder->sequences, ut_sequence_hash(first->key, first->tag));
    struct ut_spool_sequence *sequence =
        slot ? ut_spool_reserve(UT_BLOCK_SEQUENCE, sizeof *sequence) : NULL;

    if (!sequence)
        return false;
    memcpy(sequence, first, sizeof *first);
    ut_spool_commit();
    slot->pointer = sequence;
    return true;
}

static bool count(struct ut_flight_recorder *recorder, uint32_t location, uint64_t key,
                  uint32_t tag, uint64_t position)
{
    struct ut_spool_sequence *sequence =
        ut_block_find(&recorder->sequences, ut_sequence_hash(key, tag));

    if (UT_UNLIKELY(!sequence) && recorder->sequences.count >= UT_MOST_SEQUENCES) {
        tag = UT_POOLED_TAGS;
        sequence = ut_block_find(&recorder->sequences, ut_sequence_hash(key, tag));
    }
    if (UT_UNLIKELY(!sequence))
        return add_sequence(
            recorder, &(struct ut_spool_sequence){ location, tag, key, ut_progress(1, position) });

    uint64_t progress = atomic_load_explicit(&sequence->progress, memory_order_relaxed);

    atomic_store_explicit(&sequence->progress, ut_progress(progress + 1, position),
                          memory_order_relaxed);
    return true;
}

static bool add_long_event(struct ut_flight_recorder *recorder, uint32_t location,
                           const struct ut_event *event, uint64_t end_position)
{
    enum ut_event_type type = event->type;
    uint32_t id = event->id;
    uint64_t word = ut_payload_words(type) > 0 ? event->payload[0] : 0;

    if (ut_tells_own_time(type))
        recorder->latest_ticks = UT_MAX(recorder->latest_ticks, word);
    if (type == UT_EVENT_READING) {
        struct ut_map_slot *reading = ut_map_obtain(&recorder->readings, id);

        if (reading)
            reading->number = word;
        return reading;
    }
    ut_recap_add(&recorder->recap, type, id, word);

    uint64_t key = ut_sequence_of(type, id, word);

    return !key || count(recorder, location, key, ut_sequence_tag(key, word), end_position);
}

bool ut_flight_recorder_add(struct ut_flight_recorder *recorder,
                            const struct ut_spool_window *window, uint64_t position)
{
    const uint32_t *words = window->words;
    bool is_whole = true;

    _Static_assert(UT_EVENT_WINDOW_END == 0, "a word of 0 ends a window");
    ut_repeats_forget(&recorder->repeats);
    for (size_t next = window->recap_words; words[next] != 0 && is_whole;) {
        uint32_t word = words[next];
        struct ut_event event;

        if (word & UT_WORD_SHORT) {
            if (!(word & UT_WORD_LEAVE))
                recorder->repeats.entered = ut_short_event_id(word);
            ut_recap_add(&recorder->recap, ut_short_event_type(word), ut_short_event_id(word), 0);
            next++;
            continue;
        }

        struct ut_decoded decoded =
            ut_decode(&recorder->repeats, &words[next], UT_WINDOW_WORDS - next, false, &event);

        next += decoded.words;
        is_whole = decoded.words > 0 &&
                   (decoded.is_void ||
                    add_long_event(recorder, window->location, &event, position + next));
        if (decoded.left)
            ut_recap_add(&recorder->recap, UT_EVENT_LEAVE, decoded.left, 0);
    }
    return is_whole && !recorder->recap.failed;
}

size_t ut_flight_recorder_recap(const struct ut_flight_recorder *recorder,
                                struct ut_spool_window *window, uint64_t ticks)
{
    size_t used = ut_journal_encode(window->words, UT_EVENT_TIME, 0, 0, &ticks, 1);

    UT_EACH_SLOT(reading, recorder->readings)
        used += ut_journal_encode_void(window->words + used, UT_EVENT_READING,
                                       (uint32_t)reading->key, reading->number);
    used += ut_recap_encode(&recorder->recap, window->words + used);
    window->recap_words = (uint16_t)used;
    window->earlier_ticks = UT_MAX(ticks, recorder->latest_ticks);
    return used;
}
