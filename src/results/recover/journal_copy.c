#include "results/recover/journal_copy.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALL_BYTES = 4 << 20 };

static bool name_copy(char path[PATH_MAX], const struct ut_spool_reader *spool,
                      const char *directory)
{
    return spool->header && spool->journal_path &&
           ut_path_format(path, "%s/%" PRIu32 "-%" PRIu64 UT_JOURNAL_SUFFIX, directory,
                          spool->header->rank, (uint64_t)spool->header->identity.pid);
}

static bool copy_bytes(int from, int to, off_t size)
{
    for (off_t offset = 0; offset < size;) {
        if (sendfile(to, from, &offset, (size_t)(size - offset)) <= 0)
            return false;
    }
    return true;
}

static void copy(struct ut_spool_reader *spool, const char *directory, off_t most_bytes)
{
    char path[PATH_MAX], *kept;
    struct stat status;

    if (!name_copy(path, spool, directory) || strcmp(path, spool->journal_path) == 0)
        return;

    int from = open(spool->journal_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    int to = from >= 0 && fstat(from, &status) == 0 && status.st_size <= most_bytes
                 ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)
                 : -1;

    if (to >= 0 && copy_bytes(from, to, status.st_size) && (kept = strdup(path))) {
        free(spool->journal_path);
        spool->journal_path = kept;
    } else if (to >= 0) {
        unlink(path);
    }
    if (to >= 0)
        close(to);
    if (from >= 0)
        close(from);
}

void ut_journal_copy_if_small(struct ut_spool_reader *spool, const char *directory)
{
    copy(spool, directory, SMALL_BYTES);
}

void ut_journal_copy_if_reused(struct ut_spool_reader *spool, const char *directory)
{
    bool may_be_reused = false;

    UT_FOR_EACH(location, spool->locations)
        may_be_reused |= location->live->head_windows > 0;
    if (may_be_reused)
        copy(spool, directory, INT64_MAX);
}

void ut_journal_copy_remove(const struct ut_spool_reader *spool, const char *directory)
{
    char path[PATH_MAX];

    if (name_copy(path, spool, directory))
        unlink(path);
}
