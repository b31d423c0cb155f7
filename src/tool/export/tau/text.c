#include "tool/export/tau/text.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static bool is_control(char byte)
{
    return (unsigned char)byte < 0x20 || byte == 0x7f;
}

size_t ut_tau_fitting_length(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);

    while (length > 0 && continues_character(text[length]))
        length--;
    return length;
}

static void put_plain(struct ut_bytes *target, const char *text, bool may_have_context)
{
    const char *context = may_have_context ? strstr(text, " : ") : NULL;
    bool owes_blank = false;

    for (const char *at = text; *at; at++) {
        if (*at == ' ' || is_control(*at)) {
            owes_blank = target->size > 0;
            continue;
        }

        bool ends_arrow = at > text && at[-1] == '=' && *at == '>';

        if (owes_blank || (ends_arrow && !(context && at > context)))
            ut_bytes_put(target, " ", 1);
        ut_bytes_put(target, *at == '"' ? "'" : at, 1);
        owes_blank = false;
    }
    ut_bytes_printf(target, "%s", target->size > 0 ? "" : "(unnamed)");
}

static void put_name(struct ut_bytes *target, const char *text, size_t limit, bool may_have_context)
{
    struct ut_bytes valid = { 0 }, plain = { 0 };

    ut_text_put_terminated(&valid, text);
    put_plain(&plain, ut_bytes_text(&valid), may_have_context);
    ut_text_put_distinct(target, ut_bytes_text(&plain), limit);
    target->failed |= valid.failed || plain.failed;
    ut_bytes_free(&valid);
    ut_bytes_free(&plain);
}

void ut_tau_put_name(struct ut_bytes *target, const char *text, size_t limit)
{
    put_name(target, text, limit, false);
}

void ut_tau_put_event_name(struct ut_bytes *target, const char *text)
{
    put_name(target, text, UT_TAU_LINE_ROOM, true);
}

enum { SPELLING_SIZE = 8 };

/* XML has no way to write most control characters, or U+FFFE and U+FFFF. */
static void spell_for_xml(char spelling[SPELLING_SIZE], const char *character, size_t length)
{
    if (strchr("<>&\"\t\n\r", *character))
        snprintf(spelling, SPELLING_SIZE, "&#x%x;", (unsigned char)*character);
    else if (is_control(*character))
        snprintf(spelling, SPELLING_SIZE, "\\x%02x", (unsigned char)*character);
    else if (strncmp(character, "\uFFFE", 3) == 0 || strncmp(character, "\uFFFF", 3) == 0)
        snprintf(spelling, SPELLING_SIZE, "\uFFFD");
    else
        snprintf(spelling, SPELLING_SIZE, "%.*s", (int)length, character);
}

void ut_tau_put_xml(struct ut_bytes *target, const char *text, size_t limit)
{
    static const char mark[] = "...";
    struct ut_bytes valid = { 0 };
    size_t end = target->size + limit - strlen(mark);

    ut_text_put_terminated(&valid, text);

    const char *at = ut_bytes_text(&valid);

    while (*at) {
        char spelling[SPELLING_SIZE];
        size_t length = 1;

        while (continues_character(at[length]))
            length++;
        spell_for_xml(spelling, at, length);
        if (target->size + strlen(spelling) > end)
            break;
        ut_bytes_put(target, spelling, strlen(spelling));
        at += length;
    }
    ut_bytes_printf(target, "%s", *at ? mark : "");
    target->failed |= valid.failed;
    ut_bytes_free(&valid);
}

/* The command leaves LC_NUMERIC at "C". */
void ut_tau_put_number(struct ut_bytes *target, long double value)
{
    /* DBL_MAX itself would be rounded up to what reads as infinity. */
    const long double largest = 1e308L;

    ut_bytes_printf(target, " %.16G",
                    isnan(value) ? 0 : (double)UT_MAX(-largest, UT_MIN(value, largest)));
}
