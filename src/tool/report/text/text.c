/* Renders the prose of each section for a terminal. */
#include "tool/report/sections/sections.h"

enum { ALIGNED_WIDTH = 6 };

struct writer {
    const struct ut_report *report;
    struct ut_terminal terminal;
    const struct ut_report_section *section;
    struct ut_bytes title; /* is written before the section's first paragraph, if it has one */
    bool has_begun;        /* the section has had a paragraph */
};

static void put_value(struct ut_bytes *text, struct ut_field field, int width)
{
    if (field.type == UT_FIELD_TEXT)
        ut_bytes_printf(text, "%*s", width, field.text);
    else if (field.type == UT_FIELD_DURATION)
        ut_bytes_printf(text, "%*s", width, UT_DURATION_TEXT(field.number));
    else if (field.type == UT_FIELD_BYTES)
        ut_bytes_printf(text, "%*s", width, UT_SIZE_TEXT(field.number));
    else if (field.type == UT_FIELD_SHARE)
        ut_bytes_printf(text, "%*.0f%%", UT_MAX(width - 1, 0), 100 * (double)field.real);
    else if (field.type == UT_FIELD_REAL || field.type == UT_FIELD_INTEGER)
        ut_bytes_printf(text, "%*Lg", width, field.real);
    else if (field.type != UT_FIELD_NULL)
        ut_bytes_printf(text, "%*" PRIu64, width, field.number);
}

/* Fills in the prose up to its next newline, and returns where it has stopped. */
static const char *fill_in(struct ut_bytes *text, const char *prose, const struct ut_field *record)
{
    struct ut_field field = UT_NULL(NULL);

    for (;;) {
        int length = (int)strcspn(prose, "{\n");
        char key[64];

        ut_bytes_printf(text, "%.*s", length, prose);
        if (*(prose += length) != '{')
            return prose;
        length = (int)strcspn(++prose, "}");
        snprintf(key, sizeof key, "%.*s", length, prose);
        prose += length + 1;
        if (strcmp(key, "s") == 0)
            ut_bytes_printf(text, "%s", field.number == 1 ? "" : "s");
        else
            put_value(text, field = ut_field_find(record, key + (*key == '>')),
                      *key == '>' ? ALIGNED_WIDTH : 0);
    }
}

static void put_prose(struct writer *writer, const char *prose, const struct ut_field *record)
{
    struct ut_terminal *terminal = &writer->terminal;

    if (writer->section->title && !writer->has_begun)
        fprintf(terminal->stream, "\n%s:\n", ut_bytes_text(&writer->title));
    writer->has_begun = true;
    for (; *prose; prose += *prose == '\n') {
        if (writer->section->title && terminal->line.size == 0)
            ut_bytes_printf(&terminal->line, "  ");
        if (*(prose = fill_in(&terminal->line, prose, record)) == '\n')
            ut_terminal_end_paragraph(terminal);
    }
}

static bool has_prose(const struct ut_field *field)
{
    for (size_t i = 0; field->type == UT_FIELD_RECORD && i < field->count; i++) {
        if (field->items[i].type == UT_FIELD_PROSE)
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): sections nest their fields only a few levels deep */
static void put_container(struct writer *writer, const struct ut_field *container)
{
    size_t rows = 0, most = writer->section->most_rows ? writer->section->most_rows : SIZE_MAX;

    for (size_t i = 0; i < container->count; i++) {
        struct ut_field item = ut_field_item(writer->report, container, i);
        bool is_row = container->type != UT_FIELD_RECORD && has_prose(&item);

        if (item.type == UT_FIELD_PROSE)
            put_prose(writer, item.text, container);
        else if (is_row ? rows++ < ut_terminal_limit(&writer->terminal, most) : item.count > 0)
            put_container(writer, &item);
        ut_field_free(&item);
    }
    if (has_prose(container))
        ut_terminal_end_paragraph(&writer->terminal);
    ut_terminal_put_rest(&writer->terminal, rows, most);
}

static void put_section(struct writer *writer)
{
    struct ut_field fields = UT_EMPTY(NULL, RECORD);

    writer->section->build(writer->report, &fields);
    writer->has_begun = false;
    if (writer->section->title)
        fill_in(&writer->title, writer->section->title, &fields);
    put_container(writer, &fields);
    if (!writer->section->title && writer->has_begun)
        fputc('\n', writer->terminal.stream);
    ut_bytes_free(&writer->title);
    ut_field_free(&fields);
}

bool ut_report_write_text(const struct ut_report *report, FILE *stream)
{
    struct writer writer = { report, .terminal = ut_terminal_open(stream, report->shows_all) };

    for (const struct ut_listed_section *listed = ut_sections; listed->section; listed++) {
        writer.section = listed->section;
        if (writer.section->lay_out)
            writer.section->lay_out(report, &writer.terminal);
        else if (writer.section->build)
            put_section(&writer);
    }
    return ut_terminal_close(&writer.terminal);
}
