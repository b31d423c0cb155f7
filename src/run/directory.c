#include "run/directory.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MARKER_VERSION = 1, MARKER_SIZE = 512, MAX_NAMESAKES = 100000, LOCK_TRIES = 200 };
enum outcome { CLAIMED, LIVE, FAILED };

static const char *const run_entries[] = {
    UT_PROFILE_NAME,        UT_PROFILE_DRAFT_NAME, UT_ANCHOR_NAME,
    UT_ARCHIVE_NAME ".def", UT_ARCHIVE_NAME,       UT_SPOOL_NAME,
};

static bool has_entry(const char *directory, const char *name)
{
    char path[PATH_MAX];
    struct stat status;

    return ut_path_format(path, "%s/%s", directory, name) && lstat(path, &status) == 0;
}

static bool note_other_file(const char *name, void *found)
{
    *(bool *)found = strncmp(name, UT_EARLY_SPOOL_PREFIX, strlen(UT_EARLY_SPOOL_PREFIX)) != 0;
    return !*(bool *)found;
}

/* The marker is looked for last, since another job may be claiming the directory right now. */
static bool holds_other_files(const char *directory)
{
    bool found = false;

    ut_list_directory(directory, note_other_file, &found);
    return found && !has_entry(directory, UT_MARKER_NAME);
}

static int open_marker(const char *directory, int flags)
{
    char path[PATH_MAX];

    if (!ut_path_format(path, "%s/%s", directory, UT_MARKER_NAME))
        return -1;
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
}

/* Makes `stem` + `separator` + the lowest free number from `first`; number 0 is left out. */
static bool make_numbered(char path[PATH_MAX], const char *stem, const char *separator, int first)
{
    for (int number = first; number < MAX_NAMESAKES; number = number ? number + 1 : 2) {
        if (!(number ? ut_path_format(path, "%s%s%d", stem, separator, number)
                     : ut_path_format(path, "%s", stem)))
            return false;
        if (mkdir(path, 0777) == 0)
            return true;
        if (errno != EEXIST)
            return false;
    }
    return false;
}

static bool on_one_file_system(const char *one, const char *other)
{
    struct stat first, second;

    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev;
}

/* Beside the directory if possible. Not if that is a mount point, or its parent is read-only. */
static bool make_place_for_earlier(struct ut_claim *claim)
{
    const char *last = strrchr(claim->path, '/');

    if (strcmp(last, "/..") != 0 && make_numbered(claim->earlier, claim->path, ".", 1)) {
        if (on_one_file_system(claim->earlier, claim->path))
            return true;
        rmdir(claim->earlier);
    }
    return make_numbered(claim->earlier, claim->path, "/earlier.", 1);
}

/* The run's entries move, not the directory: the program may keep files of its own in there. */
static bool move_earlier_run(struct ut_claim *claim, int marker)
{
    char from[PATH_MAX], to[PATH_MAX];
    char text[MARKER_SIZE];
    ssize_t size = pread(marker, text, sizeof text, 0);

    if (size < 0 || !make_place_for_earlier(claim))
        return false;

    int copy = open_marker(claim->earlier, O_WRONLY | O_CREAT | O_EXCL);
    bool moved = copy >= 0 && ut_write_at(copy, text, (size_t)size, 0);

    if (copy >= 0)
        close(copy);
    for (size_t i = 0; moved && i < UT_COUNT_OF(run_entries); i++) {
        moved = ut_path_format(from, "%s/%s", claim->path, run_entries[i]) &&
                ut_path_format(to, "%s/%s", claim->earlier, run_entries[i]) &&
                (rename(from, to) == 0 || errno == ENOENT);
    }
    return moved;
}

static bool holds_run(const char *directory)
{
    for (size_t i = 0; i < UT_COUNT_OF(run_entries); i++) {
        if (has_entry(directory, run_entries[i]))
            return true;
    }
    return false;
}

void ut_marker_set_batch_ids(struct ut_marker *marker, struct ut_batch_ids ids)
{
    snprintf(marker->job, sizeof marker->job, "%s", ids.job ? ids.job : "");
    snprintf(marker->step, sizeof marker->step, "%s", ids.step ? ids.step : "");
    if (ids.array && ids.array_task)
        snprintf(marker->array, sizeof marker->array, "%s_%s", ids.array, ids.array_task);
}

