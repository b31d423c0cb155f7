/* C's streams. The system calls that glibc makes for them cannot be wrapped, so the bytes are those
 * that the program hands over or takes. Most calls only touch a buffer, and can be throttled. */
#include "operations.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>

/* Bytes that ungetc has given back count only the first time. C++'s cin does that with each. */
static UT_THREAD_LOCAL struct {
    FILE *stream;
    size_t bytes;
} given_back;

/* Negative for one that lies in memory. */
static int descriptor_of(FILE *stream)
{
    int saved_errno = errno, fd = stream ? fileno_unlocked(stream) : -1;

    errno = saved_errno;
    return fd;
}

static uint32_t handle_of(FILE *stream)
{
    int fd = descriptor_of(stream);

    return fd < 0 ? 0 : ut_io_handle(fd, UT_BY_STDIO);
}

UT_UNWATCHED static uint32_t forget(FILE *stream)
{
    if (!(ut_settings.wrap & UT_WRAP_IO))
        return 0;
    if (given_back.stream == stream)
        given_back.bytes = 0;
    return ut_io_forget(descriptor_of(stream));
}

static FILE *unwatched(FILE *stream)
{
    forget(stream);
    return stream;
}

static int flags_of(const char *mode)
{
    int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;

    return access | (*mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0);
}

#define OPEN(name, shown, path, mode, parameters, ...)                                             \
    UT_WRAPPER(FILE *, name, UNPACKED parameters)                                                  \
    {                                                                                              \
        if (!UT_IO_IS_WATCHED())                                                                   \
            return unwatched(UT_NEXT(name)(__VA_ARGS__));                                          \
        UT_IO_CALL(shown, FILE_IO_METADATA, UT_ALWAYS);                                            \
        FILE *opened = UT_NEXT(name)(__VA_ARGS__);                                                 \
                                                                                                   \
        ut_io_opened(&call, descriptor_of(opened), UT_BY_STDIO, path, flags_of(mode));             \
        return opened;                                                                             \
    }

#define NAMED const char *path, const char *mode

