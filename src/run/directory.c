#include "run/directory.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/text.h"
#include "run/earlier.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOOKS_FOR_SAME_RUN = 50, NS_BETWEEN_LOOKS = 20000000 };
enum outcome { CLAIMED, LIVE, SAME_RUN, FAILED };

static bool note_other_file(const char *name, void *found)
{
    *(bool *)found = !ut_starts_with(name, UT_EARLY_SPOOL_PREFIX);
    return !*(bool *)found;
}

/* The marker is looked for last, since another job may be claiming the directory right now. */
static bool holds_other_files(const char *directory)
{
    bool found = false;

    ut_list_directory(directory, note_other_file, &found);
    return found && !ut_has_entry(directory, UT_MARKER_NAME);
}

static bool lives_here(const struct ut_writer *writer)
{
    return writer->lives_here;
}

static bool is_never_at_work(UT_UNUSED const struct ut_writer *writer)
{
    return false;
}

static bool take_existing(struct ut_draft *draft, const char *directory,
                          bool (*is_at_work)(const struct ut_writer *writer))
{
    struct ut_marker marker;

    if (!ut_directory_read_marker(directory, &marker) ||
        !ut_handle_open(&draft->run, directory, marker.id, "."))
        return false;
    if (!ut_draft_take(draft, is_at_work)) {
        int cause = errno;

        ut_handle_close(&draft->run);
        errno = cause;
        return false;
    }
    /* Another job may have moved the run away, and have let go of it, since it was opened. */
    if (ut_handle_is_in_place(&draft->run))
        return true;
    ut_draft_release(draft);
    errno = EWOULDBLOCK;
    return false;
}

/* Only the writer of a run that has spools may move it. The spools go last: until then they keep
 * other jobs out. A new job cannot wait to see whether the other still runs; if it does, it goes on
 * in the new place. */
static bool move_unfinished_run(struct ut_claim *claim, const char *directory, int marker)
{
    if (!take_existing(&claim->draft, directory, ut_writer_seems_at_work))
        return errno == ENOENT;

    bool is_moved = ut_earlier_move_results(directory, marker, claim->earlier) &&
                    ut_move_entry(directory, claim->earlier, UT_SPOOL_NAME);

    ut_draft_release(&claim->draft);
    return is_moved;
}

/* The directory belongs to whoever puts its spool directory there. */
static bool take_over(struct ut_claim *claim, const char *directory, int marker,
                      const struct ut_marker *facts)
{
    if (!move_unfinished_run(claim, directory, marker) ||
        !ut_draft_start_run(&claim->draft, directory, facts->id))
        return false;
    if ((!ut_earlier_has_results(directory) ||
         ut_earlier_move_results(directory, marker, claim->earlier)) &&
        ut_marker_write(marker, facts))
        return true;
    ut_draft_release(&claim->draft);
    return false;
}

/* Holds the marker before anything else, since that is how others tell that a writer lives. */
static int open_and_hold(struct ut_claim *claim, const char *directory)
{
    int marker = ut_marker_open(directory);

    if (marker < 0)
        return -1;
    if (ut_marker_lock(marker)) {
        claim->hold = ut_marker_hold(marker);
        return marker;
    }
    close(marker);
    errno = EWOULDBLOCK;
    return -1;
}

static void drop_hold(struct ut_claim *claim)
{
    ut_marker_drop(claim->hold);
    claim->hold = NULL;
}

static bool close_marker(struct ut_claim *claim, int marker, bool is_claimed)
{
    int cause = errno;

    if (marker >= 0)
        close(marker);
    if (!is_claimed)
        drop_hold(claim);
    errno = cause;
    return is_claimed;
}

/* The process that is claiming the directory may not have written the marker yet. */
static bool becomes_same_run(const char *directory, const struct ut_claim_request *request)
{
    for (int look = 0; request->may_exist && look < LOOKS_FOR_SAME_RUN; look++) {
        if (ut_marker_has_id(directory, request->marker->id))
            return true;
        nanosleep(&(struct timespec){ .tv_nsec = NS_BETWEEN_LOOKS }, NULL);
    }
    return false;
}

static enum outcome claim_existing(struct ut_claim *claim, const char *directory,
                                   const struct ut_claim_request *request)
{
    if (request->may_exist && ut_marker_has_id(directory, request->marker->id))
        return SAME_RUN;

    int marker = open_and_hold(claim, directory);

    if (close_marker(claim, marker,
                     marker >= 0 && take_over(claim, directory, marker, request->marker)))
        return CLAIMED;
    if (errno != EWOULDBLOCK)
        return FAILED;
    return becomes_same_run(directory, request) ? SAME_RUN : LIVE;
}