static int format_marker(char text[MARKER_SIZE], const struct ut_marker *facts)
{
    const char *const batch[][2] = { { "job", facts->job },
                                     { "step", facts->step },
                                     { "array", facts->array } };
    int size = snprintf(text, MARKER_SIZE,
                        "unitrace run %d\nid %s\nranks %" PRIu32 "\nlaunch %" PRIu64 "\n",
                        MARKER_VERSION, facts->id, facts->ranks, facts->launch_key);

    for (size_t i = 0; i < UT_COUNT_OF(batch); i++) {
        if (*batch[i][1])
            size += snprintf(text + size, MARKER_SIZE - (size_t)size, "%s %s\n", batch[i][0],
                             batch[i][1]);
    }
    return size;
}

/* A mapping keeps the lock like a descriptor, but the program cannot close it, and a forked child
 * does not inherit it. It is never touched. */
static void hold_lock(struct ut_claim *claim, int marker)
{
    void *hold = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, marker, 0);

    if (hold != MAP_FAILED) {
        madvise(hold, 1, MADV_DONTFORK);
        claim->hold = hold;
    }
}

/* Whoever asks whether a run is live holds a shared lock for a moment; only an owner's counts. */
static bool lock_marker(int marker)
{
    for (int tries = 1; flock(marker, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES || flock(marker, LOCK_SH | LOCK_NB) != 0)
            return false;
        flock(marker, LOCK_UN);
        nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
    }
    return true;
}

static enum outcome take_over(struct ut_claim *claim, int marker, const struct ut_marker *facts)
{
    char spool[PATH_MAX];
    char text[MARKER_SIZE];
    int size = format_marker(text, facts);

    /* Where files cannot be locked, a run that still has its spool may be live. */
    if (!lock_marker(marker) && (errno == EWOULDBLOCK || has_entry(claim->path, UT_SPOOL_NAME)))
        return LIVE;
    if ((holds_run(claim->path) && !move_earlier_run(claim, marker)) ||
        !ut_path_format(spool, "%s/%s", claim->path, UT_SPOOL_NAME))
        return FAILED;
    if (mkdir(spool, 0700) != 0)
        return errno == EEXIST ? LIVE : FAILED;
    if (ftruncate(marker, 0) != 0 || !ut_write_at(marker, text, (size_t)size, 0))
        return FAILED;
    hold_lock(claim, marker);
    return CLAIMED;
}

static enum outcome claim_existing(struct ut_claim *claim, const struct ut_marker *facts)
{
    int marker = open_marker(claim->path, O_RDWR | O_CREAT);

    if (marker < 0)
        return FAILED;

    enum outcome outcome = take_over(claim, marker, facts);
    int cause = errno;

    close(marker);
    errno = cause;
    return outcome;
}

static bool claim_new(struct ut_claim *claim, const char *parent, const char *name,
                      const struct ut_marker *facts)
{
    char stem[PATH_MAX];
    enum outcome outcome = LIVE;

    if (!ut_path_format(stem, "%s%s%s", parent, *name ? "/" : "", name))
        return false;
    while (outcome == LIVE && make_numbered(claim->path, stem, "-", 0))
        outcome = claim_existing(claim, facts);
    return outcome == CLAIMED;
}

void ut_directory_name(char *name, size_t size, const char *program, uint64_t start_real_ns,
                       const char *job_id)
{
    char time[UT_NUMBER_SIZE];

    snprintf(name, size, "unitrace-%.100s-%s%s%s", program,
             ut_text_utc(time, start_real_ns / 1000000000), job_id ? "-" : "",
             job_id ? job_id : "");
}

bool ut_directory_claim_as(struct ut_claim *claim, const char *wanted, const char *parent,
                           const char *fresh_name, const struct ut_marker *facts)
{
    memset(claim, 0, sizeof *claim);
    if (!*wanted)
        return claim_new(claim, parent, fresh_name, facts);
    if (!ut_path_format(claim->path, "%s", wanted) || !ut_make_directories(wanted))
        return false;
    if (holds_other_files(wanted))
        return claim_new(claim, wanted, fresh_name, facts);

    enum outcome outcome = claim_existing(claim, facts);

    claim->met_live_run = outcome == LIVE;
    return outcome == LIVE ? claim_new(claim, wanted, "", facts) : outcome == CLAIMED;
}

