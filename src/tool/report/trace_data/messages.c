/* Each message has its sender, receiver, times of sending and receiving, bytes and tag. An end that
 * the trace lacks is -1. */
#include "tool/report/trace_data/trace_data.h"

#include "tool/tracks/messages.h"

static void put_message(struct ut_integers *numbers, uint32_t location,
                        const struct ut_message_end *end)
{
    int64_t places[] = { location, (int32_t)end->other };
    int64_t times[] = { (int64_t)end->ns, (int64_t)end->other_ns };
    int64_t message[] = { places[!end->is_send], places[end->is_send], times[!end->is_send],
                          times[end->is_send],   (int64_t)end->bytes,  end->tag };

    ut_must(UT_PUSH_ALL(numbers, message, UT_COUNT_OF(message)) ? numbers : NULL);
}

struct ut_field ut_messages_field(const struct ut_report *report, struct ut_time_range range,
                                  const struct ut_ids *locations, uint64_t most)
{
    bool *is_asked_for = UT_NEW(bool, report->tracks->locations.count);
    struct ut_message_ends ends = { 0 };
    struct ut_integers numbers = { 0 };
    uint64_t end_count = 0;

    UT_FOR_EACH(location, *locations) {
        is_asked_for[*location] = true;
        end_count += ut_track_count(ut_messages_of(report->tracks, *location), range);
    }

    uint64_t stride = ut_minus(end_count, 1) / (2 * most) + 1;

    UT_FOR_EACH(location, *locations) {
        ends.count = 0;
        ut_messages_read(ut_messages_of(report->tracks, *location), range, stride, &ends);
        UT_FOR_EACH(end, ends) {
            if (end->is_send || end->other == UT_NONE || !is_asked_for[end->other])
                put_message(&numbers, *location, end);
        }
    }
    UT_VECTOR_FREE(&ends);
    free(is_asked_for);
    return UT_FIELDS("messages", UT_COUNT("oneIn", stride), ut_field_integers("list", &numbers));
}
