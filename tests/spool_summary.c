/* Prints what the spool reader finds in a spool of programs/endless.c: a line for the process,
 * then for each thread its finished steps, those of them with the right counter value, the visits
 * in its call tree and its messages. */
#include "spool/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_step(const struct ut_spool_reader *spool, uint32_t region)
{
    return strcmp(ut_spool_definition(spool, region)->bytes, "step") == 0;
}

static const char *print_location(const struct ut_spool_reader *spool, uint32_t index)
{
    static struct ut_replay replay;
    const struct ut_location_view *location = ut_spool_location(spool, index);
    uint64_t steps = 0, in_order = 0, visits = 0, messages = 0;
    struct ut_event event;
    double value = 0;

    ut_replay_start(&replay, spool, index);
    while (ut_replay_next(&replay, &event)) {
        if (event.type == UT_EVENT_COUNTER)
            memcpy(&value, event.payload, sizeof value);
        messages += event.type == UT_EVENT_RECV;
        if (event.type == UT_EVENT_LEAVE && is_step(spool, event.id))
            in_order += value == (double)++steps;
    }
    for (uint32_t i = 0; i < location->node_count; i++) {
        if (is_step(spool, ut_spool_node(location, i)->region))
            visits += ut_spool_node(location, i)->visits;
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", steps, in_order, visits, messages);
    return replay.problem;
}

static unsigned count_of(const struct ut_spool_reader *spool, enum ut_kind kind)
{
    unsigned count = 0;

    for (uint32_t id = 0; id < ut_spool_definition_count(spool); id++)
        count += ut_spool_defines(spool, id, kind);
    return count;
}

int main(int argc, char **argv)
{
    struct ut_spool_reader spool;
    const char *problem = ut_spool_read_files(&spool, argv[argc - 1]);

    if (!problem)
        printf("%s %" PRIu32 " %" PRIu32 " %" PRIu64 " %u %u\n", spool.header->run_id,
               spool.header->rank, spool.header->ranks, spool.header->identity.pid,
               count_of(&spool, UT_KIND_COMM), count_of(&spool, UT_KIND_OBJECT));
    for (uint32_t i = 0; !problem && i < ut_spool_location_count(&spool); i++)
        problem = print_location(&spool, i);
    if (problem)
        fprintf(stderr, "%s\n", problem);
    ut_spool_reader_close(&spool);
    return problem != NULL;
}
