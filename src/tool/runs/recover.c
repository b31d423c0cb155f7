/* Decides whether a run may be recovered, and shares the work among the workers. */
#include "base/entries.h"
#include "base/files.h"
#include "base/say.h"
#include "results/recover/finish.h"
#include "results/recover/liveness.h"
#include "results/recover/recovered_spool.h"
#include "run/lookup.h"
#include "run/meeting.h"
#include "run/rendezvous.h"
#include "spool/sweep.h"
#include "tool/recover/heartbeat.h"
#include "tool/runs/create.h"
#include "tool/runs/link_module.h"
#include "tool/runs/locate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LOOKS_AT_DYING = 5, NS_BETWEEN_LOOKS = 200000000 };

/* What the first worker finds, and tells the others. */
struct plan {
    uint64_t has_failed, has_work;
    char directory[PATH_MAX], writer[UT_WRITER_SIZE];
};

static struct ut_claim claim;

/* A rank that was killed while it made its spool has not stored the program's name. */
static void name_unclaimed(const struct ut_spool_files *spool_files, char *name, size_t size)
{
    uint64_t start_ns = strtoull(spool_files->marker.id, NULL, 16);
    bool is_named = false;

    ut_directory_name(name, size, "job", start_ns, NULL);
    for (size_t i = 0; !is_named && i < spool_files->unjoined.count; i++) {
        struct ut_recovered_spool recovered;

        ut_recovered_open(&recovered, spool_files, spool_files->unjoined.items[i].rank, false);
        if ((is_named = recovered.is_usable && !recovered.is_missing)) {
            uint32_t root = recovered.spool.locations.items[0].nodes.items[0]->region;

            ut_directory_name(name, size, basename(recovered.spool.definitions.items[root].bytes),
                              start_ns, NULL);
        }
        ut_recovered_close(&recovered);
    }
}

/* What the spools ask for counts only if it is inside the directory that they were found in. */
static bool claim_unclaimed(const struct ut_spool_files *spool_files, char directory[PATH_MAX])
{
    char name[NAME_MAX], here[PATH_MAX] = "", wanted[PATH_MAX], nearest[PATH_MAX];

    name_unclaimed(spool_files, name, sizeof name);
    memcpy(wanted, spool_files->directory, sizeof wanted);
    ut_path_cut_to_existing(wanted);

    size_t length = strlen(spool_files->parent);
    bool is_inside = *wanted == '/' && realpath(wanted, nearest) &&
                     strncmp(nearest, spool_files->parent, length) == 0 &&
                     (nearest[length] == '/' || !nearest[length]);

    struct ut_claim_request request = { is_inside ? spool_files->directory : "",
                                        spool_files->parent,
                                        name,
                                        &spool_files->marker,
                                        UT_WRITER_COMMAND,
                                        .may_exist = true };
    const char *claimed = claim.draft.run.directory;

    return ut_directory_claim(&claim, &request) &&
           ut_path_format(directory, "%s",
                          getcwd(here, sizeof here) ? ut_path_from(here, claimed) : claimed);
}

static bool has_any_files(const struct ut_spool_files *spool_files)
{
    struct ut_rank_files files;

    for (uint32_t rank = 0; rank < spool_files->marker.ranks; rank++) {
        ut_spool_files_locate(spool_files, rank, &files);
        if (files.state[0] || files.checkpoint[0] || files.lost[0])
            return true;
    }
    return false;
}

/* Without any spool to tell of it, a job on another host may have just claimed the directory. */
static bool claim_born(const struct ut_located *run)
{
    const char *id = claim.draft.run.id;

    if (!ut_directory_claim_again(&claim, run->directory,
                                  has_any_files(&run->spool_files) ? ut_writer_is_at_work
                                                                   : ut_writer_seems_at_work))
        return false;
    errno = EWOULDBLOCK; /* if the next job has taken the name since we looked */
    return !*id || strcmp(id, run->spool_files.marker.id) == 0;
}

static void say_busy(const struct ut_located *run)
{
    ut_say("%s is still running, or being recovered; 'unitrace status' shows what it is doing",
           ut_located_name(run));
}

static void say_finished(struct plan *plan)
{
    ut_say("%s is finished; there is nothing to recover", plan->directory);
    plan->has_failed = false;
}

/* Another process may have finished the run since we looked, so all is asked anew. */
static void plan_for_claimed(struct plan *plan, const struct ut_spool_files *spool_files)
{
    if (ut_directory_is_done(plan->directory) ||
        (ut_has_entry(plan->directory, UT_PROFILE_NAME) && !has_any_files(spool_files))) {
        for (uint32_t rank = 0; rank < spool_files->marker.ranks; rank++)
            ut_spool_files_remove(spool_files, &claim.draft.run, rank, false);
        say_finished(plan);
    } else {
        ut_writer_start_heartbeat(&claim.draft);
        memcpy(plan->writer, claim.draft.writer, sizeof plan->writer);
        plan->has_work = true;
    }
}

