#include "tool/runs/locate.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/say.h"
#include "base/text.h"
#include "results/recover/finish.h"
#include "results/recover/liveness.h"
#include "tool/import/otf2_profile.h"
#include "tool/runs/late.h"
#include "tool/runs/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct search {
    const char *parent, *job;
    char newest[PATH_MAX]; /* empty until one is found */
    struct ut_marker marker;
};

static bool has_entry(const char *directory, const char *name)
{
    char path[PATH_MAX];

    return ut_path_format(path, "%s/%s", directory, name) && access(path, F_OK) == 0;
}

static bool is_run(const char *directory, struct ut_marker *marker)
{
    return ut_directory_read_marker(directory, marker) || has_entry(directory, UT_PROFILE_NAME);
}

static bool is_of_job(const struct ut_marker *marker, const char *job)
{
    return ut_batch_id_matches(job, marker->job, marker->step, marker->array);
}

static void consider_run(struct search *search, const char *directory)
{
    struct ut_marker marker;

    if (is_run(directory, &marker) && (!search->job || is_of_job(&marker, search->job)) &&
        (!search->newest[0] || strcmp(marker.id, search->marker.id) > 0)) {
        ut_path_format(search->newest, "%s", directory);
        search->marker = marker;
    }
}

static bool consider(const char *name, void *context)
{
    struct search *search = context;
    char directory[PATH_MAX];
    bool is_here = strcmp(search->parent, ".") == 0;

    if (ut_path_format(directory, "%s%s%s", is_here ? "" : search->parent, is_here ? "" : "/",
                       name))
        consider_run(search, directory);
    return true;
}

/* A job keeps its first spools in the nearest directory that exists. */
static bool find_unclaimed(struct ut_spool_files *spool_files, const char *given, bool holds_runs)
{
    char wanted[PATH_MAX], here[PATH_MAX] = "", parent[PATH_MAX];

    if ((*given != '/' && !getcwd(here, sizeof here)) ||
        !ut_path_format(wanted, "%s/%s", here, given))
        return false;
    ut_path_tidy(wanted);
    memcpy(parent, wanted, sizeof parent);
    ut_path_cut_to_existing(parent);
    if (ut_spool_files_of_unclaimed_run(spool_files, parent, holds_runs ? NULL : wanted))
        return true;
    /* Its leader may have been killed while it made the directory. */
    ut_path_cut(parent);
    return ut_spool_files_of_unclaimed_run(spool_files, parent, wanted);
}

static bool prefers_unclaimed(struct ut_located *run, const struct search *search, bool holds_runs,
                              bool wants_live)
{
    const struct ut_marker *theirs = &run->spool_files.marker;
    bool is_preferred = !search->job &&
                        find_unclaimed(&run->spool_files, search->parent, holds_runs) &&
                        theirs->launch_key != search->marker.launch_key &&
                        strcmp(theirs->id, search->marker.id) > 0 &&
                        (wants_live || !ut_job_lives(&run->spool_files, false));

    if (!is_preferred)
        ut_spool_files_free(&run->spool_files);
    return is_preferred;
}

static void explain_absence(const char *given, const char *job, int error)
{
    if (error)
        ut_say("cannot read %s: %s", given ? given : ".", strerror(error));
    else if (job)
        ut_say("%s has no run of job %s", given ? given : "this directory", job);
    else if (given)
        ut_say("%s is not a run and holds none: a run's directory has a file %s", given,
               UT_MARKER_NAME);
    else
        ut_say("there is no run in this directory; name one, or make one with 'unitrace run'");
}

static bool is_anchor(const char *given, char directory[PATH_MAX])
{
    const char *name = given ? basename(given) : "";

    return strcmp(name, UT_ANCHOR_NAME) == 0 &&
           ut_path_format(directory, "%.*s",
                          name > given ? (int)(name - given) - (name > given + 1) : 1,
                          name > given ? given : ".");
}

bool ut_locate_run(struct ut_located *run, const char *given, const char *job, bool wants_live)
{
    char beside[PATH_MAX];
    struct search search = { .parent = is_anchor(given, beside) ? beside
                                       : given                  ? given
                                                                : ".",
                             .job = job };
    struct ut_marker marker;
    bool holds_runs = !is_run(search.parent, &marker);
    int error = 0;

    memset(run, 0, sizeof *run);
    if (!holds_runs)
        consider_run(&search, search.parent);
    else if (!ut_list_directory(search.parent, consider, &search))
        error = errno;
    if (prefers_unclaimed(run, &search, holds_runs && !error, wants_live))
        return true;
    if (!search.newest[0]) {
        explain_absence(given, job, error);
        return false;
    }
    memcpy(run->directory, search.newest, sizeof run->directory);
    /* In this order, a run that is finished meanwhile is not found with neither. */
    run->problem = ut_spool_files_of_run(&run->spool_files, run->directory);
    run->has_profile = has_entry(run->directory, UT_PROFILE_NAME);
    return true;
}

bool ut_located_has_finished(const struct ut_located *run)
{
    return run->has_profile && (run->problem || ut_directory_is_done(run->directory));
}

bool ut_located_has_finished_meanwhile(const struct ut_located *run)
{
    static struct ut_located again;
    bool has = run->directory[0] && ut_locate_run(&again, run->directory, NULL, true) &&
               ut_located_has_finished(&again);

    ut_spool_files_free(&again.spool_files);
    return has;
}

