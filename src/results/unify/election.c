#include "results/unify/election.h"

#include "base/map.h"
#include "model/records.h"

#include <string.h>

enum { RESULTS_AT_ONCE = 64 };

struct vote {
    uint64_t task, weight;
};

struct tally {
    struct ut_map heaviest; /* task -> weight */
    bool failed;
};

static uint64_t weight_of(const struct ut_transport *transport, const struct ut_candidacy *own)
{
    return UT_PAIR(own->priority, ~transport->rank);
}

static void count_votes(const struct ut_bytes *votes, void *context)
{
    struct tally *tally = context;

    tally->failed |= votes->failed;
    for (struct ut_cursor cursor = ut_cursor_over(votes); cursor.left > 0;) {
        struct vote vote;

        ut_cursor_copy(&cursor, &vote, sizeof vote);

        struct ut_map_slot *slot = ut_map_obtain(&tally->heaviest, vote.task);

        tally->failed |= !slot;
        if (slot)
            slot->number = UT_MAX(slot->number, vote.weight);
    }
}

/* In pieces of a fixed size, so that no rank needs memory to take part. */
static void announce(const struct ut_transport *transport, const struct ut_map *heaviest,
                     struct ut_candidacy *own, size_t count)
{
    struct vote results[RESULTS_AT_ONCE];
    size_t next = 0;

    do {
        memset(results, 0, sizeof results);
        for (size_t used = 0; used < RESULTS_AT_ONCE && next < heaviest->capacity; next++) {
            if (heaviest->slots[next].key)
                results[used++] =
                    (struct vote){ heaviest->slots[next].key, heaviest->slots[next].number };
        }
        ut_tree_share(transport, results, sizeof results);
        for (size_t i = 0; i < RESULTS_AT_ONCE; i++) {
            for (size_t k = 0; k < count; k++)
                own[k].has_won |= results[i].task == own[k].task &&
                                  results[i].weight == weight_of(transport, &own[k]);
        }
    } while (results[RESULTS_AT_ONCE - 1].task != 0);
}

bool ut_elect(const struct ut_transport *transport, struct ut_candidacy *own, size_t count)
{
    struct UT_VECTOR(struct vote) votes = { 0 };
    struct tally tally = { 0 };

    if (ut_tree_all(transport, count == 0))
        return true;
    for (size_t i = 0; i < count; i++) {
        own[i].has_won = false;
        UT_PUSH(&votes, (struct vote){ own[i].task, weight_of(transport, &own[i]) });
    }
    ut_tree_gather(transport, UT_BYTES_OF(votes), count_votes, &tally);
    announce(transport, &tally.heaviest, own, count);
    UT_VECTOR_FREE(&votes);
    ut_map_free(&tally.heaviest);
    return ut_tree_all(transport, !tally.failed);
}
