#include "spools.h"

#include "results/recover/builder.h"

#include <inttypes.h>
#include <stdio.h>

enum { PHASES = 10, CALLS = 5, PRIVATE_REGIONS = 2, ROW = 64, RANKS_PER_HOST = 128 };
enum { START_NS = 1000, CALL_NS = 1000, RUN_NS = 1000000 };

static uint32_t parts_of(uint32_t whole, uint32_t size)
{
    return (whole + size - 1) / size;
}

static uint32_t define_region(struct ut_builder *builder, uint32_t paradigm, uint32_t site,
                              const char *stem, uint32_t number)
{
    struct ut_definition_key key = {
        UT_KIND_REGION,
        .region = { .site = site, .region_class = UT_REGION_CLASS(paradigm, UT_ROLE_FUNCTION) }
    };
    char name[64];

    snprintf(name, sizeof name, "%s %" PRIu32, stem, number);
    return ut_builder_define(builder, key, name, NULL);
}

static uint32_t define_call(struct ut_builder *builder, uint32_t call)
{
    struct ut_definition_key code = { .kind = UT_KIND_CODE, .code.offset_low = 4096 + call };
    uint32_t site = ut_builder_define(builder, code, "", NULL);

    return define_region(builder, UT_PARADIGM_MPI, site, "call", call);
}

struct nodes UT_VECTOR(struct ut_spool_node);

static uint32_t add_node(struct nodes *nodes, uint32_t parent, uint32_t region, int64_t ns)
{
    struct ut_spool_node node = { .region = region,
                                  .parent = parent,
                                  .index = nodes->count,
                                  .visits = 1,
                                  .ticks = ns,
                                  .min = (uint64_t)ns,
                                  .max = (uint64_t)ns };

    UT_PUSH(nodes, node);
    return node.index;
}

static void add_paths(struct ut_builder *builder, struct job job, uint32_t rank)
{
    struct nodes nodes = { 0 };
    uint32_t calls[CALLS] = { 0 };

    add_node(&nodes, 0, define_region(builder, UT_PARADIGM_ROOT, 0, "program", 0), RUN_NS);
    for (uint32_t i = 0; i < PHASES; i++) {
        uint32_t region = define_region(builder, UT_PARADIGM_USER, 0, "phase", (i + rank) % PHASES);
        uint32_t phase = add_node(&nodes, 0, region, (int64_t)2 * CALLS * CALL_NS);

        for (uint32_t call = 0; call < CALLS; call++) {
            calls[call] = calls[call] ? calls[call] : define_call(builder, call);
            add_node(&nodes, phase, calls[call], CALL_NS);
        }
    }
    for (uint32_t i = 0; job.is_mixed && i < PRIVATE_REGIONS; i++) {
        uint32_t number = rank * PRIVATE_REGIONS + i;

        add_node(&nodes, 0, define_region(builder, UT_PARADIGM_USER, 0, "own", number), CALL_NS);
    }
    ut_builder_add_nodes(builder, ut_builder_add_location(builder, UT_LOCATION_MAIN), nodes.items,
                         nodes.count);
    UT_VECTOR_FREE(&nodes);
}

static uint32_t add_comm(struct ut_builder *builder, uint32_t parent, uint32_t tag, uint32_t first,
                         uint32_t stride, uint32_t count)
{
    struct ut_rank_run run = { (int32_t)first, (int32_t)stride, (int32_t)count };
    uint32_t group =
        ut_catalog_add(&builder->definitions, (struct ut_definition_key){ .kind = UT_KIND_GROUP },
                       &run, sizeof run);

    return ut_builder_define(
        builder,
        (struct ut_definition_key){ UT_KIND_COMM,
                                    .comm = { .parent = parent, .group = group, .tag = tag } },
        "", NULL);
}

void make_spool(struct job job, uint32_t rank, struct ut_bytes *state)
{
    struct ut_clock_reading clock = { .monotonic_ns = START_NS, .real_ns = START_NS };
    uint32_t row = rank / ROW * ROW, column = rank % ROW;
    struct ut_builder builder;

    ut_builder_start(&builder, NULL, rank, job.ranks);
    builder.header.mode = UT_MODE_PROFILE;
    builder.header.uses_mpi = 1;
    builder.header.start_ticks = START_NS;
    builder.header.end_ticks = START_NS + RUN_NS;
    snprintf(builder.header.identity.host, sizeof builder.header.identity.host, "node%" PRIu32,
             job.is_mixed ? rank / RANKS_PER_HOST : 0);
    add_paths(&builder, job, rank);

    uint32_t world = add_comm(&builder, 0, 0, 0, 1, job.ranks);

    if (job.is_mixed) {
        add_comm(&builder, world, 1, row, 1, UT_MIN(ROW, job.ranks - row));
        add_comm(&builder, world, 2, column, ROW, parts_of(job.ranks - column, ROW));
    }
    ut_builder_add_block(&builder, UT_BLOCK_CLOCK, &clock, sizeof clock);
    ut_builder_encode(&builder, state);
    ut_builder_free(&builder);
}

bool has_right_counts(struct job job, const struct ut_unified_rank *unified)
{
    uint32_t own = job.is_mixed ? PRIVATE_REGIONS * job.ranks : 0;
    uint32_t splits = job.is_mixed ? parts_of(job.ranks, ROW) + UT_MIN(ROW, job.ranks) : 0;

    return unified->counts[UT_KIND_REGION] == 1 + PHASES + CALLS + own &&
           unified->counts[UT_KIND_PATH] == 1 + PHASES * (1 + CALLS) + own &&
           unified->counts[UT_KIND_SITE] == CALLS && unified->counts[UT_KIND_COMM] == 1 + splits &&
           unified->counts[UT_KIND_CLOCK] ==
               (job.is_mixed ? parts_of(job.ranks, RANKS_PER_HOST) : 1);
}
