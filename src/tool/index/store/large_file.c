#include "tool/index/store/large_file.h"

#include "base/files.h"
#include "base/say.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

/* ext4 accounts for each block on its own, unless it was reserved. On a file server, reserving
 * would cost a request. */
void ut_large_file_start(struct ut_large_file *file, int fd)
{
    struct statfs system;

    file->fd = fd;
    file->error = fd < 0 ? errno : 0;
    file->size = 0;
    file->reserves_blocks =
        fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
}

uint64_t ut_large_file_grow(struct ut_large_file *file, size_t size)
{
    return atomic_fetch_add(&file->size, UT_ROUND_UP(size, UT_SEGMENT_BYTES));
}

void ut_large_file_write(struct ut_large_file *file, const void *data, size_t size, uint64_t offset)
{
    if (file->reserves_blocks && size >= UT_SEGMENT_BYTES)
        fallocate(file->fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
    if (!file->error && !ut_write_at(file->fd, data, size, offset))
        file->error = errno;
}

void ut_large_file_read(int fd, void *data, size_t size, uint64_t offset)
{
    if (!ut_read_at(fd, data, size, offset)) {
        ut_say("cannot read the trace's index: %s", strerror(errno));
        _Exit(EXIT_FAILURE);
    }
}
