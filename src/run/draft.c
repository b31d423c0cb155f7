#include "run/draft.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/run_files.h"
#include "run/liveness.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* In the spool directory: a draft before it is put in place, and after it has been taken away. */
#define NEW_PREFIX "new."
#define OLD_PREFIX "old."

#define NS_PER_S UINT64_C(1000000000)

/* Three periods of a job's checkpoints, by default. */
enum { SILENCE_S = 15 };

static const char *const kind_names[] = {
    [UT_WRITER_JOB] = "job", [UT_WRITER_COMMAND] = "command"
};

struct writer_search {
    const char *spools;
    bool (*holds)(const struct ut_writer *writer);
    const char *taker; /* NULL, or our name: the drafts of writers that fail `holds` are removed */
    bool is_found;
};

struct clearing {
    const char *spools;
    bool has_ranks;
};

static uint64_t machine_key(void)
{
    const struct ut_process_identity *self = ut_this_process();
    const char *name = self->boot_id[0] ? self->boot_id : self->host;

    return ut_hash_bytes(0, name, strlen(name));
}

/* Containers on one host may repeat each other's process ids, so the time is part of the name. */
void ut_draft_name(struct ut_draft *draft, enum ut_writer_kind kind)
{
    const struct ut_process_identity *self = ut_this_process();
    struct timespec now = { 0 };

    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(draft->writer, sizeof draft->writer, "%s-%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%lx",
             kind_names[kind], machine_key(), self->pid, self->start_time, now.tv_nsec);
}

static uint64_t next_number(const char **at)
{
    const char *dash = strchr(*at, '-');

    *at = dash ? dash + 1 : "";
    return strtoull(*at, NULL, 16);
}

/* A writer with our own process id is the program that this process ran before an exec. One that
 * holds another marker than this directory's works on the run of which this is a copy. */
static bool describe(struct ut_writer *writer, const char *spools, const char *name)
{
    const char *at = name, *job = kind_names[UT_WRITER_JOB];
    uint64_t machine = next_number(&at), pid = next_number(&at), start_time = next_number(&at);
    char marker[PATH_MAX];

    writer->kind = ut_starts_with(name, job) ? UT_WRITER_JOB : UT_WRITER_COMMAND;
    writer->is_here = machine == machine_key();
    writer->lives_here = writer->is_here && pid != ut_this_process()->pid &&
                         ut_path_format(marker, "%s/../%s", spools, UT_MARKER_NAME) &&
                         ut_process_maps(pid, start_time, UT_MARKER_NAME, marker);
    return ut_path_format(writer->directory, "%s/%s/%s", spools, UT_DRAFT_NAME, name);
}

