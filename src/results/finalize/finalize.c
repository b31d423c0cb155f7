#include "results/finalize/finalize.h"

#include "base/files.h"
#include "base/say.h"
#include "model/run_files.h"
#include "profile/file.h"
#include "results/finalize/exit_message.h"
#include "results/finalize/warnings.h"
#include "results/profile/encode.h"
#include "results/unify/pairing.h"
#include "run/publish.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Only the root uses the fields after `unified`. */
struct work {
    const struct ut_finalize_request *request;
    struct ut_unified_rank unified;
    struct ut_causality causality;
    struct ut_job_totals totals;
    struct ut_profile_file file;
    struct ut_archive_outcome archive;
    int published_fd; /* of the profile, or -1; by its name, it might be another writer's by now */
    bool is_whole, lacks_pairs, checks_causality, has_totals, has_profile;
};

static void take_process(const struct ut_bytes *sections, void *context)
{
    struct work *work = context;

    ut_profile_file_write(&work->file, sections);
    if (work->has_totals)
        ut_job_totals_add(&work->totals, sections);
}

static void begin_profile(struct work *work, struct ut_bytes *sections)
{
    const struct ut_finalize_request *request = work->request;

    work->has_totals = ut_job_totals_start(&work->totals, &work->unified, request->transport->size);
    work->totals.is_silent = request->is_silent;
    work->totals.is_running = work->unified.processes.items->is_running;
    ut_profile_file_open(&work->file, request->keeps_profile ? NULL : request->directory);
    ut_profile_encode_head(sections, &work->unified, work->is_whole);
    ut_profile_file_write(&work->file, sections);
}

/* A draft that has been taken away fails in ways that say nothing of the cause. */
static const char *cause_of(const struct work *work, const char *failure)
{
    struct ut_draft *draft = work->request->draft;

    return draft && !ut_publish_is_possible(draft)
               ? "the run has been moved or removed, or another process has taken it over"
               : failure;
}

static bool publish_profile(struct work *work)
{
    struct ut_draft *draft = work->request->draft;

    if (!ut_profile_file_publish(&work->file))
        return false;
    work->published_fd = ut_profile_file_reopen(&work->file);
    if (!draft || ut_publish_profile(draft))
        return true;
    work->file.error = errno;
    return false;
}

static void end_profile(struct work *work, struct ut_bytes *sections)
{
    const char *shown = work->request->shown_directory;

    if (work->has_totals)
        ut_warnings_of_job(sections, &work->totals, work->request->prints_warnings);
    if (work->checks_causality)
        ut_warnings_of_clocks(sections, &work->causality);
    sections->failed |= !work->has_totals;
    ut_profile_encode_end(sections);
    ut_profile_file_write(&work->file, sections);
    work->has_profile = work->request->keeps_profile || publish_profile(work);
    if (shown && !work->has_profile)
        ut_say("warning: the profile could not be written (%s); the events stay in %s/%s, for "
               "'unitrace recover'",
               cause_of(work, ut_error_text(work->file.error)), shown, UT_SPOOL_NAME);
}

static void write_profile(struct work *work)
{
    const struct ut_transport *transport = work->request->transport;
    struct ut_bytes sections = { 0 };

    if (ut_tree_is_root(transport))
        begin_profile(work, &sections);
    ut_bytes_free(&sections);
    ut_profile_encode_rank(&sections, &work->unified);
    ut_tree_gather(transport, &sections, take_process, work);
    ut_bytes_free(&sections);
    if (ut_tree_is_root(transport))
        end_profile(work, &sections);
    ut_bytes_free(&sections);
}

static void publish_archive(struct work *work)
{
    struct ut_archive_outcome *archive = &work->archive;
    const char *failure = archive->problem;

    if (archive->exists && !ut_publish_archive(work->request->draft)) {
        archive->exists = false;
        failure = errno == EEXIST ? "other files there have its name" : ut_error_text(errno);
    }
    failure = archive->exists ? failure : cause_of(work, failure);
    if (failure != archive->problem)
        snprintf(archive->problem, sizeof archive->problem, "%s", failure);
}

