#include "tool/report/csv/csv.h"

#include "base/text.h"
#include "tool/report/printable.h"

#include <math.h>

static void put_printable(FILE *stream, const char *text)
{
    bool is_formula = ut_looks_like_formula(text);

    if (!is_formula && !strpbrk(text, ",;\"")) {
        fputs(text, stream);
        return;
    }
    /* A spreadsheet takes what follows an apostrophe for text. */
    fputs(is_formula ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc_unlocked('"', stream);
        fputc_unlocked(*text, stream);
    }
    fputc_unlocked('"', stream);
}

static void put_text(FILE *stream, const char *text)
{
    struct ut_bytes printable = { 0 };
    size_t plain = 0;

    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    if (text[plain]) {
        ut_put_printable(&printable, text);
        text = ut_must(printable.failed ? NULL : printable.data);
    }
    put_printable(stream, text);
    ut_bytes_free(&printable);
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

void ut_csv_write_line(FILE *stream, struct ut_field cells)
{
    for (size_t i = 0; i < cells.count; i++) {
        put_cell(stream, &cells.items[i]);
        fputc_unlocked(i + 1 < cells.count ? ',' : '\n', stream);
    }
    ut_field_free(&cells);
}
