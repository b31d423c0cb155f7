#include "results/unify/region_order.h"

#include <stdlib.h>

struct contender {
    uint64_t visits;
    uint32_t id;
};

static int busiest_first(const void *one, const void *other)
{
    const struct contender *a = one, *b = other;

    return a->visits != b->visits ? UT_COMPARE(b->visits, a->visits) : UT_COMPARE(a->id, b->id);
}

static void count_visits(const struct ut_unified *unified, struct contender *by_ordinal)
{
    const uint32_t *paths = unified->paths.items;

    UT_FOR_EACH(location, unified->spool->locations) {
        for (uint32_t k = 0; k < location->node_count; k++) {
            const struct ut_spool_node *node = location->nodes.items[k];
            uint32_t region = ut_catalog_key(&unified->catalog, *paths++)->path.region;

            by_ordinal[ut_catalog_ordinal(&unified->catalog, region)].visits +=
                node->throttled == UT_STILL_TIMED ? UT_THROTTLE_VISITS
                                                  : ut_spool_timed_visits(node);
        }
    }
}

void ut_rank_regions(struct ut_unified *unified)
{
    struct ut_catalog *catalog = &unified->catalog;
    uint32_t count = catalog->counts[UT_KIND_REGION];
    struct contender *contenders = catalog->failed ? NULL : calloc(count + 1, sizeof *contenders);

    if (!contenders)
        return;
    for (uint32_t id = 0; (id = ut_catalog_next(catalog, UT_KIND_REGION, id));)
        contenders[ut_catalog_ordinal(catalog, id)].id = id;
    count_visits(unified, contenders);
    qsort(contenders, count, sizeof *contenders, busiest_first);
    for (uint32_t place = 0; place < count; place++)
        ut_catalog_entry(catalog, contenders[place].id)->ordinal = place;
    free(contenders);
}
