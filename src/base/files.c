#include "base/files.h"

#include "base/syscalls.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ut_path_format(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);

    if (length >= 0 && length < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

void ut_path_cut(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        slash[slash == path] = '\0';
}

void ut_path_cut_to_existing(char *path)
{
    struct stat status;

    while (stat(path, &status) != 0 && errno == ENOENT && strrchr(path, '/') && strlen(path) > 1)
        ut_path_cut(path);
}

void ut_path_tidy(char *path)
{
    char *kept = path;

    for (const char *at = path; *at; at++) {
        const char *after = at[0] == '/' && at[1] == '.' ? at + 2 : at + 1;

        if (*at == '/' && (*after == '/' || *after == '\0'))
            at = after - 1;
        else
            *kept++ = *at;
    }
    if (kept == path)
        kept++;
    *kept = '\0';
}

const char *ut_path_from(const char *directory, const char *path)
{
    size_t length = strlen(directory);
    bool is_inside = strncmp(path, directory, length) == 0 && path[length] == '/';

    return is_inside && path[length + 1] != '-' ? path + length + 1 : path;
}

const char *ut_error_text(int error)
{
#if __GLIBC_PREREQ(2, 32)
    const char *text = strerrordesc_np(error);

    return text ? text : "unknown error";
#else
    return strerror(error);
#endif
}

bool ut_make_directories(const char *path)
{
    char prefix[PATH_MAX];
    struct stat status;

    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode);
    }
    if (!ut_path_format(prefix, "%s/", path))
        return false;
    for (char *slash = prefix; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(prefix, F_OK) != 0 && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

bool ut_list_directory(const char *path, bool (*visit)(const char *name, void *context),
                       void *context)
{
    alignas(struct dirent64) char entries[1024];
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool wanted = true;
    long size = 0;

    if (fd < 0)
        return false;
    while (wanted && (size = UT_SYSCALL(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long offset = 0; wanted && offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);

            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                wanted = visit(entry->d_name, context);
            offset += entry->d_reclen;
        }
    }
    close(fd);
    return size >= 0;
}

/* Accounts for one read or write of a series; false if the series cannot go on. */
static bool advance(ssize_t moved, size_t *done)
{
    if (moved > 0)
        *done += (size_t)moved;
    else if (moved == 0)
        errno = ENODATA;
    return moved > 0 || errno == EINTR;
}

bool ut_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        if (!advance(
                UT_SYSCALL(SYS_pwrite64, fd, (const char *)data + done, size - done, offset + done),
                &done))
            return false;
    }
    return true;
}

bool ut_is_lack_of_room(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

bool ut_reserve_blocks(int fd, uint64_t offset, size_t size)
{
    static const char zeros[4096];
    long result;

    while ((result = UT_SYSCALL(SYS_fallocate, fd, 0, offset, size)) != 0 && errno == EINTR)
        continue;
    if (result == 0 || ut_is_lack_of_room(errno))
        return result == 0;
    /* File systems have many ways to say that they lack the call. */
    for (size_t done = 0; done < size; done += sizeof zeros) {
        if (!ut_write_at(fd, zeros, UT_MIN(sizeof zeros, size - done), offset + done))
            return false;
    }
    return true;
}

bool ut_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        if (!advance(pread(fd, (char *)data + done, size - done, (off_t)(offset + done)), &done))
            return false;
    }
    return true;
}

size_t ut_read_start(const char *path, char *buffer, size_t size)
{
    int fd = ut_sys_open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
    size_t length = 0;

    if (fd >= 0) {
        while (length + 1 < size &&
               advance(ut_sys_read(fd, buffer + length, size - 1 - length), &length))
            continue;
        ut_sys_close(fd);
    }
    buffer[length] = '\0';
    return length;
}

uint64_t ut_file_stamp(const char *path)
{
    struct stat status;

    if (ut_sys_stat(path, &status) != 0)
        return 0;
    return (uint64_t)status.st_mtim.tv_sec << 32 ^ (uint64_t)status.st_mtim.tv_nsec ^
           (uint64_t)status.st_size << 16;
}
