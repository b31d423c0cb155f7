#include "run/roll_call.h"

#include "base/files.h"
#include "run/directory.h"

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

static bool path_of(char path[PATH_MAX], const struct ut_roll_call *call, const char *name)
{
    return call->directory[0] && ut_path_format(path, "%s/%s", call->directory, name);
}

static bool own_path(char path[PATH_MAX], const struct ut_roll_call *call)
{
    return call->directory[0] && ut_path_format(path, "%s/%ld", call->directory, call->rank);
}

void ut_roll_call_answer(struct ut_roll_call *call, const char *shared)
{
    bool has_one_host = ut_launcher_has_one_host();
    char path[PATH_MAX];
    struct stat status;

    call->rank = ut_launcher_rank();
    call->patience_ms = has_one_host ? ONE_HOST_MS : MANY_HOSTS_MS;
    if (!ut_path_format(call->directory, "%s/%sroll-%u-%016" PRIx64,
                        has_one_host ? UT_NODE_MEMORY : shared, UT_EARLY_SPOOL_PREFIX,
                        (unsigned)geteuid(), ut_launcher_key()) ||
        (mkdir(call->directory, 0700) != 0 && errno != EEXIST) ||
        lstat(call->directory, &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || !own_path(path, call) ||
        (symlink("here", path) != 0 && errno != EEXIST))
        call->directory[0] = '\0';
}

static bool count_answer(const char *name, void *count)
{
    *(uint32_t *)count += isdigit((unsigned char)*name) != 0;
    return true;
}

static uint32_t count_answers(const struct ut_roll_call *call)
{
    uint32_t count = 0;

    ut_list_directory(call->directory, count_answer, &count);
    return count;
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

/* A link is made whole or not at all, also on NFS, and only by the first who tries. */
bool ut_roll_call_has_all(struct ut_roll_call *call, uint32_t rank, uint32_t size)
{
    char path[PATH_MAX], verdict[8] = "";
    unsigned waited_ms = 0;
    bool has_all = false;

    if (!path_of(path, call, "verdict"))
        return false;
    if (rank == 0) {
        while (!(has_all = count_answers(call) == size) &&
               pause_within(&waited_ms, call->patience_ms))
            continue;
    } else {
        bool awaits_first = true;

        /* Rank 0 counts. If it has answered, it will decide, though it may be slow to start. */
        while (readlink(path, verdict, sizeof verdict - 1) < 0 &&
               pause_within(&waited_ms, call->patience_ms + (awaits_first ? TO_DECIDE_MS : 0))) {
            char first[PATH_MAX];
            struct stat status;

            awaits_first = path_of(first, call, "0") && lstat(first, &status) == 0;
        }
    }
    if (!verdict[0] && symlink(has_all ? "all" : "some", path) == 0)
        return has_all;
    return readlink(path, verdict, sizeof verdict - 1) > 0 && strcmp(verdict, "all") == 0;
}

bool ut_roll_call_leads(const struct ut_roll_call *call)
{
    char path[PATH_MAX];

    return !path_of(path, call, "leader") || symlink("taken", path) == 0 || errno != EEXIST;
}

void ut_roll_call_tell(const struct ut_roll_call *call, const void *news, size_t size)
{
    char draft[PATH_MAX], path[PATH_MAX];
    int fd = path_of(draft, call, "draft") && path_of(path, call, "news")
                 ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                 : -1;
    bool is_written = fd >= 0 && ut_write_at(fd, news, size, 0);

    if (fd >= 0 && close(fd) == 0 && is_written)
        rename(draft, path);
}

bool ut_roll_call_hear(const struct ut_roll_call *call, void *news, size_t size)
{
    char path[PATH_MAX];
    unsigned waited_ms = 0;
    int fd = -1;

    while (path_of(path, call, "news") && (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0 &&
           pause_within(&waited_ms, call->patience_ms + TO_DECIDE_MS))
        continue;

    bool has_heard = fd >= 0 && ut_read_at(fd, news, size, 0);

    if (fd >= 0)
        close(fd);
    return has_heard;
}

static bool find_answer(const char *name, void *found)
{
    return !(*(bool *)found = isdigit((unsigned char)*name));
}

void ut_roll_call_leave(struct ut_roll_call *call)
{
    char path[PATH_MAX];
    bool has_others = false;

    if (!own_path(path, call))
        return;
    unlink(path);
    if (ut_list_directory(call->directory, find_answer, &has_others) && !has_others)
        ut_remove_flat_directory(call->directory);
    call->directory[0] = '\0';
}