static void plan_for(struct plan *plan, const struct ut_located *run)
{
    const struct ut_spool_files *spool_files = &run->spool_files;

    memcpy(plan->directory, run->directory, sizeof plan->directory);
    if (ut_directory_is_live(run->directory) ||
        (!run->problem && ut_job_lives(spool_files, true))) {
        say_busy(run);
    } else if (run->problem && (!run->has_profile || strstr(run->problem, "private"))) {
        ut_say("%s cannot be recovered: %s", run->directory, run->problem);
    } else if (run->problem) {
        say_finished(plan);
    } else if (spool_files->is_unclaimed ? claim_unclaimed(spool_files, plan->directory)
                                         : claim_born(run)) {
        plan_for_claimed(plan, spool_files);
    } else {
        int cause = errno;

        if (cause == EWOULDBLOCK)
            say_busy(run);
        else if ((cause == ENOENT || cause == ESTALE) && !spool_files->is_unclaimed &&
                 ut_has_entry(run->directory, UT_PROFILE_NAME))
            say_finished(plan);
        else
            ut_say("cannot write to %s: %s",
                   spool_files->is_unclaimed ? spool_files->parent : run->directory,
                   strerror(cause));
    }
}

/* A launcher may return while the ranks that it has killed are still going down. */
static bool locate_when_ended(struct ut_located *run, const char *given, const char *job)
{
    for (int look = 0; ut_locate_run(run, given, job, false); look++) {
        if (look == LOOKS_AT_DYING || run->problem || !ut_job_lives(&run->spool_files, false))
            return true;
        ut_spool_files_free(&run->spool_files);
        nanosleep(&(struct timespec){ .tv_nsec = NS_BETWEEN_LOOKS }, NULL);
    }
    return false;
}

static void make_plan(struct plan *plan, const char *given, const char *job)
{
    static struct ut_located run;

    plan->has_failed = true;
    if (locate_when_ended(&run, given, job))
        plan_for(plan, &run);
    ut_spool_files_free(&run.spool_files);
}

/* A killed job may leave the files through which its ranks were finding each other. */
static void remove_meeting_places(const char *directory, uint64_t launch_key)
{
    char parent[PATH_MAX];
    const char *const places[] = { UT_NODE_MEMORY, directory, getenv("HOME"),
                                   ut_path_format(parent, "%s/..", directory) ? parent : NULL };

    for (size_t i = 0; launch_key && i < UT_COUNT_OF(places); i++) {
        if (places[i]) {
            ut_rendezvous_remove(places[i], launch_key);
            ut_meeting_remove_all(places[i], launch_key);
        }
    }
}

static bool carry_out(const struct plan *plan, const struct ut_worker_link *link)
{
    static struct ut_spool_files spool_files;
    static struct ut_draft joined;
    bool has_claim = !link || link->worker == 0;
    char spools[PATH_MAX];

    /* This host may remember the run as it was before the first worker claimed it. */
    if (!has_claim &&
        ut_path_format(spools, "./%s/%s/%s/", plan->directory, UT_SPOOL_NAME, UT_DRAFT_NAME))
        ut_lookup_refresh(spools + (*plan->directory == '/' ? 2 : 0));

    const char *problem = ut_spool_files_of_run(&spool_files, plan->directory);

    if (!problem && !has_claim && !ut_draft_join(&joined, plan->directory, plan->writer))
        problem = "its hosts do not all see the same run";

    uint64_t lacks_run = problem != NULL;

    if (problem)
        ut_say("%s cannot be recovered: %s", plan->directory, problem);
    if (link)
        link->maximum(&lacks_run, 1);

    bool is_done =
        !lacks_run && ut_finish_run(&spool_files, has_claim ? &claim.draft : &joined, link);

    if (is_done)
        remove_meeting_places(plan->directory, spool_files.marker.launch_key);
    ut_handle_close(&joined.run);
    ut_spool_files_free(&spool_files);
    return is_done;
}

bool ut_recover_run(const char *given, const char *job)
{
    static union {
        struct plan plan;
        uint64_t words[sizeof(struct plan) / sizeof(uint64_t)];
    } shared;
    struct ut_shared_work work = ut_share_work(given, 0);
    const struct ut_worker_link *link = work.link;

    if (work.leads)
        make_plan(&shared.plan, given, job);
    if (link)
        link->maximum(shared.words, UT_COUNT_OF(shared.words));

    bool is_done = shared.plan.has_work ? carry_out(&shared.plan, link) : !shared.plan.has_failed;

    ut_directory_release(&claim);
    ut_sweep_node_memory();
    if (link)
        link->end();
    return is_done;
}
