#include "tool/recover/recovered_spool.h"

#include "base/say.h"
#include "spool/check.h"
#include "spool/file.h"
#include "spool/replay.h"
#include "tool/recover/builder.h"
#include "tool/recover/liveness.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PRINTED = 8 };

/* The reader has its own copy, which may be changed. */
static struct ut_spool_header *header_of(struct ut_recovered_spool *recovered)
{
    return (struct ut_spool_header *)recovered->spool.header;
}

static bool has_begun(const struct ut_spool_reader *spool)
{
    return spool->first_reading.real_ns != 0 && spool->locations.count > 0 &&
           spool->locations.items[0].node_count > 0;
}

static const char *read_state(struct ut_recovered_spool *recovered,
                              const struct ut_spool_files *spool_files, uint32_t rank,
                              const char *state, const char *journal)
{
    struct ut_spool_reader *spool = &recovered->spool;
    const char *problem = ut_spool_read_files(spool, state, journal);

    if (problem)
        return problem;
    /* Before it has joined its run, a rank may know only how many there are at least. */
    if (!spool->header->run_id[0])
        header_of(recovered)->ranks = UT_MAX(spool->header->ranks, spool_files->marker.ranks);
    if (spool->header->rank != rank || spool->header->ranks != spool_files->marker.ranks ||
        (spool->header->run_id[0] && strcmp(spool->header->run_id, spool_files->marker.id) != 0))
        return "it belongs to another rank or run";
    return has_begun(spool) ? ut_spool_check(spool) : NULL;
}

static bool try_state(struct ut_recovered_spool *recovered,
                      const struct ut_spool_files *spool_files, uint32_t rank, const char *state,
                      const char *journal)
{
    const char *problem = *state ? read_state(recovered, spool_files, rank, state, journal) : NULL;

    if (problem) {
        UT_BYTES_ADD_TEXT(&recovered->warnings, "%s cannot be read: %s", state, problem);
        recovered->may_have_more = true;
    }
    if (*state && !problem && has_begun(&recovered->spool))
        return true;
    ut_spool_reader_close(&recovered->spool);
    recovered->spool = (struct ut_spool_reader){ 0 };
    return false;
}

static bool make_placeholder(struct ut_recovered_spool *recovered, uint32_t rank, uint32_t ranks)
{
    struct ut_bytes *state = &recovered->placeholder;
    struct ut_builder builder;

    ut_builder_start(&builder, NULL, rank, ranks);
    builder.header.mode = UT_MODE_OFF;
    builder.header.gaps = UT_GAP_MISSING;
    strcpy(builder.header.identity.host, "(unknown)");
    ut_builder_add_location(&builder, UT_LOCATION_MAIN);
    ut_builder_encode(&builder, state);
    ut_builder_free(&builder);
    recovered->is_missing = true;
    return !state->failed &&
           !ut_spool_read_extents(&recovered->spool,
                                  &(struct ut_spool_extent){ state->data, state->size }, 1, -1);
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
static uint64_t check_journal(struct ut_recovered_spool *recovered, uint32_t index,
                              const char **problem)
{
    static struct ut_replay replay;
    struct ut_spool_reader *spool = &recovered->spool;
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
        header_of(recovered)->gaps |=
            UT_GAP_TRACE_CUT | UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS;
    }
    return last;
}

static uint64_t find_last_ticks(struct ut_recovered_spool *recovered,
                                const struct ut_rank_files *files, bool reads_journal)
{
    const struct ut_spool_reader *spool = &recovered->spool;
    uint64_t last = UT_MAX(spool->header->start_ticks, spool->heartbeat_ticks);
    const char *problem = NULL;

    for (uint32_t i = 0; i < spool->locations.count; i++) {
        uint64_t in_tree = last_in_tree(&spool->locations.items[i]);
        uint64_t in_journal = reads_journal ? check_journal(recovered, i, &problem) : 0;

        last = UT_MAX(last, UT_MAX(in_tree, in_journal));
    }
    /* On a full disk, events may name what was defined in memory only. */
    if (problem && !(spool->header->gaps & UT_GAP_STATE_CUT)) {
        const char *path = files->journal[0] ? files->journal : files->lost;

        UT_BYTES_ADD_TEXT(&recovered->warnings,
                          "%s%sthe trace of rank %" PRIu32 " ends early, since %s", path,
                          *path ? ": " : "", spool->header->rank, problem);
        recovered->may_have_more = true;
    }

    uint64_t read_at = spool->header->ticks_are_counter ? spool->last_reading.counter
                                                        : spool->last_reading.monotonic_ns;

    return UT_MAX(last, read_at);
}

