/* A growing byte buffer and a checked reader for one. Both remember a failure, so that a series
 * of calls needs one check at its end. The buffer uses malloc: it is not for recording events. */
#ifndef UT_BYTES_H
#define UT_BYTES_H

#include "base/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ut_bytes {
    char *data;
    size_t size, capacity;
    bool failed; /* memory ran out; nothing was added since */
};

/* A view of a vector's items, for writing or sending them. It must not grow or be freed. */
#define UT_BYTES_OF(vector)                                                                        \
    (&(const struct ut_bytes){ .data = (char *)(vector).items,                                     \
                               .size = (vector).count * UT_ITEM_SIZE(vector),                      \
                               .failed = (vector).failed })

/* Appends `size` zero bytes and returns them, or NULL. */
void *ut_bytes_extend(struct ut_bytes *bytes, size_t size);
void ut_bytes_put(struct ut_bytes *bytes, const void *data, size_t size);
void ut_bytes_put_u32(struct ut_bytes *bytes, uint32_t value);
void ut_bytes_put_u64(struct ut_bytes *bytes, uint64_t value);

/* Appends the text with its terminator. */
void ut_bytes_put_text(struct ut_bytes *bytes, const char *text);

/* Appends formatted text. A terminator follows it, but does not count in `size`. */
void ut_bytes_printf(struct ut_bytes *bytes, const char *format, ...) UT_PRINTF(2);

/* Likewise, with a terminator that counts, so that the buffer becomes a list of texts. */
#define UT_BYTES_ADD_TEXT(list, ...)                                                               \
    (ut_bytes_printf(list, __VA_ARGS__), (void)ut_bytes_extend(list, 1))

/* What ut_bytes_printf has built; never NULL. */
const char *ut_bytes_text(const struct ut_bytes *bytes);
void ut_bytes_free(struct ut_bytes *bytes);

struct ut_cursor {
    const char *at;
    size_t left;
    bool failed; /* a read went past the end; reads give zeros since */
};

struct ut_cursor ut_cursor_over(const struct ut_bytes *bytes);

/* Returns the next `size` bytes, which may be unaligned, or NULL. */
const char *ut_cursor_take(struct ut_cursor *cursor, size_t size);
void ut_cursor_copy(struct ut_cursor *cursor, void *target, size_t size);
uint32_t ut_cursor_u32(struct ut_cursor *cursor);
const char *ut_cursor_text(struct ut_cursor *cursor);

#endif
