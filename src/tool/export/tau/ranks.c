#include "tool/export/tau/ranks.h"

#include <stdlib.h>
#include <string.h>

#define NOT_A_NUMBER UINT32_MAX

const char *ut_tau_rank_value(const struct ut_tau_rank *rank, const char *key)
{
    for (size_t i = 0; i < rank->metadata_count; i++) {
        if (strcmp(rank->metadata[i].key, key) == 0)
            return rank->metadata[i].value;
    }
    return NULL;
}

static uint32_t number_of(const struct ut_tau_rank *rank, const char *key, uint32_t if_absent)
{
    const char *text = ut_tau_rank_value(rank, key);
    char *end;

    if (!text)
        return if_absent;

    long long number = strtoll(text, &end, 10);

    return end != text && *end == '\0' && number >= 0 && number < NOT_A_NUMBER ? (uint32_t)number
                                                                               : NOT_A_NUMBER;
}

/* A rank's locations lie together in the profile's list, and so do its metadata. */
static void share_out(struct ut_tau_ranks *ranks, const struct ut_profile *profile)
{
    UT_FOR_EACH(location, profile->locations) {
        struct ut_tau_rank *rank = &ranks->items[location->rank];

        if (rank->location_count++ == 0)
            rank->locations = location;
    }
    UT_FOR_EACH(metadata, profile->metadata) {
        struct ut_tau_rank *rank = &ranks->items[metadata->rank];

        if (metadata->process == 0 && rank->metadata_count++ == 0)
            rank->metadata = metadata;
    }
}

static int by_value(const void *one, const void *other)
{
    return UT_COMPARE(*(const uint64_t *)one, *(const uint64_t *)other);
}

/* pprof stops at the first node or context that is missing. */
static bool are_dense(uint64_t *pairs, uint32_t count)
{
    qsort(pairs, count, sizeof *pairs, by_value);
    for (uint32_t i = 1; i < count; i++) {
        if (pairs[i] != pairs[i - 1] + 1 && pairs[i] != UT_PAIR(UT_HIGH(pairs[i - 1]) + 1, 0))
            return false;
    }
    return pairs[0] == 0;
}

bool ut_tau_ranks_find(struct ut_tau_ranks *ranks, const struct ut_profile *profile)
{
    uint32_t count = UT_MAX(profile->stored_ranks, 1);
    uint64_t *pairs = calloc(count, sizeof *pairs);

    *ranks = (struct ut_tau_ranks){ .items = calloc(count, sizeof *ranks->items), .count = count };
    if (!pairs || !ranks->items) {
        free(pairs);
        return false;
    }
    share_out(ranks, profile);
    for (uint32_t i = 0; i < count; i++) {
        struct ut_tau_rank *rank = &ranks->items[i];
        const char *source = ut_tau_rank_value(rank, "Imported from");
        uint32_t depth = number_of(rank, "TAU call path depth", 0);

        ranks->is_imported |= source && strcmp(source, "TAU") == 0;
        rank->callpath_depth = depth == NOT_A_NUMBER ? 0 : depth;
        rank->node = number_of(rank, "TAU node", i);
        rank->context = number_of(rank, "TAU context", 0);
        pairs[i] = UT_PAIR(rank->node, rank->context);
    }
    ranks->is_renumbered = !are_dense(pairs, count);
    for (uint32_t i = 0; ranks->is_renumbered && i < count; i++) {
        ranks->items[i].node = i;
        ranks->items[i].context = 0;
    }
    free(pairs);
    return true;
}
