/* Point-to-point messages, by pair of ranks and by size. */
#include "tool/report/sections/sections.h"

static struct ut_field make_pair(const struct ut_report *report, size_t index)
{
    const struct ut_rank_pair *pair = &report->analysis->rank_pairs.items[index];

    return UT_FIELDS(NULL, UT_ID("from", pair->from), UT_ID("to", pair->to),
                     UT_COUNT("messages", pair->messages), UT_SIZE("bytes", pair->bytes));
}

static struct ut_field sizes_of(const struct ut_report *report)
{
    struct ut_field classes = UT_EMPTY("message_sizes", LIST);

    for (int i = 0; i < UT_SIZE_CLASSES; i++) {
        if (report->analysis->sizes[i].messages > 0)
            UT_ADD(&classes, UT_FIELDS(NULL, UT_SIZE("up_to_bytes", ut_size_class_most(i)),
                                       UT_COUNT("messages", report->analysis->sizes[i].messages),
                                       UT_SIZE("bytes", report->analysis->sizes[i].bytes),
                                       UT_PROSE("up to {>up_to_bytes}: {messages}, with {bytes}")));
    }
    return ut_known_if(report->is_analysed, classes);
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_rank_pair *pairs = report->analysis->rank_pairs.items;
    size_t count = report->analysis->rank_pairs.count, most = 0;

    for (size_t i = 0; i < count; i++)
        most = pairs[i].bytes > pairs[most].bytes ? i : most;
    UT_ADD(fields, UT_TABLE("traffic", count, make_pair), sizes_of(report));
    if (count > 0) {
        struct ut_field pair = UT_NO_JSON(make_pair(report, most));

        UT_ADD(fields, *UT_ADD(&pair, UT_PROSE("the most from rank {from} to rank {to}: {bytes}")));
    }
}

const struct ut_report_section ut_messages_section = { build, .title = "Messages" };