static enum outcome claim_new(struct ut_claim *claim, const char *parent, const char *name,
                              const struct ut_claim_request *request)
{
    char stem[PATH_MAX], path[PATH_MAX];
    enum outcome outcome = LIVE;

    if (!ut_path_format(stem, "%s%s%s", parent, *name ? "/" : "", name))
        return FAILED;
    for (int number = 0; outcome == LIVE; number = number ? number + 1 : 2) {
        if (!ut_numbered_name(path, stem, "-", number))
            return FAILED;
        if (mkdir(path, 0777) == 0)
            outcome = claim_existing(claim, path, request);
        else if (errno != EEXIST)
            return FAILED;
        else if (becomes_same_run(path, request))
            outcome = SAME_RUN;
    }
    return outcome;
}

static enum outcome claim_any(struct ut_claim *claim, const struct ut_claim_request *request)
{
    const char *wanted = request->wanted;

    if (!*wanted)
        return claim_new(claim, request->parent, request->fresh_name, request);
    if (!ut_make_directories(wanted))
        return FAILED;
    if (holds_other_files(wanted))
        return claim_new(claim, wanted, request->fresh_name, request);

    enum outcome outcome = claim_existing(claim, wanted, request);

    claim->met_live_run = outcome == LIVE;
    return outcome == LIVE ? claim_new(claim, wanted, "", request) : outcome;
}

void ut_directory_name(char *name, size_t size, const char *program, uint64_t start_real_ns,
                       const char *job_id)
{
    char time[UT_NUMBER_SIZE];

    snprintf(name, size, "unitrace-%.100s-%s%s%s", program,
             ut_text_utc(time, start_real_ns / 1000000000), job_id ? "-" : "",
             job_id ? job_id : "");
}

static void begin_claim(struct ut_claim *claim, enum ut_writer_kind kind)
{
    memset(claim, 0, sizeof *claim);
    ut_draft_name(&claim->draft, kind);
    claim->draft.stays_in_place = kind == UT_WRITER_COMMAND;
}

bool ut_directory_claim(struct ut_claim *claim, const struct ut_claim_request *request)
{
    begin_claim(claim, request->kind);

    enum outcome outcome = claim_any(claim, request);

    if (outcome == SAME_RUN)
        errno = EWOULDBLOCK;
    return outcome == CLAIMED;
}

bool ut_directory_claim_again(struct ut_claim *claim, const char *path,
                              bool (*is_at_work)(const struct ut_writer *writer))
{
    begin_claim(claim, UT_WRITER_COMMAND);

    int marker = open_and_hold(claim, path);

    return close_marker(claim, marker,
                        marker >= 0 && take_existing(&claim->draft, path, is_at_work));
}

static int open_own_marker(struct ut_claim *claim)
{
    char directory[PATH_MAX];

    return ut_handle_follow(&claim->draft.run) && ut_handle_path(&claim->draft.run, directory, "..")
               ? ut_marker_open(directory)
               : -1;
}

bool ut_directory_claim_back(struct ut_claim *claim)
{
    enum { TRIES = 3 };
    char done[PATH_MAX];

    if (!ut_handle_follow(&claim->draft.run))
        return false;
    if (ut_draft_is_held(&claim->draft))
        return true;

    /* A run that a later job has moved has a new marker. */
    int marker = open_own_marker(claim);
    bool is_taken = false;

    if (marker < 0)
        return false;
    drop_hold(claim);
    ut_marker_lock(marker);
    claim->hold = ut_marker_hold(marker);
    close(marker);
    for (int tries = 0; !is_taken && tries < TRIES; tries++)
        is_taken = ut_draft_take(&claim->draft, is_never_at_work);
    return is_taken && ut_handle_path(&claim->draft.run, done, UT_DONE_NAME) &&
           access(done, F_OK) != 0;
}

void ut_directory_rewrite_marker(struct ut_claim *claim, const struct ut_marker *facts)
{
    int marker = open_own_marker(claim);

    if (marker >= 0) {
        ut_marker_write(marker, facts);
        close(marker);
    }
}

void ut_directory_release(struct ut_claim *claim)
{
    ut_draft_release(&claim->draft);
    drop_hold(claim);
}

void ut_directory_abandon(struct ut_claim *claim)
{
    struct ut_run_handle *run = &claim->draft.run;
    char path[PATH_MAX];
    bool is_ours = ut_handle_follow(run) && ut_draft_is_held(&claim->draft);

    drop_hold(claim); /* NFS keeps a deleted file that is in use under another name */
    if (is_ours && ut_handle_path(run, path, "../%s", UT_MARKER_NAME))
        unlink(path);
    ut_draft_release(&claim->draft);
    if (is_ours)
        rmdir(run->directory);
}

bool ut_directory_is_done(const char *path)
{
    return ut_has_entry(path, UT_SPOOL_NAME "/" UT_DONE_NAME);
}

bool ut_directory_is_live(const char *path)
{
    return *path && (ut_marker_is_locked(path) || ut_draft_has_writer(path, lives_here));
}