bool ut_directory_claim(struct ut_claim *claim, const char *wanted, const char *parent,
                        const char *fresh_name, const char *run_id)
{
    struct ut_marker marker = { 0 };

    snprintf(marker.id, sizeof marker.id, "%s", run_id);
    return ut_directory_claim_as(claim, wanted, parent, fresh_name, &marker);
}

bool ut_directory_claim_again(struct ut_claim *claim, const char *path)
{
    memset(claim, 0, sizeof *claim);

    int marker = ut_path_format(claim->path, "%s", path) ? open_marker(path, O_RDWR | O_CREAT) : -1;
    bool is_held = marker >= 0 && !lock_marker(marker) && errno == EWOULDBLOCK;

    if (marker < 0)
        return false;
    if (!is_held)
        hold_lock(claim, marker);
    close(marker);
    errno = EWOULDBLOCK;
    return !is_held;
}

void ut_directory_release(struct ut_claim *claim)
{
    char path[PATH_MAX];

    if (ut_path_format(path, "%s/%s/%s", claim->path, UT_SPOOL_NAME, UT_ENDED_EARLY_NAME))
        unlink(path);
    if (ut_path_format(path, "%s/%s/%s", claim->path, UT_SPOOL_NAME, UT_DONE_NAME))
        unlink(path);
    if (ut_path_format(path, "%s/%s", claim->path, UT_SPOOL_NAME))
        rmdir(path);
    if (claim->hold)
        munmap(claim->hold, 1);
    claim->hold = NULL;
}

void ut_directory_abandon(struct ut_claim *claim)
{
    char path[PATH_MAX];

    if (ut_path_format(path, "%s/%s", claim->path, UT_PROFILE_DRAFT_NAME))
        unlink(path);
    if (ut_path_format(path, "%s/%s", claim->path, UT_MARKER_NAME))
        unlink(path);
    ut_directory_release(claim);
    rmdir(claim->path);
}

static const char *read_field(const char *text, const char *label, char *value, size_t size)
{
    const char *line = strstr(text, label);

    snprintf(value, size, "%s", line ? line + strlen(label) : "");
    value[strcspn(value, "\r\n")] = '\0';
    return value;
}

bool ut_directory_read_marker(const char *path, struct ut_marker *facts)
{
    char text[MARKER_SIZE] = "", number[24];
    int marker = open_marker(path, O_RDONLY);

    if (marker >= 0 && read(marker, text, sizeof text - 1) < 0)
        text[0] = '\0';
    read_field(text, "\nid ", facts->id, sizeof facts->id);
    read_field(text, "\njob ", facts->job, sizeof facts->job);
    read_field(text, "\nstep ", facts->step, sizeof facts->step);
    read_field(text, "\narray ", facts->array, sizeof facts->array);
    facts->ranks = (uint32_t)strtoul(read_field(text, "\nranks ", number, sizeof number), NULL, 10);
    facts->launch_key = strtoull(read_field(text, "\nlaunch ", number, sizeof number), NULL, 10);
    if (marker >= 0)
        close(marker);
    return marker >= 0;
}

bool ut_directory_is_done(const char *path)
{
    return has_entry(path, UT_SPOOL_NAME "/" UT_DONE_NAME);
}

void ut_directory_remove_archive(const char *path)
{
    char entry[PATH_MAX];
    struct stat status;

    if (ut_path_format(entry, "%s/%s", path, UT_ANCHOR_NAME))
        unlink(entry);
    if (ut_path_format(entry, "%s/%s.def", path, UT_ARCHIVE_NAME))
        unlink(entry);
    if (ut_path_format(entry, "%s/%s", path, UT_ARCHIVE_NAME) && lstat(entry, &status) == 0 &&
        S_ISDIR(status.st_mode))
        ut_remove_flat_directory(entry);
}

bool ut_directory_is_live(const char *path)
{
    int marker = *path ? open_marker(path, O_RDONLY) : -1;
    bool live = marker >= 0 && flock(marker, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    if (marker >= 0)
        close(marker);
    return live;
}