static bool is_running(const struct ut_located *run)
{
    return ut_directory_is_live(run->directory) ||
           (!run->problem && ut_job_lives(&run->spool_files, false));
}

static bool preview_killed_job(const struct ut_located *run, struct ut_run_wishes wishes,
                               char directory[PATH_MAX])
{
    struct ut_bytes word = { 0 };

    if (!ut_scratch_directory(directory) ||
        !ut_preview_run(&run->spool_files, directory, wishes.needs_trace))
        return false;
    if (run->directory[0])
        ut_text_put_shell_word(&word, run->directory);
    ut_say("the job did not finish, so this is from its spools; %s: unitrace recover %s",
           wishes.needs_trace ? "to keep the results" : "for its trace too", ut_bytes_text(&word));
    ut_bytes_free(&word);
    return true;
}

/* A job that ends meanwhile deletes the spools that are being read, and has results of its own. */
static bool preview_running_job(const struct ut_located *run, struct ut_run_paths *paths,
                                char directory[PATH_MAX])
{
    struct ut_bytes problem = { 0 };

    if (!ut_scratch_directory(directory))
        return false;

    bool is_done = ut_preview_running_job(&run->spool_files, directory, &problem);

    paths->is_running = !ut_located_has_finished_meanwhile(run);
    if (!paths->is_running)
        is_done = ut_path_format(directory, "%s", run->directory);
    else if (!is_done)
        ut_say("%s is still running, and %s", ut_located_name(run), ut_bytes_text(&problem));
    ut_bytes_free(&problem);
    return is_done;
}

/* A job has its profile some time before its archive. */
static bool may_be_writing_archive(const struct ut_located *run)
{
    return !ut_located_has_finished(run) && !has_entry(run->directory, UT_ANCHOR_NAME);
}

static bool find_results(const struct ut_located *run, struct ut_run_wishes wishes,
                         struct ut_run_paths *paths, char directory[PATH_MAX])
{
    bool has_results = run->has_profile && !(wishes.takes_running && may_be_writing_archive(run));
    bool runs = !has_results && is_running(run);

    if (run->has_profile && !runs)
        return ut_path_format(directory, "%s", run->directory);
    if (runs && wishes.takes_running && !run->problem)
        return preview_running_job(run, paths, directory);
    if (ut_located_has_finished_meanwhile(run))
        return ut_path_format(directory, "%s", run->directory);
    if (runs && wishes.takes_running)
        ut_say("%s is still running, and %s", ut_located_name(run), run->problem);
    else if (runs)
        ut_say("%s is still running; its profile is written when it ends, and 'unitrace report' "
               "shows it so far",
               ut_located_name(run));
    else if (run->problem)
        ut_say("%s has no profile, and %s", run->directory, run->problem);
    else
        return preview_killed_job(run, wishes, directory);
    return false;
}

static bool is_named_like_anchor(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return suffix && strcmp(suffix, ".otf2") == 0;
}

static bool note_anchor(const char *name, void *context)
{
    struct search *search = context;

    return !is_named_like_anchor(name) ||
           !ut_path_format(search->newest, "%s/%s", search->parent, name);
}

/* Whether it is an archive, or its directory, that has no profile of ours beside it. */
static bool is_foreign(const char *given, bool is_directory, char anchor[PATH_MAX])
{
    struct search search = { .parent = given };
    char beside[PATH_MAX];

    if (!is_directory)
        return !(is_anchor(given, beside) && has_entry(beside, UT_PROFILE_NAME)) &&
               ut_path_format(anchor, "%s", given);
    if (!is_run(given, &search.marker))
        ut_list_directory(given, note_anchor, &search);
    return search.newest[0] && ut_path_format(anchor, "%s", search.newest);
}

static bool add_late_part(const char *run, char profile[PATH_MAX])
{
    char directory[PATH_MAX];

    return !*run || !ut_late_exists(run) || !ut_scratch_directory(directory) ||
           !ut_late_merge(run, profile, directory) ||
           ut_path_format(profile, "%s/%s", directory, UT_PROFILE_NAME);
}

bool ut_locate_results(const char *given, const char *job, struct ut_run_wishes wishes,
                       struct ut_run_paths *paths, struct ut_index *index)
{
    static struct ut_located run;
    char *profile = paths->profile, *stored = paths->stored, *anchor = paths->anchor;
    struct stat status;
    bool exists = given && stat(given, &status) == 0;
    char directory[PATH_MAX];

    anchor[0] = stored[0] = '\0';
    paths->is_running = false;
    if (exists && !S_ISDIR(status.st_mode) && !is_named_like_anchor(given))
        return ut_path_format(profile, "%s", given) && ut_path_format(stored, "%s", given);
    if (exists && !job && is_foreign(given, S_ISDIR(status.st_mode), anchor))
        return ut_scratch_directory(directory) && ut_trace_to_profile(index, anchor, directory) &&
               ut_path_format(profile, "%s/%s", directory, UT_PROFILE_NAME);
    if (!ut_locate_run(&run, given, job, wishes.takes_running))
        return false;

    bool is_found = find_results(&run, wishes, paths, directory);

    ut_spool_files_free(&run.spool_files);
    if (is_found && has_entry(directory, UT_ANCHOR_NAME))
        ut_path_format(anchor, "%s/%s", directory, UT_ANCHOR_NAME);
    if (!is_found || !ut_path_format(profile, "%s/%s", directory, UT_PROFILE_NAME))
        return false;
    memcpy(stored, profile, PATH_MAX);
    return paths->is_running || add_late_part(run.directory, profile);
}
