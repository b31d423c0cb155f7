#include "spool/sweep.h"

#include "base/files.h"
#include "run/directory.h"
#include "spool/file.h"
#include "spool/format.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { WEEK_S = 7 * 24 * 3600 };

/* Not the reader, which calls malloc. */
static bool find_home(int fd, const struct ut_spool_header *header, char home[PATH_MAX])
{
    struct ut_spool_block block;

    home[0] = '\0';
    for (uint64_t at = header->header_size;
         at < header->used && ut_read_at(fd, &block, sizeof block, at) && block.tag != 0;
         at += sizeof block + block.size) {
        if (block.tag == UT_BLOCK_HOME &&
            (block.size > PATH_MAX || !ut_read_at(fd, home, block.size, at + sizeof block)))
            return false;
    }
    return home[0] == '/' && memchr(home, '\0', PATH_MAX);
}

/* The run may have been moved, and another have taken its place. */
static bool is_awaited(const struct ut_spool_header *header, const char *home)
{
    static char path[PATH_MAX];
    const char *suffix = strrchr(home, '.');
    struct ut_marker marker;

    if (!suffix || !ut_path_format(path, "%.*s%s", (int)(suffix - home), home, UT_JOURNAL_SUFFIX))
        return false;
    if (strcmp(suffix, UT_STATE_SUFFIX) == 0)
        return strncmp(home, UT_NODE_MEMORY "/", sizeof UT_NODE_MEMORY) != 0 &&
               access(path, F_OK) == 0;
    ut_path_cut(path);
    ut_path_cut(path);
    return strcmp(suffix, UT_CHECKPOINT_SUFFIX) == 0 && ut_directory_read_marker(path, &marker) &&
           strncmp(marker.id, header->run_id, sizeof header->run_id) == 0;
}

static bool send_home(int fd)
{
    static char home[PATH_MAX];
    struct ut_spool_header header;

    if (!ut_read_at(fd, &header, sizeof header, 0) ||
        memcmp(header.magic, UT_SPOOL_MAGIC, sizeof header.magic) != 0 ||
        !find_home(fd, &header, home) || !is_awaited(&header, home))
        return false;
    if (ut_spool_copy_file(fd, home))
        return true;
    /* Without its spool directory, the run has been finished from the checkpoint. */
    ut_path_cut(home);
    return access(home, F_OK) != 0;
}

/* A writer holds its lock from before it writes the header until it ends. */
static bool consider(const char *name, void *unused)
{
    static char path[PATH_MAX];
    const char *suffix = strrchr(name, '.');
    struct stat status;

    (void)unused;
    if (strncmp(name, UT_EARLY_SPOOL_PREFIX, strlen(UT_EARLY_SPOOL_PREFIX)) != 0 ||
        !ut_path_format(path, "%s/%s", UT_NODE_MEMORY, name) || lstat(path, &status) != 0 ||
        status.st_uid != geteuid())
        return true;

    bool is_old = time(NULL) - status.st_ctime > WEEK_S;
    int fd = S_ISREG(status.st_mode) && strcmp(suffix, UT_STATE_SUFFIX) == 0
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW)
                 : -1;

    if (S_ISDIR(status.st_mode) && is_old)
        ut_remove_flat_directory(path);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && (send_home(fd) || is_old))
        unlink(path);
    if (fd >= 0)
        close(fd);
    return true;
}

void ut_sweep_node_memory(void)
{
    ut_list_directory(UT_NODE_MEMORY, consider, NULL);
}
