#include "tool/import/tau/node.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_S UINT64_C(1000000000)
#define YEAR_1990_NS (UINT64_C(631152000) * NS_PER_S)

static uint32_t define_root(struct ut_tau_node *node, const char *name)
{
    struct ut_definition_key key = { UT_KIND_REGION, .region.region_class = UT_REGION_CLASS(
                                                         UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL) };

    return ut_builder_define(&node->builder, key, name, NULL);
}

static void set_metadata(struct ut_tau_node *node, const char *key, const char *value)
{
    struct ut_builder *builder = &node->builder;

    ut_builder_set_value(builder,
                         ut_builder_define(builder,
                                           (struct ut_definition_key){ .kind = UT_KIND_METADATA },
                                           key, NULL),
                         value);
}

struct ut_tau_node *ut_tau_node_new(const struct ut_tau_run *run, uint32_t rank, uint32_t number,
                                    const char *program)
{
    struct ut_tau_node *node = calloc(1, sizeof *node);
    char text[16];

    if (!node)
        return NULL;

    struct ut_spool_header *header = &node->builder.header;

    ut_builder_start(&node->builder, run->spool_directory, rank, run->ranks);
    header->uses_mpi = run->ranks > 1;
    header->start_ticks = UINT64_MAX;
    snprintf(header->run_id, sizeof header->run_id, "%s", run->id);
    snprintf(header->identity.host, sizeof header->identity.host, "node %" PRIu32, number);
    strcpy(header->identity.boot_id, UT_SHARED_CLOCK);
    node->program = define_root(node, program);
    snprintf(text, sizeof text, "%" PRIu32, number);
    set_metadata(node, "Imported from", "TAU");
    set_metadata(node, "TAU node", text);
    return node;
}

/* Names that a tool has made end in "[{file} {line,column}-{line,column}]". */
static char *find_source(const char *name, uint32_t *line)
{
    const char *file = strstr(name, "[{"), *end = file ? strstr(file, "} {") : NULL;

    *line = end ? (uint32_t)UT_MIN(strtoul(end + 3, NULL, 10), INT32_MAX) : 0;
    return *line ? strndup(file + 2, (size_t)(end - file - 2)) : NULL;
}

static uint32_t define_region(struct ut_tau_node *node, const struct ut_edf_event *event)
{
    bool is_mpi = strcasecmp(event->group, "MPI") == 0 || ut_starts_with(event->name, "MPI_");
    struct ut_definition_key key = {
        UT_KIND_REGION, .region.region_class = UT_REGION_CLASS(
                            is_mpi ? UT_PARADIGM_MPI : UT_PARADIGM_USER, UT_ROLE_FUNCTION)
    };
    char *file = find_source(event->name, &key.region.line);
    uint32_t id = ut_builder_define(&node->builder, key, event->name, file);

    free(file);
    ut_builder_set_value(&node->builder, id, event->group);
    node->builder.header.uses_mpi |= is_mpi;
    return id;
}

static uint32_t define_metric(struct ut_tau_node *node, const char *name)
{
    struct ut_catalog *definitions = &node->builder.definitions;
    uint32_t before = ut_catalog_size(definitions);

    if (node->metric_count == UT_MAX_EVENTS)
        return 0;

    uint32_t id = ut_builder_define(
        &node->builder, (struct ut_definition_key){ .kind = UT_KIND_METRIC }, name, NULL);

    if (id > before) {
        node->metric_count++;
        ut_bytes_put_text(&node->meter, ut_catalog_bytes(definitions, id));
    }
    return id;
}

uint32_t ut_tau_node_define(struct ut_tau_node *node, const struct ut_edf_event *event,
                            enum ut_kind kind)
{
    struct ut_map_slot *slot =
        ut_map_obtain(&node->defined, (uintptr_t)event + (kind == UT_KIND_METRIC));

