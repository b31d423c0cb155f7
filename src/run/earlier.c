#include "run/earlier.h"

#include "base/entries.h"
#include "base/files.h"
#include "model/run_files.h"
#include "run/marker.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAMESAKES = 100000 };

#define BESIDE "."
#define INSIDE "/earlier."

/* The profile's draft lies here in the runs of earlier releases. */
static const char *const result_entries[] = { UT_PROFILE_NAME, UT_PROFILE_DRAFT_NAME,
                                              UT_ANCHOR_NAME,  UT_DEFINITIONS_NAME,
                                              UT_ARCHIVE_NAME, UT_PROCESSES_NAME };

struct snapshots {
    char from[PATH_MAX], to[PATH_MAX];
    size_t count;
    int error;
};

bool ut_numbered_name(char path[PATH_MAX], const char *stem, const char *separator, int number)
{
    errno = EEXIST;
    return number < MAX_NAMESAKES &&
           (number ? ut_path_format(path, "%s%s%d", stem, separator, number)
                   : ut_path_format(path, "%s", stem));
}

static bool make_numbered(char path[PATH_MAX], const char *stem, const char *separator)
{
    for (int number = 1; ut_numbered_name(path, stem, separator, number); number++) {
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
static bool make_place(const char *directory, char earlier[PATH_MAX])
{
    if (strcmp(basename(directory), "..") != 0 && make_numbered(earlier, directory, BESIDE)) {
        if (on_one_file_system(earlier, directory))
            return true;
        rmdir(earlier);
    }
    return make_numbered(earlier, directory, INSIDE);
}

/* Many programs keep snapshots of their own in a directory of that name. */
static bool is_snapshot(const struct snapshots *snapshots, const char *name)
{
    char path[PATH_MAX];

    return ut_path_format(path, "%s/%s", snapshots->from, name) &&
           (ut_has_entry(path, UT_PROFILE_NAME) || ut_has_entry(path, UT_PROFILE_DRAFT_NAME));
}

static bool find_snapshot(const char *name, void *context)
{
    struct snapshots *snapshots = context;

    snapshots->count += is_snapshot(snapshots, name);
    return snapshots->count == 0;
}

static bool move_snapshot(const char *name, void *context)
{
    struct snapshots *snapshots = context;

    if (!is_snapshot(snapshots, name))
        return true;
    if ((snapshots->count++ == 0 && mkdir(snapshots->to, 0777) != 0) ||
        !ut_move_entry(snapshots->from, snapshots->to, name))
        snapshots->error = errno;
    return snapshots->error == 0;
}

static bool move_snapshots(const char *directory, const char *earlier)
{
    struct snapshots snapshots = { .count = 0 };

    if (!ut_path_format(snapshots.from, "%s/%s", directory, UT_SNAPSHOTS_NAME) ||
        !ut_path_format(snapshots.to, "%s/%s", earlier, UT_SNAPSHOTS_NAME))
        return false;
    ut_list_directory(snapshots.from, move_snapshot, &snapshots);
    if (snapshots.count > 0)
        rmdir(snapshots.from);
    errno = snapshots.error;
    return snapshots.error == 0;
}

bool ut_earlier_has_results(const char *directory)
{
    struct snapshots snapshots = { .count = 0 };

    for (size_t i = 0; i < UT_COUNT_OF(result_entries); i++) {
        if (ut_has_entry(directory, result_entries[i]))
            return true;
    }
    if (ut_path_format(snapshots.from, "%s/%s", directory, UT_SNAPSHOTS_NAME))
        ut_list_directory(snapshots.from, find_snapshot, &snapshots);
    return snapshots.count > 0;
}

bool ut_earlier_move_results(const char *directory, int marker, char earlier[PATH_MAX])
{
    bool goes_on = make_place(directory, earlier) && ut_marker_copy(marker, earlier);

    for (size_t i = 0; goes_on && i < UT_COUNT_OF(result_entries); i++)
        goes_on = ut_move_entry(directory, earlier, result_entries[i]) || errno == ENOENT;
    /* The index is only a cache, which may be another user's. */
    if (goes_on)
        ut_move_entry(directory, earlier, UT_INDEX_NAME);
    return goes_on && move_snapshots(directory, earlier);
}

static bool find_numbered(const char *directory, const char *separator, const char *id,
                          char earlier[PATH_MAX])
{
    for (int number = 1;
         ut_numbered_name(earlier, directory, separator, number) && access(earlier, F_OK) == 0;
         number++) {
        if (ut_marker_has_id(earlier, id))
            return true;
    }
    return false;
}

bool ut_earlier_find(const char *directory, const char *id, char earlier[PATH_MAX])
{
    return find_numbered(directory, BESIDE, id, earlier) ||
           find_numbered(directory, INSIDE, id, earlier);
}
