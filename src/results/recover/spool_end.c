#include "results/recover/spool_end.h"

#include "spool/replay.h"

bool ut_spool_has_begun(const struct ut_spool_reader *spool)
{
    return spool->first_reading.real_ns != 0 && spool->locations.count > 0 &&
           spool->locations.items[0].node_count > 0;
}

static uint64_t last_in_tree(const struct ut_location_view *location)
{
    uint64_t last = 0;

    for (uint32_t i = 0; i < location->node_count; i++) {
        const struct ut_spool_node *node = location->nodes.items[i];

        if (!ut_node_is_being_counted(node))
            last = UT_MAX(last, node->entered +
                                    (node->ticks >= 0 && node->min <= node->max ? node->min : 0));
    }
    return last;
}

/* The events end where they cannot be read any more. Gives the ticks of the last. */
static uint64_t check_journal(struct ut_spool_reader *spool, uint32_t index, const char **problem)
{
    static struct ut_replay replay;
    struct ut_location_view *location = &spool->locations.items[index];
    struct ut_event event;
    uint64_t position = 0, last = 0;

    for (ut_replay_start(&replay, spool, index); ut_replay_next(&replay, &event);) {
        position = ut_replay_position(&replay);
        last = event.ticks;
        if (replay.flushed.monotonic_ns > spool->last_reading.monotonic_ns)
            spool->last_reading = replay.flushed;
    }
    if (replay.problem) {
        *problem = replay.problem;
        location->position = position;
        ((struct ut_spool_location *)location->live)->trace_cut = 1;
        ut_copied_header(spool)->gaps |=
            UT_GAP_TRACE_CUT | UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS;
    }
    return last;
}

uint64_t ut_spool_find_end(struct ut_spool_reader *spool, bool reads_journal, const char **problem)
{
    uint64_t last = UT_MAX(spool->header->start_ticks, spool->heartbeat_ticks);

    *problem = NULL;
    for (uint32_t i = 0; i < spool->locations.count; i++) {
        uint64_t in_tree = last_in_tree(&spool->locations.items[i]);
        uint64_t in_journal = reads_journal ? check_journal(spool, i, problem) : 0;

        last = UT_MAX(last, UT_MAX(in_tree, in_journal));
    }

    uint64_t read_at = spool->header->ticks_are_counter ? spool->last_reading.counter
                                                        : spool->last_reading.monotonic_ns;

    return UT_MAX(last, read_at);
}