    if (!slot) {
        node->builder.error = ENOMEM;
        return 0;
    }
    if (slot->number == 0)
        slot->number =
            kind == UT_KIND_REGION ? define_region(node, event)
            : kind == UT_KIND_METRIC
                ? define_metric(node, event->name)
                : ut_builder_define(&node->builder, (struct ut_definition_key){ .kind = kind },
                                    event->name, NULL);
    return (uint32_t)slot->number;
}

uint32_t ut_tau_node_communicator(struct ut_tau_node *node)
{
    struct ut_rank_run everyone = { 0, 1, (int32_t)node->builder.header.ranks };
    struct ut_definition_key key = { .kind = UT_KIND_COMM };

    if (node->communicator)
        return node->communicator;
    key.comm.group = ut_catalog_add(&node->builder.definitions,
                                    (struct ut_definition_key){ .kind = UT_KIND_GROUP }, &everyone,
                                    sizeof everyone);
    node->communicator = ut_builder_define(&node->builder, key, "", NULL);
    ut_builder_set_value(&node->builder, node->communicator, "TAU's nodes");
    return node->communicator;
}

void ut_tau_node_add_metadata(struct ut_tau_node *node, const char *pair)
{
    struct ut_process_identity *identity = &node->builder.header.identity;
    const char *mark = strstr(pair, UT_TAU_METADATA_MARK);
    char *key = strndup(pair, mark ? (size_t)(mark - pair) : strlen(pair) - 2);
    const char *value = mark ? mark + strlen(UT_TAU_METADATA_MARK) : "";

    if (!key)
        return;
    if (strcmp(key, "Hostname") == 0 && *value)
        snprintf(identity->host, sizeof identity->host, "%s", value);
    if (strcmp(key, "pid") == 0)
        identity->pid = strtoull(value, NULL, 10);
    set_metadata(node, key, value);
    free(key);
}

void ut_tau_node_start_thread(struct ut_tau_node *node, struct ut_recorder *recorder,
                              enum ut_location_kind kind)
{
    ut_recorder_start(recorder, &node->builder, kind,
                      kind == UT_LOCATION_MAIN
                          ? node->program
                          : define_root(node, ut_location_kind(kind)->root_name));
}

static int by_time(const void *one, const void *other)
{
    const struct ut_tau_remote_message *a = one, *b = other;

    return a->ticks != b->ticks ? UT_COMPARE(a->ticks, b->ticks) : UT_COMPARE(a->order, b->order);
}

/* No thread of this node took part in them, so they get a time line of their own. */
static void add_remote_messages(struct ut_tau_node *node, struct ut_tau_remote_messages *remote)
{
    struct ut_recorder recorder;

    UT_VECTOR_SORT(remote, by_time);
    ut_tau_node_start_thread(node, &recorder, UT_LOCATION_TASK);
    UT_FOR_EACH(one, *remote) {
        one->message.communicator = ut_tau_node_communicator(node);
        ut_recorder_advance(&recorder, one->ticks);
        ut_recorder_message(&recorder, &one->message);
    }
    ut_recorder_finish(&recorder);
}

bool ut_tau_node_save(struct ut_tau_node *node, struct ut_tau_remote_messages *remote)
{
    struct ut_builder *builder = &node->builder;

    if (remote->count > 0)
        add_remote_messages(node, remote);
    if (node->meter.size > 0)
        ut_catalog_add(&builder->definitions, (struct ut_definition_key){ .kind = UT_KIND_METER },
                       node->meter.data, node->meter.size);

    uint64_t start = builder->header.start_ticks;
    struct ut_clock_reading clock = { .monotonic_ns = start,
                                      .real_ns = start < YEAR_1990_NS
                                                     ? (uint64_t)node->wall_clock_s * NS_PER_S
                                                     : start };

    ut_builder_add_block(builder, UT_BLOCK_CLOCK, &clock, sizeof clock);
    builder->blocks.failed |= remote->failed || node->meter.failed;
    return ut_builder_save(builder);
}

void ut_tau_node_free(struct ut_tau_node *node)
{
    if (!node)
        return;
    ut_builder_free(&node->builder);
    ut_map_free(&node->defined);
    ut_bytes_free(&node->meter);
    free(node);
}