static void write_archive(struct work *work)
{
    const struct ut_finalize_request *request = work->request;
    struct ut_bytes sections = { 0 };

    if (work->lacks_pairs)
        snprintf(work->archive.problem, sizeof work->archive.problem, "%s", ut_error_text(ENOMEM));
    else
        ut_archive_write(&work->archive, &work->unified, request->transport, request->directory);
    if (ut_tree_is_root(request->transport) && request->draft)
        publish_archive(work);
    if (ut_tree_is_root(request->transport))
        ut_warnings_of_archive(&sections, &work->archive, request->shown_directory);
    if (work->has_profile && work->published_fd >= 0 && sections.size > 0)
        ut_profile_file_append(&work->file, work->published_fd, &sections);
    ut_bytes_free(&sections);
    UT_VECTOR_FREE(&work->archive.failed_ranks);
}

/* If the job is killed while it deletes its spools, the rest must not replace the results. */
static bool mark_as_done(const struct work *work)
{
    if (ut_publish_done(work->request->draft))
        return true;
    ut_say("warning: the run could not be marked as finished (%s), so its spools stay",
           cause_of(work, ut_error_text(errno)));
    return false;
}

/* The clocks are checked against the messages that remain, and may move the gap. */
static void prepare_trace(struct work *work, bool shares_clock)
{
    const struct ut_transport *transport = work->request->transport;
    bool is_cut = ut_cut_agree(&work->unified, transport);

    work->lacks_pairs = is_cut && !ut_pair_across_gap(&work->unified, transport);
    work->checks_causality =
        !work->lacks_pairs && (work->unified.counts[UT_KIND_CLOCK] > 1 || shares_clock);
    if (work->checks_causality)
        work->causality = ut_causality_check(&work->unified, transport);
    if (is_cut)
        ut_cut_set_times(&work->unified, transport);
}

static bool write_results(struct work *work)
{
    const struct ut_finalize_request *request = work->request;
    const struct ut_spool_header *header = request->spools.items->spool->header;
    enum { TRACES, IS_INCOMPLETE, SHARES_CLOCK, DEFERS };
    uint64_t any[] = {
        [TRACES] = header->mode == UT_MODE_TRACE,
        [IS_INCOMPLETE] = header->gaps & (UT_GAP_UNFINISHED | UT_GAP_MISSING),
        [SHARES_CLOCK] =
            header->ranks > 1 && strcmp(header->identity.boot_id, UT_SHARED_CLOCK) == 0,
        [DEFERS] = request->defers_archive,
    };

    ut_tree_maximum(request->transport, any, UT_COUNT_OF(any));

    bool is_deferred = request->directory && any[TRACES] && any[DEFERS];
    bool is_traced = request->directory && any[TRACES] && !is_deferred;

    work->is_whole = !any[IS_INCOMPLETE];
    if (is_traced)
        prepare_trace(work, any[SHARES_CLOCK]);
    /* An archive refers to its own profile's paths, so it must not stay beside a new one. */
    if (request->draft && ut_tree_is_root(request->transport))
        ut_publish_withdraw_archive(request->draft);
    write_profile(work);
    if (is_traced)
        write_archive(work);
    if (work->has_totals && !request->quiet) {
        ut_exit_message_times(&work->totals, work->unified.processes.items->timeline.job_length_ns);
        if (request->directory)
            ut_exit_message_next(request->shown_directory, work->has_profile, work->archive.exists,
                                 work->unified.processes.items);
        if (is_deferred)
            ut_exit_message_recover(request->shown_directory);
    }

    bool complete = work->has_profile && !work->archive.problem[0] && !is_deferred;

    if (complete && request->draft && !request->keeps_spools)
        complete = mark_as_done(work);
    ut_tree_share(request->transport, &complete, sizeof complete);
    return complete;
}

bool ut_finalize(const struct ut_finalize_request *request)
{
    struct work work = { .request = request, .published_fd = -1 };
    bool complete = false;

    if (ut_unify(&work.unified, request->transport, request->spools))
        complete = write_results(&work);
    else if (ut_tree_is_root(request->transport) && request->directory)
        ut_say("warning: the results could not be written, since memory ran out or a spool is "
               "damaged; the events stay in %s/%s",
               request->shown_directory, UT_SPOOL_NAME);
    if (work.published_fd >= 0)
        close(work.published_fd);
    ut_job_totals_free(&work.totals);
    ut_unified_free(&work.unified);
    return complete;
}
