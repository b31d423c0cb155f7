#include "spool/writer.h"

#include "base/files.h"
#include "base/lock.h"
#include "base/memory.h"
#include "spool/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>

enum {
    EXTENT_STEP = 64 * 1024, /* a multiple of every page size in use */
    FIRST_EXTENT = 256 * 1024,
    LARGEST_EXTENT = 8 * 1024 * 1024,
};

static const char node_memory[] = "/dev/shm";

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
    bool state_stays, journal_stays;
    struct extent *newest;
    size_t extent_count;
    size_t reserved; /* the end of the block between reserve and commit */
    uint64_t slots;
} spool;

/* On a network file system a store to a mapping can block on a server or end in SIGBUS. Unknown
 * types count as such. */
static bool is_local(const char *directory)
{
    static const uint32_t local_types[] = {
        EXT4_SUPER_MAGIC,      0x58465342 /* XFS */, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        OVERLAYFS_SUPER_MAGIC, 0x2fc12fc1 /* ZFS */, TMPFS_MAGIC,       RAMFS_MAGIC,
    };
    struct statfs status;

    if (statfs(directory, &status) != 0)
        return false;
    for (size_t i = 0; i < UT_COUNT_OF(local_types); i++) {
        if ((uint32_t)status.f_type == local_types[i])
            return true;
    }
    return false;
}

/* Blocks are reserved before they are mapped: a store to a hole on a full disk is a SIGBUS. */
static bool allocate_in_file(uint64_t offset, size_t size)
{
    int fd = ut_spool_file_descriptor(&spool.state);

    if (fd >= 0)
        errno = posix_fallocate(fd, (off_t)offset, (off_t)size);
    return fd >= 0 && errno == 0;
}

static char *map_from_file(uint64_t offset, size_t size)
{
    if (!allocate_in_file(offset, size))
        return NULL;

    void *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, spool.state.fd, (off_t)offset);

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

static bool add_extent(size_t needed)
{
    struct extent *previous = spool.newest;
    struct extent *extent = ut_arena_alloc(sizeof *extent);

    if (!extent)
        return false;
    extent->previous = previous;
    extent->offset = previous ? previous->offset + previous->size : 0;
    extent->size = UT_MIN(UT_MAX(extent->offset / 4, FIRST_EXTENT), LARGEST_EXTENT);
    extent->size = UT_ROUND_UP(UT_MAX(extent->size, needed), EXTENT_STEP);

    if (!previous || previous->in_file)
        extent->view.bytes = map_from_file(extent->offset, extent->size);
    extent->in_file = extent->view.bytes != NULL;
    /* On a full disk the profile goes on in memory; only its safety from a kill is lost. */
    if (!extent->in_file)
        extent->view.bytes = ut_pages_alloc(extent->size);
    if (!extent->view.bytes)
        return false;

    if (previous && previous->in_file && !extent->in_file)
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

bool ut_spool_create_files(const char *directory, const char *name, bool stay)
{
    bool local = is_local(directory);

    spool.journal_stays = stay;
    spool.state_stays = stay || !local;
    if (ut_spool_file_create(&spool.journal, directory, name, UT_JOURNAL_SUFFIX) &&
        ut_spool_file_create(&spool.state, local ? directory : node_memory, name,
                             UT_STATE_SUFFIX) &&
        allocate_in_file(0, FIRST_EXTENT))
        return true;

    int cause = errno;

    ut_spool_remove_files();
    errno = cause;
    return false;
}

bool ut_spool_open(void)
{
    if (!add_extent(0))
        return false;
    ut_spool_header = (struct ut_spool_header *)(void *)spool.newest->view.bytes;
    ut_spool_header->version = UT_SPOOL_VERSION;
    ut_spool_header->header_size = sizeof *ut_spool_header;
    ut_spool_header->ranks = 1;
    ut_spool_header->exit_status = UT_NO_EXIT_STATUS;
    memcpy(ut_spool_header->magic, UT_SPOOL_MAGIC, sizeof UT_SPOOL_MAGIC);
    publish(spool.newest, sizeof *ut_spool_header);
    return true;
}

bool ut_spool_has_files(void)
{
    return spool.state.exists;
}

void *ut_spool_reserve(enum ut_block_tag tag, size_t size)
{
    size = UT_ROUND_UP(size, 8);

    size_t needed = sizeof(struct ut_spool_block) + size;

    ut_lock_take(&spool.lock);
    if (needed > spool.newest->size - spool.newest->view.used && !add_extent(needed)) {
        ut_lock_drop(&spool.lock);
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
        return NULL;
    }

    struct ut_spool_block *block = next_block(spool.newest);

    *block = (struct ut_spool_block){ tag, (uint32_t)size };
    spool.reserved = spool.newest->view.used + needed;
    return block + 1;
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

bool ut_spool_flush(struct ut_spool_location *location, struct ut_spool_window *window)
{
    window->sequence = atomic_load(&location->position) / UT_WINDOW_WORDS;

    /* Each window names the slot of the next, so a reader follows one thread without a search. */
    ut_lock_take(&spool.lock);
    if (window->sequence == 0)
        window->next_slot = location->first_slot = spool.slots++;

    uint64_t slot = window->next_slot;
    int fd = ut_spool_file_descriptor(&spool.journal);

    window->next_slot = spool.slots++;
    ut_lock_drop(&spool.lock);
    return fd >= 0 && ut_write_at(fd, window, sizeof *window, slot * sizeof *window);
}

bool ut_spool_join(const char *directory, const char *name)
{
    bool move_state = !spool.state_stays;

    ut_lock_take(&spool.lock);
    bool joined = ut_spool_file_join(&spool.state, directory, name, UT_STATE_SUFFIX, move_state) &&
                  ut_spool_file_join(&spool.journal, directory, name, UT_JOURNAL_SUFFIX,
                                     !spool.journal_stays);
    ut_lock_drop(&spool.lock);
    return joined;
}

void ut_spool_remove_files(void)
{
    ut_lock_take(&spool.lock);
    ut_spool_file_remove(&spool.state);
    ut_spool_file_remove(&spool.journal);
    ut_lock_drop(&spool.lock);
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
