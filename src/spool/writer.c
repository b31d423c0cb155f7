#include "spool/writer.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "model/run_files.h"
#include "spool/checkpoint.h"
#include "spool/file.h"
#include "spool/queue.h"
#include "spool/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    EXTENT_STEP = 64 * 1024, /* a multiple of every page size in use */
    FIRST_EXTENT = 256 * 1024,
    LARGEST_EXTENT = 8 * 1024 * 1024,
};

struct extent {
    struct ut_spool_extent view;
    size_t size;
    uint64_t offset;
    bool in_file;
    struct extent *previous;
};

struct ut_spool_header *ut_spool_header;

static struct {
    struct ut_lock lock; /* no other lock is taken under it */
    struct ut_spool_file state, journal;
    bool state_stays, journal_stays, is_private;
    struct extent *newest;
    size_t extent_count;
    size_t reserved;           /* the end of the block between reserve and commit */
    struct ut_lock copying;    /* held while a checkpoint is written; the other is taken under it */
    char home[PATH_MAX];       /* where a later job is to put the state, if this one is killed */
    struct ut_run_handle *run; /* NULL until it has joined one */
    char name[16], checkpoint[UT_ENTRY_SIZE]; /* in that run's spool directory */
} spool;

/* Blocks are reserved before they are mapped: a store to a hole on a full disk is a SIGBUS. */
static bool allocate_in_file(uint64_t offset, size_t size)
{
    int fd = ut_spool_file_descriptor(&spool.state);

    return fd >= 0 && ut_reserve_blocks(fd, offset, size);
}

static char *map_from_file(uint64_t offset, size_t size)
{
    if (!allocate_in_file(offset, size))
        return NULL;

    void *bytes = ut_sys_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                              ut_spool_file_descriptor(&spool.state), offset);

    return bytes == MAP_FAILED ? NULL : bytes;
}

static void publish(struct extent *extent, size_t used)
{
    extent->view.used = used;
    if (extent->in_file)
        atomic_store_explicit(&ut_spool_header->used, extent->offset + used, memory_order_release);
}

static struct ut_spool_block *next_block(const struct extent *extent)
{
    return (struct ut_spool_block *)(void *)(extent->view.bytes + extent->view.used);
}

static bool add_extent(size_t needed, bool must_be_in_file)
{
    struct extent *previous = spool.newest;
    struct extent *extent = ut_arena_alloc(sizeof *extent);

    if (!extent)
        return false;
    extent->previous = previous;
    extent->offset = previous ? previous->offset + previous->size : 0;
    extent->size = UT_MIN(UT_MAX(extent->offset / 4, FIRST_EXTENT), LARGEST_EXTENT);
    extent->size = UT_ROUND_UP(UT_MAX(extent->size, needed), EXTENT_STEP);

    if (!previous || (previous->in_file && !spool.is_private))
        extent->view.bytes = map_from_file(extent->offset, extent->size);
    extent->in_file = extent->view.bytes != NULL;
    /* On a full disk the profile goes on in memory; only its safety from a kill is lost. */
    if (!extent->in_file && !must_be_in_file)
        extent->view.bytes = ut_pages_alloc(extent->size);
    if (!extent->view.bytes)
        return false;

    if (previous && previous->in_file && !extent->in_file && !spool.is_private)
        ut_spool_note_gap(UT_GAP_STATE_CUT);
    if (previous && previous->view.used < previous->size) {
        size_t rest = previous->size - previous->view.used - sizeof(struct ut_spool_block);

        *next_block(previous) = (struct ut_spool_block){ UT_BLOCK_PADDING, (uint32_t)rest };
        publish(previous, previous->size);
    }
    spool.newest = extent;
    spool.extent_count++;
    return true;
}

/* This lock shows other containers that the process lives, and no child inherits it. It is not the
 * only such sign, since the program may close the descriptor. */
static void set_record_lock(short type)
{
    int saved_errno = errno, fd = ut_spool_file_descriptor(&spool.state);

    if (fd >= 0)
        UT_SYSCALL(SYS_fcntl, fd, F_SETLK, &(struct flock){ .l_type = type });
    errno = saved_errno;
}

bool ut_spool_create_files(const char *directory, const char *name, unsigned placement)
{
    bool is_beside = !(placement & UT_SPOOL_IN_MEMORY) && ut_spool_is_local(directory);

    spool.journal_stays = placement & UT_SPOOL_STAYS;
    spool.state_stays = spool.journal_stays || !is_beside;
    if (!is_beside && !(placement & UT_SPOOL_NO_SWEEP))
        ut_sweep_node_memory();
    if (ut_path_format(spool.home, "%s/%s%s", directory, name, UT_STATE_SUFFIX) &&
        ut_spool_file_create(&spool.journal, directory, name, UT_JOURNAL_SUFFIX) &&
        ut_spool_file_create(&spool.state, is_beside ? directory : UT_NODE_MEMORY, name,
                             UT_STATE_SUFFIX) &&
        allocate_in_file(0, FIRST_EXTENT)) {
        if (!is_beside)
            UT_SYSCALL(SYS_flock, spool.state.fd, LOCK_EX);
        set_record_lock(F_WRLCK);
        return true;
    }

    int cause = errno;

    ut_spool_remove_files();
    errno = cause;
    return false;
}

