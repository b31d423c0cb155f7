/* For each wait: who waits, who is at the end of the chain of waiting, and what that one does. */
#include "tool/analysis/causes.h"
#include "tool/analysis/owners.h"

/* Fewer observations say less than the exact times for which each peer was awaited. */
enum { FEWEST_VOTES = 8, NOTABLE_PART = 4 };

/* What is voted on for each wait. Each has a map from wait + 1|candidate to a number of votes. */
enum ballot { LOCATIONS, RANKS, OWN_THREADS, CALLS, BALLOTS };

struct winner {
    uint32_t who;
    uint64_t weight, total;
};

static void vote(struct ut_map *map, uint32_t wait, uint32_t who)
{
    if (who != UT_NONE)
        ut_map_slot(map, UT_PAIR(wait, who))->number++;
}

/* All who wait at an instant are pointed at the end of their chain, so that each link is followed
 * once. A circle, which only skewed clocks can make, ends anywhere. */
static uint32_t end_of_chain(const struct ut_pass *pass, uint32_t first, uint32_t instant)
{
    uint32_t at = first, next;

    for (uint32_t links = 0;
         links < pass->location_count && instant < pass->locations[at].observed &&
         (next = pass->locations[at].observations[instant].awaited) != UT_NONE;
         links++)
        at = next;
    for (uint32_t link = first; link != at; link = next) {
        next = pass->locations[link].observations[instant].awaited;
        pass->locations[link].observations[instant].awaited = at;
    }
    return at;
}

static void vote_at(const struct ut_pass *pass, struct ut_map *votes, struct ut_causes *causes,
                    const struct ut_pass_location *location, uint32_t instant)
{
    uint32_t wait = location->observations[instant].wait;
    uint32_t end = end_of_chain(pass, ut_index_of(pass, location), instant);
    const struct ut_pass_location *culprit = &pass->locations[end];

    if (culprit == location)
        return;
    vote(&votes[LOCATIONS], wait, end);
    vote(&votes[RANKS], wait, culprit->rank);
    if (culprit->owner == location->owner)
        vote(&votes[OWN_THREADS], wait, culprit->thread);
    if (instant < culprit->observed) {
        ut_causes_vote(causes, wait - 1, &culprit->observations[instant]);
        vote(&votes[CALLS], wait, culprit->observations[instant].next_call);
    }
}

/* Gives a winner for each wait. In a tie the lowest wins, whatever the order of the map. */
static struct winner *winners_of(const struct ut_pass *pass, const struct ut_map *map)
{
    size_t count = pass->analysis->waits.count;
    struct winner *winners = UT_NEW(struct winner, count);

    for (size_t i = 0; i < count; i++)
        winners[i].who = UT_NONE;
    UT_EACH_SLOT(slot, *map) {
        struct winner *winner = &winners[UT_HIGH(slot->key) - 1];

        winner->total += slot->number;
        if (slot->number > winner->weight ||
            (slot->number == winner->weight && UT_LOW(slot->key) < winner->who))
            *winner = (struct winner){ UT_LOW(slot->key), slot->number, winner->total };
    }
    return winners;
}

static struct ut_thread_id id_of(const struct ut_pass *pass, uint32_t index)
{
    if (index == UT_NONE)
        return (struct ut_thread_id){ UT_NONE, UT_NONE, UT_NONE };
    return (struct ut_thread_id){ pass->locations[index].rank, pass->locations[index].process,
                                  pass->locations[index].thread };
}

