#include "results/recover/finish.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/must.h"
#include "base/say.h"
#include "profile/file.h"
#include "profile/reader.h"
#include "results/finalize/finalize.h"
#include "results/recover/journal_copy.h"
#include "results/recover/recovered_spool.h"
#include "results/recover/virtual_ranks.h"
#include "run/processes.h"
#include "run/publish.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct work {
    const struct ut_spool_files *spool_files;
    struct ut_draft *draft; /* NULL for a preview */
    const char *directory;  /* in which the results are written */
    struct ut_finish_options options;
    bool is_complete;
    /* Of a job that still runs. */
    struct ut_bytes *problem;
    struct ut_instant instant; /* zero until the states of all ranks have been copied */
};

/* The files on its node are the original run's, if this is a copy of one that is still there. */
static bool is_copy(const struct ut_spool_files *spool_files, const char *home)
{
    struct stat one, other;
    char original[PATH_MAX];

    if (!home || !ut_path_format(original, "%s", home))
        return false;
    ut_path_cut(original);
    ut_path_cut(original);
    return ut_marker_has_id(original, spool_files->marker.id) && stat(original, &one) == 0 &&
           stat(spool_files->directory, &other) == 0 &&
           (one.st_dev != other.st_dev || one.st_ino != other.st_ino);
}

/* A profile that the job itself has completed stays: the program may have been rebuilt since. */
static bool open_complete_profile(struct ut_profile *profile, const char *directory)
{
    char path[PATH_MAX];

    return ut_path_format(path, "%s/%s", directory, UT_PROFILE_NAME) &&
           !ut_profile_read(profile, path, (struct ut_selection){ 0, 0, 0 }) &&
           profile->job.complete;
}

static void drop_warnings_about_archive(const struct work *work, const struct ut_profile *profile)
{
    struct ut_bytes sections = { .data = (char *)profile->sections.at,
                                 .size = profile->size_to_end };
    struct ut_profile_file file;

    if (sections.size == profile->sections.left)
        return;
    ut_profile_file_open(&file, work->directory);
    ut_profile_file_write(&file, &sections);
    if (!ut_profile_file_publish(&file) || !ut_publish_profile(work->draft))
        ut_say("warning: %s/%s cannot be changed, so it may still say that the archive is missing",
               work->spool_files->directory, UT_PROFILE_NAME);
}

static void remove_descendants(const struct work *work, const struct ut_recovered_spool *recovered,
                               uint32_t rank)
{
    if (!recovered->descendants.directory)
        return;
    ut_descendants_remove(&recovered->descendants);
    ut_processes_tidy(work->spool_files->directory, rank);
}

/* Spools that stay are brought from this node into the run. So no later try has less to read than
 * this one had, and replaces the results with worse. */
static void dispose_of_spool(const struct work *work, const struct ut_recovered_spool *recovered,
                             uint32_t rank, bool keeps_spools)
{
    bool spares_nodes = is_copy(work->spool_files, recovered->spool.home);

    if (!keeps_spools) {
        ut_spool_files_remove(work->spool_files, &work->draft->run, rank, spares_nodes);
        remove_descendants(work, recovered, rank);
    } else if (recovered->is_final && !recovered->may_have_more) {
        ut_spool_files_fetch(work->spool_files, &work->draft->run, rank, spares_nodes);
    }
}

/* Then the job's profile may lack paths that the archive will have. */
static bool has_later_descendant(const struct ut_recovered_spool *recovered)
{
    UT_FOR_EACH(descendant, recovered->descendants.all) {
        if (descendant->is_running ||
            descendant->spool.last_reading.real_ns > recovered->spool.last_reading.real_ns ||
            descendant->spool.header->end_ticks > recovered->spool.header->end_ticks)
            return true;
    }
    return false;
}

