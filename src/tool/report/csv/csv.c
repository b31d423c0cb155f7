/* Renders a table as CSV (RFC 4180). */
#include "tool/report/sections/sections.h"

#include <math.h>

/* A spreadsheet would run text that starts like a formula, unless an apostrophe comes first. */
static void put_text(FILE *stream, const char *text)
{
    bool looks_like_formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = looks_like_formula || strpbrk(text, ",;\"\r\n");

    if (!quoted) {
        fputs(text, stream);
        return;
    }
    fputs(looks_like_formula ? "\"'" : "\"", stream);
    for (; *text; text++)
        fprintf(stream, *text == '"' ? "\"%c" : "%c", *text);
    fputc('"', stream);
}

/* With printf, the numbers would take most of the time of a large report. */
static void put_number(FILE *stream, uint64_t number, int decimals)
{
    char digits[UT_NUMBER_SIZE];
    int count = 0;

    for (; number > 0 || count <= decimals; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    while (count-- > 0) {
        fputc_unlocked(digits[count], stream);
        if (count == decimals && decimals > 0)
            fputc_unlocked('.', stream);
    }
}

static void put_cell(FILE *stream, const struct ut_field *cell)
{
    if (cell->type == UT_FIELD_TEXT)
        put_text(stream, cell->text);
    else if (cell->type >= UT_FIELD_FLAG && cell->type <= UT_FIELD_DURATION)
        put_number(stream, cell->number, cell->type == UT_FIELD_DURATION ? 9 : 0);
    else if (cell->type != UT_FIELD_NULL && isfinite(cell->real))
        fprintf(stream, cell->type == UT_FIELD_INTEGER ? "%.0Lf" : "%.15Lg", cell->real);
}

bool ut_report_write_csv(const struct ut_report *report, FILE *stream)
{
    for (const struct ut_listed_section *listed = ut_sections; listed->section; listed++) {
        for (size_t line = 0; listed->section->csv_line; line++) {
            struct ut_field cells = listed->section->csv_line(report, line);

            if (cells.count == 0)
                break;
            for (size_t i = 0; i < cells.count; i++) {
                put_cell(stream, &cells.items[i]);
                fputc_unlocked(i + 1 < cells.count ? ',' : '\n', stream);
            }
            ut_field_free(&cells);
        }
    }
    return true;
}
