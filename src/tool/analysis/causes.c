#include "tool/analysis/causes.h"

#include "tool/analysis/owners.h"
#include "tool/analysis/tally.h"

/* A rank is listed as waiting if it has one part in this many of what the first has. */
enum { NOTABLE_PART = 4 };

struct winner {
    uint32_t who;
    uint64_t ns;
};

/* For a map from number + 1|candidate to a time. In a tie the lowest wins, whatever the order of
 * the map. */
static struct winner *winners_of(const struct ut_map *map, size_t count)
{
    struct winner *winners = UT_NEW(struct winner, count);

    for (size_t i = 0; i < count; i++)
        winners[i].who = UT_NONE;
    UT_EACH_SLOT(slot, *map) {
        struct winner *winner = &winners[UT_HIGH(slot->key) - 1];

        if (slot->number > winner->ns ||
            (slot->number == winner->ns && UT_LOW(slot->key) < winner->who))
            *winner = (struct winner){ UT_LOW(slot->key), slot->number };
    }
    return winners;
}

static void name_waiters_and_peers(const struct ut_pass *pass, const struct ut_wait_sums *sums)
{
    struct ut_wait *waits = pass->analysis->waits.items;
    size_t count = pass->analysis->waits.count;
    struct winner *waiters = winners_of(&sums->waiters, count);
    struct winner *peers = winners_of(&sums->peers, count);

    UT_EACH_SLOT(slot, sums->waiters) {
        uint32_t wait = UT_HIGH(slot->key) - 1;

        if (slot->number >= waiters[wait].ns / NOTABLE_PART)
            *UT_APPEND(&waits[wait].ranks) = UT_LOW(slot->key);
    }
    for (size_t i = 0; i < count; i++) {
        UT_VECTOR_SORT(&waits[i].ranks, ut_ascending);
        waits[i].peer = ut_thread_id_of(pass, peers[i].who);
    }
    free(waiters);
    free(peers);
}

/* Gives the first charge of the next wait. */
static size_t name_culprits(struct ut_tally *tally, size_t first)
{
    const struct ut_costs *costs = tally->costs;
    const struct ut_charge *charges = costs->charges.items;
    struct ut_wait *waits = costs->pass->analysis->waits.items, *wait = &waits[charges[first].wait];
    double among_threads = 0;
    size_t end = first;

    ut_tally_clear(tally);
    for (; end < costs->charges.count && charges[end].wait == charges[first].wait; end++) {
        const struct ut_delay_costs *of = &costs->of[charges[end].delay];
        uint32_t direct = costs->delays->all.items[charges[end].delay].wait;

        for (size_t i = of->first; i < of->first + of->count; i++)
            ut_tally_add_cost(tally, &costs->parts.items[i], costs->parts.items[i].path,
                              (double)charges[end].ns * costs->parts.items[i].share);
        among_threads += waits[direct].is_of_threads ? (double)charges[end].ns : 0;
    }
    wait->own_thread = UT_NONE;
    wait->culprit = wait->peer;
    wait->cause = wait->cause_before = UT_NONE;
    if (wait->peer.rank == UT_NONE || tally->locations.used.count == 0)
        return end;
    wait->culprit = ut_tally_culprit(tally);
    wait->culprits_part = ut_tally_culprits(tally, &wait->culprits);
    wait->cause = ut_tally_cause(tally);
    wait->cause_before = ut_tally_call_after(tally, wait->cause);
    if (wait->is_of_threads && 2 * among_threads > tally->all)
        wait->own_thread = ut_largest_of(&tally->threads);
    return end;
}

static int costliest_first(const void *one, const void *other)
{
    const struct ut_cause *a = one, *b = other;
    int order = UT_COMPARE(b->waiting_ns + b->at_end_ns, a->waiting_ns + a->at_end_ns);

    return order ? order : UT_COMPARE(UT_PAIR(a->kind, a->path), UT_PAIR(b->kind, b->path));
}

/* A delay's first part gets what rounding leaves, so that the causes add up to the waiting. */
static void add_delay(const struct ut_costs *costs, uint32_t delay, struct ut_map *numbers,
                      struct ut_map *ranks)
{
    const struct ut_pass *pass = costs->pass;
    const struct ut_delay_costs *of = &costs->of[delay];
    uint64_t all_at_end_ns = of->at_end_ns + of->after_end_ns;
    uint64_t waiting_ns = of->waiting_ns, at_end_ns = all_at_end_ns;
    uint32_t rank = ut_thread_id_of(pass, costs->delays->all.items[delay].location).rank;

    for (size_t i = of->count; i-- > 0 && waiting_ns + at_end_ns > 0;) {
        const struct ut_cost *cost = &costs->parts.items[of->first + i];
        uint32_t path = cost->kind == UT_CAUSED_BY_CODE
                            ? ut_cause_on(pass->profile, costs->owners, cost->path)
                            : cost->path;
        uint32_t number =
            UT_INDEX_IN(&pass->analysis->causes, numbers, UT_PAIR(cost->kind + 1, path),
                        ((struct ut_cause){ cost->kind, .path = path }));
        struct ut_cause *cause = &pass->analysis->causes.items[number];
        double share = i == 0 ? 1 : cost->share;
        uint64_t own_ns = UT_MIN((uint64_t)(share * (double)of->waiting_ns), waiting_ns);
        uint64_t own_at_end_ns = UT_MIN((uint64_t)(share * (double)all_at_end_ns), at_end_ns);

        cause->waiting_ns += own_ns;
        cause->at_end_ns += own_at_end_ns;
        ut_map_slot(ranks, UT_PAIR(number + 1, rank))->number += own_ns + own_at_end_ns;
        waiting_ns -= own_ns;
        at_end_ns -= own_at_end_ns;
    }
}

static void list_causes(const struct ut_costs *costs)
{
    struct ut_analysis *analysis = costs->pass->analysis;
    struct ut_map numbers = { 0 }, ranks = { 0 };

    for (uint32_t i = 0; i < costs->delays->all.count; i++)
        add_delay(costs, i, &numbers, &ranks);

    struct winner *culprits = winners_of(&ranks, analysis->causes.count);

    for (size_t i = 0; i < analysis->causes.count; i++)
        analysis->causes.items[i].culprit_rank = culprits[i].who;
    UT_VECTOR_SORT(&analysis->causes, costliest_first);
    free(culprits);
    ut_map_free(&numbers);
    ut_map_free(&ranks);
}

void ut_find_causes(const struct ut_costs *costs, const struct ut_wait_sums *sums)
{
    struct ut_tally tally;

    name_waiters_and_peers(costs->pass, sums);
    ut_tally_start(&tally, costs);
    for (size_t first = 0; first < costs->charges.count;)
        first = name_culprits(&tally, first);
    ut_tally_free(&tally);
    list_causes(costs);
}
