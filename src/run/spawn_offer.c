#include "run/spawn_offer.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/hash.h"
#include "model/run_files.h"
#include "run/lookup.h"
#include "run/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Hydra tells the spawned processes only which job they belong to, and not which rank has asked. */
static uint64_t key_of_hydra_job(void)
{
    struct ut_proc proc;

    for (long pid = getppid(); ut_proc_read(&proc, pid); pid = proc.parent) {
        const char *port = strcmp(proc.name, "hydra_pmi_proxy") == 0
                               ? ut_proc_argument_after(pid, "--control-port")
                               : NULL;

        if (port)
            return ut_hash_bytes(0, port, strlen(port)) | 1;
    }
    return 0;
}

static uint64_t key_of_rank(const char *space, const char *rank)
{
    return ut_hash_bytes(ut_hash_word(strtoul(rank, NULL, 10)), space, strlen(space)) | 1;
}

/* Open MPI's port is JOB.RANK:TAG, of the rank that has opened it. In version 4, the job is its
 * namespace. In version 5, namespaces are LAUNCH@N, and the job's low 16 bits are N. */
static uint64_t key_of_parent(void)
{
    const char *port = getenv("OMPI_PARENT_PORT"), *dot = port ? strchr(port, '.') : NULL;
    const char *own = getenv("PMIX_NAMESPACE"), *at = own ? strrchr(own, '@') : NULL;
    char space[320];

    if (!dot)
        return getenv("PMI_SPAWNED") ? key_of_hydra_job() : 0;
    if (at)
        snprintf(space, sizeof space, "%.*s@%lu", (int)(at - own), own,
                 strtoul(port, NULL, 10) & 0xffff);
    else
        snprintf(space, sizeof space, "%.*s", (int)(dot - port), port);
    return key_of_rank(space, dot + 1);
}

static uint64_t own_key(void)
{
    const char *space = getenv("PMIX_NAMESPACE"), *rank = getenv("PMIX_RANK");
    uint64_t of_hydra = key_of_hydra_job();

    return of_hydra || !space || !rank ? of_hydra : key_of_rank(space, rank);
}

static bool path_of(char path[PATH_MAX], const char *directory, uint64_t key)
{
    return key && ut_path_format(path, "%s/%sspawn-%u-%016" PRIx64, directory,
                                 UT_EARLY_SPOOL_PREFIX, (unsigned)geteuid(), key);
}

/* Ranks that share a key may write at once, so each renames a whole file into place. */
static void write_in(const char *directory, uint64_t key, const void *contents, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];

    if (!path_of(path, directory, key) || !ut_path_format(draft, "%s.%d", path, (int)getpid()))
        return;
    /* A draft that exists is another host's. */
    if (ut_make_file(draft, 0600, contents, size) ? rename(draft, path) != 0 : errno != EEXIST)
        unlink(draft);
}

void ut_spawn_offer_make(const char *shared, const void *contents, size_t size)
{
    uint64_t key = own_key();

    write_in(UT_NODE_MEMORY, key, contents, size);
    write_in(shared, key, contents, size);
}

void ut_spawn_offer_withdraw(const char *shared)
{
    uint64_t key = own_key();
    char path[PATH_MAX];

    if (path_of(path, UT_NODE_MEMORY, key))
        unlink(path);
    if (path_of(path, shared, key))
        unlink(path);
}

/* Anyone can write to these directories. */
static bool read_in(const char *directory, uint64_t key, void *contents, size_t size)
{
    char path[PATH_MAX];
    struct stat status;

    if (!path_of(path, directory, key))
        return false;
    ut_lookup_refresh(path);

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    bool is_read = fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
                   (size_t)status.st_size == size && ut_read_at(fd, contents, size, 0);

    if (fd >= 0)
        close(fd);
    return is_read;
}

bool ut_spawn_offer_read(const char *shared, void *contents, size_t size)
{
    uint64_t key = key_of_parent();

    return read_in(UT_NODE_MEMORY, key, contents, size) || read_in(shared, key, contents, size);
}
