#include "run/publish.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/text.h"
#include "model/run_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *const archive_entries[] = { UT_ARCHIVE_NAME, UT_DEFINITIONS_NAME,
                                               UT_ANCHOR_NAME };

struct places {
    char run[PATH_MAX], draft[PATH_MAX];
};

/* The draft is named by way of the run's directory. If the next job has moved the run out of that
 * directory in the meantime, the name leads nowhere, and the next job's files are safe. */
static bool find_places(struct places *places, struct ut_draft *draft)
{
    errno = ENOENT;
    return (draft->stays_in_place ? ut_handle_is_in_place(&draft->run)
                                  : ut_handle_follow(&draft->run)) &&
           ut_draft_is_held(draft) && ut_handle_path(&draft->run, places->run, "..") &&
           ut_path_format(places->draft, "%s/%s/%s/%s", places->run, UT_SPOOL_NAME, UT_DRAFT_NAME,
                          draft->writer);
}

bool ut_publish_is_possible(struct ut_draft *draft)
{
    struct places places;

    return find_places(&places, draft);
}

bool ut_publish_profile(struct ut_draft *draft)
{
    struct places places;

    if (!find_places(&places, draft))
        return false;
    /* A job of an earlier release has set room aside beside its marker. It goes with the draft. */
    if (draft->has_predecessor)
        ut_move_entry(places.run, places.draft, UT_PROFILE_DRAFT_NAME);
    return ut_move_entry(places.draft, places.run, UT_PROFILE_NAME);
}

bool ut_publish_archive(struct ut_draft *draft)
{
    struct places places;
    bool goes_on = find_places(&places, draft);

    for (size_t i = 0; goes_on && i < UT_COUNT_OF(archive_entries); i++) {
        goes_on = !ut_has_entry(places.run, archive_entries[i]);
        errno = EEXIST;
    }
    for (size_t i = 0; goes_on && i < UT_COUNT_OF(archive_entries); i++)
        goes_on = ut_move_entry(places.draft, places.run, archive_entries[i]);
    return goes_on;
}

static bool is_location_file(const char *name, void *are_all)
{
    const char *suffix = name + strspn(name, "0123456789");

    *(bool *)are_all = strcmp(name, UT_CHECKSUMS_NAME) == 0 || strcmp(suffix, ".evt") == 0 ||
                       strcmp(suffix, ".def") == 0 || ut_starts_with(name, ".nfs");
    return *(bool *)are_all;
}

/* The program may keep files of its own in the run's directory, under any name. */
static bool has_only_our_archive(const char *directory)
{
    static const char creator[] = "unitrace ";
    char path[PATH_MAX], anchor[1024];
    struct stat status;
    bool are_location_files = true;

    if (!ut_path_format(path, "%s/%s", directory, UT_ANCHOR_NAME))
        return false;

    size_t size = ut_read_start(path, anchor, sizeof anchor);

    if (size > 0 && !memmem(anchor, size, creator, strlen(creator)))
        return false;
    return ut_path_format(path, "%s/%s", directory, UT_ARCHIVE_NAME) &&
           (lstat(path, &status) != 0 ||
            (S_ISDIR(status.st_mode) &&
             ut_list_directory(path, is_location_file, &are_location_files) && are_location_files));
}

void ut_publish_withdraw_archive(struct ut_draft *draft)
{
    struct places places;
    char withdrawn[PATH_MAX];

    if (!draft->has_predecessor || !find_places(&places, draft) ||
        !has_only_our_archive(places.run) ||
        !ut_path_format(withdrawn, "%s/withdrawn", places.draft) || mkdir(withdrawn, 0777) != 0)
        return;
    for (size_t i = UT_COUNT_OF(archive_entries); i-- > 0;) {
        char path[PATH_MAX];

        /* An overlay file system cannot rename a directory that lies in its image. */
        if (!ut_move_entry(places.run, withdrawn, archive_entries[i]) && errno == EXDEV &&
            ut_path_format(path, "%s/%s", places.run, archive_entries[i]))
            ut_remove_tree(path);
    }
    ut_remove_tree(withdrawn);
}

bool ut_publish_done(struct ut_draft *draft)
{
    struct places places;
    char from[PATH_MAX], to[PATH_MAX];

    if (!find_places(&places, draft) || !ut_path_format(from, "%s/%s", places.draft, UT_DONE_NAME))
        return false;
    /* If no more files can be made, the heartbeat will do. */
    return (ut_make_empty_file(from) ||
            ut_path_format(from, "%s/%s", places.draft, UT_HEARTBEAT_NAME)) &&
           ut_handle_path(&draft->run, to, UT_DONE_NAME) && rename(from, to) == 0;
}
