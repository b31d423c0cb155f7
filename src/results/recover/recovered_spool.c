#include "results/recover/recovered_spool.h"

#include "base/files.h"
#include "base/say.h"
#include "base/text.h"
#include "results/recover/builder.h"
#include "results/recover/liveness.h"
#include "results/recover/spool_end.h"
#include "run/processes.h"
#include "spool/check.h"
#include "spool/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PRINTED = 8 };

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
        ut_copied_header(&recovered->spool)->ranks =
            UT_MAX(spool->header->ranks, spool_files->marker.ranks);
    if (spool->header->rank != rank || spool->header->ranks != spool_files->marker.ranks ||
        (spool->header->run_id[0] && strcmp(spool->header->run_id, spool_files->marker.id) != 0))
        return "it belongs to another rank or run";
    return ut_spool_has_begun(spool) ? ut_spool_check(spool) : NULL;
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
    if (*state && !problem && ut_spool_has_begun(&recovered->spool))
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

static uint64_t find_last_ticks(struct ut_recovered_spool *recovered,
                                const struct ut_rank_files *files, bool reads_journal)
{
    struct ut_spool_reader *spool = &recovered->spool;
    const char *problem;
    uint64_t last = ut_spool_find_end(spool, reads_journal, &problem);

    /* On a full disk, events may name what was defined in memory only. */
    if (problem && !(spool->header->gaps & UT_GAP_STATE_CUT)) {
        const char *path = files->journal[0] ? files->journal : files->lost;

        UT_BYTES_ADD_TEXT(&recovered->warnings,
                          "%s%sthe trace of rank %" PRIu32 " ends early, since %s", path,
                          *path ? ": " : "", spool->header->rank, problem);
        recovered->may_have_more = true;
    }
    return last;
}

static void give_an_end(struct ut_recovered_spool *recovered, const struct ut_rank_files *files,
                        bool reads_journal, struct ut_instant instant)
{
    struct ut_spool_header *header = ut_copied_header(&recovered->spool);
    const struct ut_spool_checkpoint *checkpoint = recovered->spool.checkpoint;
    bool is_here = ut_is_this_machine(&header->identity);
    uint64_t now = ut_ticks_at(header, instant),
             last = find_last_ticks(recovered, files, reads_journal);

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

/* The name of an unjoined rank's directory of processes follows from that of its spool. */
static void open_descendants(struct ut_recovered_spool *recovered,
                             const struct ut_spool_files *spool_files,
                             const struct ut_rank_files *files, bool reads_journal)
{
    static char directory[PATH_MAX];
    const struct ut_spool_header *header = recovered->spool.header;
    const char *own = files->journal[0] ? files->journal : files->state;
    bool is_found = !spool_files->is_unclaimed &&
                    ut_processes_find(directory, spool_files->directory, header->rank);

    if (!is_found && ut_starts_with(basename(own), UT_EARLY_SPOOL_PREFIX))
        is_found = ut_path_format(directory, "%.*s%s", (int)(strrchr(own, '.') - own), own,
                                  UT_PROCESSES_SUFFIX);
    if (is_found && !recovered->is_missing)
        ut_descendants_open(&recovered->descendants, directory, header, reads_journal,
                            recovered->journal_copies);
}

/* Its process may write to a state while that is copied, and the copy may then not fit together. */
void ut_recovered_copy_state(struct ut_recovered_spool *recovered,
                             const struct ut_spool_files *spool_files, uint32_t rank)
{
    enum { MOST_COPIES = 4 };
    static struct ut_rank_files files;

    memset(recovered, 0, sizeof *recovered);
    for (int copy = 1; copy <= MOST_COPIES; copy++) {
        ut_spool_files_locate(spool_files, rank, &files);

        uint64_t stamp = ut_file_stamp(files.state);

        ut_bytes_free(&recovered->warnings);
        recovered->may_have_more = false;
        if (try_state(recovered, spool_files, rank, files.state, files.journal)) {
            if (!recovered->spool.checkpoint)
                ut_spool_recheck_windows(&recovered->spool, files.state);
            return;
        }
        if (!recovered->may_have_more ||
            (!ut_state_is_locked(files.state) && stamp == ut_file_stamp(files.state)))
            break;
    }
    try_state(recovered, spool_files, rank, files.checkpoint, files.journal);
}

static void complete(struct ut_recovered_spool *recovered, const struct ut_spool_files *spool_files,
                     uint32_t rank, bool reads_journal, struct ut_instant instant)
{
    static struct ut_rank_files files;

    ut_spool_files_locate(spool_files, rank, &files);
    if (recovered->spool.header) {
        give_an_end(recovered, &files, reads_journal, instant);
        snprintf(ut_copied_header(&recovered->spool)->run_id, UT_RUN_ID_SIZE, "%.*s",
                 UT_RUN_ID_SIZE - 1, spool_files->marker.id);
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
    open_descendants(recovered, spool_files, &files, reads_journal);
    if (ut_spool_add_warnings(&recovered->spool, &recovered->warnings))
        recovered->spools = ut_descendants_list(&recovered->descendants, &recovered->spool);
    recovered->is_usable = recovered->spools.count > 0;
}

void ut_recovered_open(struct ut_recovered_spool *recovered,
                       const struct ut_spool_files *spool_files, uint32_t rank, bool reads_journal)
{
    ut_recovered_copy_state(recovered, spool_files, rank);
    complete(recovered, spool_files, rank, reads_journal, ut_instant_now());
}

void ut_recovered_end_at(struct ut_recovered_spool *recovered,
                         const struct ut_spool_files *spool_files, uint32_t rank,
                         struct ut_instant instant)
{
    complete(recovered, spool_files, rank, true, instant);
    if (recovered->is_usable)
        recovered->descendants.list.items->is_running = recovered->is_running;
}

/* In a job that is known to have such ranks, one that has left no file at all lacks the library. */
static void explain_absence(struct ut_recovered_spool *recovered, bool is_partial_job)
{
    if (!is_partial_job || !recovered->is_usable || !recovered->is_missing ||
        recovered->may_have_more)
        return;
    ut_copied_header(&recovered->spool)->gaps = UT_GAP_NO_LIBRARY;
    recovered->lacks_library = true;
}

bool ut_recovered_choose_root(struct ut_recovered_spool *recovered, struct ut_transport *transport)
{
    bool is_there = recovered->is_usable && !recovered->is_missing;
    uint64_t votes[] = { is_there ? UT_PAIR(1, ~transport->rank) : 0,
                         is_there && recovered->spool.header->gaps & UT_GAP_PARTIAL_JOB };

    ut_tree_maximum(transport, votes, UT_COUNT_OF(votes));
    explain_absence(recovered, votes[1]);

    uint64_t vote = votes[0];

    transport->root = vote ? ~UT_LOW(vote) : 0;
    if (!vote && transport->rank < MOST_PRINTED && recovered->warnings.size > 0)
        ut_say("%s", ut_bytes_text(&recovered->warnings));
    return vote != 0;
}

void ut_recovered_close(struct ut_recovered_spool *recovered)
{
    ut_spool_reader_close(&recovered->spool);
    ut_descendants_close(&recovered->descendants);
    ut_bytes_free(&recovered->placeholder);
    ut_bytes_free(&recovered->warnings);
}
