#include "run/rank_registry.h"

#include "base/entries.h"
#include "base/files.h"
#include "model/run_files.h"
#include "run/launcher.h"
#include "run/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* No rank leaves MPI_Init before all have entered it, so these only cover the file system's lag. */
enum { ONE_HOST_MS = 500, MANY_HOSTS_MS = 10000, TO_DECIDE_MS = 5000 };

static bool path_of(char path[PATH_MAX], const struct ut_rank_registry *registry, const char *name)
{
    return registry->entries[0] && ut_path_format(path, "%s/%s", registry->decisions, name);
}

static bool entry_path(char path[PATH_MAX], const struct ut_rank_registry *registry, long rank)
{
    return registry->entries[0] && ut_path_format(path, "%s/%ld", registry->entries, rank);
}

static bool make_own_directory(const char *path)
{
    struct stat status;

    return (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &status) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

void ut_rank_registry_join(struct ut_rank_registry *registry, const char *shared)
{
    bool has_one_host = ut_launch()->size > 0 && ut_launch()->local_size == ut_launch()->size;
    char path[PATH_MAX];

    registry->rank = ut_launch()->rank;
    registry->patience_ms = has_one_host ? ONE_HOST_MS : MANY_HOSTS_MS;
    if (!ut_path_format(registry->entries, "%s/%sroll-%u-%016" PRIx64,
                        has_one_host ? UT_NODE_MEMORY : shared, UT_EARLY_SPOOL_PREFIX,
                        (unsigned)geteuid(), ut_launch()->key) ||
        !ut_path_format(registry->decisions, "%s-decisions", registry->entries) ||
        !make_own_directory(registry->entries) || !make_own_directory(registry->decisions) ||
        !entry_path(path, registry, registry->rank) ||
        (symlink("here", path) != 0 && errno != EEXIST))
        registry->entries[0] = '\0';
}

/* The pauses grow, so that many ranks do not flood a file server. False once the time is up. */
static bool pause_within(unsigned *waited_ms, unsigned limit_ms)
{
    unsigned pause_ms = UT_MIN(1 + *waited_ms / 2, 500);

    if (*waited_ms >= limit_ms)
        return false;
    nanosleep(&(struct timespec){ .tv_nsec = pause_ms * 1000000L }, NULL);
    *waited_ms += pause_ms;
    return true;
}

static void await_decision(const struct ut_rank_registry *registry, const char *name,
                           unsigned limit_ms)
{
    unsigned waited_ms = 0;

    while (!ut_lookup_is_listed(registry->decisions, name) && pause_within(&waited_ms, limit_ms))
        continue;
}

bool ut_rank_registry_leads(const struct ut_rank_registry *registry)
{
    char path[PATH_MAX];

    return !path_of(path, registry, "leader") || symlink("taken", path) == 0 || errno != EEXIST;
}

void ut_rank_registry_tell(const struct ut_rank_registry *registry, const void *news, size_t size)
{
    char draft[PATH_MAX], path[PATH_MAX];
    int fd = path_of(draft, registry, "draft") && path_of(path, registry, "news")
                 ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                 : -1;
    bool is_written = fd >= 0 && ut_write_at(fd, news, size, 0);

    if (fd >= 0 && close(fd) == 0 && is_written)
        rename(draft, path);
}

bool ut_rank_registry_hear(const struct ut_rank_registry *registry, void *news, size_t size)
{
    char path[PATH_MAX];

    if (!path_of(path, registry, "news"))
        return false;
    await_decision(registry, "news", registry->patience_ms + TO_DECIDE_MS);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool has_heard = fd >= 0 && ut_read_at(fd, news, size, 0);

    if (fd >= 0)
        close(fd);
    return has_heard;
}

void ut_rank_registry_leave(struct ut_rank_registry *registry)
{
    char path[PATH_MAX];

    if (!entry_path(path, registry, registry->rank))
        return;
    unlink(path);
    if (rmdir(registry->entries) == 0)
        ut_remove_flat_directory(registry->decisions);
    registry->entries[0] = '\0';
}
