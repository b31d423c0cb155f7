#include "tool/export/names.h"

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

void ut_export_put_printable(struct ut_bytes *target, const char *text)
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

uint32_t ut_export_add_distinct(struct ut_catalog *set, const char *name)
{
    struct ut_bytes other = { 0 };
    uint32_t taken = ut_catalog_size(set), number = ut_text_number(set, name);

    for (unsigned copy = 2; number < taken; copy++) {
        other.size = 0;
        ut_bytes_printf(&other, "%s_%u", name, copy);
        number = other.failed ? UT_NO_TEXT : ut_text_number(set, other.data);
    }
    ut_bytes_free(&other);
    return number;
}
