/* POSIX's calls on files, which Fortran's runtime, C++'s streams and HDF5 make too. Each variant of
 * a function is shown under the plain name. */
#include "operations.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/uio.h>

static bool has_mode(int flags)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

static int unwatched(int fd)
{
    ut_io_forget(fd);
    return fd;
}

/* Sets `fd`. */
#define OPENING(name, shown, flags, ...)                                                           \
    if (UT_IO_PATH_IS_WATCHED()) {                                                                 \
        UT_IO_CALL(shown, FILE_IO_METADATA, UT_ALWAYS);                                            \
        fd = UT_NEXT(name)(__VA_ARGS__);                                                           \
        ut_io_opened(&call, fd, UT_BY_POSIX, path, flags);                                         \
    } else {                                                                                       \
        fd = unwatched(UT_NEXT(name)(__VA_ARGS__));                                                \
    }

#define OPEN(name, shown, flags, parameters, ...)                                                  \
    UT_WRAPPER(int, name, UNPACKED parameters)                                                     \
    {                                                                                              \
        int fd;                                                                                    \
                                                                                                   \
        OPENING(name, shown, flags, __VA_ARGS__)                                                   \
        return fd;                                                                                 \
    }

#define OPEN_WITH_MODE(name, shown, parameters, ...)                                               \
    UT_WRAPPER(int, name, UNPACKED parameters, ...)                                                \
    {                                                                                              \
        va_list rest;                                                                              \
        int fd;                                                                                    \
                                                                                                   \
        va_start(rest, flags);                                                                     \
        mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;                                  \
        va_end(rest);                                                                              \
        OPENING(name, shown, flags, __VA_ARGS__, mode)                                             \
        return fd;                                                                                 \
    }

#define CREATED (O_WRONLY | O_CREAT | O_TRUNC)
#define UNIQUE (O_RDWR | O_CREAT | O_EXCL)

