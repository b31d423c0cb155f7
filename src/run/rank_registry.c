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

static bool path_of(char path[PATH_MAX], const struct ut_roll_call *call, const char *name)
{
    return call->answers[0] && ut_path_format(path, "%s/%s", call->decisions, name);
}

static bool answer_path(char path[PATH_MAX], const struct ut_roll_call *call, long rank)
{
    return call->answers[0] && ut_path_format(path, "%s/%ld", call->answers, rank);
}

static bool make_own_directory(const char *path)
{
    struct stat status;

    return (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &status) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

void ut_roll_call_answer(struct ut_roll_call *call, const char *shared)
{
    bool has_one_host = ut_launch()->size > 0 && ut_launch()->local_size == ut_launch()->size;
    char path[PATH_MAX];

    call->rank = ut_launch()->rank;
    call->patience_ms = has_one_host ? ONE_HOST_MS : MANY_HOSTS_MS;
    if (!ut_path_format(call->answers, "%s/%sroll-%u-%016" PRIx64,
                        has_one_host ? UT_NODE_MEMORY : shared, UT_EARLY_SPOOL_PREFIX,
                        (unsigned)geteuid(), ut_launch()->key) ||
        !ut_path_format(call->decisions, "%s-decisions", call->answers) ||
        !make_own_directory(call->answers) || !make_own_directory(call->decisions) ||
        !answer_path(path, call, call->rank) || (symlink("here", path) != 0 && errno != EEXIST))
        call->answers[0] = '\0';
}

static bool count_answer(const char *name, void *count)
{
    *(uint32_t *)count += isdigit((unsigned char)*name) != 0;
    return true;
}

static uint32_t count_answers(const struct ut_roll_call *call)
{
    uint32_t count = 0;

    ut_list_directory(call->answers, count_answer, &count);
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

static void await_decision(const struct ut_roll_call *call, const char *name, unsigned limit_ms)
{
    unsigned waited_ms = 0;

    while (!ut_lookup_is_listed(call->decisions, name) && pause_within(&waited_ms, limit_ms))
        continue;
}

static bool await_answers(const struct ut_roll_call *call, uint32_t size)
{
    unsigned waited_ms = 0;

    while (count_answers(call) != size) {
        if (!pause_within(&waited_ms, call->patience_ms))
            return false;
    }
    return true;
}

/* A link is made whole or not at all, and only by the first who tries. On NFS the attempt goes to
 * the server, whatever this host remembers. */
bool ut_roll_call_has_all(struct ut_roll_call *call, uint32_t rank, uint32_t size)
{
    char path[PATH_MAX], first[PATH_MAX], verdict[8] = "";
    struct stat status;

    if (!path_of(path, call, "verdict"))
        return false;

    bool has_all = rank == 0 && await_answers(call, size);

    /* Rank 0 counts. If it has answered, it will decide, though it may be slow to start. */
    if (rank != 0) {
        await_decision(call, "verdict", call->patience_ms);
        if (answer_path(first, call, 0) && lstat(first, &status) == 0)
            await_decision(call, "verdict", TO_DECIDE_MS);
    }
    if (symlink(has_all ? "all" : "some", path) == 0)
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

    if (!path_of(path, call, "news"))
        return false;
    await_decision(call, "news", call->patience_ms + TO_DECIDE_MS);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool has_heard = fd >= 0 && ut_read_at(fd, news, size, 0);

    if (fd >= 0)
        close(fd);
    return has_heard;
}

void ut_roll_call_leave(struct ut_roll_call *call)
{
    char path[PATH_MAX];

    if (!answer_path(path, call, call->rank))
        return;
    unlink(path);
    if (rmdir(call->answers) == 0)
        ut_remove_flat_directory(call->decisions);
    call->answers[0] = '\0';
}
