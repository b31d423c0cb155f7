#include "spool/sweep.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/text.h"
#include "run/earlier.h"
#include "run/liveness.h"
#include "spool/file.h"
#include "spool/format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { WEEK_S = 7 * 24 * 3600 };

/* The spool's reader cannot do this, because it calls malloc. */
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

/* A state that has not joined a run belongs beside its journal. */
static bool send_to_journal(int fd, const char home[PATH_MAX])
{
    static char path[PATH_MAX];

    if (strncmp(home, UT_NODE_MEMORY "/", sizeof UT_NODE_MEMORY) == 0 ||
        !ut_path_format(path, "%.*s%s", (int)(strrchr(home, '.') - home), home,
                        UT_JOURNAL_SUFFIX) ||
        access(path, F_OK) != 0)
        return false;
    ut_path_cut(path);

    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_sent = ut_spool_copy_file(fd, directory, basename(home));

    if (directory >= 0)
        close(directory);
    return is_sent;
}

/* The run may have been moved, and another have taken its place. */
static bool send_to_run(int fd, const char *id, const char home[PATH_MAX])
{
    static char first[PATH_MAX], moved[PATH_MAX];
    static struct ut_run_handle run;

    memcpy(first, home, sizeof first);
    ut_path_cut(first);
    ut_path_cut(first);

    const char *directory = ut_marker_has_id(first, id)         ? first
                            : ut_earlier_find(first, id, moved) ? moved
                                                                : NULL;

    if (!directory)
        return false;
    /* Without its spools, the run has been finished for good. */
    if (!ut_handle_open(&run, directory, id, "."))
        return errno == ENOENT && ut_has_entry(directory, UT_PROFILE_NAME);

    bool is_sent = ut_handle_is_in_place(&run) &&
                   ut_spool_copy_file(fd, ut_handle_descriptor(&run), basename(home));

    ut_handle_close(&run);
    return is_sent;
}

static bool send_home(int fd, const struct ut_spool_header *header)
{
    static char home[PATH_MAX];
    const char *suffix = find_home(fd, header, home) ? strrchr(home, '.') : NULL;

    if (suffix && strcmp(suffix, UT_STATE_SUFFIX) == 0)
        return send_to_journal(fd, home);
    return suffix && strcmp(suffix, UT_CHECKPOINT_SUFFIX) == 0 &&
           send_to_run(fd, header->run_id, home);
}

/* A writer locks its state before it writes the header. The lock also spares the job's other ranks
 * on this node the same work. */
static bool may_be_removed(int fd, const char *path, bool is_old)
{
    struct ut_spool_header header;

    if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return false;
    if (!ut_read_at(fd, &header, sizeof header, 0) ||
        memcmp(header.magic, UT_SPOOL_MAGIC, sizeof header.magic) != 0)
        return is_old;
    header.run_id[sizeof header.run_id - 1] = '\0';
    header.identity.boot_id[sizeof header.identity.boot_id - 1] = '\0';
    return !ut_process_lives(&header.identity, path) && (send_home(fd, &header) || is_old);
}

static bool consider(const char *name, void *unused)
{
    static char path[PATH_MAX];
    const char *suffix = strrchr(name, '.');
    struct stat status;

    (void)unused;
    if (!ut_starts_with(name, UT_EARLY_SPOOL_PREFIX) ||
        !ut_path_format(path, "%s/%s", UT_NODE_MEMORY, name) || lstat(path, &status) != 0 ||
        status.st_uid != geteuid())
        return true;

    bool is_old = time(NULL) - status.st_ctime > WEEK_S;
    int fd = S_ISREG(status.st_mode) && strcmp(suffix, UT_STATE_SUFFIX) == 0
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW)
                 : -1;

    if (is_old && (S_ISDIR(status.st_mode) || suffix == name)) /* no part of a spool */
        ut_remove_flat_directory(path);
    if (fd >= 0 && may_be_removed(fd, path, is_old))
        unlink(path);
    if (fd >= 0)
        close(fd);
    return true;
}

void ut_sweep_node_memory(void)
{
    ut_list_directory(UT_NODE_MEMORY, consider, NULL);
}