static void give_an_end(struct ut_recovered_spool *recovered, const struct ut_rank_files *files,
                        bool reads_journal)
{
    struct ut_spool_header *header = header_of(recovered);
    const struct ut_spool_checkpoint *checkpoint = recovered->spool.checkpoint;
    bool is_here = ut_is_this_machine(&header->identity);
    uint64_t now = ut_ticks_now(header), last = find_last_ticks(recovered, files, reads_journal);

    recovered->had_stopped = header->end_ticks != 0;
    recovered->is_running =
        is_here ? ut_process_lives(&header->identity,
                                   checkpoint || !files->state[0] ? NULL : files->state)
                : checkpoint && ut_checkpoint_is_fresh(checkpoint);
    if (recovered->had_stopped)
        return;
    header->end_ticks = recovered->is_running && !checkpoint ? UT_MAX(now, last) : last;
    header->gaps |= UT_GAP_UNFINISHED | (checkpoint              ? UT_GAP_CHECKPOINT
                                         : recovered->is_running ? 0
                                                                 : UT_GAP_KILLED);
}

/* With UNITRACE_SPOOL, a checkpoint has next to none of the events, and the node may keep all. */
static void note_events_left_behind(struct ut_recovered_spool *recovered,
                                    const struct ut_rank_files *files)
{
    if (recovered->may_have_more || !recovered->spool.checkpoint || files->journal[0] ||
        !files->lost[0])
        return;
    UT_BYTES_ADD_TEXT(&recovered->warnings, "the spool of rank %" PRIu32 " is on %s, as %s",
                      recovered->spool.header->rank, recovered->spool.header->identity.host,
                      files->lost);
    recovered->may_have_more = true;
}

/* A process on another host may only be suspended, and its node may hold more than its checkpoint.
 * A state that has taken the checkpoint's place was copied after the end. And on a local file
 * system, one from another boot is a copy, or from before a restart. */
static bool is_final(const struct ut_recovered_spool *recovered, const struct ut_rank_files *files)
{
    const struct ut_spool_reader *spool = &recovered->spool;

    if (spool->checkpoint)
        return false;
    return recovered->had_stopped || !files->state[0] ||
           (!recovered->is_running &&
            (ut_is_this_machine(&spool->header->identity) || ut_spool_is_local(files->state)));
}

static bool add_warnings(struct ut_recovered_spool *recovered)
{
    for (struct ut_cursor cursor = ut_cursor_over(&recovered->warnings); cursor.left > 0;) {
        struct ut_definition_view view = { .key = { .kind = UT_KIND_WARNING,
                                                    .warning.loudness = UT_WARNING_PRINTED },
                                           .bytes = ut_cursor_text(&cursor) };

        view.size = (uint32_t)strlen(view.bytes);
        UT_PUSH(&recovered->spool.definitions, view);
    }
    return !recovered->spool.definitions.failed;
}

void ut_recovered_open(struct ut_recovered_spool *recovered,
                       const struct ut_spool_files *spool_files, uint32_t rank, bool reads_journal)
{
    static struct ut_rank_files files;

    memset(recovered, 0, sizeof *recovered);
    ut_spool_files_locate(spool_files, rank, &files);
    if (try_state(recovered, spool_files, rank, files.state, files.journal) ||
        try_state(recovered, spool_files, rank, files.checkpoint, files.journal)) {
        give_an_end(recovered, &files, reads_journal);
        snprintf(header_of(recovered)->run_id, UT_RUN_ID_SIZE, "%.*s", UT_RUN_ID_SIZE - 1,
                 spool_files->marker.id);
        note_events_left_behind(recovered, &files);
        recovered->is_final = is_final(recovered, &files);
        recovered->may_have_more |= !recovered->is_final;
    } else if (!make_placeholder(recovered, rank, spool_files->marker.ranks)) {
        return;
    } else if (files.lost[0]) {
        UT_BYTES_ADD_TEXT(&recovered->warnings,
                          "the spool of rank %" PRIu32
                          " is a link to %s, which is not a spool of that user on this machine",
                          rank, files.lost);
    }
    recovered->may_have_more |=
        recovered->is_missing && (files.lost[0] || (files.journal[0] && !files.state[0]));
    recovered->is_usable = add_warnings(recovered);
}

bool ut_recovered_choose_root(const struct ut_recovered_spool *recovered,
                              struct ut_transport *transport)
{
    uint64_t vote =
        recovered->is_usable && !recovered->is_missing ? UT_PAIR(1, ~transport->rank) : 0;

    ut_tree_maximum(transport, &vote, 1);
    transport->root = vote ? ~UT_LOW(vote) : 0;
    if (!vote && transport->rank < MOST_PRINTED && recovered->warnings.size > 0)
        ut_say("%s", ut_bytes_text(&recovered->warnings));
    return vote != 0;
}

void ut_recovered_close(struct ut_recovered_spool *recovered)
{
    ut_spool_reader_close(&recovered->spool);
    ut_bytes_free(&recovered->placeholder);
    ut_bytes_free(&recovered->warnings);
}
