/* The study for a terminal. */
#include "base/fitted_names.h"
#include "tool/report/terminal.h"
#include "tool/scaling/tables.h"

enum { MOST_PARTS = 8, GAP = 2, COLUMNS_FOR_SIZE = 26, SHORTEST_LABEL = 16 };

static void put_paragraph(struct ut_terminal *terminal, const char *indent, const char *text)
{
    ut_bytes_printf(&terminal->line, "%s%s", indent, text);
    ut_terminal_end_paragraph(terminal);
}

/* A label that is too long goes on below itself, and loses what matters least of a long name. */
static void put_label(const struct ut_terminal *terminal, const char *label, int indent)
{
    int room = UT_MAX(terminal->width - indent, SHORTEST_LABEL), used = 0;

    while (*label) {
        size_t length = strcspn(label, " ");
        struct ut_field word = ut_field_printf(NULL, "%.*s", (int)length, label);
        struct ut_bytes fitted = { 0 };

        ut_name_put_fitted(&fitted, word.text, terminal->shows_all ? length : (size_t)room);
        if (used > 0 && used + 1 + ut_terminal_width_of(ut_bytes_text(&fitted)) > room) {
            fprintf(terminal->stream, "\n%*s", indent, "");
            used = 0;
        }
        used += fprintf(terminal->stream, "%s", used > 0 ? " " : "");
        used += ut_terminal_put(terminal->stream, ut_bytes_text(&fitted), INT32_MAX);
        label += length + (label[length] == ' ');
        ut_bytes_free(&fitted);
        ut_field_free(&word);
    }
}

static void put_line(const struct ut_terminal *terminal, const struct ut_scaling_table *table,
                     const struct ut_field *cells, const int *widths)
{
    int used = 0;

    for (size_t i = 0; i < cells->count; i++) {
        const char *text = cells->items[i].text;

        used += fprintf(terminal->stream, "%*s", GAP, "");
        if (i < table->number_columns)
            used += fprintf(terminal->stream, "%*s", widths[i], text);
        else if (i + 1 < cells->count)
            used += fprintf(terminal->stream, "%-*s", widths[i], text);
        else
            put_label(terminal, text, used);
    }
    fputc('\n', terminal->stream);
}

static void put_table(struct ut_terminal *terminal, const struct ut_scaling_table *table)
{
    const struct ut_field *lines = table->lines.items;
    int *widths = UT_NEW(int, lines[0].count);

    for (size_t line = 0; line < table->lines.count; line++) {
        for (size_t i = 0; i < lines[line].count; i++)
            widths[i] = UT_MAX(widths[i], ut_terminal_width_of(lines[line].items[i].text));
    }
    fprintf(terminal->stream, "\n%s:\n", table->title.text);
    for (size_t line = 0; line < table->lines.count; line++)
        put_line(terminal, table, &lines[line], widths);
    ut_terminal_put_rest(terminal, MOST_PARTS + table->hidden_rows, MOST_PARTS);
    free(widths);
}

bool ut_scaling_write_text(const struct ut_scaling_output *output, FILE *stream)
{
    const struct ut_verdict *verdict = output->verdict;
    struct ut_terminal terminal = ut_terminal_open(stream, output->shows_all);
    struct ut_field record = ut_scaling_record(output), heading = ut_scaling_heading(output->study);
    struct ut_scaling_tables tables = ut_scaling_tables_of(
        &record, ut_terminal_limit(&terminal, MOST_PARTS),
        ut_terminal_limit(&terminal, (size_t)terminal.width / COLUMNS_FOR_SIZE));

    put_paragraph(&terminal, "", heading.text);
    fputc('\n', stream);
    for (size_t i = 0; i < verdict->sentences.count; i++)
        put_paragraph(&terminal, "", verdict->sentences.items[i].text);
    if (verdict->notes.count > 0)
        fputs("\nNotes:\n", stream);
    for (size_t i = 0; i < verdict->notes.count; i++)
        put_paragraph(&terminal, "  ", verdict->notes.items[i].text);
    UT_FOR_EACH(table, tables)
        put_table(&terminal, table);
    ut_scaling_tables_free(&tables);
    ut_field_free(&heading);
    ut_field_free(&record);
    return ut_terminal_close(&terminal);
}
