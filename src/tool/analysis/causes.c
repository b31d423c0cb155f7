#include "tool/analysis/causes.h"

/* Most instants of a sampled run fall between samples, where the trace shows only an outer frame.
 * An instant in a sample counts for this many of those. */
enum { SAMPLE_WEIGHT = 16 };

/* Votes are whole numbers, so that their sums do not depend on the order of a map. */
enum { VOTES_PER_INSTANT = 1024 };

struct candidate {
    uint32_t path;
    uint64_t votes;
};

struct tally {
    uint64_t votes;
    struct candidate heaviest; /* by its own votes */
    struct candidate deepest;  /* of those with a majority in their subtree */
};

void ut_causes_start(struct ut_causes *causes, const struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->analysis->profile;
    uint64_t *own_ns = UT_NEW(uint64_t, profile->paths.count);

    for (size_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];

        own_ns[i] = path->sums.sampled_ns;
        if (path->parent != UT_NO_PARENT)
            own_ns[path->parent] = ut_minus(own_ns[path->parent], path->sums.sampled_ns);
    }
    *causes = (struct ut_causes){ .pass = pass, .own_samples_ns = own_ns };
}

/* The trace cannot show a sample in a frame that is open anyway, but the profile has those. */
static bool is_informative(const struct ut_causes *causes, const struct ut_observation *culprit)
{
    return culprit->is_sample ||
           causes->own_samples_ns[culprit->path] >
               causes->pass->analysis->profile->paths.items[culprit->path].sums.sampled_ns / 2;
}

void ut_causes_vote(struct ut_causes *causes, uint32_t wait, const struct ut_observation *culprit)
{
    if (culprit->path == UT_NONE)
        return;

    uint64_t timed = UT_PAIR(wait + 1, causes->pass->paths.timed[culprit->path]);
    uint64_t weight = is_informative(causes, culprit) ? SAMPLE_WEIGHT : 1;

    ut_map_slot(&causes->weights, UT_PAIR(wait + 1, culprit->path))->number += weight;
    ut_map_slot(&causes->timed_weights, timed)->number += weight;
    ut_map_slot(&causes->timed_instants, timed)->number++;
}

/* The time of a timed path is exact, so the weights only share it out among its sampled frames. */
static uint64_t votes_of(const struct ut_causes *causes, const struct ut_map_slot *weight)
{
    uint64_t timed = UT_PAIR(UT_HIGH(weight->key), causes->pass->paths.timed[UT_LOW(weight->key)]);

    return ut_share_of(VOTES_PER_INSTANT * ut_map_find(&causes->timed_instants, timed)->number,
                       weight->number, ut_map_find(&causes->timed_weights, timed)->number);
}

static void count_votes(const struct ut_causes *causes, struct tally *tallies,
                        struct ut_map *subtrees)
{
    const struct ut_path *paths = causes->pass->analysis->profile->paths.items;

    UT_EACH_SLOT(slot, causes->weights) {
        struct tally *tally = &tallies[UT_HIGH(slot->key) - 1];
        struct candidate own = { UT_LOW(slot->key), votes_of(causes, slot) };

        tally->votes += own.votes;
        if (own.votes > tally->heaviest.votes ||
            (own.votes == tally->heaviest.votes && own.path < tally->heaviest.path))
            tally->heaviest = own;
        /* A root would only say that the culprit is somewhere in the program. */
        for (uint32_t at = own.path; paths[at].parent != UT_NO_PARENT; at = paths[at].parent)
            ut_map_slot(subtrees, UT_PAIR(UT_HIGH(slot->key), at))->number += own.votes;
    }
}

struct ut_cause *ut_causes_decide(struct ut_causes *causes)
{
    size_t count = causes->pass->analysis->waits.count;
    struct tally *tallies = UT_NEW(struct tally, count);
    struct ut_cause *decided = UT_NEW(struct ut_cause, count);
    struct ut_map subtrees = { 0 };

    count_votes(causes, tallies, &subtrees);
    /* Those with a majority lie on one line from the root, and children have higher numbers. */
    UT_EACH_SLOT(slot, subtrees) {
        struct tally *tally = &tallies[UT_HIGH(slot->key) - 1];

        if (2 * slot->number > tally->votes && UT_LOW(slot->key) > tally->deepest.path)
            tally->deepest = (struct candidate){ UT_LOW(slot->key), slot->number };
    }
    for (size_t i = 0; i < count; i++) {
        struct candidate winner =
            tallies[i].deepest.votes ? tallies[i].deepest : tallies[i].heaviest;

        decided[i] = (struct ut_cause){ winner.votes ? winner.path : UT_NONE,
                                        winner.votes / VOTES_PER_INSTANT };
    }
    free(tallies);
    free(causes->own_samples_ns);
    ut_map_free(&subtrees);
    ut_map_free(&causes->weights);
    ut_map_free(&causes->timed_instants);
    ut_map_free(&causes->timed_weights);
    return decided;
}