static void note_launch(const struct ut_spool_launch *facts, const char *output)
{
    struct ut_spool_launch *launch =
        ut_spool_reserve(UT_BLOCK_LAUNCH, sizeof *launch + strlen(output) + 1);

    if (launch) {
        *launch = *facts;
        memcpy(launch->output, output, strlen(output));
        ut_spool_commit();
    }
}

static void note_home(void)
{
    if (spool.state_stays)
        ut_spool_add(UT_BLOCK_HOME, spool.home, strlen(spool.home) + 1);
}

bool ut_spool_open(const struct ut_spool_launch *launch, const char *output,
                   uint64_t most_journal_bytes)
{
    if (!add_extent(0, false))
        return false;
    ut_spool_header = (struct ut_spool_header *)(void *)spool.newest->view.bytes;
    ut_spool_header->version = UT_SPOOL_VERSION;
    ut_spool_header->header_size = sizeof *ut_spool_header;
    ut_spool_header->ranks = 1;
    ut_spool_header->exit_status = UT_NO_EXIT_STATUS;
    memcpy(ut_spool_header->magic, UT_SPOOL_MAGIC, sizeof UT_SPOOL_MAGIC);
    publish(spool.newest, sizeof *ut_spool_header);
    ut_queue_start(most_journal_bytes);
    note_launch(launch, output);
    note_home();
    return true;
}

bool ut_spool_has_files(void)
{
    return spool.state.exists;
}

static void *reserve(enum ut_block_tag tag, size_t size, bool must_be_in_file)
{
    size = UT_ROUND_UP(size, 8);

    size_t needed = sizeof(struct ut_spool_block) + size;

    ut_lock_take(&spool.lock);
    if ((must_be_in_file && !spool.newest->in_file) ||
        (needed > spool.newest->size - spool.newest->view.used &&
         !add_extent(needed, must_be_in_file))) {
        ut_lock_drop(&spool.lock);
        return NULL;
    }

    struct ut_spool_block *block = next_block(spool.newest);

    *block = (struct ut_spool_block){ tag, (uint32_t)size };
    spool.reserved = spool.newest->view.used + needed;
    return block + 1;
}

void *ut_spool_reserve(enum ut_block_tag tag, size_t size)
{
    void *body = reserve(tag, size, false);

    if (!body)
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
    return body;
}

void *ut_spool_reserve_in_file(enum ut_block_tag tag, size_t size)
{
    return reserve(tag, size, true);
}

void ut_spool_commit(void)
{
    publish(spool.newest, spool.reserved);
    ut_lock_drop(&spool.lock);
}

void ut_spool_add(enum ut_block_tag tag, const void *body, size_t size)
{
    void *stored = ut_spool_reserve(tag, size);

    if (stored) {
        memcpy(stored, body, size);
        ut_spool_commit();
    }
}

int ut_spool_journal_descriptor(void)
{
    int fd = ut_spool_file_own_descriptor(&spool.journal);

    if (fd >= 0)
        return fd;
    ut_lock_take(&spool.lock);
    fd = ut_spool_file_descriptor(&spool.journal);
    ut_lock_drop(&spool.lock);
    return fd;
}

void ut_spool_close_private_descriptors(void)
{
    ut_spool_files_close_own();
}

static void remove_checkpoint(void)
{
    if (spool.run)
        unlinkat(ut_handle_descriptor(spool.run), spool.checkpoint, 0);
}

static void set_run(struct ut_run_handle *run)
{
    spool.run = run;
    snprintf(spool.name, sizeof spool.name, "%u", (unsigned)ut_spool_header->rank);
    snprintf(spool.checkpoint, sizeof spool.checkpoint, "%s%s", spool.name, UT_CHECKPOINT_SUFFIX);
}

/* The state comes last: wherever it is found after a kill, the journal can be found too. */
bool ut_spool_join(struct ut_run_handle *run)
{
    ut_lock_take(&spool.copying);
    remove_checkpoint();
    ut_lock_take(&spool.lock);
    set_run(run);

    bool has_joined =
        ut_path_format(spool.home, "%s/%s", run->spools, spool.checkpoint) &&
        ut_spool_file_join(&spool.journal, run, spool.name, UT_JOURNAL_SUFFIX,
                           !spool.journal_stays) &&
        ut_spool_file_join(&spool.state, run, spool.name, UT_STATE_SUFFIX, !spool.state_stays);

    ut_lock_drop(&spool.lock);
    ut_lock_drop(&spool.copying);
    if (has_joined)
        note_home();
    return has_joined;
}

void ut_spool_change_run(struct ut_run_handle *run)
{
    ut_lock_take(&spool.copying);
    ut_lock_take(&spool.lock);
    spool.state.entry[0] = spool.journal.entry[0] = '\0';
    set_run(run);
    ut_lock_drop(&spool.lock);
    ut_lock_drop(&spool.copying);
}