/* clang-format off */
#define OPENERS(size) \
    OPEN_WITH_MODE(open##size, "open", (const char *path, int flags), path, flags) \
    OPEN_WITH_MODE(openat##size, "openat", (int at, const char *path, int flags), at, path, flags) \
    OPEN(__open##size##_2, "open", flags, (const char *path, int flags), path, flags) \
    OPEN(__openat##size##_2, "openat", flags, (int at, const char *path, int flags), at, path, flags) \
    OPEN(creat##size, "creat", CREATED, (const char *path, mode_t mode), path, mode) \
    OPEN(mkstemp##size, "mkstemp", UNIQUE, (char *path), path) \
    OPEN(mkostemp##size, "mkstemp", UNIQUE | flags, (char *path, int flags), path, flags)

OPENERS()
OPENERS(64)
/* clang-format on */

/* It is forgotten first: once it is closed, another thread may get the number. */
UT_WRAPPER(int, close, int fd)
{
    uint32_t handle = ut_io_forget(fd);

    if (!handle || !UT_IO_IS_WATCHED())
        return UT_NEXT(close)(fd);
    UT_IO_CALL("close", FILE_IO_METADATA, UT_ALWAYS);

    int result = UT_NEXT(close)(fd);

    ut_io_closed(&call, handle);
    return result;
}

/* A copy is looked at when it is first used. */
UT_WRAPPER(int, dup2, int fd, int copy)
{
    return unwatched(UT_NEXT(dup2)(fd, copy));
}

UT_WRAPPER(int, dup3, int fd, int copy, int flags)
{
    return unwatched(UT_NEXT(dup3)(fd, copy, flags));
}

#if __GLIBC_PREREQ(2, 34)
UT_WRAPPER(int, close_range, unsigned first, unsigned last, int flags)
{
    ut_io_forget_range(first, last);
    return UT_NEXT(close_range)(first, last, flags);
}

UT_WRAPPER(void, closefrom, int first)
{
    ut_io_forget_range((unsigned)UT_MAX(first, 0), UINT32_MAX);
    UT_NEXT(closefrom)(first);
}
#endif

UT_WRAPPER(int, unlink, const char *path)
{
    if (!UT_IO_PATH_IS_WATCHED())
        return UT_NEXT(unlink)(path);
    UT_IO_CALL("unlink", FILE_IO_METADATA, UT_ALWAYS);

    int result = UT_NEXT(unlink)(path);

    ut_call_returned(&call);

    uint32_t file = result == 0 && call.state == UT_CALL_SHOWN ? ut_io_file_at(path) : 0;

    if (file)
        ut_io_unlinked(&call, file);
    return result;
}

/* `after` may use `call`, `handle` and `result`. */
#define ON_FILE(type, name, shown, role, after, parameters, ...)                                   \
    UT_WRAPPER(type, name, UNPACKED parameters)                                                    \
    {                                                                                              \
        uint32_t handle = UT_IO_IS_WATCHED() ? ut_io_handle(fd, UT_BY_POSIX) : 0;                  \
                                                                                                   \
        if (!handle)                                                                               \
            return UT_NEXT(name)(__VA_ARGS__);                                                     \
        UT_IO_CALL(shown, role, UT_AS_STREAM);                                                     \
        type result = UT_NEXT(name)(__VA_ARGS__);                                                  \
                                                                                                   \
        after;                                                                                     \
        return result;                                                                             \
    }

#define MOVE(name, shown, flags, asked, offset, parameters, ...)                                   \
    ON_FILE(ssize_t, name, shown, FILE_IO,                                                         \
            ut_io_moved(&call, handle, flags, asked, result, offset, 0), parameters, __VA_ARGS__)

/* After a failure the list may not be readable. */
static size_t size_of(const struct iovec *parts, int count, ssize_t result)
{
    size_t size = 0;

    for (int i = 0; result >= 0 && i < count; i++)
        size += parts[i].iov_len;
    return size;
}

#define BUFFER int fd, void *data, size_t size
#define PARTS int fd, const struct iovec *parts, int count
#define IN_PARTS size_of(parts, count, result)

/* clang-format off */
#define MOVERS(verb, flags) \
    MOVE(verb, #verb, flags, size, UT_NO_OFFSET, (BUFFER), fd, data, size) \
    MOVE(verb##v, #verb "v", flags, IN_PARTS, UT_NO_OFFSET, (PARTS), fd, parts, count) \
    MOVERS_AT(verb, flags, , 2) \
    MOVERS_AT(verb, flags, 64, 64v2)

#define MOVERS_AT(verb, flags, bits, second) \
    MOVE(p##verb##bits, "p" #verb, flags, size, at, (BUFFER, off_t at), fd, data, size, at) \
    MOVE(p##verb##v##bits, "p" #verb "v", flags, IN_PARTS, at, (PARTS, off_t at), fd, parts, count, at) \
    MOVE(p##verb##v##second, "p" #verb "v", flags, IN_PARTS, at, (PARTS, off_t at, int how), fd, parts, count, at, how)

#define OTHERS(bits) \
    MOVE(__pread##bits##_chk, "pread", 0, size, at, (BUFFER, off_t at, size_t room), fd, data, size, at, room) \
    ON_FILE(off_t, lseek##bits, "lseek", FILE_IO_METADATA, ut_io_sought(&call, handle, result >= 0, to, whence, result), \
            (int fd, off_t to, int whence), fd, to, whence) \
    ON_FILE(int, ftruncate##bits, "ftruncate", FILE_IO_METADATA, ut_io_touched(&call, handle), (int fd, off_t size), fd, size)

#define FLUSH(name) \
    ON_FILE(int, name, #name, FILE_IO, ut_io_moved(&call, handle, UT_IO_FLUSH, 0, 0, UT_NO_OFFSET, 0), (int fd), fd)

MOVERS(read, 0)
MOVERS(write, UT_IO_WRITE)
MOVE(__read_chk, "read", 0, size, UT_NO_OFFSET, (BUFFER, size_t room), fd, data, size, room)
OTHERS()
OTHERS(64)
FLUSH(fsync)
FLUSH(fdatasync)
/* clang-format on */

#define PRINTERS(name, with_list, parameters, ...)                                                 \
    ON_FILE(int, with_list, "vdprintf", FILE_IO, PRINTED, (UNPACKED parameters, va_list rest),     \
            __VA_ARGS__, rest)                                                                     \
                                                                                                   \
    UT_WRAPPER(int, name, UNPACKED parameters, ...)                                                \
    {                                                                                              \
        uint32_t handle = UT_IO_IS_WATCHED() ? ut_io_handle(fd, UT_BY_POSIX) : 0;                  \
        va_list rest;                                                                              \
        int result;                                                                                \
                                                                                                   \
        va_start(rest, format);                                                                    \
        if (handle) {                                                                              \
            UT_IO_CALL("dprintf", FILE_IO, UT_AS_STREAM);                                          \
            result = UT_NEXT(with_list)(__VA_ARGS__, rest);                                        \
            PRINTED;                                                                               \
        } else {                                                                                   \
            result = UT_NEXT(with_list)(__VA_ARGS__, rest);                                        \
        }                                                                                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define PRINTED                                                                                    \
    ut_io_moved(&call, handle, UT_IO_WRITE, (size_t)UT_MAX(result, 0), result, UT_NO_OFFSET, 0)

/* clang-format off */
PRINTERS(dprintf, vdprintf, (int fd, const char *format), fd, format)
PRINTERS(__dprintf_chk, __vdprintf_chk, (int fd, int level, const char *format), fd, level, format)
/* clang-format on */
