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
bool ut_plain_series_write(struct ut_plain_series series, struct ut_event *event)
{
    const struct ut_timeline timeline = *series.timeline;
    const uint64_t life = UT_MAX(timeline.end_ticks, timeline.start_ticks) - timeline.start_ticks;
    const uint64_t *records = series.regions->items;
    uint32_t *open = series.open_regions->items, *top = open + series.open_regions->count;
    const uint32_t *lowest = open + series.least_depth;
    const uint32_t *highest = open + series.open_regions->capacity;
    struct ut_encoder_position position = series.encoder->position;
    bool has_more = true;

    do {
        bool enters = event->type == UT_EVENT_ENTER;

        if (UT_UNLIKELY(!enters && event->type != UT_EVENT_LEAVE))
            break;

        uint64_t record = records[event->id], ticks = event->ticks;

        if (UT_UNLIKELY(ticks - timeline.start_ticks >= life) ||
            UT_UNLIKELY(!ut_record_fits(&position, UT_MOST_REGION_RECORD_BYTES)))
            break;
        if (enters) {
            if (UT_UNLIKELY(record == UT_NOT_PLAIN) || UT_UNLIKELY(top == highest))
                break;
            *top++ = ut_region_of_record(record);
            ut_put_region_record(&position, ns_within(&timeline, ticks), UT_ENTER_RECORD, record);
        } else {
            if (UT_UNLIKELY(record == UT_NOT_PLAIN) || UT_UNLIKELY(top <= lowest) ||
                UT_UNLIKELY(top[-1] != ut_region_of_record(record)))
                break;
            top--;
            ut_put_region_record(&position, ns_within(&timeline, ticks), UT_LEAVE_RECORD, record);
        }
    } while ((has_more = ut_kept_events_next(series.events, event)));
    series.encoder->position = position;
    series.open_regions->count = (size_t)(top - open);
    return has_more;
}
