#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *ut_bytes_extend(struct ut_bytes *bytes, size_t size)
{
    if (bytes->failed || size > SIZE_MAX / 4) {
        bytes->failed = true;
        return NULL;
    }
    if (!bytes->data || size > bytes->capacity - bytes->size) {
        size_t capacity = UT_MAX(ut_next_capacity(bytes->capacity, 1), bytes->size + size + 64);
        char *data = realloc(bytes->data, capacity);

        if (!data) {
            bytes->failed = true;
            return NULL;
        }
        bytes->data = data;
        bytes->capacity = capacity;
    }
    bytes->size += size;
    return memset(bytes->data + bytes->size - size, 0, size);
}

void ut_bytes_put(struct ut_bytes *bytes, const void *data, size_t size)
{
    void *target = size ? ut_bytes_extend(bytes, size) : NULL;

    if (target)
        memcpy(target, data, size);
}

void ut_bytes_put_u32(struct ut_bytes *bytes, uint32_t value)
{
    ut_bytes_put(bytes, &value, sizeof value);
}

void ut_bytes_put_u64(struct ut_bytes *bytes, uint64_t value)
{
    ut_bytes_put(bytes, &value, sizeof value);
}

void ut_bytes_put_text(struct ut_bytes *bytes, const char *text)
{
    ut_bytes_put(bytes, text, strlen(text) + 1);
}

void ut_bytes_printf(struct ut_bytes *bytes, const char *format, ...)
{
    char first_try[128]; /* most texts fit, and are then formatted only once */
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(first_try, sizeof first_try, format, arguments) + 1;
    va_end(arguments);

    char *target = size ? ut_bytes_extend(bytes, size) : NULL;

    if (!target)
        return;
    va_start(arguments, format);
    if (size <= sizeof first_try)
        memcpy(target, first_try, size);
    else
        vsnprintf(target, size, format, arguments);
    va_end(arguments);
    bytes->size--;
}

const char *ut_bytes_text(const struct ut_bytes *bytes)
{
    return bytes->size && !bytes->failed ? bytes->data : "";
}

void ut_bytes_free(struct ut_bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct ut_bytes){ 0 };
}

struct ut_cursor ut_cursor_over(const struct ut_bytes *bytes)
{
    return (struct ut_cursor){
        .at = bytes->data ? bytes->data : "",
        .left = bytes->failed ? 0 : bytes->size,
        .failed = bytes->failed,
    };
}

const char *ut_cursor_take(struct ut_cursor *cursor, size_t size)
{
    if (cursor->failed || size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    cursor->at += size;
    cursor->left -= size;
    return cursor->at - size;
}

void ut_cursor_copy(struct ut_cursor *cursor, void *target, size_t size)
{
    const char *source = ut_cursor_take(cursor, size);

    if (source)
        memcpy(target, source, size);
    else
        memset(target, 0, size);
}

uint32_t ut_cursor_u32(struct ut_cursor *cursor)
{
    uint32_t value;

    ut_cursor_copy(cursor, &value, sizeof value);
    return value;
}

const char *ut_cursor_text(struct ut_cursor *cursor)
{
    const char *text = ut_cursor_take(cursor, strnlen(cursor->at, cursor->left) + 1);

    return text ? text : "";
}
