#include "run/directory.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MARKER_VERSION = 1, MARKER_SIZE = 256, MAX_NAMESAKES = 100000 };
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

static enum outcome take_over(struct ut_claim *claim, int marker, const char *run_id)
{
    char spool[PATH_MAX];
    char text[MARKER_SIZE];
    int size = snprintf(text, sizeof text, "unitrace run %d\nid %s\n", MARKER_VERSION, run_id);

    /* Where files cannot be locked, a run that still has its spool may be live. */
    if (flock(marker, LOCK_EX | LOCK_NB) != 0 &&
        (errno == EWOULDBLOCK || has_entry(claim->path, UT_SPOOL_NAME)))
        return LIVE;
    if ((holds_run(claim->path) && !move_earlier_run(claim, marker)) ||
        !ut_path_format(spool, "%s/%s", claim->path, UT_SPOOL_NAME))
        return FAILED;
    if (mkdir(spool, 0700) != 0)
        return errno == EEXIST ? LIVE : FAILED;
    if (ftruncate(marker, 0) != 0 || !ut_write_at(marker, text, (size_t)size, 0))
        return FAILED;

    /* A mapping keeps the lock like a descriptor, but the program cannot close it, and a forked
     * child does not inherit it. It is never touched. */
    void *hold = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, marker, 0);

    if (hold != MAP_FAILED) {
        madvise(hold, 1, MADV_DONTFORK);
        claim->hold = hold;
    }
    return CLAIMED;
}

static enum outcome claim_existing(struct ut_claim *claim, const char *run_id)
{
    int marker = open_marker(claim->path, O_RDWR | O_CREAT);

    if (marker < 0)
        return FAILED;

    enum outcome outcome = take_over(claim, marker, run_id);
    int cause = errno;

    close(marker);
    errno = cause;
    return outcome;
}

static bool claim_new(struct ut_claim *claim, const char *parent, const char *name,
                      const char *run_id)
{
    char stem[PATH_MAX];
    enum outcome outcome = LIVE;

    if (!ut_path_format(stem, "%s%s%s", parent, *name ? "/" : "", name))
        return false;
    while (outcome == LIVE && make_numbered(claim->path, stem, "-", 0))
        outcome = claim_existing(claim, run_id);
    return outcome == CLAIMED;
}

bool ut_directory_claim(struct ut_claim *claim, const char *wanted, const char *parent,
                        const char *fresh_name, const char *run_id)
{
    memset(claim, 0, sizeof *claim);
    if (!*wanted)
        return claim_new(claim, parent, fresh_name, run_id);
    if (!ut_path_format(claim->path, "%s", wanted) || !ut_make_directories(wanted))
        return false;
    if (holds_other_files(wanted))
        return claim_new(claim, wanted, fresh_name, run_id);

    enum outcome outcome = claim_existing(claim, run_id);

    claim->met_live_run = outcome == LIVE;
    return outcome == LIVE ? claim_new(claim, wanted, "", run_id) : outcome == CLAIMED;
}

void ut_directory_release(struct ut_claim *claim)
{
    char spool[PATH_MAX];

    if (ut_path_format(spool, "%s/%s", claim->path, UT_SPOOL_NAME))
        rmdir(spool);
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

bool ut_directory_run_id(const char *path, char *id, size_t size)
{
    static const char label[] = "\nid ";
    char text[MARKER_SIZE] = "";
    int marker = open_marker(path, O_RDONLY);
    const char *line =
        marker >= 0 && read(marker, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;

    snprintf(id, size, "%s", line ? line + strlen(label) : "");
    id[strcspn(id, "\r\n")] = '\0';
    if (marker >= 0)
        close(marker);
    return marker >= 0;
}

bool ut_directory_is_live(const char *path)
{
    int marker = open_marker(path, O_RDONLY);
    bool live = marker >= 0 && flock(marker, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    if (marker >= 0)
        close(marker);
    return live;
}
