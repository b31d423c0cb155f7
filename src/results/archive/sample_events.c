#include "results/archive/sample_events.h"

void ut_sample_pen_start(struct ut_sample_pen *pen, const struct ut_unified *unified,
                         uint32_t thread)
{
    size_t nodes = 0, blocks = 0;

    for (uint32_t i = 0; i < thread; i++) {
        nodes += ut_spool_location(unified->spool, i)->node_count;
        blocks += UT_ITEM_COUNT(ut_spool_location(unified->spool, i)->samples, void *);
    }
    pen->unified = unified;
    pen->location = ut_spool_location(unified->spool, thread);
    if (pen->location->samples.size > 0 && pen->location->node_count > 0) {
        pen->paths = UT_ITEMS(unified->paths, uint32_t) + nodes;
        pen->samples = UT_ITEMS(unified->samples, struct ut_unified_samples) + blocks;
    }
}

static const uint32_t *refs_of(const struct ut_sample_pen *pen, uint32_t path)
{
    return ut_catalog_entry(&pen->unified->catalog, path)->key.refs;
}

static uint32_t region_on(const struct ut_sample_pen *pen, uint32_t path)
{
    return ut_catalog_ordinal(&pen->unified->catalog, refs_of(pen, path)[1]);
}

static OTF2_ErrorCode leave_down_to(struct ut_sample_pen *pen, size_t depth, uint64_t ns)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;

    for (size_t open = UT_ITEM_COUNT(pen->open, uint32_t); open > depth && code == OTF2_SUCCESS;) {
        code = pen->leave(pen->context, ns, region_on(pen, UT_ITEMS(pen->open, uint32_t)[--open]));
        pen->open.size -= sizeof(uint32_t);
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
    pen->wanted.size = 0;
    if (!pen->samples || block >= UT_ITEM_COUNT(pen->location->samples, void *) ||
        !pen->samples[block].path)
        return;

    uint32_t outside = pen->paths[ut_spool_samples(pen->location, block)->node];

    for (uint32_t path = pen->samples[block].path; path != outside; path = refs_of(pen, path)[0])
        ut_bytes_put_u32(&pen->wanted, path);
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

    const uint32_t *wanted = UT_ITEMS(pen->wanted, uint32_t);
    size_t left = UT_ITEM_COUNT(pen->wanted, uint32_t), kept = 0;

    for (; left > 0 && kept < UT_ITEM_COUNT(pen->open, uint32_t) &&
           UT_ITEMS(pen->open, uint32_t)[kept] == wanted[left - 1];
         left--)
        kept++;
    if (code == OTF2_SUCCESS)
        code = leave_down_to(pen, kept, from);
    while (left-- > 0 && code == OTF2_SUCCESS) {
        ut_bytes_put_u32(&pen->open, wanted[left]);
        code = pen->enter(pen->context, from, region_on(pen, wanted[left]),
                          ut_catalog_ordinal(&pen->unified->catalog, wanted[left]));
    }
    pen->until_ns = ns + half;
    return pen->open.failed || pen->wanted.failed ? OTF2_ERROR_ENOMEM : code;
}

void ut_sample_pen_free(struct ut_sample_pen *pen)
{
    ut_bytes_free(&pen->open);
    ut_bytes_free(&pen->wanted);
}
