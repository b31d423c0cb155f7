/* The directory holds empty files ROUND.RANK, ROUND.RANK.left and ROUND.last, and ROUND.run with
 * the news. Creating one exclusively is the only lock. */
#include "run/rendezvous.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/hash.h"
#include "model/run_files.h"
#include "run/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOOKS = 2500, NS_BETWEEN_LOOKS = 2000000, LAUNCH_NAME_SIZE = 64 };

#define LEFT ".left"

struct census {
    uint32_t round, arrived, left;
    bool has_later_round;
};

/* All of a launch's directories start with it. */
static void name_launch(char name[LAUNCH_NAME_SIZE], uint64_t launch_key)
{
    snprintf(name, LAUNCH_NAME_SIZE, "%slaunch-%u-%016" PRIx64, UT_EARLY_SPOOL_PREFIX,
             (unsigned)geteuid(), launch_key);
}

static bool name_directory(char directory[PATH_MAX], struct ut_rendezvous_point point)
{
    char launch[LAUNCH_NAME_SIZE];

    name_launch(launch, point.launch_key);
    return ut_path_format(directory, "%s/%s-%016" PRIx64, point.place, launch,
                          ut_hash_bytes(point.kind, point.program, strlen(point.program)));
}

static bool name_file(char path[PATH_MAX], const struct ut_rendezvous *rendezvous, const char *name)
{
    return ut_path_format(path, "%s/%" PRIu32 ".%s", rendezvous->directory, rendezvous->round,
                          name);
}

static bool create(const struct ut_rendezvous *rendezvous, const char *name)
{
    char path[PATH_MAX];

    return name_file(path, rendezvous, name) && ut_make_empty_file(path);
}

static bool create_own(const struct ut_rendezvous *rendezvous, const char *suffix)
{
    char name[32];

    snprintf(name, sizeof name, "%" PRIu32 "%s", rendezvous->rank, suffix);
    return create(rendezvous, name);
}

/* Anyone can write to a node's memory. */
static bool make_own_directory(const char *path)
{
    struct stat status;

    return (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &status) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

bool ut_rendezvous_arrive(struct ut_rendezvous *rendezvous, struct ut_rendezvous_point point,
                          uint32_t rank)
{
    *rendezvous = (struct ut_rendezvous){ .kind = point.kind, .rank = rank };
    if (!name_directory(rendezvous->directory, point) || !make_own_directory(rendezvous->directory))
        return false;
    while (!create_own(rendezvous, "")) {
        /* The last process of the round before may have removed the directory just now. */
        if (errno == EEXIST)
            rendezvous->round++;
        else if (errno == ENOENT && make_own_directory(rendezvous->directory))
            rendezvous->round = 0;
        else
            return false;
    }
    rendezvous->is_first = create(rendezvous, "run");
    return rendezvous->is_first || errno == EEXIST;
}

void ut_rendezvous_tell(const struct ut_rendezvous *rendezvous, const void *news, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];

    if (name_file(path, rendezvous, "run") && name_file(draft, rendezvous, "draft") &&
        ut_make_file(draft, 0600, news, size))
        rename(draft, path);
}

bool ut_rendezvous_hear(const struct ut_rendezvous *rendezvous, void *news, size_t size)
{
    char path[PATH_MAX];

    for (int look = 0; look < LOOKS && name_file(path, rendezvous, "run"); look++) {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
        bool is_heard = fd >= 0 && ut_read_at(fd, news, size, 0);

        if (fd >= 0)
            close(fd);
        if (is_heard)
            return true;
        nanosleep(&(struct timespec){ .tv_nsec = NS_BETWEEN_LOOKS }, NULL);
        ut_lookup_refresh(path);
    }
    return false;
}

static bool count_entry(const char *name, void *context)
{
    struct census *census = context;
    char *rest;
    unsigned long round = strtoul(name, &rest, 10);

    census->arrived +=
        round == census->round && *rest == '.' && !rest[1 + strspn(rest + 1, "0123456789")];
    census->left += round == census->round && strstr(name, LEFT);
    census->has_later_round |= round > census->round;
    return true;
}

static struct census take_census(const char *directory, uint32_t round)
{
    struct census census = { .round = round };

    ut_list_directory(directory, count_entry, &census);
    return census;
}

/* It goes in one step, and comes back if a rank's next program has arrived meanwhile. */
static void remove_unless_needed(const struct ut_rendezvous *rendezvous)
{
    enum { TRIES = 4 }; /* see wins_as_last */
    char gone[PATH_MAX];

    if (!ut_path_format(gone, "%s.%d", rendezvous->directory, (int)getpid()) ||
        rename(rendezvous->directory, gone) != 0)
        return;
    if (take_census(gone, rendezvous->round).has_later_round &&
        rename(gone, rendezvous->directory) == 0)
        return;
    for (int tries = 0; tries < TRIES && access(gone, F_OK) == 0; tries++)
        ut_remove_flat_directory(gone);
}

/* The winner removes the directory at once. A slower rank may already be inside it, and then makes
 * the file anew; but its path no longer leads there. */
static bool wins_as_last(const struct ut_rendezvous *rendezvous)
{
    char path[PATH_MAX];
    struct stat status;

    return create(rendezvous, "last") && name_file(path, rendezvous, "last") &&
           lstat(path, &status) == 0;
}

bool ut_rendezvous_leave(const struct ut_rendezvous *rendezvous, uint32_t ranks)
{
    if (!create_own(rendezvous, LEFT))
        return false;

    struct census census = take_census(rendezvous->directory, rendezvous->round);

    if (census.left < (rendezvous->kind == UT_RENDEZVOUS_AT_EXIT ? ranks : census.arrived) ||
        !wins_as_last(rendezvous))
        return false;
    if (!census.has_later_round)
        remove_unless_needed(rendezvous);
    return true;
}

void ut_rendezvous_remove(const char *place, uint64_t launch_key)
{
    char launch[LAUNCH_NAME_SIZE];

    name_launch(launch, launch_key);
    ut_remove_entries(place, launch);
}
