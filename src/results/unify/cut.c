#include "results/unify/cut.h"

#include "results/unify/unify.h"
#include "spool/journal_index.h"
#include "spool/replay.h"

/* A killed process keeps at least so many events of its last thread, if it still has them. */
enum { LAST_EVENTS = 2048 };

/* What a process no longer has. Its events are whole before the first time and after the second. */
struct loss {
    uint64_t from_ticks, to_ticks;
};

static void add_loss(struct loss *loss, struct ut_replay *replay)
{
    struct ut_event event;
    uint64_t head_end = 0;

    while (ut_replay_next(replay, &event) && !ut_replay_is_in_tail(replay))
        head_end = UT_MAX(head_end, ut_event_time(&event));
    loss->from_ticks = UT_MIN(loss->from_ticks, head_end);
    loss->to_ticks = UT_MAX(loss->to_ticks, head_end);
    if (ut_replay_is_in_tail(replay) && !replay->problem)
        loss->to_ticks = UT_MAX(loss->to_ticks, replay->window.earlier_ticks);
}

static struct loss loss_of(const struct ut_spool_reader *spool, struct ut_replay *replay)
{
    struct loss loss = { UINT64_MAX, 0 };

    for (uint32_t i = 0; i < spool->locations.count; i++) {
        ut_replay_start(replay, spool, i);
        if (replay->tail > 0)
            add_loss(&loss, replay);
    }
    return loss;
}

/* The first tick of a process that is not before a time; UINT64_MAX if it ends earlier. */
static uint64_t first_tick_from(const struct ut_timeline *timeline, uint64_t ns)
{
    uint64_t low = timeline->start_ticks, high = timeline->end_ticks;

    if (ut_timeline_ns(timeline, high) < ns)
        return UINT64_MAX;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;

        if (ut_timeline_ns(timeline, middle) < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The time of a process's last enter or leave, and an earlier one from which few events follow. */
struct ending {
    uint64_t last_ticks, earlier_ticks;
};

static struct ending ending_of(struct ut_replay *replay)
{
    uint64_t marks[2] = { 0 }, count = 0, last = 0;
    struct ut_event event;

    while (ut_replay_next(replay, &event)) {
        if (event.type != UT_EVENT_ENTER && event.type != UT_EVENT_LEAVE)
            continue;
        last = event.ticks;
        if (count++ % LAST_EVENTS == 0) {
            marks[0] = marks[1];
            marks[1] = last;
        }
    }
    return (struct ending){ last, marks[0] };
}

/* Other ranks may have filled their rings while this one hung, or after it had died. What it did
 * last is what the user looks for, so its tail then starts earlier than theirs. */
static void keep_last_events(struct ut_unified *unified, struct loss loss, struct ut_replay *replay)
{
    struct ut_cut *cut = &unified->cut;
    struct ending latest = { 0 };

    for (uint32_t i = 0; i < unified->spool->locations.count; i++) {
        ut_replay_start(replay, unified->spool, i);

        struct ending ending =
            UT_IS_THREAD(replay->location->live->kind) ? ending_of(replay) : latest;

        latest = ending.last_ticks > latest.last_ticks ? ending : latest;
    }
    if (latest.last_ticks < cut->head_end_ticks || latest.last_ticks >= cut->tail_start_ticks)
        return;
    cut->has_own_tail = true;
    cut->tail_start_ticks =
        UT_MAX(UT_MAX(latest.earlier_ticks, loss.to_ticks + 1), cut->head_end_ticks);
}

static void place_gap(struct ut_unified *unified, uint64_t from_ns, uint64_t to_ns)
{
    const struct ut_timeline *timeline = &unified->timeline;
    struct ut_cut *cut = &unified->cut;

    cut->exists = true;
    cut->tail_start_ticks = first_tick_from(timeline, to_ns + 1);
    cut->head_end_ticks = cut->tail_start_ticks == timeline->start_ticks
                              ? UINT64_MAX
                              : first_tick_from(timeline, from_ns);
}

bool ut_cut_agree(struct ut_unified_rank *rank, const struct ut_transport *transport)
{
    enum { NOT_FROM, TO };
    struct ut_replay *replay = malloc(sizeof *replay);
    struct loss *losses = calloc(rank->processes.count, sizeof *losses);
    uint64_t gap[2] = { 0 };

    for (size_t i = 0; replay && losses && i < rank->processes.count; i++) {
        const struct ut_unified *unified = &rank->processes.items[i];

        losses[i] = loss_of(unified->spool, replay);
        if (losses[i].from_ticks == UINT64_MAX)
            continue;
        gap[NOT_FROM] =
            UT_MAX(gap[NOT_FROM], ~ut_timeline_ns(&unified->timeline, losses[i].from_ticks));
        gap[TO] = UT_MAX(gap[TO], ut_timeline_ns(&unified->timeline, losses[i].to_ticks));
    }
    ut_tree_maximum(transport, gap, UT_COUNT_OF(gap));
    for (size_t i = 0; gap[NOT_FROM] && i < rank->processes.count; i++) {
        struct ut_unified *unified = &rank->processes.items[i];

        place_gap(unified, ~gap[NOT_FROM], gap[TO]);
        if (replay && losses && unified->spool->header->gaps & (UT_GAP_UNFINISHED | UT_GAP_KILLED))
            keep_last_events(unified, losses[i], replay);
    }
    free(losses);
    free(replay);
    return gap[NOT_FROM];
}

void ut_cut_set_times(struct ut_unified_rank *rank, const struct ut_transport *transport)
{
    enum { FROM, NOT_TO };
    uint64_t gap[2] = { 0 };

    UT_FOR_EACH(unified, rank->processes) {
        const struct ut_timeline *timeline = &unified->timeline;
        const struct ut_cut *cut = &unified->cut;

        if (cut->head_end_ticks == UINT64_MAX)
            continue;
        if (cut->head_end_ticks > timeline->start_ticks)
            gap[FROM] = UT_MAX(gap[FROM], ut_timeline_ns(timeline, cut->head_end_ticks));
        if (cut->tail_start_ticks < UINT64_MAX && !cut->has_own_tail)
            gap[NOT_TO] = UT_MAX(gap[NOT_TO], ~ut_timeline_ns(timeline, cut->tail_start_ticks));
    }
    ut_tree_maximum(transport, gap, UT_COUNT_OF(gap));
    UT_FOR_EACH(unified, rank->processes) {
        struct ut_cut *cut = &unified->cut;
        uint64_t end_ns = ut_timeline_ns(&unified->timeline, UINT64_MAX);

        cut->job_from_ns = gap[FROM];
        cut->job_to_ns = ~gap[NOT_TO];
        cut->from_ns = UT_MIN(gap[FROM], end_ns);
        cut->to_ns = cut->has_own_tail ? ut_timeline_ns(&unified->timeline, cut->tail_start_ticks)
                                       : UT_MIN(~gap[NOT_TO], end_ns);
    }
}

void ut_cut_free(struct ut_cut *cut)
{
    UT_FOR_EACH(edits, cut->positions)
        ut_map_free(edits);
    UT_VECTOR_FREE(&cut->positions);
    for (size_t i = 0; i < UT_TRACE_PARTS; i++)
        ut_map_free(&cut->requests[i]);
    ut_map_free(&cut->threads);
}
