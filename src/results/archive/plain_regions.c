#include "results/archive/plain_regions.h"

void ut_plain_regions_list(struct ut_plain_regions *regions, const struct ut_unified *unified,
                           bool has_samples)
{
    uint32_t count = (uint32_t)unified->spool->definitions.count;

    /* No clock is so slow that its rate would not fit the sign in ns_within. */
    if (unified->timeline.ns_per_tick > INT64_MAX || !UT_EXTEND(regions, count))
        return;
    for (uint32_t id = 0; id < count; id++) {
        uint32_t ordinal = ut_unified_ordinal(unified, id);
        bool is_plain = ut_spool_defines(unified->spool, id, UT_KIND_REGION) &&
                        ordinal != UINT32_MAX && unified->sources.items[id] == UINT32_MAX &&
                        !unified->stacks.items[id] &&
                        !(has_samples && ut_is_wrapped_call(unified, id));

        regions->items[id] = is_plain ? ut_region_record(ordinal) : UT_NOT_PLAIN;
    }
}

/* What ut_timeline_ns gives during the process's life, with one multiplication and not three. */
UT_INLINE uint64_t ns_within(const struct ut_timeline *timeline, uint64_t ticks)
{
    int64_t since = (int64_t)(ticks - timeline->anchor_ticks);
    int64_t rate = (int64_t)timeline->ns_per_tick;

    return (uint64_t)timeline->anchor_ns +
           (uint64_t)(__extension__(__int128) since * rate >> UT_TIMELINE_SHIFT);
}

/* It works on copies, since the compiler must assume that each byte written changes the originals.
 */
void ut_plain_series_write(struct ut_plain_series series)
{
    const struct ut_timeline timeline = *series.timeline;
    const uint64_t *records = series.regions->items;
    const size_t definitions = series.regions->count;
    uint32_t *open = series.open_regions->items, *top = open + series.open_regions->count;
    const uint32_t *lowest = open + series.least_depth;
    const uint32_t *highest = open + series.open_regions->capacity;
    struct ut_encoder_position position = series.encoder->position;
    struct ut_replay_cursor cursor = ut_replay_get_cursor(series.replay);
    const uint32_t *end = cursor.next + UT_MIN((size_t)(cursor.end - cursor.next),
                                               ut_region_records_that_fit(&position));

    if (cursor.ticks < timeline.start_ticks)
        return;
    for (; cursor.next < end; cursor.next++) {
        uint32_t word = *cursor.next, id = ut_short_event_id(word);
        uint64_t ticks = cursor.ticks + (word >> 16);

        if (UT_UNLIKELY(!(word & UT_WORD_SHORT)) || UT_UNLIKELY(id >= definitions) ||
            UT_UNLIKELY(records[id] == UT_NOT_PLAIN) || UT_UNLIKELY(ticks > timeline.end_ticks))
            break;

        uint64_t record = records[id];

        if (ut_short_event_type(word) == UT_EVENT_ENTER) {
            if (UT_UNLIKELY(top == highest))
                break;
            *top++ = ut_region_of_record(record);
            cursor.entered = id;
            ut_put_region_record(&position, ns_within(&timeline, ticks), UT_ENTER_RECORD, record);
        } else {
            if (UT_UNLIKELY(top <= lowest) || UT_UNLIKELY(top[-1] != ut_region_of_record(record)))
                break;
            top--;
            ut_put_region_record(&position, ns_within(&timeline, ticks), UT_LEAVE_RECORD, record);
        }
        cursor.ticks = ticks;
    }
    ut_replay_set_cursor(series.replay, cursor);
    series.encoder->position = position;
    series.open_regions->count = (size_t)(top - open);
}
