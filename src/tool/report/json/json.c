#include "tool/report/json/json.h"

#include "tool/report/sections/sections.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

struct writer {
    const struct ut_report *report;
    enum ut_json_style style;
    FILE *stream;
    bool has_failed;
};

/* Inside a script element, only '<' can start markup. JSON has that character only in strings.
 * Jansson leaves U+007F to U+009F as they are, although some of them steer a terminal. */
static int put_encoded(const char *text, size_t size, void *context)
{
    const struct writer *writer = context;

    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<' && writer->style == UT_JSON_SCRIPT)
            fputs("\\u003c", writer->stream);
        else if (text[i] == '\x7f')
            fputs("\\u007f", writer->stream);
        else if (text[i] == '\xc2' && i + 1 < size && (unsigned char)text[i + 1] < 0xa0)
            fprintf(writer->stream, "\\u%04X", (unsigned char)text[++i]);
        else
            fputc_unlocked(text[i], writer->stream);
    }
    return 0;
}

static void put_scalar(struct writer *writer, json_t *value)
{
    writer->has_failed |= json_dump_callback(value, put_encoded, writer, JSON_ENCODE_ANY) != 0;
    json_decref(value);
}

/* Most texts, and nearly all keys, need no escapes. Writing those directly is much quicker. */
static void put_text(struct writer *writer, const char *text)
{
    size_t plain = 0;

    while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    if (text[plain]) {
        put_scalar(writer, json_string(text));
        return;
    }
    fputc_unlocked('"', writer->stream);
    put_encoded(text, plain, writer);
    fputc_unlocked('"', writer->stream);
}

/* The viewer waits for up to a million of these, and printf would take most of that time. */
static void put_integers(FILE *stream, const int64_t *integers, size_t count)
{
    fputc_unlocked('[', stream);
    for (size_t i = 0; i < count; i++) {
        char text[UT_NUMBER_SIZE], *end = text + sizeof text, *at = end;
        uint64_t rest = integers[i] < 0 ? -(uint64_t)integers[i] : (uint64_t)integers[i];

        do
            *--at = (char)('0' + rest % 10);
        while ((rest /= 10) > 0);
        if (integers[i] < 0)
            *--at = '-';
        if (i > 0)
            *--at = ',';
        while (at < end)
            putc_unlocked(*at++, stream);
    }
    fputc_unlocked(']', stream);
}

static void put_value(struct writer *writer, const struct ut_field *field)
{
    if (field->type == UT_FIELD_TEXT)
        put_text(writer, field->text);
    else if (field->type == UT_FIELD_FLAG)
        fputs(field->number ? "true" : "false", writer->stream);
    else if (field->type == UT_FIELD_INTEGERS)
        put_integers(writer->stream, field->integers, field->count);
    else if (field->type == UT_FIELD_DURATION && writer->style != UT_JSON_SCRIPT)
        put_scalar(writer, json_real((double)field->number / 1e9));
    else if (field->type >= UT_FIELD_COUNT && field->type <= UT_FIELD_DURATION)
        fprintf(writer->stream, "%" PRId64, (int64_t)field->number);
    else if (field->type == UT_FIELD_INTEGER && field->real >= INT64_MIN && field->real < INT64_MAX)
        fprintf(writer->stream, "%" PRId64, (int64_t)field->real);
    else if (field->type != UT_FIELD_NULL && isfinite((double)field->real))
        put_scalar(writer, json_real((double)field->real));
    else
        fputs("null", writer->stream);
}

static bool take_item(const struct writer *writer, const struct ut_field *container, size_t index,
                      struct ut_field *item)
{
    if (writer->has_failed || ferror(writer->stream))
        return false;
    if (container->type == UT_FIELD_STREAM)
        return container->stream->next(container->stream, item);
    if (index < container->count)
        *item = ut_field_item(writer->report, container, index);
    return index < container->count;
}

/* NOLINTNEXTLINE(misc-no-recursion): sections nest their fields only a few levels deep */
static void put_container(struct writer *writer, const struct ut_field *container, int depth)
{
    bool is_record = container->type == UT_FIELD_RECORD, is_empty = true;
    bool is_compact = writer->style == UT_JSON_SCRIPT;
    bool has_lines = writer->style == UT_JSON_INDENTED ||
                     (!is_compact && (depth == 0 || container->type >= UT_FIELD_TABLE));
    struct ut_field item;

    fputc(is_record ? '{' : '[', writer->stream);
    for (size_t i = 0; take_item(writer, container, i, &item); i++) {
        if (!item.skips_json) {
            fputs(is_empty ? "" : has_lines || is_compact ? "," : ", ", writer->stream);
            is_empty = false;
            if (has_lines)
                fprintf(writer->stream, "\n%*s", depth + 1, "");
            if (is_record) {
                put_text(writer, item.key);
                fputs(is_compact ? ":" : ": ", writer->stream);
            }
            if (item.type >= UT_FIELD_RECORD)
                put_container(writer, &item, depth + 1);
            else
                put_value(writer, &item);
        }
        ut_field_free(&item);
    }
    if (has_lines && !is_empty)
        fprintf(writer->stream, "\n%*s", depth, "");
    fputc(is_record ? '}' : ']', writer->stream);
}

bool ut_json_write(const struct ut_report *report, struct ut_field record, enum ut_json_style style,
                   FILE *stream)
{
    struct writer writer = { report, style, stream, false };

    put_container(&writer, &record, 0);
    fputs(style == UT_JSON_SCRIPT ? "" : "\n", stream);
    ut_field_free(&record);
    return !writer.has_failed;
}

bool ut_report_write_json(const struct ut_report *report, FILE *stream)
{
    struct ut_field all = UT_EMPTY(NULL, RECORD);

    for (int place = 0; place <= UT_LAST_JSON_PLACE; place++) {
        for (const struct ut_listed_section *listed = ut_sections; listed->section; listed++) {
            if (listed->json_place == place && listed->section->build)
                listed->section->build(report, &all);
        }
    }
    return ut_json_write(report, all, UT_JSON_ROWS, stream);
}
