#include "tool/export/cubex/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

/* What eleven octal digits hold. Cube reads none of libarchive's ways to say more. */
#define MOST_IN_HEADER ((UINT64_C(1) << 33) - 1)

/* The file remembers a failure, so libarchive need not know of it and can end as usual. */
static la_ssize_t pass_on(UT_UNUSED struct archive *archive, void *file, const void *data,
                          size_t size)
{
    ut_new_file_write(file, data, size);
    return (la_ssize_t)size;
}

bool ut_tar_begin(struct ut_tar *tar, struct ut_new_file *file, uint64_t seconds)
{
    *tar = (struct ut_tar){ archive_write_new(), file, UT_MIN(seconds, MOST_IN_HEADER) };
    return tar->archive && archive_write_set_format_ustar(tar->archive) == ARCHIVE_OK &&
           archive_write_open(tar->archive, file, NULL, pass_on, NULL) == ARCHIVE_OK;
}

bool ut_tar_add(struct ut_tar *tar, const char *name, uint64_t size)
{
    if (size > MOST_IN_HEADER && tar->file->error == 0)
        tar->file->error = EFBIG;

    struct archive_entry *entry = tar->file->error == 0 ? archive_entry_new() : NULL;

    if (!entry)
        return false;
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_perm(entry, 0644);
    archive_entry_set_mtime(entry, (time_t)tar->seconds, 0);
    archive_entry_set_size(entry, (la_int64_t)size);

    bool added = archive_write_header(tar->archive, entry) == ARCHIVE_OK;

    archive_entry_free(entry);
    return added;
}

bool ut_tar_write(struct ut_tar *tar, const void *data, size_t size)
{
    /* libarchive takes at most 2 GiB at once. */
    for (size_t done = 0; done < size && tar->file->error == 0;) {
        la_ssize_t written =
            archive_write_data(tar->archive, (const char *)data + done, size - done);

        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return tar->file->error == 0;
}

bool ut_tar_add_bytes(struct ut_tar *tar, const char *name, const struct ut_bytes *content)
{
    return !content->failed && ut_tar_add(tar, name, content->size) &&
           ut_tar_write(tar, content->data, content->size);
}

bool ut_tar_end(struct ut_tar *tar, bool is_complete)
{
    /* Freeing fills up the last member, which a file with an error ignores. */
    if (!is_complete && tar->file->error == 0)
        tar->file->error = ENOMEM;
    return archive_write_free(tar->archive) == ARCHIVE_OK && is_complete;
}
