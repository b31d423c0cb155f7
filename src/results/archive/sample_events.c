#include "results/archive/sample_events.h"

void ut_sample_pen_start(struct ut_sample_pen *pen, const struct ut_unified *unified,
                         uint32_t thread)
{
    size_t nodes = 0, blocks = 0;

    for (uint32_t i = 0; i < thread; i++) {
        nodes += unified->spool->locations.items[i].node_count;
        blocks += unified->spool->locations.items[i].samples.count;
    }
    pen->unified = unified;
    pen->location = &unified->spool->locations.items[thread];
    if (pen->location->samples.count > 0 && pen->location->node_count > 0) {
        pen->paths = unified->paths.items + nodes;
        pen->samples = unified->samples.items + blocks;
    }
}

static uint32_t region_on(const struct ut_sample_pen *pen, uint32_t path)
{
    return ut_catalog_ordinal(&pen->unified->catalog,
                              ut_catalog_key(&pen->unified->catalog, path)->path.region);
}

static OTF2_ErrorCode leave_down_to(struct ut_sample_pen *pen, size_t depth, uint64_t ns)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;

    for (size_t open = pen->open.count; open > depth && code == OTF2_SUCCESS;) {
        code = pen->leave(pen->context, ns, region_on(pen, pen->open.items[--open]));
        pen->open.count--;
    }
    return code;
}

OTF2_ErrorCode ut_sample_pen_end(struct ut_sample_pen *pen, uint64_t last_ns, uint64_t ns)
{
    return leave_down_to(pen, 0, UT_MAX(UT_MIN(pen->until_ns, ns), last_ns));
}

/* Innermost first. */
static void list_frames(struct ut_sample_pen *pen, uint32_t block)
{
    pen->wanted.count = 0;
    if (!pen->samples || block >= pen->location->samples.count || !pen->samples[block].path)
        return;

    uint32_t outside = pen->paths[pen->location->samples.items[block]->node];

    for (uint32_t path = pen->samples[block].path; path != outside;
         path = ut_catalog_key(&pen->unified->catalog, path)->path.parent)
        UT_PUSH(&pen->wanted, path);
}

OTF2_ErrorCode ut_sample_pen_write(struct ut_sample_pen *pen, uint64_t last_ns, uint64_t ns,
                                   const struct ut_event *sample)
{
    uint64_t half =
        UT_LOW(sample->payload[0]) * UT_MIN(pen->location->live->sample_period_ns, UINT32_MAX) / 2;
    uint64_t from = UT_MAX(ns - UT_MIN(half, ns), last_ns);
    OTF2_ErrorCode code = OTF2_SUCCESS;

    /* A longer gap is time in which the thread did not run. */
    if (from > pen->until_ns && from - pen->until_ns > half)
        code = ut_sample_pen_end(pen, last_ns, from);
    list_frames(pen, UT_HIGH(sample->payload[0]));

    const uint32_t *wanted = pen->wanted.items;
    size_t left = pen->wanted.count, kept = 0;

    for (; left > 0 && kept < pen->open.count && pen->open.items[kept] == wanted[left - 1]; left--)
        kept++;
    if (code == OTF2_SUCCESS)
        code = leave_down_to(pen, kept, from);
    while (left-- > 0 && code == OTF2_SUCCESS) {
        UT_PUSH(&pen->open, wanted[left]);
        code = pen->enter(pen->context, from, region_on(pen, wanted[left]),
                          ut_catalog_ordinal(&pen->unified->catalog, wanted[left]));
    }
    pen->until_ns = ns + half;
    return pen->open.failed || pen->wanted.failed ? OTF2_ERROR_ENOMEM : code;
}

void ut_sample_pen_free(struct ut_sample_pen *pen)
{
    UT_VECTOR_FREE(&pen->open);
    UT_VECTOR_FREE(&pen->wanted);
}