static void finish_with(struct work *work, const struct ut_transport *transport,
                        const struct ut_recovered_spool *recovered)
{
    const char *directory = work->spool_files->directory;
    struct ut_profile profile = { 0 };
    bool is_preview = !work->draft;
    bool replaces = !is_preview && ut_tree_is_root(transport);
    bool has_profile = replaces && open_complete_profile(&profile, directory);
    bool keeps_profile = ut_tree_all(transport, !has_later_descendant(recovered)) && has_profile;
    /* A complete profile proves that a spool which is not here has existed. */
    bool expects_all = !ut_tree_all(transport, !has_profile);
    bool may_have_more = recovered->may_have_more ||
                         (expects_all && recovered->is_missing && !recovered->lacks_library);
    struct ut_finalize_request request = {
        .transport = transport,
        .spools = recovered->spools,
        .directory = work->directory,
        .draft = work->draft,
        .shown_directory =
            work->options.shown_directory ? work->options.shown_directory : directory,
        .quiet = is_preview || work->options.quiet,
        .is_silent = is_preview,
        .keeps_spools = !ut_tree_all(transport, !may_have_more) || is_preview,
        .keeps_profile = keeps_profile,
        .defers_archive = work->options.defers_archive,
        .prints_warnings = !is_preview,
    };

    work->is_complete = ut_finalize(&request);
    if (work->is_complete && keeps_profile)
        drop_warnings_about_archive(work, &profile);
    ut_profile_close(&profile);
    if (work->is_complete && !is_preview)
        dispose_of_spool(work, recovered, transport->rank, request.keeps_spools);
    if (work->is_complete && request.keeps_spools && replaces)
        ut_say("the spools stay in %s/%s, so that 'unitrace recover' can be run again with what "
               "was not read here, as on the job's nodes; remove them if the job is over and "
               "nothing more can come",
               directory, UT_SPOOL_NAME);
}

/* Copying a state is quick, and reading a journal is not, so all states come first, and then all
 * copies of journals. */
static void open_running(struct work *work, struct ut_transport *transport,
                         struct ut_recovered_spool *recovered)
{
    ut_recovered_copy_state(recovered, work->spool_files, transport->rank);
    ut_journal_copy_if_small(&recovered->spool, work->directory);
    ut_tree_barrier(transport);
    if (work->instant.monotonic_ns == 0)
        work->instant = ut_instant_now();
    ut_journal_copy_if_reused(&recovered->spool, work->directory);
    ut_tree_barrier(transport);
    recovered->journal_copies = work->directory;
    ut_recovered_end_at(recovered, work->spool_files, transport->rank, work->instant);
}

static void finish_rank(struct ut_transport *transport, void *context)
{
    struct work *work = context;
    struct ut_recovered_spool recovered;

    if (work->problem)
        open_running(work, transport, &recovered);
    else
        ut_recovered_open(&recovered, work->spool_files, transport->rank, true);
    if (ut_recovered_choose_root(&recovered, transport))
        finish_with(work, transport, &recovered);
    else if (transport->rank == 0 && work->problem)
        ut_bytes_printf(work->problem, "none of its spools can be read yet");
    else if (transport->rank == 0)
        ut_say("%s has no spool with events that can be read",
               work->spool_files->directory[0] ? work->spool_files->directory : "the job");
    if (work->problem)
        ut_journal_copy_remove(&recovered.spool, work->directory);
    ut_recovered_close(&recovered);
}

static bool sees_all_of(const struct ut_spool_files *spool_files, uint32_t rank)
{
    struct ut_rank_files files;

    ut_spool_files_locate(spool_files, rank, &files);
    return !files.lost[0];
}

