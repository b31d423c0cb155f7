/* Renders the report as one page. The build has joined the files of src/tool/viewer, and the data
 * replaces a mark in them. That data is private to the page, and has a bounded size. */
#include "tool/report/json/json.h"
#include "tool/report/sections/sections.h"

#define MARK "@DATA@"

enum { MOST_ROWS = 100 };

__asm__(".pushsection .rodata\n"
        "ut_page_source: .incbin \"" UT_PAGE_FILE "\"\n"
        ".byte 0\n"
        ".popsection");
extern UT_HIDDEN const char ut_page_source[];

/* A cell is a pair: the name of the function in tables.js that formats it, and its value. */
static struct ut_field cells_of(const struct ut_field *row, const struct ut_column *columns)
{
    static const char *const formats[UT_FIELD_END] = {
        [UT_FIELD_COUNT] = "count",       [UT_FIELD_REAL] = "count", [UT_FIELD_INTEGER] = "count",
        [UT_FIELD_DURATION] = "duration", [UT_FIELD_BYTES] = "size", [UT_FIELD_SHARE] = "percent",
    };
    struct ut_field cells = UT_EMPTY(NULL, LIST);

    for (; columns->key; columns++) {
        struct ut_field cell = ut_field_copy(row, columns->key);

        UT_ADD(&cells, UT_LIST(NULL, ut_field_text(NULL, formats[cell.type]), cell));
    }
    return cells;
}

static struct ut_field table_of(const struct ut_report *report,
                                const struct ut_report_section *section)
{
    const struct ut_page_table *wanted = &section->page_table;
    struct ut_field fields = UT_EMPTY(NULL, RECORD);
    struct ut_field headings = UT_EMPTY("headings", LIST), rows = UT_EMPTY("rows", LIST);

    section->build(report, &fields);

    struct ut_field table = ut_field_find(&fields, wanted->key);
    bool is_one_row = table.type == UT_FIELD_RECORD;
    size_t count = is_one_row ? 1 : table.count;

    for (size_t i = 0; i < UT_MIN(count, MOST_ROWS); i++) {
        struct ut_field row = is_one_row ? table : ut_field_item(report, &table, i);

        UT_ADD(&rows, cells_of(&row, wanted->columns));
        ut_field_free(&row);
    }
    for (const struct ut_column *column = wanted->columns; column->key; column++)
        UT_ADD(&headings, ut_field_text(NULL, column->heading));
    ut_field_free(&fields);
    return UT_FIELDS(NULL, ut_field_text("id", wanted->key), ut_field_text("title", wanted->title),
                     ut_field_text("label", wanted->label), UT_COUNT("count", count), headings,
                     rows);
}

bool ut_report_write_html(const struct ut_report *report, FILE *stream)
{
    const char *mark = strstr(ut_page_source, MARK);
    struct ut_field data = UT_EMPTY(NULL, RECORD), tables = UT_EMPTY("tables", LIST);

    for (const struct ut_listed_section *listed = ut_sections; listed->section; listed++) {
        if (listed->section->page_data)
            listed->section->page_data(report, &data);
        if (listed->section->page_table.key)
            UT_ADD(&tables, table_of(report, listed->section));
    }
    UT_ADD(&data, tables, UT_FLAG("isServed", report->is_served),
           ut_field_text("firstView", report->first_view));
    fwrite(ut_page_source, (size_t)(mark - ut_page_source), 1, stream);
    return ut_json_write(report, data, UT_JSON_SCRIPT, stream) &&
           fputs(mark + strlen(MARK), stream) >= 0;
}
