/* Point-to-point messages, by pair of ranks and by size. */
#include "tool/report/sections/sections.h"

enum { MOST_MATRIX_RANKS = 128 };

static struct ut_field make_pair(const struct ut_report *report, size_t index)
{
    const struct ut_rank_pair *pair = &report->analysis->rank_pairs.items[index];

    return UT_FIELDS(NULL, UT_ID("from", pair->from), UT_ID("to", pair->to),
                     UT_COUNT("messages", pair->messages), UT_SIZE("bytes", pair->bytes));
}

static struct ut_field sizes_of(const char *key, const struct ut_report *report)
{
    struct ut_field classes = UT_EMPTY(key, LIST);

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
    UT_ADD(fields, UT_TABLE("traffic", count, make_pair), sizes_of("message_sizes", report));
    if (count > 0) {
        struct ut_field pair = UT_NO_JSON(make_pair(report, most));

        UT_ADD(fields, *UT_ADD(&pair, UT_PROSE("the most from rank {from} to rank {to}: {bytes}")));
    }
}

/* Each row and column of the matrix stands for `step` ranks. */
static void page_data(const struct ut_report *report, struct ut_field *data)
{
    uint32_t ranks = 0;

    UT_FOR_EACH(pair, report->analysis->rank_pairs)
        ranks = UT_MAX(ranks, UT_MAX(pair->from, pair->to) + 1);

    uint32_t step = UT_MAX(UT_ROUND_UP(ranks, MOST_MATRIX_RANKS) / MOST_MATRIX_RANKS, 1);
    uint32_t side = UT_ROUND_UP(ranks, step) / step;
    struct ut_rank_pair *sums = UT_NEW(struct ut_rank_pair, (size_t)side * side);
    struct ut_field cells = UT_EMPTY("cells", LIST);

    UT_FOR_EACH(pair, report->analysis->rank_pairs) {
        sums[pair->from / step * side + pair->to / step].messages += pair->messages;
        sums[pair->from / step * side + pair->to / step].bytes += pair->bytes;
    }
    for (uint32_t i = 0; i < side * side; i++)
        UT_ADD(&cells,
               UT_LIST(NULL, UT_COUNT(NULL, sums[i].messages), UT_REAL(NULL, sums[i].bytes)));
    free(sums);
    UT_ADD(data, sizes_of("sizes", report),
           ut_known_if(report->is_analysed,
                       UT_FIELDS("matrix", UT_COUNT("ranks", ranks), UT_COUNT("step", step),
                                 UT_COUNT("side", side), cells)));
}

const struct ut_report_section ut_messages_section = { build, "Messages", .page_data = page_data };
