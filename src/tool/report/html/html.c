/* The report as one page. The build has put the files of src/tool/viewer together, around a mark.
 */
#include "tool/report/html/html_data.h"

#define MARK "@DATA@"

__asm__(".pushsection .rodata\n"
        "ut_page_source: .incbin \"" UT_PAGE_FILE "\"\n"
        ".byte 0\n"
        ".popsection");
extern UT_HIDDEN const char ut_page_source[];

/* Inside a script element, only this character can start markup. JSON has it only in strings. */
static int put_defused(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            fputc_unlocked(text[i], stream);
    }
    return 0;
}

bool ut_report_write_html(const struct ut_report *report, FILE *stream)
{
    const char *mark = strstr(ut_page_source, MARK);
    json_t *data = ut_html_data(report);
    bool is_whole =
        data && fwrite(ut_page_source, (size_t)(mark - ut_page_source), 1, stream) == 1 &&
        json_dump_callback(data, put_defused, stream, JSON_COMPACT | JSON_REAL_PRECISION(6)) == 0 &&
        fputs(mark + strlen(MARK), stream) >= 0;

    json_decref(data);
    return is_whole;
}
