/* C's streams. The system calls that glibc makes for them cannot be wrapped, so the bytes are those
 * that the program hands over or takes. Most calls only touch a buffer, and can be throttled. */
#include "buffers.h"
#include "counting.h"
#include "operations.h"
#include "scanning.h"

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
        if (!UT_IO_PATH_IS_WATCHED())                                                              \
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

UT_INLINE size_t without_given_back(const FILE *stream, uint32_t flags, size_t done)
{
    size_t again = flags == 0 && given_back.stream == stream ? UT_MIN(given_back.bytes, done) : 0;

    if (again)
        given_back.bytes -= again;
    return done - again;
}

struct use {
    FILE *stream;
    size_t pending; /* in its buffer before */
};

static struct ut_spool_transfers *moved(struct ut_call *call, uint32_t handle, struct use use,
                                        uint32_t flags, size_t asked, size_t done)
{
    return ut_io_moved(call, handle, flags, asked,
                       (ssize_t)without_given_back(use.stream, flags, done), UT_NO_OFFSET,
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

/* A call that moves the stream's buffer over the file, but no bytes of the program's. */
#define POSITION(name, shown, role, after, parameters, ...)                                        \
    UT_WRAPPER(int, name, UNPACKED parameters)                                                     \
    {                                                                                              \
        int result;                                                                                \
                                                                                                   \
        ON_STREAM(stream, shown, role, UT_NEXT(name)(__VA_ARGS__), , after;                        \
                  ut_io_scan_forget(stream))                                                       \
        return result;                                                                             \
    }

/* `fits` says whether the stream's buffer alone will serve the call. `asked` and `done` are numbers
 * of bytes, and may use `result`. */
#define TRANSFER(type, name, shown, stream, flags, fits, asked, done, parameters, ...)             \
    UT_WRAPPER(type, name, UNPACKED parameters)                                                    \
    {                                                                                              \
        UT_IO_FUNCTION(shown, FILE_IO);                                                            \
        struct ut_io_place place = { &function, stream, __builtin_frame_address(0) };              \
        struct ut_io_counters counters = ut_io_find_counters(place);                               \
        type result;                                                                               \
                                                                                                   \
        if (UT_LIKELY(counters.node && (fits))) {                                                  \
            result = UT_NEXT(name)(__VA_ARGS__);                                                   \
            ut_io_count(counters, flags, without_given_back(stream, flags, done));                 \
            return result;                                                                         \
        }                                                                                          \
                                                                                                   \
        unsigned version = ut_io_version();                                                        \
        uint32_t handle = UT_IO_IS_WATCHED() ? handle_of(stream) : 0;                              \
                                                                                                   \
        if (!handle)                                                                               \
            return UT_NEXT(name)(__VA_ARGS__);                                                     \
                                                                                                   \
        struct ut_io_timed timed                                                                   \
            __attribute__((cleanup(ut_io_timed_end))) = { .place = place, .version = version };    \
        UT_CALL(call, &function, UT_AS_STREAM);                                                    \
        struct use use = { stream, __fpending(stream) };                                           \
                                                                                                   \
        ut_io_timed_begin(&timed, &call);                                                          \
        result = UT_NEXT(name)(__VA_ARGS__);                                                       \
        timed.counters.block = moved(&call, handle, use, flags, asked, done);                      \
        ut_io_scan_forget(stream);                                                                 \
        return result;                                                                             \
    }

#define READ(type, name, shown, stream, ...) TRANSFER(type, name, shown, stream, 0, __VA_ARGS__)
#define WRITE(type, name, shown, stream, ...)                                                      \
    TRANSFER(type, name, shown, stream, UT_IO_WRITE, __VA_ARGS__)

#define ITEMS size_t size, size_t count, FILE *stream
#define LINE char **line, size_t *room
#define POSITIVE(number) ((size_t)UT_MAX(number, 0))

/* clang-format off */
#define READ_BYTE(name, shown, stream, ...) \
    READ(int, name, shown, stream, ut_buffer_holds(stream, 1), 1, result != EOF, __VA_ARGS__)
#define WRITE_BYTE(name, shown, stream, ...) \
    WRITE(int, name, shown, stream, ut_buffer_takes(stream, 1), 1, result != EOF, __VA_ARGS__)
#define READ_ITEMS(name, ...) \
    READ(size_t, name, "fread", stream, ut_buffer_holds(stream, size * count), size * count, size * result, __VA_ARGS__)
#define READ_TEXT(name, ...) \
    READ(char *, name, "fgets", stream, ut_buffer_holds_line(stream, '\n', POSITIVE(size)), (size_t)size, result ? strlen(result) : 0, __VA_ARGS__)
#define READ_LINE(name, shown, end, ...) \
    READ(ssize_t, name, shown, stream, ut_buffer_holds_line(stream, end, SIZE_MAX), POSITIVE(result), POSITIVE(result), __VA_ARGS__)
#define TEXT_WRITTEN(more) (result == EOF ? 0 : strlen(text) + (more))
#define WRITE_TEXT(name, shown, stream, more, ...) \
    WRITE(int, name, shown, stream, ut_buffer_takes(stream, strlen(text) + (more)), TEXT_WRITTEN(more), TEXT_WRITTEN(more), __VA_ARGS__)

#define MOVERS(end) \
    READ_ITEMS(fread##end, (void *data, ITEMS), data, size, count, stream) \
    READ_ITEMS(__fread##end##_chk, (void *data, size_t room, ITEMS), data, room, size, count, stream) \
    WRITE(size_t, fwrite##end, "fwrite", stream, ut_buffer_takes(stream, size * count), size * count, size * result, \
          (const void *data, ITEMS), data, size, count, stream) \
    READ_TEXT(fgets##end, (char *text, int size, FILE *stream), text, size, stream) \
    READ_TEXT(__fgets##end##_chk, (char *text, size_t room, int size, FILE *stream), text, room, size, stream) \
    WRITE_TEXT(fputs##end, "fputs", stream, 0, (const char *text, FILE *stream), text, stream) \
    READ_BYTE(fgetc##end, "fgetc", stream, (FILE *stream), stream) \
    READ_BYTE(getc##end, "getc", stream, (FILE *stream), stream) \
    READ_BYTE(getchar##end, "getchar", stdin, (void), ) \
    WRITE_BYTE(fputc##end, "fputc", stream, (int byte, FILE *stream), byte, stream) \
    WRITE_BYTE(putc##end, "putc", stream, (int byte, FILE *stream), byte, stream) \
    WRITE_BYTE(putchar##end, "putchar", stdout, (int byte), byte) \
    POSITION(fflush##end, "fflush", FILE_IO, moved(&call, handle, use, UT_IO_FLUSH, 0, 0), (FILE *stream), stream)

#define SEEK(name) \
    POSITION(name, "fseek", FILE_IO_METADATA, ut_io_sought(&call, handle, result == 0, to, whence, whence == SEEK_SET ? to : -1), \
             (FILE *stream, off_t to, int whence), stream, to, whence)

MOVERS()
MOVERS(_unlocked)
WRITE_TEXT(puts, "puts", stdout, 1, (const char *text), text)
READ_LINE(getline, "getline", '\n', (LINE, FILE *stream), line, room, stream)
READ_LINE(getdelim, "getdelim", end, (LINE, int end, FILE *stream), line, room, end, stream)
READ_LINE(__getdelim, "getline", end, (LINE, int end, FILE *stream), line, room, end, stream)
SEEK(fseek)
SEEK(fseeko)
SEEK(fseeko64)
/* clang-format on */

/* These two are always timed, since formatting is a real cause of slow I/O. */
#define PRINTED(stream, shown, real_call)                                                          \
    ON_STREAM(stream, shown, FILE_IO, real_call, ,                                                 \
              moved(&call, handle, use, UT_IO_WRITE, POSITIVE(result), POSITIVE(result));          \
              ut_io_scan_forget(stream))

#define SCANNED(stream, shown, real_call)                                                          \
    ON_STREAM(stream, shown, FILE_IO, real_call, UT_IO_SCAN(scan, stream),                         \
              size_t bytes = ut_io_scanned(&scan);                                                 \
              moved(&call, handle, use, 0, bytes, bytes))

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
