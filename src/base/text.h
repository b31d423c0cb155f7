/* Making users' text safe to store, print and paste. */
#ifndef UT_TEXT_H
#define UT_TEXT_H

#include "base/bytes.h"

#include <inttypes.h>
#include <string.h>

/* Appends `text`, with each byte that is not part of valid UTF-8 written as \xNN. */
void ut_text_put_utf8(struct ut_bytes *target, const char *text, size_t size);

/* The same for a whole text, with its terminator. */
void ut_text_put_terminated(struct ut_bytes *target, const char *text);

/* Replaces control characters by '?', so that a name cannot steer a terminal. */
void ut_text_defuse(char *text);

/* Appends `word` so that a POSIX shell reads it as one literal word. */
void ut_text_put_shell_word(struct ut_bytes *target, const char *word);

struct ut_span {
    const char *text;
    size_t length;
};

/* Appends at most so many bytes of it, in whole characters, with "..." if that cuts it. For showing
 * only: different texts may become the same. */
void ut_text_put_cut(struct ut_bytes *target, struct ut_span span, size_t most);

/* A name that had to be cut ends in this, with the XXH64 of the whole, so that it stays distinct.
 */
#define UT_CUT_MARK "...%016" PRIx64
enum { UT_CUT_MARK_LENGTH = sizeof "...0123456789abcdef" - 1 };

/* Gives how many bytes of the text to keep, in whole characters, and writes the mark to put after
 * those. That is empty if the text has at most `most` bytes. It calls no malloc. */
size_t ut_text_cut_distinct(const char *text, size_t most, char mark[UT_CUT_MARK_LENGTH + 1]);

/* Appends at most so many bytes, as ut_bytes_printf does. Different texts stay different. */
void ut_text_put_distinct(struct ut_bytes *target, const char *text, size_t most);

static inline bool ut_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the span is the word, which is in lower case, in any case. The locale does not matter. */
bool ut_text_is_word(struct ut_span span, const char *word, size_t length);

/* Such as "ranks 0-3, 7", of rising numbers. */
void ut_text_put_numbers(struct ut_bytes *text, const char *noun, const struct ut_ids *list);

enum { UT_NUMBER_SIZE = 32 };

/* Writes three digits and a unit, such as "1.25kB". Each unit is 1000 of the one before, and the
 * list ends in NULL. No floating-point operation is used. */
const char *ut_text_scaled(char text[UT_NUMBER_SIZE], uint64_t number, const char *const *units);
const char *ut_text_duration(char text[UT_NUMBER_SIZE], uint64_t nanoseconds);
const char *ut_text_size(char text[UT_NUMBER_SIZE], uint64_t bytes);

/* Writes a time since 1970 as YYYYMMDD-HHMMSS. The C library's functions would fix the time zone
 * before the program has had a chance to set it. */
const char *ut_text_utc(char text[UT_NUMBER_SIZE], uint64_t seconds);

#endif
