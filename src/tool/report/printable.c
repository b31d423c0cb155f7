#include "tool/report/printable.h"

#include "base/text.h"

/* Of the character at the start of valid UTF-8; 0 if it is printable. */
static size_t unprintable_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] < 0x20 || bytes[0] == 0x7f)
        return 1;
    if (bytes[0] == 0xc2 && bytes[1] < 0xa0) /* U+0080 to U+009F */
        return 2;
    return bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe ? 3 : 0;
}

void ut_put_printable(struct ut_bytes *target, const char *text)
{
    struct ut_bytes valid = { 0 };

    ut_text_put_terminated(&valid, text);

    const char *rest = ut_bytes_text(&valid);

    for (const char *at = rest; *at;) {
        size_t length = unprintable_length(at);

        if (length == 0) {
            at++;
            continue;
        }
        ut_bytes_put(target, rest, (size_t)(at - rest));
        for (rest = at + length; at < rest; at++)
            ut_bytes_printf(target, "\\x%02x", (unsigned char)*at);
    }
    ut_bytes_printf(target, "%s", rest);
    target->failed |= valid.failed;
    ut_bytes_free(&valid);
}

/* Some spreadsheets drop leading blanks, and some take the full-width signs for the usual ones. */
bool ut_looks_like_formula(const char *text)
{
    static const char *const wide_signs[] = { "\uff1d", "\uff0b", "\uff0d", "\uff20" };

    text += strspn(text, " ");
    for (size_t i = 0; *text & 0x80 && i < UT_COUNT_OF(wide_signs); i++) {
        if (ut_starts_with(text, wide_signs[i]))
            return true;
    }
    return *text == '=' || *text == '+' || *text == '-' || *text == '@';
}
