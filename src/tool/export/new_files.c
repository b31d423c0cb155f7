#include "tool/export/new_files.h"

#include "base/files.h"
#include "base/say.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool remember(struct ut_new_files *files, const char *path)
{
    ut_bytes_put_text(&files->made, path);
    if (!files->made.failed)
        return true;
    remove(path);
    errno = ENOMEM;
    return false;
}

static bool fail(const char *directory, const char *name, int error)
{
    ut_say("cannot write to %s/%s: %s", directory, name, strerror(error));
    return false;
}

bool ut_new_files_add_directory(struct ut_new_files *files, const char *parent, const char *name)
{
    char path[PATH_MAX];

    return (ut_path_format(path, "%s/%s", parent, name) && mkdir(path, 0777) == 0 &&
            remember(files, path)) ||
           fail(parent, name, errno);
}

bool ut_new_files_add(struct ut_new_files *files, const char *directory, const char *name,
                      const struct ut_bytes *content)
{
    char path[PATH_MAX];

    if (content->failed)
        return fail(directory, name, ENOMEM);
    if (!ut_path_format(path, "%s/%s", directory, name))
        return fail(directory, name, errno);

    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd < 0)
        return fail(directory, name, errno);

    int error =
        remember(files, path) && ut_write_at(fd, content->data, content->size, 0) ? 0 : errno;

    /* A network file system may report a full disk only now. */
    if (close(fd) != 0 && error == 0)
        error = errno;
    return error == 0 || fail(directory, name, error);
}

void ut_new_files_end(struct ut_new_files *files, bool keeps)
{
    /* Backwards, so that a directory is empty when its turn comes. */
    for (size_t start = keeps ? 0 : files->made.size; start-- > 0;) {
        if (start == 0 || files->made.data[start - 1] == '\0')
            remove(files->made.data + start);
    }
    ut_bytes_free(&files->made);
}
