#include "base/text.h"

#include "base/checksum.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The length of the character at `bytes`, or 0 if it is ill-formed (RFC 3629, section 4). */
static size_t character_length(const unsigned char *bytes, size_t size)
{
    unsigned lead = bytes[0];

    if (lead < 0x80)
        return 1;

    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

    if (lead < 0xc2 || lead > 0xf4 || length > size || bytes[1] < lowest || bytes[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

void ut_text_put_utf8(struct ut_bytes *target, const char *text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t copied = 0;

    for (size_t i = 0; i < size;) {
        size_t length = character_length(bytes + i, size - i);

        if (length == 0) {
            ut_bytes_put(target, text + copied, i - copied);
            ut_bytes_printf(target, "\\x%02x", bytes[i]);
            copied = ++i;
        }
        i += length;
    }
    ut_bytes_put(target, text + copied, size - copied);
}

void ut_text_put_terminated(struct ut_bytes *target, const char *text)
{
    ut_text_put_utf8(target, text, strlen(text) + 1);
}

void ut_text_defuse(char *text)
{
    for (unsigned char *byte = (unsigned char *)text; *byte; byte++) {
        if (*byte < 0x20 || *byte == 0x7f)
            *byte = '?';
        else if (byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] < 0xa0) /* U+0080 to U+009F */
            byte[0] = byte[1] = '?';
    }
}

void ut_text_put_shell_word(struct ut_bytes *target, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+./,:@%";

    if (*word && word[strspn(word, plain)] == '\0') {
        ut_bytes_printf(target, "%s", word);
        return;
    }
    ut_bytes_printf(target, "'");
    for (; *word; word++) {
        if (*word == '\'')
            ut_bytes_printf(target, "'\\''");
        else
            ut_bytes_printf(target, "%c", *word);
    }
    ut_bytes_printf(target, "'");
}

const char *ut_text_scaled(char text[UT_NUMBER_SIZE], uint64_t number, const char *const *units)
{
    uint64_t scale = 1;

    for (; units[1] && (number + scale / 2) / scale >= 1000; units++)
        scale *= 1000;

    uint64_t hundredths = scale > 1 ? (number + scale / 200) / (scale / 100) : 0;
    uint64_t tenths = scale > 1 ? (number + scale / 20) / (scale / 10) : 0;

    if (scale == 1 || tenths >= 1000)
        snprintf(text, UT_NUMBER_SIZE, "%" PRIu64 "%s", (number + scale / 2) / scale, *units);
    else if (hundredths >= 1000)
        snprintf(text, UT_NUMBER_SIZE, "%d.%d%s", (int)tenths / 10, (int)tenths % 10, *units);
    else
        snprintf(text, UT_NUMBER_SIZE, "%d.%02d%s", (int)hundredths / 100, (int)hundredths % 100,
                 *units);
    return text;
}

const char *ut_text_duration(char text[UT_NUMBER_SIZE], uint64_t nanoseconds)
{
    static const char *const units[] = { "ns", "us", "ms", "s", NULL };

    return ut_text_scaled(text, nanoseconds, units);
}

static unsigned days_in_month(unsigned year, unsigned month)
{
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return month == 2 ? 28U + is_leap : 30 + (month + month / 8) % 2;
}

const char *ut_text_utc(char text[UT_NUMBER_SIZE], uint64_t seconds)
{
    unsigned days = (unsigned)(seconds / 86400), time = (unsigned)(seconds % 86400);
    unsigned short year = 1970;
    unsigned char month = 1;

    while (days >= days_in_month(year, month)) {
        days -= days_in_month(year, month);
        year += month / 12;
        month = month % 12 + 1;
    }
    snprintf(text, UT_NUMBER_SIZE, "%04u%02u%02u-%02u%02u%02u", year, month, days + 1, time / 3600,
             time / 60 % 60, time % 60);
    return text;
}

bool ut_text_is_word(struct ut_span span, const char *word, size_t length)
{
    for (size_t i = 0; span.length == length && i < length; i++) {
        char letter = span.text[i];

        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[i])
            return false;
    }
    return span.length == length;
}

const char *ut_text_size(char text[UT_NUMBER_SIZE], uint64_t bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB", NULL };

    return ut_text_scaled(text, bytes, units);
}

/* The text must be longer than `most`. */
static size_t whole_characters(const char *text, size_t most)
{
    size_t length = most;

    while (length > 0 && most - length < 3 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void ut_text_put_cut(struct ut_bytes *target, struct ut_span span, size_t most)
{
    size_t length = span.length > most ? whole_characters(span.text, most) : span.length;

    ut_bytes_printf(target, "%.*s%s", (int)length, span.text, length < span.length ? "..." : "");
}

size_t ut_text_cut_distinct(const char *text, size_t most, char mark[UT_CUT_MARK_LENGTH + 1])
{
    size_t length = strnlen(text, most + 1);

    mark[0] = '\0';
    if (length <= most)
        return length;
    snprintf(mark, UT_CUT_MARK_LENGTH + 1, UT_CUT_MARK, XXH64(text, strlen(text), 0));
    return whole_characters(text, most - UT_CUT_MARK_LENGTH);
}

void ut_text_put_distinct(struct ut_bytes *target, const char *text, size_t most)
{
    char mark[UT_CUT_MARK_LENGTH + 1];
    size_t length = ut_text_cut_distinct(text, most, mark);

    ut_bytes_printf(target, "%.*s%s", (int)length, text, mark);
}

void ut_text_put_numbers(struct ut_bytes *text, const char *noun, const struct ut_ids *list)
{
    enum { MOST_RANGES = 8 };
    const uint32_t *numbers = list->items;
    size_t count = list->count;
    size_t first = 0;

    ut_bytes_printf(text, "%s%s", noun,
                    count == 1                      ? ""
                    : noun[strlen(noun) - 1] == 's' ? "es"
                                                    : "s");
    for (int ranges = 0; first < count && ranges < MOST_RANGES; ranges++) {
        size_t last = first;

        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        ut_bytes_printf(text, "%s %" PRIu32, first ? "," : "", numbers[first]);
        if (last > first)
            ut_bytes_printf(text, "-%" PRIu32, numbers[last]);
        first = last + 1;
    }
    if (first < count)
        ut_bytes_printf(text, " and %zu more", count - first);
}
