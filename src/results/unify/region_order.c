#include "results/unify/region_order.h"

#include <stdlib.h>

struct region_visits {
    uint64_t visits;
    uint32_t id;
};

static int busiest_first(const void *one, const void *other)
{
    const struct region_visits *a = one, *b = other;

    return a->visits != b->visits ? UT_COMPARE(b->visits, a->visits) : UT_COMPARE(a->id, b->id);
}

static void count_visits(const struct ut_unified *unified, struct region_visits *by_ordinal)
{
    const uint32_t *paths = unified->paths.items;

    UT_FOR_EACH(location, unified->spool->locations) {
        for (uint32_t k = 0; k < location->node_count; k++) {
            const struct ut_spool_node *node = location->nodes.items[k];
            uint32_t region = ut_catalog_key(unified->catalog, *paths++)->path.region;

            by_ordinal[ut_catalog_ordinal(unified->catalog, region)].visits +=
                node->throttled == UT_STILL_TIMED ? UT_THROTTLE_VISITS
                                                  : ut_spool_timed_visits(node);
        }
    }
}

void ut_order_regions_by_visits(struct ut_unified *unified)
{
    struct ut_catalog *catalog = unified->catalog;
    uint32_t count = catalog->counts[UT_KIND_REGION];
    struct region_visits *regions = catalog->failed ? NULL : calloc(count + 1, sizeof *regions);

    if (!regions)
        return;
    for (uint32_t id = 0; (id = ut_catalog_next(catalog, UT_KIND_REGION, id));)
        regions[ut_catalog_ordinal(catalog, id)].id = id;
    count_visits(unified, regions);
    qsort(regions, count, sizeof *regions, busiest_first);
    for (uint32_t place = 0; place < count; place++)
        ut_catalog_entry(catalog, regions[place].id)->ordinal = place;
    free(regions);
}