static void list_ranks(const struct ut_pass *pass, const struct ut_map *votes)
{
    struct winner *waiters = winners_of(pass, &pass->waiters);
    struct winner *culprits = winners_of(pass, &votes[RANKS]);

    UT_EACH_SLOT(slot, pass->waiters) {
        uint32_t wait = UT_HIGH(slot->key) - 1;

        if (slot->number >= waiters[wait].weight / NOTABLE_PART)
            *UT_APPEND(&pass->analysis->waits.items[wait].ranks) = UT_LOW(slot->key);
    }
    UT_EACH_SLOT(slot, votes[RANKS]) {
        const struct winner *first = &culprits[UT_HIGH(slot->key) - 1];
        struct ut_wait *wait = &pass->analysis->waits.items[UT_HIGH(slot->key) - 1];

        if (first->total >= FEWEST_VOTES && 2 * slot->number > first->weight) {
            *UT_APPEND(&wait->culprits) = UT_LOW(slot->key);
            wait->culprits_part += (double)slot->number / (double)first->total;
        }
    }
    UT_FOR_EACH(wait, pass->analysis->waits) {
        UT_VECTOR_SORT(&wait->ranks, ut_ascending);
        UT_VECTOR_SORT(&wait->culprits, ut_ascending);
    }
    free(waiters);
    free(culprits);
}

/* A call says where the cause lies only if it is made from there, and mostly comes next. */
static bool follows_cause(const struct ut_pass *pass, struct ut_cause cause, struct winner call)
{
    if (cause.path == UT_NONE || 2 * call.weight <= cause.instants)
        return false;

    uint32_t caller = pass->analysis->profile->paths.items[call.who].parent;

    return caller != UT_NO_PARENT && pass->paths.traced[caller] == pass->paths.traced[cause.path];
}

static void name_culprits(const struct ut_pass *pass, const struct ut_map *votes,
                          const struct ut_cause *causes)
{
    struct winner *peers = winners_of(pass, &pass->peers), *won[BALLOTS];

    for (int ballot = 0; ballot < BALLOTS; ballot++)
        won[ballot] = winners_of(pass, &votes[ballot]);
    for (uint32_t i = 0; i < pass->analysis->waits.count; i++) {
        struct ut_wait *wait = &pass->analysis->waits.items[i];
        struct winner location = won[LOCATIONS][i], own = won[OWN_THREADS][i];
        bool is_observed = location.total >= FEWEST_VOTES && peers[i].who != UT_NONE;
        bool has_next_call = follows_cause(pass, causes[i], won[CALLS][i]);
        uint32_t own_thread = 2 * own.total > location.total ? own.who : UT_NONE;

        wait->peer = id_of(pass, peers[i].who);
        wait->culprit = is_observed ? id_of(pass, location.who) : wait->peer;
        wait->own_thread = !wait->is_of_threads ? UT_NONE
                           : is_observed        ? own_thread
                                                : wait->peer.thread;
        wait->cause = is_observed ? causes[i].path : UT_NONE;
        wait->cause_before = wait->cause != UT_NONE && has_next_call ? won[CALLS][i].who : UT_NONE;
    }
    for (int ballot = 0; ballot < BALLOTS; ballot++)
        free(won[ballot]);
    free(peers);
}

static int longest_first(const void *one, const void *other)
{
    const struct ut_wait *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns)
                          : UT_COMPARE(UT_PAIR(a->path, a->kind), UT_PAIR(b->path, b->kind));
}

void ut_find_culprits(struct ut_pass *pass)
{
    struct ut_map votes[BALLOTS] = { 0 };
    struct ut_causes causes;
    size_t count = 0;

    ut_causes_start(&causes, pass);
    for (const struct ut_pass_location *location = pass->locations;
         location < pass->locations + pass->location_count; location++) {
        for (uint32_t i = 0; location->is_selected && i < location->observed; i++) {
            if (location->observations[i].wait)
                vote_at(pass, votes, &causes, location, i);
        }
    }

    struct ut_cause *decided = ut_causes_decide(&causes);

    list_ranks(pass, votes);
    name_culprits(pass, votes, decided);
    free(decided);
    UT_FOR_EACH(wait, pass->analysis->waits)
        wait->cause = ut_cause_on(pass->analysis->profile, pass->owners, wait->cause);
    UT_VECTOR_SORT(&pass->analysis->waits, longest_first);
    UT_FOR_EACH(wait, pass->analysis->waits) {
        pass->analysis->waiting_ns += wait->kind == UT_AT_JOIN ? 0 : wait->ns;
        count += wait->ns > 0;
    }
    pass->analysis->waits.count = count;
    for (int ballot = 0; ballot < BALLOTS; ballot++)
        ut_map_free(&votes[ballot]);
}
