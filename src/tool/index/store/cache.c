#include "tool/index/store/cache.h"

#include "base/checksum.h"
#include "base/entries.h"
#include "base/files.h"
#include "model/run_files.h"
#include "tool/index/store/stamp.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A smaller trace is indexed in a few milliseconds, so its index is not kept. */
enum { LEAST_KEPT_BYTES = 1000000 };
enum { SECONDS_IN_USER_CACHE = 7 * 24 * 3600 };

/* The files of the last place: stamp and name -> descriptor + 1. */
static struct ut_map own_files;

static bool find_user_cache(char path[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

    if (cache && *cache == '/')
        return ut_path_format(path, "%s/unitrace", cache);
    return home && *home == '/' && ut_path_format(path, "%s/.cache/unitrace", home);
}

static bool name_directory(struct ut_cache *cache)
{
    const char *anchor = cache->anchor;
    char user_cache[PATH_MAX];

    *cache->directory = '\0';
    if (cache->place == UT_BESIDE_TRACE)
        return ut_path_format(cache->directory, "%.*s" UT_INDEX_NAME,
                              (int)(basename(anchor) - anchor), anchor);
    return cache->place == UT_IN_PROCESS ||
           (find_user_cache(user_cache) &&
            ut_path_format(cache->directory, "%s/%016" PRIx64, user_cache,
                           ut_hash_bytes(0, anchor, strlen(anchor))));
}

static bool remove_if_old(const char *name, void *user_cache)
{
    char path[PATH_MAX];
    struct stat status;

    if (ut_path_format(path, "%s/%s", (const char *)user_cache, name) &&
        lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_mtime < time(NULL) - SECONDS_IN_USER_CACHE)
        ut_remove_flat_directory(path);
    return true;
}

/* Clearing must never reach through a link, or into another user's files. */
static bool is_own_directory(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           access(path, W_OK) == 0;
}

/* The index shows what the trace shows, so only its owner may read it. */
static bool make_directory(struct ut_cache *cache)
{
    char user_cache[PATH_MAX];

    if (!name_directory(cache))
        return false;
    if (cache->place == UT_IN_PROCESS)
        return true;
    if (cache->place == UT_IN_USER_CACHE && find_user_cache(user_cache) &&
        ut_make_directories(user_cache))
        ut_list_directory(user_cache, remove_if_old, user_cache);
    mkdir(cache->directory, S_IRWXU);
    return is_own_directory(cache->directory);
}

/* A file in another user's run would stand in the way of that user's own index, and of rm -r. */
static bool is_own_run(const struct ut_cache *cache)
{
    char path[PATH_MAX];

    memcpy(path, cache->anchor, sizeof path);
    ut_path_cut(path);
    return is_own_directory(path);
}

void ut_cache_open(struct ut_cache *cache, const char *anchor, uint64_t profile_checksum,
                   const char *key_file)
{
    char folder[PATH_MAX], resolved[PATH_MAX];
    bool has_key_file = false;

    memset(cache, 0, sizeof *cache);
    if (!ut_path_format(folder, "%.*s.", (int)(basename(anchor) - anchor), anchor) ||
        !realpath(folder, resolved) ||
        !ut_path_format(cache->anchor, "%s/%s", resolved, basename(anchor)))
        ut_path_format(cache->anchor, "%s", anchor);

    struct ut_trace_stamp trace = ut_stamp_of_trace(cache->anchor);

    cache->stamp = trace.stamp + ut_key_of(ut_file_stamp("/proc/self/exe"), profile_checksum);
    cache->trace_bytes = trace.bytes;

    enum ut_cache_place first = cache->trace_bytes < LEAST_KEPT_BYTES ? UT_IN_PROCESS
                                : is_own_run(cache)                   ? UT_BESIDE_TRACE
                                                                      : UT_IN_USER_CACHE;

    for (enum ut_cache_place place = first; place <= UT_IN_PROCESS && !has_key_file; place++) {
        struct ut_bytes contents = { 0 };

        cache->place = place;
        has_key_file = name_directory(cache) &&
                       (place == UT_IN_PROCESS || is_own_directory(cache->directory)) &&
                       ut_cache_load(cache, key_file, &contents);
        ut_bytes_free(&contents);
    }
    for (cache->place = has_key_file ? cache->place : first; !make_directory(cache);)
        cache->place++;
}

void ut_cache_clear(const struct ut_cache *cache)
{
    if (*cache->directory)
        ut_remove_entries(cache->directory, "");
}

bool ut_cache_move_on(struct ut_cache *cache)
{
    if (cache->place == UT_IN_PROCESS)
        return false;
    ut_remove_flat_directory(cache->directory);
    do
        cache->place++;
    while (!make_directory(cache));
    return true;
}

static uint64_t key_of(const struct ut_cache *cache, const char *name)
{
    return ut_hash_bytes(cache->stamp, name, strlen(name)) | 1;
}

int ut_cache_create_temporary(const struct ut_cache *cache)
{
    const char *temporary = *cache->directory ? cache->directory : getenv("TMPDIR");
    char path[PATH_MAX];

    if (!*cache->directory && cache->trace_bytes < LEAST_KEPT_BYTES)
        return memfd_create(UT_INDEX_NAME, MFD_CLOEXEC);

    int fd =
        ut_path_format(path, "%s/unitrace-XXXXXX", temporary && *temporary ? temporary : "/tmp")
            ? mkostemp(path, O_CLOEXEC)
            : -1;

    if (fd >= 0)
        unlink(path);
    return fd;
}

/* Another command may still be reading the file of that name, so it is replaced and not emptied. */
int ut_cache_create(const struct ut_cache *cache, const char *name)
{
    char path[PATH_MAX], draft[PATH_MAX];
    int fd = -1;

    if (*cache->directory) {
        if (ut_path_format(path, "%s/%s", cache->directory, name) &&
            ut_path_format(draft, "%s-XXXXXX", path) && (fd = mkostemp(draft, O_CLOEXEC)) >= 0)
            rename(draft, path);
    } else if ((fd = ut_cache_create_temporary(cache)) >= 0) {
        struct ut_map_slot *slot = ut_map_slot(&own_files, key_of(cache, name));

        if (slot->number > 0)
            close((int)slot->number - 1);
        slot->number = (unsigned)(fcntl(fd, F_DUPFD_CLOEXEC, 0) + 1);
    }
    return fd;
}

void ut_cache_remove(const struct ut_cache *cache, const char *name)
{
    char path[PATH_MAX];

    if (*cache->directory && ut_path_format(path, "%s/%s", cache->directory, name))
        unlink(path);
}

static int open_file(const struct ut_cache *cache, const char *name)
{
    const struct ut_map_slot *own = ut_map_find(&own_files, key_of(cache, name));
    char path[PATH_MAX];

    if (!*cache->directory)
        return own ? fcntl((int)own->number - 1, F_DUPFD_CLOEXEC, 0) : -1;
    return ut_path_format(path, "%s/%s", cache->directory, name)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : -1;
}

uint64_t ut_cache_seal(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 ? ut_stamp_of_file(&status) : 0;
}

int ut_cache_reopen(const struct ut_cache *cache, const char *name, uint64_t seal)
{
    int fd = open_file(cache, name);

    if (fd < 0 || ut_cache_seal(fd) == seal)
        return fd;
    close(fd);
    return -1;
}

void ut_cache_save(const struct ut_cache *cache, const char *name, const struct ut_bytes *contents)
{
    uint64_t checksum = XXH64(contents->data, contents->size, key_of(cache, name));
    int fd = contents->failed ? -1 : ut_cache_create(cache, name);

    if (fd < 0)
        return;
    if (ut_write_at(fd, contents->data, contents->size, sizeof checksum))
        ut_write_at(fd, &checksum, sizeof checksum, 0);
    close(fd);
}

bool ut_cache_load(const struct ut_cache *cache, const char *name, struct ut_bytes *contents)
{
    int fd = open_file(cache, name);
    struct stat status;
    uint64_t checksum;
    bool is_whole = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                    ut_read_at(fd, &checksum, sizeof checksum, 0) &&
                    ut_bytes_extend(contents, (size_t)status.st_size - sizeof checksum) &&
                    ut_read_at(fd, contents->data, contents->size, sizeof checksum) &&
                    XXH64(contents->data, contents->size, key_of(cache, name)) == checksum;

    if (fd >= 0)
        close(fd);
    if (!is_whole)
        ut_bytes_free(contents);
    return is_whole;
}
