/* Who sends how much to whom, and in what sizes. */
#include "tool/analysis/pass.h"

void ut_message_totals_add(struct ut_pass *pass, const struct ut_pass_location *location,
                           const struct ut_trace_event *send)
{
    struct ut_analysis *analysis = pass->analysis;
    uint32_t from = location->rank;

    if (!location->is_selected)
        return;

    uint32_t index = UT_INDEX_IN(&analysis->rank_pairs, &pass->pairs, UT_PAIR(from + 1, send->peer),
                                 ((struct ut_rank_pair){ from, send->peer, 0, 0 }));
    struct ut_rank_pair *pair = &analysis->rank_pairs.items[index];
    int size_class = send->sent ? 64 - __builtin_clzll(send->sent) : 0;

    pair->messages++;
    pair->bytes += send->sent;
    analysis->sizes[size_class].messages++;
    analysis->sizes[size_class].bytes += send->sent;
}

static int by_ranks(const void *one, const void *other)
{
    const struct ut_rank_pair *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->from, a->to), UT_PAIR(b->from, b->to));
}

void ut_message_totals_end(struct ut_pass *pass)
{
    UT_VECTOR_SORT(&pass->analysis->rank_pairs, by_ranks);
    ut_map_free(&pass->pairs);
}