/* clang-format off */
#define OPENERS(bits) \
    OPEN(fopen##bits, "fopen", path, mode, (NAMED), path, mode) \
    OPEN(freopen##bits, "freopen", path ? path : "", mode, (NAMED, FILE *stream), path, mode, unwatched(stream)) \
    OPEN(tmpfile##bits, "tmpfile", "(temporary file)", "w+", (void), )

OPENERS()
OPENERS(64)
/* clang-format on */

UT_WRAPPER(int, fclose, FILE *stream)
{
    uint32_t handle = forget(stream);

    if (!handle || !UT_IO_IS_WATCHED())
        return UT_NEXT(fclose)(stream);
    UT_IO_CALL("fclose", FILE_IO_METADATA, UT_ALWAYS);

    int result = UT_NEXT(fclose)(stream);

    ut_io_closed(&call, handle);
    return result;
}

UT_WRAPPER(int, pclose, FILE *stream)
{
    return UT_NEXT(pclose)(unwatched(stream));
}

UT_WRAPPER(int, ungetc, int byte, FILE *stream)
{
    int result = UT_NEXT(ungetc)(byte, stream);

    if (result != EOF && UT_IO_IS_WATCHED()) {
        given_back.bytes = given_back.stream == stream ? given_back.bytes + 1 : 1;
        given_back.stream = stream;
    }
    return result;
}

struct use {
    FILE *stream;
    size_t pending; /* in its buffer before */
};

static void moved(struct ut_call *call, uint32_t handle, struct use use, uint32_t flags,
                  size_t asked, ssize_t done)
{
    if (flags == 0 && done > 0 && given_back.stream == use.stream) {
        size_t again = UT_MIN(given_back.bytes, (size_t)done);

        given_back.bytes -= again;
        done -= (ssize_t)again;
    }
    ut_io_moved(call, handle, flags, asked, done, UT_NO_OFFSET,
                (ssize_t)(__fpending(use.stream) - use.pending));
}

/* Sets `result`. `before` and `after` may use `call`, `handle` and `use`. */
#define ON_STREAM(stream, shown, role, real_call, before, after)                                   \
    uint32_t handle = UT_IO_IS_WATCHED() ? handle_of(stream) : 0;                                  \
                                                                                                   \
    if (!handle) {                                                                                 \
        result = real_call;                                                                        \
    } else {                                                                                       \
        UT_IO_CALL(shown, role, UT_AS_STREAM);                                                     \
        UT_UNUSED struct use use = { stream, __fpending(stream) };                                 \
                                                                                                   \
        before;                                                                                    \
        result = real_call;                                                                        \
        after;                                                                                     \
    }

#define PLAIN(type, name, shown, role, stream, after, parameters, ...)                             \
    UT_WRAPPER(type, name, UNPACKED parameters)                                                    \
    {                                                                                              \
        type result;                                                                               \
                                                                                                   \
        ON_STREAM(stream, shown, role, UT_NEXT(name)(__VA_ARGS__), , after)                        \
        return result;                                                                             \
    }

#define MOVED(flags, asked, done) moved(&call, handle, use, flags, (size_t)(asked), (ssize_t)(done))
#define ALL_OF(flags, done) MOVED(flags, UT_MAX((ssize_t)(done), 0), done)

#define MOVE(type, name, shown, after, parameters, ...)                                            \
    PLAIN(type, name, shown, FILE_IO, stream, after, parameters, __VA_ARGS__)

#define ITEMS size_t size, size_t count, FILE *stream
#define IN_ITEMS(flags) MOVED(flags, size *count, size *result)
#define LINE_READ MOVED(0, size, result ? strlen(result) : 0)
#define ONE_BYTE(flags) MOVED(flags, 1, result != EOF)
#define TEXT_WRITTEN(more) ALL_OF(UT_IO_WRITE, result == EOF ? 0 : strlen(text) + (more))
#define SOUGHT ut_io_sought(&call, handle, result == 0, to, whence, whence == SEEK_SET ? to : -1)
#define LINE char **line, size_t *room

/* clang-format off */
#define MOVERS(end) \
    MOVE(size_t, fread##end, "fread", IN_ITEMS(0), (void *data, ITEMS), data, size, count, stream) \
    MOVE(size_t, __fread##end##_chk, "fread", IN_ITEMS(0), (void *data, size_t room, ITEMS), data, room, size, count, stream) \
    MOVE(size_t, fwrite##end, "fwrite", IN_ITEMS(UT_IO_WRITE), (const void *data, ITEMS), data, size, count, stream) \
    MOVE(char *, fgets##end, "fgets", LINE_READ, (char *text, int size, FILE *stream), text, size, stream) \
    MOVE(char *, __fgets##end##_chk, "fgets", LINE_READ, (char *text, size_t room, int size, FILE *stream), text, room, size, stream) \
    MOVE(int, fputs##end, "fputs", TEXT_WRITTEN(0), (const char *text, FILE *stream), text, stream) \
    MOVE(int, fgetc##end, "fgetc", ONE_BYTE(0), (FILE *stream), stream) \
    MOVE(int, getc##end, "getc", ONE_BYTE(0), (FILE *stream), stream) \
    MOVE(int, fputc##end, "fputc", ONE_BYTE(UT_IO_WRITE), (int byte, FILE *stream), byte, stream) \
    MOVE(int, putc##end, "putc", ONE_BYTE(UT_IO_WRITE), (int byte, FILE *stream), byte, stream) \
    PLAIN(int, getchar##end, "getchar", FILE_IO, stdin, ONE_BYTE(0), (void), ) \
    PLAIN(int, putchar##end, "putchar", FILE_IO, stdout, ONE_BYTE(UT_IO_WRITE), (int byte), byte) \
    MOVE(int, fflush##end, "fflush", MOVED(UT_IO_FLUSH, 0, 0), (FILE *stream), stream)

#define SEEK(name) \
    PLAIN(int, name, "fseek", FILE_IO_METADATA, stream, SOUGHT, (FILE *stream, off_t to, int whence), stream, to, whence)

MOVERS()
MOVERS(_unlocked)
PLAIN(int, puts, "puts", FILE_IO, stdout, TEXT_WRITTEN(1), (const char *text), text)
MOVE(ssize_t, getline, "getline", ALL_OF(0, result), (LINE, FILE *stream), line, room, stream)
MOVE(ssize_t, getdelim, "getdelim", ALL_OF(0, result), (LINE, int end, FILE *stream), line, room, end, stream)
MOVE(ssize_t, __getdelim, "getline", ALL_OF(0, result), (LINE, int end, FILE *stream), line, room, end, stream)
SEEK(fseek)
SEEK(fseeko)
SEEK(fseeko64)
/* clang-format on */

static off_t position_in(FILE *stream)
{
    int saved_errno = errno;
    off_t position = ftello(stream);

    errno = saved_errno;
    return position;
}

#define PRINTED(stream, shown, real_call)                                                          \
    ON_STREAM(stream, shown, FILE_IO, real_call, , ALL_OF(UT_IO_WRITE, result))

static FILE *locked(FILE *stream)
{
    flockfile(stream);
    return stream;
}

static void unlock(FILE *const *stream)
{
    funlockfile(*stream);
}

/* Only the position tells how much it has taken, and a pipe has none. */
#define SCANNED(stream, shown, real_call)                                                          \
    ON_STREAM(stream, shown, FILE_IO, real_call,                                                   \
              FILE *held __attribute__((cleanup(unlock))) = locked(stream);                        \
              off_t bytes = -position_in(held), bytes += position_in(stream); ALL_OF(0, bytes))

/* The function that takes a list serves the one with further arguments too. */
#define FORMATTED(DONE, name, with_list, shown, stream, parameters, ...)                           \
    UT_WRAPPER(int, with_list, UNPACKED parameters, va_list rest)                                  \
    {                                                                                              \
        int result;                                                                                \
                                                                                                   \
        DONE(stream, "v" shown, UT_NEXT(with_list)(__VA_ARGS__, rest))                             \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    UT_WRAPPER(int, name, UNPACKED parameters, ...)                                                \
    {                                                                                              \
        va_list rest;                                                                              \
        int result;                                                                                \
                                                                                                   \
        va_start(rest, format);                                                                    \
        DONE(stream, shown, UT_NEXT(with_list)(__VA_ARGS__, rest))                                 \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define FORMAT const char *format

/* clang-format off */
#define SCANNERS(standard) \
    FORMATTED(SCANNED, standard##fscanf, standard##vfscanf, "fscanf", stream, (FILE *stream, FORMAT), stream, format) \
    FORMATTED(SCANNED, standard##scanf, standard##vscanf, "scanf", stdin, (FORMAT), format)

FORMATTED(PRINTED, fprintf, vfprintf, "fprintf", stream, (FILE *stream, FORMAT), stream, format)
FORMATTED(PRINTED, printf, vprintf, "printf", stdout, (FORMAT), format)
FORMATTED(PRINTED, __fprintf_chk, __vfprintf_chk, "fprintf", stream, (FILE *stream, int level, FORMAT), stream, level, format)
FORMATTED(PRINTED, __printf_chk, __vprintf_chk, "printf", stdout, (int level, FORMAT), level, format)
SCANNERS()
SCANNERS(__isoc99_)
#if __GLIBC_PREREQ(2, 38)
SCANNERS(__isoc23_)
#endif
/* clang-format on */
