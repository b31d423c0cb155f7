#include "cli/locate.h"

#include "base/files.h"
#include "base/say.h"
#include "run/directory.h"
#include "spool/format.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct search {
    const char *parent;
    char newest[PATH_MAX]; /* empty until one is found */
    char newest_id[UT_RUN_ID_SIZE];
};

static bool has_profile(const char *directory, char profile[PATH_MAX])
{
    return ut_path_format(profile, "%s/%s", directory, UT_PROFILE_NAME) &&
           access(profile, F_OK) == 0;
}

static bool is_run(const char *directory, char id[UT_RUN_ID_SIZE])
{
    char profile[PATH_MAX];

    return ut_directory_run_id(directory, id, UT_RUN_ID_SIZE) || has_profile(directory, profile);
}

static bool consider(const char *name, void *context)
{
    struct search *search = context;
    char directory[PATH_MAX], id[UT_RUN_ID_SIZE];
    bool is_here = strcmp(search->parent, ".") == 0;

    if (ut_path_format(directory, "%s%s%s", is_here ? "" : search->parent, is_here ? "" : "/",
                       name) &&
        is_run(directory, id) && (!search->newest[0] || strcmp(id, search->newest_id) > 0)) {
        memcpy(search->newest, directory, sizeof directory);
        memcpy(search->newest_id, id, sizeof id);
    }
    return true;
}

static bool profile_of_run(const char *directory, char profile[PATH_MAX])
{
    if (has_profile(directory, profile))
        return true;
    if (ut_directory_is_live(directory))
        ut_say("%s is still running; its profile is written when it ends", directory);
    else
        ut_say("%s has no profile: the job was killed, ended without MPI_Finalize or exit "
               "handlers, or could not write it",
               directory);
    return false;
}

static bool profile_in(const char *directory, bool was_given, char profile[PATH_MAX])
{
    struct search search = { .parent = directory };

    if (is_run(directory, search.newest_id))
        return profile_of_run(directory, profile);
    if (!ut_list_directory(directory, consider, &search))
        ut_say("cannot read %s: %s", directory, strerror(errno));
    else if (search.newest[0])
        return profile_of_run(search.newest, profile);
    else if (was_given)
        ut_say("%s is not a run and holds none: a run's directory has a file %s", directory,
               UT_PROFILE_NAME);
    else
        ut_say("there is no run in this directory; name one, or make one with 'unitrace run'");
    return false;
}

static bool profile_beside(const char *anchor, char profile[PATH_MAX])
{
    const char *name = basename(anchor);

    if (strcmp(name, UT_ANCHOR_NAME) == 0 &&
        ut_path_format(profile, "%.*s%s", (int)(name - anchor), anchor, UT_PROFILE_NAME) &&
        access(profile, F_OK) == 0)
        return true;
    ut_say("%s is not part of a run: there is no %s with it", anchor, UT_PROFILE_NAME);
    return false;
}

bool ut_locate_profile(const char *given, char profile[PATH_MAX])
{
    const char *suffix = given ? strrchr(given, '.') : NULL;
    struct stat status;

    if (!given)
        return profile_in(".", false, profile);
    if (stat(given, &status) != 0) {
        ut_say("cannot read %s: %s", given, strerror(errno));
        return false;
    }
    if (S_ISDIR(status.st_mode))
        return profile_in(given, true, profile);
    if (suffix && strcmp(suffix, ".otf2") == 0)
        return profile_beside(given, profile);
    return ut_path_format(profile, "%s", given);
}