static bool is_outside(const struct ut_spool_file *file)
{
    return file->exists && !ut_spool_file_is_in_run(file);
}

bool ut_spool_is_outside_run(void)
{
    return spool.run && spool.run->is_open &&
           (is_outside(&spool.state) || is_outside(&spool.journal));
}

/* A network file system keeps the journal's windows in this node's cache until it is told. */
static bool write_state(int fd, const void *checkpoint)
{
    if (!ut_checkpoint_write(fd, checkpoint))
        return false;
    ut_lock_take(&spool.lock);

    int journal = is_outside(&spool.journal) ? -1 : ut_spool_file_descriptor(&spool.journal);

    ut_lock_drop(&spool.lock);
    if (journal >= 0 && !ut_spool_is_local(spool.run->spools))
        fdatasync(journal);
    return true;
}

static bool copy_state(const struct ut_spool_checkpoint *checkpoint)
{
    return ut_spool_write_file(ut_handle_descriptor(spool.run), spool.checkpoint, write_state,
                               checkpoint);
}

bool ut_spool_write_checkpoint(const struct ut_spool_checkpoint *checkpoint)
{
    ut_lock_take(&spool.copying);

    bool is_written = !ut_spool_is_outside_run() || copy_state(checkpoint);

    ut_lock_drop(&spool.copying);
    return is_written;
}

bool ut_spool_move_into_run(void)
{
    if (!spool.run || !spool.run->is_open)
        return true;

    bool needs_copy = ut_spool_is_outside_run() || (ut_spool_has_files() && !spool.newest->in_file);

    ut_lock_take(&spool.copying);

    bool is_copied = !needs_copy || copy_state(NULL);

    ut_lock_take(&spool.lock);
    if (needs_copy && is_copied)
        ut_spool_file_remove(&spool.state);

    bool is_moved =
        is_copied && ut_spool_file_fetch(&spool.journal, spool.run, spool.name, UT_JOURNAL_SUFFIX);

    set_record_lock(F_UNLCK);
    ut_lock_drop(&spool.lock);
    ut_lock_drop(&spool.copying);
    return is_moved;
}

/* The spool may be taken into the results, and deleted, while it is being copied. */
void ut_spool_move_to_journal(void)
{
    static char directory[PATH_MAX];

    if (!spool.state_stays || spool.journal_stays || !spool.state.exists)
        return;
    memcpy(directory, spool.home, sizeof directory);
    ut_path_cut(directory);

    int place = ut_open_high(directory, O_RDONLY | O_DIRECTORY);
    int fd = ut_spool_file_descriptor(&spool.state);

    if (fd >= 0 && ut_spool_copy_file(fd, place, basename(spool.home)))
        ut_spool_file_remove(&spool.state);
    if (place >= 0)
        close(place);
    if (access(spool.journal.path, F_OK) != 0 && unlink(spool.home) == 0)
        rmdir(directory);
}

void ut_spool_remove_files(void)
{
    ut_lock_take(&spool.copying);
    remove_checkpoint();
    spool.run = NULL;
    ut_lock_take(&spool.lock);
    ut_spool_file_remove(&spool.state);
    ut_spool_file_remove(&spool.journal);
    ut_lock_drop(&spool.lock);
    ut_lock_drop(&spool.copying);
}

void ut_spool_make_private(void)
{
    int saved_errno = errno, fd = spool.is_private ? -1 : ut_spool_file_descriptor(&spool.state);

    for (struct extent *extent = spool.newest; extent && fd >= 0; extent = extent->previous) {
        if (extent->in_file)
            ut_sys_mmap(extent->view.bytes, extent->size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, extent->offset);
    }
    spool.is_private = true;
    errno = saved_errno;
}

void ut_spool_disown(void)
{
    int saved_errno = errno;

    ut_spool_make_private();
    ut_spool_file_close(&spool.state);
    ut_spool_file_close(&spool.journal);
    ut_queue_start(0);
    spool.run = NULL;
    ut_lock_drop(&spool.lock);
    ut_lock_drop(&spool.copying);
    errno = saved_errno;
}

void ut_spool_forget(void)
{
    memset(&spool, 0, sizeof spool);
    ut_queue_set_descendant(NULL);
}

struct ut_spool_extent *ut_spool_extents(size_t *count, int *journal_fd)
{
    ut_lock_take(&spool.lock);
    const struct extent *extent = spool.newest;
    size_t newest_used = extent->view.used;

    *count = spool.extent_count;
    *journal_fd = ut_spool_file_descriptor(&spool.journal);
    ut_lock_drop(&spool.lock);

    /* Not under the lock: the program's malloc may record events. */
    struct ut_spool_extent *extents = calloc(*count, sizeof *extents);

    for (size_t i = *count; extents && i-- > 0; extent = extent->previous) {
        extents[i].bytes = extent->view.bytes;
        extents[i].used = i + 1 == *count ? newest_used : extent->view.used;
    }
    return extents;
}
