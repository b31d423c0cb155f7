#include "results/archive/sample_events.h"

void ut_sample_writer_start(struct ut_sample_writer *writer, const struct ut_unified *unified,
                            uint32_t thread)
{
    size_t nodes = 0, blocks = 0;

    for (uint32_t i = 0; i < thread; i++) {
        nodes += unified->spool->locations.items[i].node_count;
        blocks += unified->spool->locations.items[i].samples.count;
    }
    writer->unified = unified;
    writer->location = &unified->spool->locations.items[thread];
    if (writer->location->samples.count > 0 && writer->location->node_count > 0) {
        writer->paths = unified->paths.items + nodes;
        writer->samples = unified->samples.items + blocks;
    }
}

static uint32_t region_on(const struct ut_sample_writer *writer, uint32_t path)
{
    return ut_catalog_ordinal(writer->unified->catalog,
                              ut_catalog_key(writer->unified->catalog, path)->path.region);
}

static OTF2_ErrorCode leave_down_to(struct ut_sample_writer *writer, size_t depth, uint64_t ns)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;

    for (size_t open = writer->open.count; open > depth && code == OTF2_SUCCESS;) {
        code = writer->leave(writer->context, ns, region_on(writer, writer->open.items[--open]));
        writer->open.count--;
    }
    return code;
}

OTF2_ErrorCode ut_sample_writer_end(struct ut_sample_writer *writer, uint64_t last_ns, uint64_t ns)
{
    return leave_down_to(writer, 0, UT_MAX(UT_MIN(writer->until_ns, ns), last_ns));
}

/* Innermost first. */
static void list_frames(struct ut_sample_writer *writer, uint32_t block)
{
    writer->wanted.count = 0;
    if (!writer->samples || block >= writer->location->samples.count ||
        !writer->samples[block].path)
        return;

    uint32_t outside = writer->paths[writer->location->samples.items[block]->node];

    for (uint32_t path = writer->samples[block].path; path != outside;
         path = ut_catalog_key(writer->unified->catalog, path)->path.parent)
        UT_PUSH(&writer->wanted, path);
}

OTF2_ErrorCode ut_sample_writer_write(struct ut_sample_writer *writer, uint64_t last_ns,
                                      uint64_t ns, const struct ut_event *sample)
{
    uint64_t half = UT_LOW(sample->payload[0]) *
                    UT_MIN(writer->location->live->sample_period_ns, UINT32_MAX) / 2;
    uint64_t from = UT_MAX(ns - UT_MIN(half, ns), last_ns);
    OTF2_ErrorCode code = OTF2_SUCCESS;

    /* A longer gap is time in which the thread did not run. */
    if (from > writer->until_ns && from - writer->until_ns > half)
        code = ut_sample_writer_end(writer, last_ns, from);
    list_frames(writer, UT_HIGH(sample->payload[0]));

    const uint32_t *wanted = writer->wanted.items;
    size_t left = writer->wanted.count, kept = 0;

    for (; left > 0 && kept < writer->open.count && writer->open.items[kept] == wanted[left - 1];
         left--)
        kept++;
    if (code == OTF2_SUCCESS)
        code = leave_down_to(writer, kept, from);
    while (left-- > 0 && code == OTF2_SUCCESS) {
        UT_PUSH(&writer->open, wanted[left]);
        code = writer->enter(writer->context, from, region_on(writer, wanted[left]),
                             ut_catalog_ordinal(writer->unified->catalog, wanted[left]));
    }
    writer->until_ns = ns + half;
    return writer->open.failed || writer->wanted.failed ? OTF2_ERROR_ENOMEM : code;
}

void ut_sample_writer_free(struct ut_sample_writer *writer)
{
    UT_VECTOR_FREE(&writer->open);
    UT_VECTOR_FREE(&writer->wanted);
}