uint64_t ut_writer_changed_at(const struct ut_writer *writer, const char *entry)
{
    char path[PATH_MAX];
    struct stat status = { 0 };
    int fd = ut_path_format(path, "%s/%s", writer->directory, entry)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
                 : -1;

    if (fd >= 0) {
        fstat(fd, &status);
        close(fd);
    }
    return (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
}

/* Each checkpoint changes the spool directory, which is two levels above the draft. */
bool ut_writer_seems_at_work(const struct ut_writer *writer)
{
    static const char *const signs[] = { UT_HEARTBEAT_NAME, UT_ARCHIVE_NAME, "../.." };
    time_t now = time(NULL);

    for (size_t i = 0; !writer->is_here && i < UT_COUNT_OF(signs); i++) {
        time_t then = (time_t)(ut_writer_changed_at(writer, signs[i]) / NS_PER_S);

        if (UT_MAX(now, then) - UT_MIN(now, then) < SILENCE_S)
            return true;
    }
    return writer->lives_here;
}

/* The rename comes first, or a writer that still lives might publish what is left of its archive.
 * An overlay file system cannot rename what lies in its image, where nobody writes. */
static void take_away(const struct ut_writer *writer, const struct writer_search *search)
{
    char old[PATH_MAX];

    if (!ut_path_format(old, "%s/%s%s", search->spools, OLD_PREFIX, search->taker))
        return;
    if (rename(writer->directory, old) == 0)
        ut_remove_tree(old);
    else if (errno == EXDEV)
        ut_remove_tree(writer->directory);
}

static bool judge_writer(const char *name, void *context)
{
    struct writer_search *search = context;
    struct ut_writer writer;

    if (!describe(&writer, search->spools, name))
        return true;
    search->is_found = search->holds(&writer);
    if (!search->is_found && search->taker)
        take_away(&writer, search);
    return !search->is_found;
}

static bool find_writer(struct writer_search search)
{
    char path[PATH_MAX];
    struct stat status;

    if (ut_path_format(path, "%s/%s", search.spools, UT_DRAFT_NAME) && lstat(path, &status) == 0 &&
        S_ISDIR(status.st_mode))
        ut_list_directory(path, judge_writer, &search);
    return search.is_found;
}

bool ut_draft_has_writer(const char *directory, bool (*holds)(const struct ut_writer *writer))
{
    char spools[PATH_MAX];

    return ut_path_format(spools, "%s/%s", directory, UT_SPOOL_NAME) &&
           find_writer((struct writer_search){ .spools = spools, .holds = holds });
}

/* Makes `path`, and in it the writer's directory with its heartbeat. */
static bool make_draft(const char *path, const char *writer)
{
    char entry[PATH_MAX];

    return mkdir(path, 0777) == 0 && ut_path_format(entry, "%s/%s", path, writer) &&
           mkdir(entry, 0777) == 0 &&
           ut_path_format(entry, "%s/%s/%s", path, writer, UT_HEARTBEAT_NAME) &&
           ut_make_empty_file(entry);
}

/* Renames a directory onto a name that is free or is an empty directory's, or else removes it. The
 * look at `proof` decides, since NFS may report a failure if it has sent the request twice. */
static bool put_in_place(bool is_made, const char *made, const char *place, const char *proof)
{
    char path[PATH_MAX];
    struct stat status;

    if (is_made)
        rmdir(place); /* not every file system renames onto an empty directory */
    if (is_made && rename(made, place) == 0)
        return true;

    int cause = errno;
    bool is_placed = is_made && ut_path_format(path, "%s/%s", place, proof) &&
                     lstat(path, &status) == 0 && lstat(made, &status) != 0;
    bool is_taken = is_made && (cause == EEXIST || cause == ENOTEMPTY ||
                                (lstat(place, &status) == 0 && S_ISDIR(status.st_mode)));

    ut_remove_tree(made);
    errno = is_taken ? EWOULDBLOCK : cause;
    return is_placed;
}

bool ut_draft_start_run(struct ut_draft *draft, const char *directory, const char *id)
{
    char made[PATH_MAX], place[PATH_MAX], entry[PATH_MAX];

    if (!ut_path_format(made, "%s/%s%s", directory, UT_EARLY_SPOOL_PREFIX, draft->writer) ||
        !ut_path_format(place, "%s/%s", directory, UT_SPOOL_NAME))
        return false;

    bool is_made =
        mkdir(made, 0700) == 0 && ut_path_format(entry, "%s/%s%s", made, UT_ID_PREFIX, id) &&
        ut_make_empty_file(entry) && ut_path_format(entry, "%s/%s", made, UT_DRAFT_NAME) &&
        make_draft(entry, draft->writer) &&
        ut_path_format(entry, "%s/%s", UT_DRAFT_NAME, draft->writer);

    return put_in_place(is_made, made, place, entry) &&
           ut_handle_open(&draft->run, directory, id, NULL);
}

bool ut_draft_take(struct ut_draft *draft, bool (*is_at_work)(const struct ut_writer *writer))
{
    char spools[PATH_MAX], made[PATH_MAX], place[PATH_MAX];

    if (!ut_handle_path(&draft->run, spools, ".") ||
        !ut_path_format(made, "%s/%s%s", spools, NEW_PREFIX, draft->writer) ||
        !ut_path_format(place, "%s/%s", spools, UT_DRAFT_NAME))
        return false;
    if (find_writer((struct writer_search){ spools, is_at_work, draft->writer, false })) {
        errno = EWOULDBLOCK;
        return false;
    }
    draft->has_predecessor = true;
    return put_in_place(make_draft(made, draft->writer), made, place, draft->writer);
}

bool ut_draft_join(struct ut_draft *draft, const char *directory, const char *writer)
{
    char proof[sizeof draft->run.proof];
    struct ut_marker marker;

    *draft = (struct ut_draft){ .has_predecessor = true, .stays_in_place = true };
    snprintf(draft->writer, sizeof draft->writer, "%s", writer);
    snprintf(proof, sizeof proof, "%s/%s", UT_DRAFT_NAME, draft->writer);
    return ut_directory_read_marker(directory, &marker) &&
           ut_handle_open(&draft->run, directory, marker.id, proof);
}

bool ut_draft_path(struct ut_draft *draft, char path[PATH_MAX])
{
    if (ut_handle_path(&draft->run, path, "%s/%s", UT_DRAFT_NAME, draft->writer))
        return true;
    ut_path_format(path, "/proc/self/fd/%s", UT_DRAFT_NAME);
    return false;
}

/* OTF2 makes the directories above an archive, so a draft without a heartbeat may be one that has
 * been taken away. The file is opened because NFS then asks its server. */
bool ut_draft_is_held(struct ut_draft *draft)
{
    char path[PATH_MAX];
    int fd = ut_handle_path(&draft->run, path, "%s/%s/%s", UT_DRAFT_NAME, draft->writer,
                            UT_HEARTBEAT_NAME)
                 ? open(path, O_RDONLY | O_CLOEXEC)
                 : -1;

    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool find_rank_file(const char *name, void *context)
{
    struct clearing *clearing = context;

    clearing->has_ranks = isdigit((unsigned char)*name) && !strstr(name, UT_DRAFT_SUFFIX);
    return !clearing->has_ranks;
}

/* A new draft may be on its way to its place, so it stays while there is anything to write. */
static bool clear_entry(const char *name, void *context)
{
    const struct clearing *clearing = context;
    char path[PATH_MAX];
    bool serves_spools = strcmp(name, UT_DONE_NAME) == 0 || ut_starts_with(name, UT_ID_PREFIX) ||
                         ut_starts_with(name, NEW_PREFIX) || strstr(name, UT_DRAFT_SUFFIX);

    if ((ut_starts_with(name, OLD_PREFIX) || strcmp(name, UT_ENDED_EARLY_NAME) == 0 ||
         (serves_spools && !clearing->has_ranks)) &&
        ut_path_format(path, "%s/%s", clearing->spools, name))
        ut_remove_tree(path);
    return true;
}

/* Only an empty directory can be removed, so the last steps cannot harm a successor. */
void ut_draft_release(struct ut_draft *draft)
{
    char spools[PATH_MAX], path[PATH_MAX];
    struct clearing clearing = { spools, false };
    int saved_errno = errno;

    if (ut_handle_path(&draft->run, spools, ".")) {
        if (ut_list_directory(spools, find_rank_file, &clearing))
            ut_list_directory(spools, clear_entry, &clearing);
        if (ut_draft_path(draft, path))
            ut_remove_tree(path);
        if (ut_path_format(path, "%s/%s", spools, UT_DRAFT_NAME))
            rmdir(path);
        if (ut_path_format(path, "%s/../%s", spools, UT_SPOOL_NAME))
            rmdir(path);
    }
    ut_handle_close(&draft->run);
    errno = saved_errno;
}