/* Each worker gets a block of ranks, but a spool on a node goes to a worker on that node. */
static uint32_t *share_out(const struct ut_spool_files *spool_files,
                           const struct ut_worker_link *link)
{
    uint32_t ranks = spool_files->marker.ranks;
    uint64_t *bids = UT_NEW(uint64_t, ranks);
    uint32_t *owners = UT_NEW(uint32_t, ranks);

    for (uint32_t rank = 0; rank < ranks; rank++) {
        owners[rank] = (uint32_t)((uint64_t)rank * link->workers / ranks);
        bids[rank] = owners[rank] == link->worker && !sees_all_of(spool_files, rank);
    }
    link->maximum(bids, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++)
        bids[rank] = bids[rank] && sees_all_of(spool_files, rank)
                         ? UT_PAIR(ut_hash_word(UT_PAIR(rank, link->worker)) | 1, link->worker)
                         : 0;
    link->maximum(bids, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++)
        owners[rank] = bids[rank] ? UT_LOW(bids[rank]) : owners[rank];
    free(bids);
    return owners;
}

static void run_ranks(struct work *work, const struct ut_worker_link *link)
{
    uint32_t *owners = link ? share_out(work->spool_files, link) : NULL;
    struct ut_virtual_ranks ranks = { work->spool_files->marker.ranks, link, owners };

    if (!ut_virtual_ranks_run(ranks, finish_rank, work) && (!link || link->worker == 0))
        ut_say("there is not enough memory for %" PRIu32 " ranks", ranks.size);
    free(owners);
}

bool ut_finish_run(const struct ut_spool_files *spool_files, struct ut_draft *draft,
                   const struct ut_worker_link *link)
{
    char directory[PATH_MAX];
    struct work work = { .spool_files = spool_files, .draft = draft, .directory = directory };

    ut_draft_path(draft, directory);
    run_ranks(&work, link);

    uint64_t is_complete = work.is_complete; /* a worker without ranks does not know */

    if (link)
        link->maximum(&is_complete, 1);
    return is_complete;
}

void ut_finish_own_run(const char *directory, struct ut_finish_options options)
{
    static struct ut_spool_files spool_files;
    static struct ut_claim claim;
    static char draft[PATH_MAX];
    const char *problem = ut_spool_files_of_run(&spool_files, directory);

    if (!problem && !ut_directory_claim_again(&claim, directory, ut_writer_seems_at_work))
        problem = ut_error_text(errno);
    if (problem) {
        ut_say("warning: the results could not be written (%s); 'unitrace recover' makes them "
               "from %s",
               problem, options.shown_directory);
    } else {
        ut_draft_path(&claim.draft, draft);
        run_ranks(&(struct work){ &spool_files, &claim.draft, draft, .options = options }, NULL);
        ut_directory_release(&claim);
    }
    ut_spool_files_free(&spool_files);
}

bool ut_preview_run(const struct ut_spool_files *spool_files, const char *directory,
                    bool has_archive)
{
    run_ranks(&(struct work){ spool_files, .directory = directory,
                              .options.defers_archive = !has_archive },
              NULL);
    return ut_has_entry(directory, UT_PROFILE_NAME);
}

bool ut_preview_running_job(const struct ut_spool_files *spool_files, const char *directory,
                            struct ut_bytes *problem)
{
    run_ranks(&(struct work){ spool_files, .directory = directory, .problem = problem }, NULL);
    if (ut_has_entry(directory, UT_PROFILE_NAME))
        return true;
    if (problem->size == 0)
        ut_bytes_printf(problem, "its results so far cannot be written to %s", directory);
    return false;
}

static const struct ut_spool_files *spool_files_of(const struct ut_imported_run *job)
{
    static struct ut_spool_files spool_files;

    ut_path_format(spool_files.directory, "%s", job->directory);
    ut_directory_read_marker(job->directory, &spool_files.marker);
    spool_files.marker.ranks = job->ranks;
    return &spool_files;
}

bool ut_finish_imported_run(const struct ut_imported_run *job)
{
    return ut_finish_run(spool_files_of(job), job->draft, NULL);
}

void ut_remove_imported_spools(const struct ut_imported_run *job)
{
    const struct ut_spool_files *spool_files = spool_files_of(job);

    for (uint32_t rank = 0; rank < job->ranks; rank++)
        ut_spool_files_remove(spool_files, &job->draft->run, rank, true);
}
